"""Scans the lists of COCO's JSON files into rows, and reads the masks that rows point to."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset
from mask_list cimport *

import os

from locsem._ext.cpu import active_level


cdef extern from "coco_scan.h" nogil:
    ctypedef enum scan_status:
        SCAN_NO_MEMORY

    ctypedef struct coco_row:
        uint32_t mask_size

    ctypedef struct row_list:
        coco_row *items
        size_t size

    ctypedef struct char_list:
        char *items
        size_t size

    ctypedef struct distinct_texts:
        char_list text

    ctypedef struct coco_scan:
        row_list rows
        distinct_texts images, labels
        size_t used, fault
        bint skips_scores

    ctypedef struct json_span:
        const char *start
        size_t size

    scan_status coco_scan_text(coco_scan *, const char *, size_t, int64_t, int64_t)
    void coco_scan_free(coco_scan *)
    scan_status coco_skip_value(const char *, size_t, size_t *)
    int coco_gather_masks(int, int64_t, const coco_row *, size_t, char *)
    size_t coco_add_masks(mask_list *, const coco_row *, size_t, json_span, int64_t *, mask_status *)


cdef str _named(scan_status status):
    if status == SCAN_NO_MEMORY:
        raise MemoryError
    # In the order of scan_status.
    return (
        "ended", "stopped", "cut short", "", "not json", "too deep", "not object",
        "score", "bbox", "area", "iscrowd", "segmentation",
    )[<int>status]


cdef bytes _as_list(const distinct_texts *texts):
    return b"[" + texts.text.items[: texts.text.size - 1] + b"]" if texts.text.size else b"[]"


cdef class Scan:
    """Its buffer is the rows so far. Once that is taken, nothing more may be fed."""

    cdef coco_scan scan

    def __cinit__(self, bint skips_scores=False):
        self.scan.skips_scores = skips_scores

    def __dealloc__(self):
        coco_scan_free(&self.scan)

    def __getbuffer__(self, Py_buffer *view, int flags):
        PyBuffer_FillInfo(view, self, self.scan.rows.items, self.scan.rows.size * sizeof(coco_row), 0, flags)

    def __len__(self):
        return self.scan.rows.size

    def feed(self, bytes text not None, int64_t offset, int64_t stop):
        """The status, how much of the text was whole entries, and where a fault is."""
        cdef const char *start = text
        cdef size_t size = len(text)
        cdef scan_status status
        with nogil:
            status = coco_scan_text(&self.scan, start, size, offset, stop)
        return _named(status), self.scan.used, self.scan.fault

    def distinct(self):
        """JSON lists of what the rows' `image` and `label` stand for."""
        return _as_list(&self.scan.images), _as_list(&self.scan.labels)


def skip(bytes text not None):
    """The status, and where the first value ends or its fault is."""
    cdef size_t end
    return _named(coco_skip_value(text, len(text), &end)), end


cdef size_t _text_size(const coco_row *rows, size_t count) noexcept nogil:
    cdef size_t size = 0, i
    for i in range(count):
        size += rows[i].mask_size
    return size


cdef _check(int failure):
    if failure:
        raise EOFError() if failure < 0 else OSError(failure, os.strerror(failure))


def gather(tuple file not None, bytes rows not None):
    """The text of the rows' masks, one after another. `file` is a descriptor and its st_mtime_ns."""
    cdef const coco_row *first = <const coco_row *><const char *>rows
    cdef size_t count = len(rows) // sizeof(coco_row)
    cdef bytes text = PyBytes_FromStringAndSize(NULL, _text_size(first, count))
    _check(coco_gather_masks(file[0], file[1], first, count, text))
    return text


def decode(source, bytes rows not None, int64_t height, int64_t width):
    """The bytes of the masks' starts and counts, or else (the problem, the row at fault).

    `source` is the rows' file as `gather` takes it, or what `gather` gave.
    """
    cdef const coco_row *first = <const coco_row *><const char *>rows
    cdef size_t count = len(rows) // sizeof(coco_row), done = 0
    cdef bytes starts = PyBytes_FromStringAndSize(NULL, 8 * (count + 1))
    cdef int64_t *bounds = <int64_t *><char *>starts
    cdef json_span text = json_span(NULL, _text_size(first, count))
    cdef char *read = NULL
    cdef int file = -1, failure = 0
    cdef int64_t modified = 0
    cdef mask_status status = MASK_OK
    cdef mask_list masks
    memset(&masks, 0, sizeof(masks))
    masks.height, masks.width, masks.level, bounds[0] = height, width, active_level(), 0
    if isinstance(source, bytes) and <size_t>len(source) == text.size:
        text.start = source
    else:
        file, modified = source
        text.start = read = <char *>malloc(text.size + 1)
        if not read:
            raise MemoryError
        read[text.size] = 0
    try:
        with nogil:
            if read:
                failure = coco_gather_masks(file, modified, first, count, read)
            if not failure:
                done = coco_add_masks(&masks, first, count, text, bounds + 1, &status)
        _check(failure)
        return (starts, counts_of(&masks)) if status == MASK_OK else (problem_of(status), done)
    finally:
        free(read)
        masks_free(&masks)
