"""Turns COCO's text, counts and polygons into checked run lengths."""

from libc.stdint cimport int64_t, uint32_t
from mask_list cimport *

from locsem._ext.cpu import active_level


cdef class MaskList:
    """Masks of one size, of 1 to 2**31 - 1 pixels. Each method names the problem, or gives an empty string."""

    cdef mask_list masks

    def __cinit__(self, int64_t height, int64_t width):
        self.masks.height, self.masks.width, self.masks.level = height, width, active_level()

    def __dealloc__(self):
        masks_free(&self.masks)

    @property
    def size(self):
        return self.masks.counts.size

    @property
    def counts(self):
        return counts_of(&self.masks)

    def add_text(self, bytes text not None):
        return problem_of(masks_add_text(&self.masks, text, len(text), False))

    def add_counts(self, const double[::1] counts not None):
        cdef size_t size = counts.shape[0]
        return problem_of(masks_add_counts(&self.masks, &counts[0] if size else NULL, size))

    def add_polygons(self, list polygons not None):
        cdef const double[::1] polygon
        cdef mask_status status
        for polygon in polygons:
            status = masks_add_polygon(&self.masks, &polygon[0] if polygon.shape[0] else NULL, polygon.shape[0])
            if status != MASK_OK:
                return problem_of(status)
        return problem_of(masks_end_polygons(&self.masks))

    def add_resized(
        self,
        const uint32_t[::1] counts not None,
        const int64_t[::1] first_rows not None,
        const int64_t[::1] columns not None,
    ):
        cdef int64_t old_height = first_rows.shape[0] - 1
        return problem_of(
            masks_add_resized(&self.masks, &counts[0], counts.shape[0], old_height, &first_rows[0], &columns[0])
        )
