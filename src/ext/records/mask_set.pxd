from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t


cdef extern from "mask_set.h" nogil:
    ctypedef struct Mask:
        int64_t area, left, top, right, bottom

    ctypedef struct MaskSet:
        int64_t height, width, size
        Mask *masks

    enum: MAX_PAIRS

    ctypedef struct Pair:
        pass

    ctypedef struct Pairs:
        Pair *items
        size_t size, capacity

    ctypedef enum SetStatus:
        SET_OK, SET_NO_MEMORY, SET_MALFORMED

    SetStatus set_fill(MaskSet *set, const int64_t *starts, const uint32_t *counts, int64_t count_total, int level)
    void set_free(MaskSet *set)
    bint falling_order(const double *scores, int64_t size, int64_t *order)
    bint pair_masks(
        const MaskSet *truth, const uint8_t *crowd, const MaskSet *found, const int64_t *order, double least,
        Pairs *pairs,
    )
    bint pair_boxes(
        const double *truth, const uint8_t *crowd, int64_t truth_size, const double *found, const int64_t *order,
        int64_t found_size, double least, Pairs *pairs,
    )


cdef extern from "mask_layers.h" nogil:
    ctypedef struct LayerRules:
        const double *scores
        const int64_t *labels
        const uint8_t *crowd
        const int64_t *lowest
        double min_score

    ctypedef struct Run:
        int32_t end, layer

    # The array of runs has no name in C.
    cdef struct Runs:
        Run *items
        size_t size, capacity

    ctypedef struct Layers:
        int64_t *order
        int64_t size
        Runs runs

    ctypedef struct LayerCell:
        int64_t truth, prediction, pixels

    bint layers_fill(Layers *layers, const MaskSet *set, const LayerRules *rules)
    void layers_free(Layers *layers)
    LayerCell *layer_cells(const Layers *truth, const Layers *found, int64_t *size)


cdef extern from "dense_masks.h" nogil:
    ctypedef struct Counts:
        uint32_t *items
        size_t size, capacity

    bint encode_stack(
        const uint8_t *pixels, const ptrdiff_t *shape, const ptrdiff_t *strides, int64_t *starts, Counts *counts
    )
