/* Reads a list of COCO's annotations or results, a piece of text at a time. Calls nothing of Python's. */
#ifndef LOCSEM_COCO_SCAN_H
#define LOCSEM_COCO_SCAN_H

#include <stdint.h>

#include "growing.h"
#include "json_text.h"
#include "run_lengths.h"

typedef enum {
    SCAN_ENDED,   /* the list's closing bracket was read */
    SCAN_STOPPED, /* as asked */
    SCAN_CUT_SHORT,
    SCAN_NO_MEMORY,
    SCAN_NOT_JSON,
    SCAN_TOO_DEEP,
    SCAN_NOT_OBJECT,
    SCAN_BAD_SCORE,
    SCAN_BAD_BOX,
    SCAN_BAD_AREA,
    SCAN_BAD_CROWD,
    SCAN_BAD_MASK,
} scan_status;

typedef enum { FORM_ABSENT, FORM_EMPTY, FORM_POLYGONS, FORM_RUNS } mask_form;

/* A number that the entry lacks is NaN. */
typedef struct {
    double score, area, box[4];
    uint64_t digest; /* of the entry's text */
    int64_t mask_offset; /* in the file */
    uint32_t mask_size;
    uint32_t image, label; /* positions among the distinct ones */
    /* Down and across. Of run lengths, the size. Of polygons, the greatest coordinate, or infinity if one is under -1. */
    float extent[2];
    uint8_t form, is_crowd;
} coco_row;

/* Distinct pieces of text, one after another. Each is a JSON object of some of an entry's fields, and a comma. */
typedef struct {
    GROWING(char) text, draft;
    GROWING(size_t) ends;
    uint32_t *slots, latest;
    size_t slot_count;
} distinct_texts;

/* Starts as zeros. */
typedef struct {
    GROWING(coco_row) rows;
    distinct_texts images, labels;
    size_t used, fault; /* in the latest text: the end of the last whole entry with its comma, and the byte at fault */
    bool skips_scores;  /* as in the truth, whose annotators may write anything there */
} coco_scan;

/* `text` begins before an entry, lies at `offset` in its file, is under 4 GiB and is followed by a zero byte.
 * No entry is begun at or after `stop` in the file. */
scan_status coco_scan_text(coco_scan *scan, const char *text, size_t size, int64_t offset, int64_t stop);

void coco_scan_free(coco_scan *scan);

/* Finds the end of any one value, or the byte at fault. */
scan_status coco_skip_value(const char *text, size_t size, size_t *end);

/* Copies the text of the rows' masks, one after another, from their file, last modified at that nanosecond.
 * Returns 0, an errno, or -1 if the file has changed. */
int coco_gather_masks(int file, int64_t modified, const coco_row *rows, size_t count, char *out);

/* Adds the masks of what was gathered, which is followed by a zero byte. Writes where each one's counts end, and
 * returns how many were sound. */
size_t coco_add_masks(mask_list *masks, const coco_row *rows, size_t count, json_span gathered, int64_t *ends,
                      mask_status *status);

#endif
