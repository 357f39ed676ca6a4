"""Overlapping masks as run lengths: their sizes, the IoU of pairs, and the one map that they make."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.ref cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport INT32_MAX, UINT16_MAX, int64_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport free
from mask_set cimport *

from locsem._errors import InputError
from locsem._ext.cpu import active_level

include "tasks.pxi"


cdef int _check(bint is_sound) except -1:
    if not is_sound:
        raise ValueError("the arrays do not fit together")
    return 0


def encode(const uint8_t[:, :, :] stack not None, int64_t[::1] starts not None):
    """The counts of (masks, height, width) pixels, as the bytes of uint32. Fills `starts`."""
    cdef Counts counts = Counts(NULL, 0, 0)
    cdef bint is_done
    _check(starts.shape[0] == stack.shape[0] + 1 and 0 < stack.shape[1] * stack.shape[2] <= INT32_MAX)
    cdef const uint8_t *pixels = &stack[0, 0, 0] if stack.shape[0] else NULL
    with nogil:
        is_done = encode_stack(pixels, <ptrdiff_t *>stack.shape, <ptrdiff_t *>stack.strides, &starts[0], &counts)
    try:
        if not is_done:
            raise MemoryError
        return PyBytes_FromStringAndSize(<const char *>counts.items, counts.size * sizeof(uint32_t))
    finally:
        free(counts.items)


cdef class Masks(Task):
    cdef MaskSet set
    cdef const int64_t[::1] starts
    cdef const uint32_t[::1] counts
    cdef int level
    cdef SetStatus status

    def __cinit__(self, tuple shape, const int64_t[::1] starts not None, const uint32_t[::1] counts not None):
        self.set.height, self.set.width = shape
        self.set.size, self.steps = starts.shape[0] - 1, counts.shape[0]
        self.starts, self.counts, self.level = starts, counts, active_level()
        _check(self.set.size >= 0)

    def __dealloc__(self):
        set_free(&self.set)

    cdef void work(self) noexcept nogil:
        self.status = set_fill(
            &self.set, &self.starts[0], &self.counts[0] if self.steps else NULL, self.steps, self.level
        )

    cdef inline bint is_sound(self) noexcept nogil:
        self.run()
        return self.status == SET_OK

    cdef int check(self) except -1:
        self.finish()
        if self.status == SET_NO_MEMORY:
            raise MemoryError
        return _check(self.status == SET_OK)

    def extents(self):
        """Each mask's x, y, width, height and area, as the bytes of float64."""
        self.check()
        cdef bytes packed = PyBytes_FromStringAndSize(NULL, self.set.size * 5 * sizeof(double))
        cdef double *row = <double *>PyBytes_AS_STRING(packed)
        cdef Mask mask
        for mask in self.set.masks[:self.set.size]:
            row[0], row[1], row[2], row[3] = mask.left, mask.top, mask.right - mask.left, mask.bottom - mask.top
            row[4] = mask.area
            row += 5
        return packed


include "mask_pairs.pxi"
include "mask_maps.pxi"
