"""Reads, checks, inflates and unfilters a PNG file. A TIFF file of the usual kind is decoded by the same call.

Where the build found libdeflate, that takes one release of the GIL. Otherwise the `deflate` package inflates: as
fast on one thread, but threads then take the GIL twice for each file.
"""

from cpython.buffer cimport PyBUF_READ, PyBuffer_FillInfo
from cpython.memoryview cimport PyMemoryView_FromMemory
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport UINT32_MAX, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy
from png_decode cimport (
    PNG_BAD_STREAM, PNG_DECODED, PNG_NO_MEMORY, PNG_NOT_PNG, PNG_OTHER_LAYOUT,
    png_check, png_file, png_image, png_load, png_reader, png_status, png_unfilter,
)

import zlib

import deflate
import numpy as np

from locsem._ext import cpu


cdef extern from "png_linked.h" nogil:
    const bint LIBDEFLATE_LINKED
    png_status png_decode_linked(png_file *, uint64_t, int, png_image *)
    bint tiff_decode_linked(const png_file *, uint64_t, png_image *)


cdef extern from "tiff_decode.h" nogil:
    enum: TIFF_SLACK
    ctypedef int (*tiff_inflater)(void *, const uint8_t *, size_t, uint8_t *, size_t) noexcept
    bint tiff_load(const char *, png_file *)
    bint tiff_decode(const png_file *, uint64_t, tiff_inflater, void *, png_image *)
    bint tiff_lzw(const uint8_t *, size_t, uint8_t *, size_t)


INFLATER = "libdeflate, linked" if LIBDEFLATE_LINKED else "the deflate package"

# In the order of png_status.
cdef tuple _STATUSES = (
    "decoded", "other layout", "not png", "unreadable", "no memory", "too large",
    "truncated", "bad header", "bad checksum", "bad stream", "bad filter",
)

cdef object _crc32 = deflate.crc32, _decompress = deflate.zlib_decompress
cdef object _ndarray = np.ndarray, _active_level = cpu.active_level
cdef object _uint8 = np.dtype(np.uint8), _uint16 = np.dtype(np.uint16)


cdef uint32_t _checksum(const uint8_t *data, size_t size) noexcept:
    return _crc32(PyMemoryView_FromMemory(<char *>data, size, PyBUF_READ))


cdef png_status _inflate(png_file *file, uint64_t max_pixels, png_image *image, list kept, char **rows) noexcept:
    cdef png_status status = png_check(file, max_pixels, _checksum, image)
    if status != PNG_DECODED and status != PNG_OTHER_LAYOUT:
        return status
    del kept[:]
    try:
        stream = PyMemoryView_FromMemory(<char *>file.bytes, file.size, PyBUF_READ)
        # `deflate` takes the size in 32 bits.
        inflated = _decompress(stream, image.rows_size) if image.rows_size <= UINT32_MAX else zlib.decompress(stream)
        kept.append(inflated)
    except (deflate.DeflateError, zlib.error, ValueError, OverflowError):
        return PNG_BAD_STREAM
    except MemoryError:
        return PNG_NO_MEMORY
    rows[0] = inflated
    return status if <size_t>len(inflated) == image.rows_size else PNG_BAD_STREAM


cdef int _inflate_strip(void *state, const uint8_t *stream, size_t size, uint8_t *out, size_t out_size) noexcept nogil:
    with gil:
        try:
            inflated = _decompress(PyMemoryView_FromMemory(<char *>stream, size, PyBUF_READ), out_size)
        except (deflate.DeflateError, ValueError, OverflowError, MemoryError):
            return False
        if <size_t>len(inflated) != out_size:
            return False
        memcpy(out, <char *>inflated, out_size)
        return True


cdef bint _read_tiff(const char *path, png_file *file, uint64_t max_pixels, png_image *image) noexcept nogil:
    if LIBDEFLATE_LINKED:
        return tiff_load(path, file) and tiff_decode_linked(file, max_pixels, image)
    return tiff_load(path, file) and tiff_decode(file, max_pixels, _inflate_strip, NULL, image)


def lzw(bytes stream, size_t size):
    """The first `size` bytes of a TIFF file's strip or tile."""
    out = np.empty(<object>size + TIFF_SLACK, _uint8)
    cdef uint8_t[::1] view = out
    cdef const uint8_t *start = stream
    cdef size_t length = len(stream)
    cdef bint is_whole
    with nogil:
        is_whole = tiff_lzw(start, length, &view[0], size)
    if not is_whole:
        raise ValueError("its LZW stream is corrupt or cut short")
    return out[:size]


cdef png_status _read(
    const char *path, uint64_t max_pixels, int level, png_image *image, PyObject *kept
) noexcept nogil:
    cdef png_file file
    cdef char *rows = NULL
    cdef png_status status = png_load(path, max_pixels, &file, image)
    if status == PNG_DECODED and LIBDEFLATE_LINKED:
        status = png_decode_linked(&file, max_pixels, level, image)
    elif status == PNG_DECODED:
        with gil:
            status = _inflate(&file, max_pixels, image, <list>kept, &rows)
        if status == PNG_DECODED:
            status = png_unfilter(<uint8_t *>rows, level, image)
    if status == PNG_NOT_PNG and _read_tiff(path, &file, max_pixels, image):
        status = PNG_DECODED
    free(file.bytes)
    return status


# For other kernels.
READER = PyCapsule_New(<void *><png_reader>_read, "png_reader", NULL)


# Maps are freed in pairs, whereupon malloc hands their pages back to the system, and faulting them in again
# costs more than decoding. So a few blocks are kept for the next files. The GIL guards them.
cdef enum:
    MAX_SPARES = 16
    MAX_SPARE_BYTES = 32 << 20

cdef png_image _spares[MAX_SPARES]
cdef size_t _spare_count = 0, _spare_bytes = 0


cdef class _Pixels:
    """Owns the block that an array's pixels lie in."""

    cdef png_image image

    def __cinit__(self):
        global _spare_count, _spare_bytes
        if _spare_count:
            _spare_count -= 1
            self.image.pixels = _spares[_spare_count].pixels
            self.image.capacity = _spares[_spare_count].capacity
            _spare_bytes -= self.image.capacity

    def __getbuffer__(self, Py_buffer *view, int flags):
        cdef size_t size = self.image.pixel_size * self.image.width * self.image.height
        PyBuffer_FillInfo(view, self, self.image.pixels, size, 0, flags)

    def __dealloc__(self):
        global _spare_count, _spare_bytes
        cdef bint has_room = _spare_count < MAX_SPARES and _spare_bytes + self.image.capacity <= MAX_SPARE_BYTES
        if self.image.pixels and has_room:
            _spares[_spare_count] = self.image
            _spare_count += 1
            _spare_bytes += self.image.capacity
        else:
            free(self.image.pixels)


def read(bytes path, uint64_t max_pixels):
    """The pixels, or else (status, height, width, bit depth, colour type, errno).

    Pixels have the shape (height, width), or (height, width, channels) if there are several channels.
    """
    if b"\0" in path:
        raise ValueError("embedded null byte")
    cdef _Pixels owner = _Pixels.__new__(_Pixels)
    cdef png_image *image = &owner.image
    cdef const char *name = path
    cdef int level = _active_level()
    cdef png_status status
    kept = []
    with nogil:
        status = _read(name, max_pixels, level, image, <PyObject *>kept)
    if status != PNG_DECODED:
        return _STATUSES[<int>status], image.height, image.width, image.depth, image.colour_type, image.error_number
    if image.depth == 8 and image.pixel_size > 1:
        return _ndarray((image.height, image.width, image.pixel_size), _uint8, owner)
    return _ndarray((image.height, image.width), _uint8 if image.depth == 8 else _uint16, owner)
