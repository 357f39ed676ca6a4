"""Scans the lists of COCO's JSON files into rows, and reads the masks that rows point to."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.buffer cimport PyBuffer_FillInfo
from cpython.ref cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport free, malloc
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


cdef class Decoding:
    """One image's masks. `source` is the rows' file as `gather` takes it, or what `gather` gave.

    Once they are decoded, its buffer is their counts.
    """

    cdef bytes rows, text, starts
    cdef const coco_row *first
    cdef int64_t *bounds
    cdef size_t count, done
    cdef json_span gathered
    cdef int file, failure
    cdef int64_t modified
    cdef bint has_run
    cdef mask_status status
    cdef mask_list masks

    def __cinit__(self, source, bytes rows not None, int64_t height, int64_t width):
        self.rows, self.first, self.count = rows, <const coco_row *><const char *>rows, len(rows) // sizeof(coco_row)
        self.starts = PyBytes_FromStringAndSize(NULL, 8 * (self.count + 1))
        self.bounds = <int64_t *><char *>self.starts
        self.masks.height, self.masks.width, self.masks.level, self.bounds[0] = height, width, active_level(), 0
        self.gathered.size = _text_size(self.first, self.count)
        if isinstance(source, bytes) and <size_t>len(source) == self.gathered.size:
            self.text = source
            self.gathered.start = self.text
        else:
            self.file, self.modified = source

    def __dealloc__(self):
        masks_free(&self.masks)

    def __getbuffer__(self, Py_buffer *view, int flags):
        self.outcome()
        PyBuffer_FillInfo(view, self, self.masks.counts.items or <void *>self.bounds, 4 * self.masks.counts.size, 1, flags)

    cdef void run(self) noexcept nogil:
        cdef json_span text = self.gathered
        cdef char *read = NULL
        if self.has_run:
            return
        self.has_run = True
        if not text.start:
            text.start = read = <char *>malloc(text.size + 1)
            if not read:
                self.status = MASK_NO_MEMORY
                return
            read[text.size] = 0
            self.failure = coco_gather_masks(self.file, self.modified, self.first, self.count, read)
        if not self.failure:
            self.done = coco_add_masks(&self.masks, self.first, self.count, text, self.bounds + 1, &self.status)
        free(read)

    def outcome(self):
        """The bytes of the masks' starts, or else (the problem, the row at fault)."""
        if not self.has_run:
            with nogil:
                self.run()
        _check(self.failure)
        return self.starts if self.status == MASK_OK else (problem_of(self.status), self.done)


def decode_together(tuple images not None):
    """Hands over the GIL once for them all."""
    cdef PyObject **items = PySequence_Fast_ITEMS(images)
    cdef Py_ssize_t count = len(images), i
    for image in images:
        <Decoding?>image
    with nogil:
        for i in range(count):
            (<Decoding>items[i]).run()
