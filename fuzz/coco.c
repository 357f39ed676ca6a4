/* Any text either fails, or gives the same rows in two pieces as in one, and masks whose runs fill their image.
 * The quick ways to read a mask or a number agree with the plain ones. */
#include <stdlib.h>

#include "coco_scan.h"
#include "levels.h"

enum { HEIGHT = 16, WIDTH = 24 };

/* A block of just the right size, so that the sanitizer sees any read past the zero byte. */
static char *copy_of(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    return memcpy(text, data, size);
}

static scan_status feed(coco_scan *scan, const uint8_t *data, size_t start, size_t end) {
    char *text = copy_of(data + start, end - start);
    scan_status status = coco_scan_text(scan, text, end - start, (int64_t)start, INT64_MAX);
    free(text);
    return status;
}

static void check_filled(const mask_list *masks) {
    uint64_t sum = 0;
    for (size_t i = 0; i < masks->counts.size; i++) sum += masks->counts.items[i];
    if (sum != (uint64_t)(masks->height * masks->width)) abort();
}

static void check_mask(const coco_row *row, const uint8_t *data) {
    char *text = copy_of(data + row->mask_offset, row->mask_size);
    mask_list masks = {.height = HEIGHT, .width = WIDTH}, resized = {.height = HEIGHT / 2, .width = 3};
    mask_status status;
    int64_t end, first_rows[HEIGHT + 1], columns[] = {0, 0, WIDTH - 1};
    for (int i = 0; i <= HEIGHT; i++) first_rows[i] = i / 2;
    json_span span = {text, row->mask_size};
    size_t done = coco_add_masks(&masks, row, 1, span, &end, &status);
    if (level_supported(LEVEL_AVX512)) {
        mask_list wide = {.height = HEIGHT, .width = WIDTH, .level = LEVEL_AVX512};
        if (coco_add_masks(&wide, row, 1, span, &end, &status) != done) abort();
        if (done && wide.counts.size != masks.counts.size) abort();
        if (done && memcmp(wide.counts.items, masks.counts.items, masks.counts.size * sizeof(uint32_t))) abort();
        masks_free(&wide);
    }
    if (done) {
        check_filled(&masks);
        masks_add_resized(&resized, masks.counts.items, masks.counts.size, HEIGHT, first_rows, columns);
        check_filled(&resized);
    }
    masks_free(&masks);
    masks_free(&resized);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    coco_scan whole = {0}, pieces = {0};
    scan_status status = feed(&whole, data, 0, size), again = feed(&pieces, data, 0, size / 2);
    if (again == SCAN_CUT_SHORT) again = feed(&pieces, data, pieces.used, size);
    if (status != again || whole.rows.size != pieces.rows.size) abort();
    for (size_t i = 0; i < whole.rows.size; i++) {
        if (memcmp(&whole.rows.items[i], &pieces.rows.items[i], sizeof(coco_row))) abort();
        check_mask(&whole.rows.items[i], data);
    }
    coco_scan_free(&whole);
    coco_scan_free(&pieces);

    /* A mask is read long after the scan, from a file that may by then hold anything. */
    check_mask(&(coco_row){.mask_size = (uint32_t)size, .form = FORM_RUNS}, data);
    char *text = copy_of(data, size);
    size_t end;
    coco_skip_value(text, size, &end);
    if (end > size) abort();
    json_text quick = {text, text + size, false}, slow = quick;
    double one, other;
    if (json_short_number(&quick, &one) && !(json_any_number(&slow, &other) && one == other && quick.at == slow.at))
        abort();
    free(text);
    return 0;
}
