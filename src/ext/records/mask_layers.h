/* One map from masks that overlap, and the overlap table of two such maps, without their pixels. */
#ifndef LOCSEM_MASK_LAYERS_H
#define LOCSEM_MASK_LAYERS_H

#include "mask_set.h"

/* Of two masks with an IoU above this, the less confident is a second guess at one object. */
#define SAME_OBJECT 0.7

/* An item for each mask. Labels and crowds only order masks that are otherwise equal. */
typedef struct {
    const double *scores; /* NULL for none */
    const int64_t *labels;
    const uint8_t *crowd;
    const int64_t *lowest; /* a label that lies under all others, or NULL */
    double min_score;
} LayerRules;

/* A run goes on to `end`. Its layer is 0 where no mask lies, and counts up from the lowest mask. */
typedef struct {
    int32_t end, layer;
} Run;

/* Starts as zeros. `order` has the masks that stay, from the lowest up. */
typedef struct {
    int64_t *order, size;
    GROWING(Run) runs;
} Layers;

bool layers_fill(Layers *layers, const MaskSet *set, const LayerRules *rules);
void layers_free(Layers *layers);

typedef struct {
    int64_t truth, prediction, pixels;
} LayerCell;

/* The pixels that each two layers share, sorted, for the caller to free. NULL without memory. */
LayerCell *layer_cells(const Layers *truth, const Layers *found, int64_t *size);

#endif
