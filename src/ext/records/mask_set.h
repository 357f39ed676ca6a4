/* One image's masks, ready to be compared. Pixels are numbered down each column. Calls nothing of Python's. */
#ifndef LOCSEM_MASK_SET_H
#define LOCSEM_MASK_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "growing.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* The pixels from `start` up to `end`. Those of a mask rise, are not empty and do not touch. */
typedef struct {
    int32_t start, end;
} Span;

/* `right` and `bottom` lie just past the mask. An empty one has zeros. After the last span comes one that
 * starts at INT32_MAX. */
typedef struct {
    const Span *spans;
    int64_t size, area, left, top, right, bottom;
} Mask;

/* Starts as zeros but for the first three. */
typedef struct {
    int64_t height, width, size;
    Mask *masks;
    Span *spans;
} MaskSet;

typedef enum { SET_OK, SET_NO_MEMORY, SET_MALFORMED } SetStatus;

/* Mask i has the run lengths from `starts[i]` up to `starts[i + 1]`. */
SetStatus set_fill(MaskSet *set, const int64_t *starts, const uint32_t *counts, int64_t count_total, int level);
void set_free(MaskSet *set);

/* Intersection over union, or over `found` alone against a crowd. May be 0 wherever it is under `least`. */
double mask_iou(const Mask *found, const Mask *truth, bool is_crowd, double least);

typedef struct {
    int32_t prediction, truth;
    double iou;
} Pair;

typedef GROWING(Pair) Pairs;

/* Listing more fails, as it does without memory. */
#define MAX_PAIRS 10000000

/* Writes the positions of the scores from the highest down, ties in their own order. */
bool falling_order(const double *scores, int64_t size, int64_t *order);

/* These add the pairs that meet with an IoU of `least` or more, by prediction and then by truth. Predictions are
 * taken in `order`, and are numbered by their place in it. Boxes are x, y, width and height. */
bool pair_masks(const MaskSet *truth, const uint8_t *crowd, const MaskSet *found, const int64_t *order, double least,
                Pairs *pairs);
bool pair_boxes(const double *truth, const uint8_t *crowd, int64_t truth_size, const double *found,
                const int64_t *order, int64_t found_size, double least, Pairs *pairs);

#endif
