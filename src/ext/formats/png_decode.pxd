from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef extern from "png_decode.h" nogil:
    ctypedef enum png_status:
        PNG_DECODED, PNG_OTHER_LAYOUT, PNG_NOT_PNG, PNG_NO_MEMORY, PNG_BAD_STREAM

    ctypedef struct png_file:
        uint8_t *bytes
        size_t size

    ctypedef struct png_image:
        uint32_t width, height
        int depth, colour_type, error_number
        uint8_t *pixels
        size_t pixel_size, rows_size, capacity

    png_status png_load(const char *, uint64_t, png_file *, png_image *)
    png_status png_unfilter(const uint8_t *, int, png_image *)


cdef extern from "png_decode.h":
    png_status png_check(png_file *, uint64_t, uint32_t (*)(const uint8_t *, size_t) noexcept, png_image *)


# `kept` is a list. It may hold the inflated rows afterwards, which saves taking the GIL again to free them.
ctypedef png_status (*png_reader)(
    const char *path, uint64_t max_pixels, int level, png_image *image, PyObject *kept
) noexcept nogil
