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


cdef class Task:
    """Work that is done when its outcome is first asked for, or with others by `run_together`. For one thread."""

    cdef int64_t steps
    cdef bint has_run

    cdef void work(self) noexcept nogil:
        pass

    cdef inline void run(self) noexcept nogil:
        if not self.has_run:
            self.work()
            self.has_run = True

    cdef void finish(self) noexcept:
        cdef void *state = _release_gil(0 if self.has_run else self.steps)
        self.run()
        _take_gil(state)


def run_together(tuple tasks not None):
    """Hands over the GIL once for them all, where threads would otherwise queue for it after each."""
    cdef PyObject **items = PySequence_Fast_ITEMS(tasks)
    cdef Py_ssize_t count = len(tasks)
    cdef int64_t steps = 0
    for task in tasks:
        steps += (<Task?>task).steps
    cdef void *state = _release_gil(steps)
    _run_each(items, count)
    _take_gil(state)


cdef void _run_each(PyObject **tasks, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        (<Task>tasks[i]).run()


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


cdef class PairList(Task):
    """The pairs that meet with an IoU of `least` or more."""

    cdef Pairs pairs
    cdef const uint8_t[::1] crowd
    cdef const int64_t[::1] order
    cdef double least
    cdef bint has_failed

    def __cinit__(
        self, truth, const uint8_t[::1] crowd not None, found, const int64_t[::1] order not None, double least
    ):
        self.crowd, self.order, self.least = crowd, order, least
        self.has_run = not (crowd.shape[0] and order.shape[0])

    def __dealloc__(self):
        free(self.pairs.items)

    def packed(self):
        """The bytes of (int32, int32, float64): a prediction's place in `order`, a truth and their IoU, sorted."""
        self.finish()
        if self.has_failed and self.pairs.size == MAX_PAIRS:
            raise InputError(
                f"more than {self.pairs.size:,} pairs of a true and a predicted object could match; "
                "leave out the duplicates"
            )
        if self.has_failed:
            raise MemoryError
        return PyBytes_FromStringAndSize(<const char *>self.pairs.items, self.pairs.size * sizeof(Pair))


cdef class MaskPairs(PairList):
    cdef Masks truth, found

    def __cinit__(self, Masks truth not None, crowd, Masks found not None, order, least):
        _check(self.crowd.shape[0] == truth.set.size)
        _check_order(self.order, found.set.size)
        self.truth, self.found, self.steps = truth, found, truth.steps + found.steps

    cdef void work(self) noexcept nogil:
        self.has_failed = self.truth.is_sound() and self.found.is_sound() and not pair_masks(
            &self.truth.set, &self.crowd[0], &self.found.set, &self.order[0], self.least, &self.pairs
        )

    def packed(self):
        self.truth.check()
        self.found.check()
        return PairList.packed(self)


cdef class BoxPairs(PairList):
    """Of rows of x, y, width and height."""

    cdef const double[:, ::1] truth, found

    def __cinit__(self, const double[:, ::1] truth not None, crowd, const double[:, ::1] found not None, order, least):
        _check(self.crowd.shape[0] == truth.shape[0] and truth.shape[1] == found.shape[1] == 4)
        _check_order(self.order, found.shape[0])
        self.truth, self.found, self.steps = truth, found, truth.shape[0] * found.shape[0] // 8

    cdef void work(self) noexcept nogil:
        self.has_failed = not pair_boxes(
            &self.truth[0, 0], &self.crowd[0], self.truth.shape[0], &self.found[0, 0], &self.order[0],
            self.found.shape[0], self.least, &self.pairs,
        )


cdef struct NarrowCell:
    uint16_t truth, prediction
    uint32_t pixels


cdef class OneMap(Task):
    """The map of some masks, as runs. Its id is 0 where none lies, and counts up from the lowest mask."""

    cdef Layers layers
    cdef LayerRules rules
    cdef Masks masks
    # The rules point into these.
    cdef const int64_t[::1] labels
    cdef const uint8_t[::1] crowd
    cdef const double[::1] scores
    cdef int64_t lowest
    cdef bint is_made

    def __cinit__(
        self, Masks masks not None, const int64_t[::1] labels not None, const uint8_t[::1] crowd not None,
        const double[::1] scores, double min_score, lowest,
    ):
        cdef int64_t size = masks.set.size
        _check(labels.shape[0] == crowd.shape[0] == size and (scores is None or scores.shape[0] == size))
        self.masks, self.steps, self.lowest, self.rules.min_score = masks, masks.steps, lowest or 0, min_score
        self.labels, self.crowd, self.scores = labels, crowd, scores
        if size:
            self.rules.labels, self.rules.crowd = &labels[0], &crowd[0]
            if scores is not None:
                self.rules.scores = &scores[0]
            self.rules.lowest = NULL if lowest is None else &self.lowest

    def __dealloc__(self):
        layers_free(&self.layers)

    cdef void work(self) noexcept nogil:
        self.is_made = self.masks.is_sound() and layers_fill(&self.layers, &self.masks.set, &self.rules)

    cdef int check(self) except -1:
        self.masks.check()
        self.finish()
        if not self.is_made:
            raise MemoryError
        return 0

    def order(self):
        """The masks that stay, from the lowest up."""
        self.check()
        return [self.layers.order[i] for i in range(self.layers.size)]

    def runs(self):
        """The end and the id of each run down the columns, as the bytes of int32."""
        self.check()
        return PyBytes_FromStringAndSize(<const char *>self.layers.runs.items, self.layers.runs.size * sizeof(Run))


cdef class MapCells(Task):
    """The overlap table of two maps."""

    cdef OneMap truth, found
    cdef LayerCell *cells
    cdef int64_t size

    def __cinit__(self, OneMap truth not None, OneMap found not None):
        _check(truth.masks.set.height * truth.masks.set.width == found.masks.set.height * found.masks.set.width)
        self.truth, self.found, self.steps = truth, found, truth.steps + found.steps

    def __dealloc__(self):
        free(self.cells)

    cdef void work(self) noexcept nogil:
        self.truth.run()
        self.found.run()
        if self.truth.is_made and self.found.is_made:
            self.cells = layer_cells(&self.truth.layers, &self.found.layers, &self.size)

    def table(self):
        """What `counting.count_pairs` gives for their pixels."""
        self.finish()
        self.truth.check()
        self.found.check()
        if not self.cells:
            raise MemoryError
        cdef int64_t size = self.size, i
        cdef bytes wide = PyBytes_FromStringAndSize(<const char *>self.cells, size * sizeof(LayerCell))
        cdef LayerCell *cells = <LayerCell *>PyBytes_AS_STRING(wide)
        truth_ids = _renumber(&cells.truth, size, self.truth.layers.size)
        predicted_ids = _renumber(&cells.prediction, size, self.found.layers.size)
        if max(len(truth_ids), len(predicted_ids)) > UINT16_MAX:
            return truth_ids, predicted_ids, wide, True
        cdef bytes packed = PyBytes_FromStringAndSize(NULL, size * sizeof(NarrowCell))
        cdef NarrowCell *narrow = <NarrowCell *>PyBytes_AS_STRING(packed)
        for i in range(size):
            narrow[i] = NarrowCell(cells[i].truth, cells[i].prediction, cells[i].pixels)
        return truth_ids, predicted_ids, packed, False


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
