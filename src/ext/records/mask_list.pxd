from libc.stdint cimport int64_t, uint32_t


cdef extern from "run_lengths.h" nogil:
    ctypedef enum mask_status:
        MASK_OK
        MASK_NO_MEMORY

    ctypedef struct count_list:
        uint32_t *items
        size_t size

    ctypedef struct mask_list:
        int64_t height, width
        int level
        count_list counts

    void masks_free(mask_list *)
    mask_status masks_add_text(mask_list *, const char *, size_t, bint)
    mask_status masks_add_counts(mask_list *, const double *, size_t)
    mask_status masks_add_polygon(mask_list *, const double *, size_t)
    mask_status masks_end_polygons(mask_list *)
    mask_status masks_add_resized(mask_list *, const uint32_t *, size_t, int64_t, const int64_t *, const int64_t *)


cdef inline bytes counts_of(const mask_list *masks):
    return (<const char *>masks.counts.items)[: 4 * masks.counts.size] if masks.counts.size else b""


cdef inline str problem_of(mask_status status):
    if status == MASK_NO_MEMORY:
        raise MemoryError
    # In the order of mask_status.
    return ("", "", "malformed", "size", "counts", "polygon", "points", "outline")[<int>status]
