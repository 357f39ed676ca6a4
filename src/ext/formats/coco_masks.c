/* The masks that a scan has found. They are checked afresh, since the file may have changed. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coco_scan.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

enum { WINDOW = 1 << 15, MAX_GAP = 1 << 12, MAX_GUESS = 1 << 20 };

typedef GROWING(double) number_list;

/* Up to the list's closing bracket. */
static mask_status read_numbers(json_text *text, number_list *numbers) {
    numbers->size = 0;
    if (json_take(text, ']')) return MASK_OK;
    do {
        if (!RESERVE(*numbers, 1)) return MASK_NO_MEMORY;
        if (!json_number(text, &numbers->items[numbers->size++])) return MASK_MALFORMED;
    } while (json_take(text, ','));
    return json_take(text, ']') ? MASK_OK : MASK_MALFORMED;
}

static mask_status add_polygons(mask_list *masks, json_text *text, number_list *numbers) {
    bool is_nested = json_peek(text) == '[';
    do {
        if (is_nested && !json_take(text, '[')) return MASK_MALFORMED;
        mask_status status = read_numbers(text, numbers);
        if (status || (status = masks_add_polygon(masks, numbers->items, numbers->size))) return status;
    } while (is_nested && json_take(text, ','));
    return masks_end_polygons(masks);
}

static mask_status add_runs(mask_list *masks, json_text *text, number_list *numbers) {
    mask_status status = MASK_BAD_COUNTS;
    size_t first_count = masks->counts.size;
    do {
        json_span key, counts;
        char spare[JSON_SPARE];
        if (!json_key(text, &key, spare)) return MASK_MALFORMED;
        if (SPAN_IS(key, "counts")) {
            masks->counts.size = first_count;
            if (json_take(text, '[')) {
                if (read_numbers(text, numbers)) return MASK_BAD_COUNTS;
                status = masks_add_counts(masks, numbers->items, numbers->size);
            } else {
                if (!json_string(text, &counts)) return MASK_BAD_COUNTS;
                status = masks_add_text(masks, counts.start, counts.size, true);
            }
        } else if (SPAN_IS(key, "size")) {
            if (!json_take(text, '[') || read_numbers(text, numbers) || numbers->size != 2) return MASK_BAD_SIZE;
            if (numbers->items[0] != (double)masks->height || numbers->items[1] != (double)masks->width)
                return MASK_BAD_SIZE;
        } else if (!json_skip(text)) {
            return MASK_MALFORMED;
        }
    } while (json_take(text, ','));
    return status;
}

size_t coco_add_masks(mask_list *masks, const coco_row *rows, size_t count, json_span gathered, int64_t *ends,
                      mask_status *status) {
    number_list numbers = {0};
    const char *at = gathered.start;
    size_t done = 0;
    /* About a count for each character, so that they are seldom moved. Each mask makes sure of its own room. */
    (void)RESERVE(masks->counts, gathered.size < MAX_GUESS ? gathered.size : MAX_GUESS);
    for (*status = MASK_OK; done < count; at += rows[done++].mask_size) {
        json_text text = {at, gathered.start + gathered.size, false};
        *status = rows[done].form < FORM_POLYGONS ? masks_end_polygons(masks)
                  : json_take(&text, '{')         ? add_runs(masks, &text, &numbers)
                  : json_take(&text, '[')         ? add_polygons(masks, &text, &numbers)
                                                  : MASK_MALFORMED;
        if (*status) break;
        ends[done] = (int64_t)masks->counts.size;
    }
    free(numbers.items);
    return done;
}

static int read_fully(int file, char *out, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file, out + done, size - done, (off_t)(offset + (int64_t)done));
        if (got == 0 || (got < 0 && errno != EINTR)) return got ? errno : -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return 0;
}

int coco_gather_masks(int file, int64_t modified, const coco_row *rows, size_t count, char *out) {
    char window[WINDOW];
    for (size_t first = 0, end; first < count; first = end) {
        /* Masks that lie close together are read at once. */
        int64_t start = rows[first].mask_offset, stop = start + rows[first].mask_size;
        for (end = first + 1; end < count; end++) {
            int64_t next = rows[end].mask_offset, next_stop = next + rows[end].mask_size;
            if (next < stop || next - stop > MAX_GAP || next_stop - start > WINDOW) break;
            stop = next_stop;
        }
        bool is_alone = end == first + 1;
        int failure = read_fully(file, is_alone ? out : window, (size_t)(stop - start), start);
        if (failure) return failure;
        for (size_t i = first; i < end; out += rows[i++].mask_size)
            if (!is_alone) memcpy(out, window + (rows[i].mask_offset - start), rows[i].mask_size);
    }
    struct stat status;
    if (fstat(file, &status)) return errno;
    return (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec == modified ? 0 : -1;
}
