"""Overlapping masks as run lengths: their sizes, the IoU of pairs, and the one map that they make."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport INT32_MAX, UINT16_MAX, int64_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport free
from mask_set cimport *

from locsem._errors import InputError
from locsem._ext.cpu import active_level


cdef extern from "Python.h":
    void *PyEval_SaveThread()
    void PyEval_RestoreThread(void *state)


cdef inline void *_release_gil(int64_t steps) noexcept:
    """Less work than this is done sooner than the GIL is handed to another thread and back."""
    return PyEval_SaveThread() if steps > 8192 else NULL


cdef inline void _take_gil(void *state) noexcept:
    if state:
        PyEval_RestoreThread(state)


cdef int _check(bint is_sound) except -1:
    if not is_sound:
        raise ValueError("the arrays do not fit together")
    return 0


cdef int _check_order(const int64_t[::1] order, int64_t size) except -1:
    cdef Py_ssize_t i
    for i in range(order.shape[0]):
        _check(0 <= order[i] < size)
    return _check(order.shape[0] == size)


cdef bytes _taken(void *items, size_t size, bint is_done):
    try:
        if not is_done:
            raise MemoryError
        return PyBytes_FromStringAndSize(<const char *>items, size)
    finally:
        free(items)


cdef bytes _taken_pairs(Pairs pairs, bint is_done):
    if not is_done and pairs.size == MAX_PAIRS:
        free(pairs.items)
        raise InputError(
            f"more than {pairs.size:,} pairs of a true and a predicted object could match; leave out the duplicates"
        )
    return _taken(pairs.items, pairs.size * sizeof(Pair), is_done)


def encode(const uint8_t[:, :, :] stack not None, int64_t[::1] starts not None):
    """The counts of (masks, height, width) pixels, as the bytes of uint32. Fills `starts`."""
    cdef Counts counts = Counts(NULL, 0, 0)
    cdef bint is_done
    _check(starts.shape[0] == stack.shape[0] + 1 and 0 < stack.shape[1] * stack.shape[2] <= INT32_MAX)
    cdef const uint8_t *pixels = &stack[0, 0, 0] if stack.shape[0] else NULL
    with nogil:
        is_done = encode_stack(pixels, <ptrdiff_t *>stack.shape, <ptrdiff_t *>stack.strides, &starts[0], &counts)
    return _taken(counts.items, counts.size * sizeof(uint32_t), is_done)


cdef class Masks:
    cdef MaskSet set
    cdef int64_t steps

    def __cinit__(self, tuple shape, const int64_t[::1] starts not None, const uint32_t[::1] counts not None):
        self.set.height, self.set.width = shape
        self.set.size, self.steps = starts.shape[0] - 1, counts.shape[0]
        _check(self.set.size >= 0)
        cdef const int64_t *first = &starts[0]
        cdef const uint32_t *lengths = &counts[0] if self.steps else NULL
        cdef int level = active_level()
        cdef void *state = _release_gil(self.steps)
        cdef SetStatus status = set_fill(&self.set, first, lengths, self.steps, level)
        _take_gil(state)
        if status == SET_NO_MEMORY:
            raise MemoryError
        _check(status == SET_OK)

    def __dealloc__(self):
        set_free(&self.set)

    def extents(self):
        """Each mask's x, y, width, height and area, as the bytes of float64."""
        cdef bytes packed = PyBytes_FromStringAndSize(NULL, self.set.size * 5 * sizeof(double))
        cdef double *row = <double *>PyBytes_AS_STRING(packed)
        cdef Mask mask
        for mask in self.set.masks[:self.set.size]:
            row[0], row[1], row[2], row[3] = mask.left, mask.top, mask.right - mask.left, mask.bottom - mask.top
            row[4] = mask.area
            row += 5
        return packed


def falling_order(const double[::1] scores not None, int64_t[::1] order not None):
    """A stable sort for a few scores. NumPy's would hand the GIL to another thread, and wait for it."""
    cdef Py_ssize_t i, place
    _check(order.shape[0] == scores.shape[0])
    for i in range(scores.shape[0]):
        place = i
        while place and scores[order[place - 1]] < scores[i]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = i


def mask_pairs(
    Masks truth not None, const uint8_t[::1] crowd not None, Masks found not None, const int64_t[::1] order not None,
    double least,
):
    """The pairs that meet with an IoU of `least` or more, as the bytes of (int32, int32, float64).

    Each is a prediction's place in `order`, a truth and their IoU, and they are sorted.
    """
    cdef Pairs pairs = Pairs(NULL, 0, 0)
    _check(crowd.shape[0] == truth.set.size)
    _check_order(order, found.set.size)
    if not truth.set.size or not found.set.size:
        return b""
    cdef const uint8_t *crowds = &crowd[0]
    cdef const int64_t *places = &order[0]
    cdef void *state = _release_gil(truth.steps + found.steps)
    cdef bint is_done = pair_masks(&truth.set, crowds, &found.set, places, least, &pairs)
    _take_gil(state)
    return _taken_pairs(pairs, is_done)


def box_pairs(
    const double[:, ::1] truth not None, const uint8_t[::1] crowd not None, const double[:, ::1] found not None,
    const int64_t[::1] order not None, double least,
):
    """The same for rows of x, y, width and height."""
    cdef Pairs pairs = Pairs(NULL, 0, 0)
    cdef int64_t truths = truth.shape[0], size = found.shape[0]
    _check(crowd.shape[0] == truths and truth.shape[1] == found.shape[1] == 4)
    _check_order(order, size)
    if not truths or not size:
        return b""
    cdef const double *true_boxes = &truth[0, 0]
    cdef const double *boxes = &found[0, 0]
    cdef const uint8_t *crowds = &crowd[0]
    cdef const int64_t *places = &order[0]
    cdef void *state = _release_gil(truths * size)
    cdef bint is_done = pair_boxes(true_boxes, crowds, truths, boxes, places, size, least, &pairs)
    _take_gil(state)
    return _taken_pairs(pairs, is_done)


cdef struct NarrowCell:
    uint16_t truth, prediction
    uint32_t pixels


cdef class OneMap:
    """The map of some masks, as runs. Its id is 0 where none lies, and counts up from the lowest mask."""

    cdef Layers layers
    cdef int64_t pixels

    def __cinit__(
        self, Masks masks not None, const int64_t[::1] labels not None, const uint8_t[::1] crowd not None,
        const double[::1] scores, double min_score, lowest,
    ):
        cdef int64_t size = masks.set.size, lowest_label = lowest or 0
        cdef LayerRules rules = LayerRules(NULL, NULL, NULL, NULL, min_score)
        _check(labels.shape[0] == crowd.shape[0] == size and (scores is None or scores.shape[0] == size))
        if size:
            rules.labels, rules.crowd = &labels[0], &crowd[0]
            if scores is not None:
                rules.scores = &scores[0]
            rules.lowest = NULL if lowest is None else &lowest_label
        self.pixels = masks.set.height * masks.set.width
        cdef void *state = _release_gil(masks.steps)
        cdef bint is_done = layers_fill(&self.layers, &masks.set, &rules)
        _take_gil(state)
        if not is_done:
            raise MemoryError

    def __dealloc__(self):
        layers_free(&self.layers)

    def order(self):
        """The masks that stay, from the lowest up."""
        return [self.layers.order[i] for i in range(self.layers.size)]

    def runs(self):
        """The end and the id of each run down the columns, as the bytes of int32."""
        return PyBytes_FromStringAndSize(<const char *>self.layers.runs.items, self.layers.runs.size * sizeof(Run))

    def overlap(self, OneMap found not None):
        """What `counting.count_pairs` gives for the pixels of this map and another."""
        cdef int64_t size = 0, i
        cdef NarrowCell *narrow
        _check(self.pixels == found.pixels)
        cdef void *state = _release_gil(2 * (self.layers.runs.size + found.layers.runs.size))
        cdef LayerCell *cells = layer_cells(&self.layers, &found.layers, &size)
        _take_gil(state)
        if not cells:
            raise MemoryError
        try:
            truth_ids = _renumber(&cells.truth, size, self.layers.size)
            predicted_ids = _renumber(&cells.prediction, size, found.layers.size)
            if max(len(truth_ids), len(predicted_ids)) > UINT16_MAX:
                return truth_ids, predicted_ids, (<const char *>cells)[:size * sizeof(LayerCell)], True
            packed = PyBytes_FromStringAndSize(NULL, size * sizeof(NarrowCell))
            narrow = <NarrowCell *>PyBytes_AS_STRING(packed)
            for i in range(size):
                narrow[i] = NarrowCell(cells[i].truth, cells[i].prediction, cells[i].pixels)
            return truth_ids, predicted_ids, packed, False
        finally:
            free(cells)


cdef tuple _renumber(int64_t *column, int64_t size, int64_t highest):
    """Returns the ids in one column of the cells, and puts their positions in their place."""
    cdef int64_t *places = <int64_t *>PyMem_Calloc(highest + 1, sizeof(int64_t))
    cdef int64_t i
    cdef list ids = []
    if not places:
        raise MemoryError
    try:
        for i in range(size):
            places[column[3 * i]] = 1
        for i in range(highest + 1):
            if places[i]:
                places[i] = len(ids)
                ids.append(i)
        for i in range(size):
            column[3 * i] = places[column[3 * i]]
        return tuple(ids)
    finally:
        PyMem_Free(places)
