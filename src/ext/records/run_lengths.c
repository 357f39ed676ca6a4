#include "run_lengths.h"

#include <string.h>

/* In the text, a character less '0' holds five bits of a signed number, the lowest first, and a bit for "more". */
enum { MORE = 32, MAX_BITS = 35 };

void masks_free(mask_list *masks) {
    free(masks->counts.items);
    free(masks->stretches.items);
    free(masks->crossings.items);
    free(masks->column_ends.items);
}

/* Reads what follows a backslash. Some writers escape '<', '=' and '>' as well as the backslash itself. */
static unsigned unescaped(const uint8_t **at, const uint8_t *end) {
    const uint8_t *text = *at;
    if (text < end && *text == '\\') return *(*at)++;
    if (end - text < 5 || memcmp(text, "u00", 3)) return 0;
    *at += 5;
    unsigned high = text[3] - '0', digit = text[4] - '0', letter = (text[4] | 32) - 'a';
    return high > 9 ? 0 : digit <= 9 ? 16 * high + digit : letter < 6 ? 16 * high + letter + 10 : 0;
}

static inline int64_t signed_bits(unsigned group) { return (int64_t)(group ^ 16) - 16; }

/* Any number, however it is spelled. Returns where it ends, or NULL. */
static const uint8_t *long_number(const uint8_t *at, const uint8_t *end, bool escaped, int64_t *number) {
    int64_t low = 0;
    for (int bits = 0; bits < MAX_BITS && at < end; bits += 5) {
        unsigned character = *at++;
        unsigned group = (escaped && character == '\\' ? unescaped(&at, end) : character) - '0';
        if (group >= 2 * MORE) break;
        if (group < MORE) {
            *number = low + signed_bits(group) * ((int64_t)1 << bits);
            return at;
        }
        low |= (int64_t)(group - MORE) << bits;
    }
    return NULL;
}

mask_status masks_add_text(mask_list *masks, const char *text, size_t size, bool escaped) {
    if (!RESERVE(masks->counts, size + 1)) return MASK_NO_MEMORY;
    const uint8_t *at = (const uint8_t *)text, *end = at + size;
    uint32_t *first = masks->counts.items + masks->counts.size, *out = first;
    /* Unsigned, so that a damaged mask may wrap around; by then `seen` has its high bits set. */
    uint64_t last = 0, before_last = 0, sum = 0, seen = 0;
    while (at < end) {
        unsigned group = at[0] - '0';
        int64_t number;
        if (group < MORE) {
            number = signed_bits(group);
            at++;
        } else {
            int64_t spelled;
            if (!(at = long_number(at, end, escaped, &spelled))) return MASK_BAD_COUNTS;
            number = spelled;
        }
        /* From the fourth on, a number is relative to the count two before it. */
        uint64_t count = (uint64_t)number + before_last;
        before_last = last;
        last = out == first ? 0 : count;
        *out++ = (uint32_t)count;
        sum += count;
        seen |= count;
    }
    masks->counts.size += (size_t)(out - first);
    return seen <= MAX_MASK_PIXELS && sum == (uint64_t)(masks->height * masks->width) ? MASK_OK : MASK_BAD_COUNTS;
}

mask_status masks_add_counts(mask_list *masks, const double *counts, size_t size) {
    if (!RESERVE(masks->counts, size)) return MASK_NO_MEMORY;
    int64_t left = masks->height * masks->width;
    for (size_t i = 0; i < size; i++) {
        if (!(counts[i] >= 0 && counts[i] <= (double)left) || counts[i] != (uint32_t)counts[i]) return MASK_BAD_COUNTS;
        left -= masks->counts.items[masks->counts.size++] = (uint32_t)counts[i];
    }
    return left ? MASK_BAD_COUNTS : MASK_OK;
}

mask_status masks_add_resized(mask_list *masks, const uint32_t *counts, size_t size, int64_t old_height,
                              const int64_t *first_rows, const int64_t *columns) {
    size_t run = 0;
    int64_t run_start = 0;
    for (int64_t column = 0; column < masks->width; column++) {
        int64_t top = columns[column] * old_height, bottom = top + old_height;
        while (run < size && run_start + counts[run] <= top) run_start += counts[run++];
        int64_t start = run_start;
        for (size_t i = run; i < size && start < bottom; start += counts[i++]) {
            if (i % 2 == 0) continue;
            int64_t end = start + counts[i];
            uint64_t from = (uint64_t)(column * masks->height + first_rows[start > top ? start - top : 0]);
            uint64_t to = (uint64_t)(column * masks->height + first_rows[end < bottom ? end - top : old_height]);
            if (!RESERVE(masks->stretches, 1)) return MASK_NO_MEMORY;
            if (from < to) masks->stretches.items[masks->stretches.size++] = from << 32 | to;
        }
    }
    return masks_end_polygons(masks);
}
