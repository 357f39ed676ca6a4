/* Collects masks as COCO's run lengths: down each column, beginning outside the mask. Calls nothing of Python's. */
#ifndef LOCSEM_RUN_LENGTHS_H
#define LOCSEM_RUN_LENGTHS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "growing.h"

#define MAX_MASK_PIXELS INT32_MAX
/* How often the polygons of one mask may cross the middle of a column. */
#define MAX_CROSSINGS 2000000

typedef enum {
    MASK_OK,
    MASK_NO_MEMORY,
    MASK_MALFORMED,
    MASK_BAD_SIZE,
    MASK_BAD_COUNTS,
    MASK_BAD_POLYGON,
    MASK_POINTS,
    MASK_LONG_OUTLINE,
} mask_status;

/* Starts as zeros but for the level and the size, of 1 to MAX_MASK_PIXELS pixels. Is of no use after a failure. */
typedef struct {
    int64_t height, width;
    int level; /* of vectors */
    GROWING(uint32_t) counts;
    /* Of the mask whose polygons are being added. A stretch is its first pixel << 32 | the pixel after its last. */
    GROWING(uint64_t) stretches;
    size_t polygons, pairs, outline;
    GROWING(uint32_t) crossings, column_ends;
} mask_list;

void masks_free(mask_list *masks);

/* COCO's compressed text. If `escaped`, it is as it stands in a JSON string. */
mask_status masks_add_text(mask_list *masks, const char *text, size_t size, bool escaped);

mask_status masks_add_counts(mask_list *masks, const double *counts, size_t size);

/* Polygons are x1, y1, x2, y2, ... Those added since the last `masks_end_polygons` make one mask. */
mask_status masks_add_polygon(mask_list *masks, const double *coordinates, size_t size);
mask_status masks_end_polygons(mask_list *masks);

/* Adds a sound mask of another size. `columns` has the old column of each new one, and never falls.
 * `first_rows` has, for each old row and the one past the last, the first new row taken from it or a later one. */
mask_status masks_add_resized(mask_list *masks, const uint32_t *counts, size_t size, int64_t old_height,
                              const int64_t *first_rows, const int64_t *columns);

#endif
