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


cdef int _check_starts(const int64_t[::1] starts, Py_ssize_t images, int64_t size) except -1:
    cdef Py_ssize_t i
    _check(starts.shape[0] == images + 1 > 0 and starts[0] == 0 and starts[images] == size)
    for i in range(images):
        _check(starts[i] <= starts[i + 1])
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


cdef class PairLists(Task):
    """In each of some images, the pairs of a true and a predicted object with an IoU of `least` or more.

    Each side has the objects of all the images, and the positions at which each image's begin and the last end.
    """

    cdef Pairs pairs
    cdef const int64_t[::1] true_starts, starts
    cdef const uint8_t[::1] crowd
    cdef const double[::1] scores
    cdef int64_t *order
    cdef int64_t *pair_starts
    cdef Py_ssize_t images
    cdef double least
    cdef bint is_made

    def __cinit__(
        self, truth, const int64_t[::1] true_starts not None, const uint8_t[::1] crowd not None,
        found, const int64_t[::1] starts not None, const double[::1] scores not None, double least,
    ):
        self.true_starts, self.crowd, self.starts, self.scores = true_starts, crowd, starts, scores
        self.images, self.least = starts.shape[0] - 1, least
        _check_starts(true_starts, self.images, crowd.shape[0])
        _check_starts(starts, self.images, scores.shape[0])
        self.order = <int64_t *>PyMem_Calloc(scores.shape[0] + self.images + 1, sizeof(int64_t))
        if not self.order:
            raise MemoryError
        self.pair_starts = self.order + scores.shape[0]

    def __dealloc__(self):
        free(self.pairs.items)
        PyMem_Free(self.order)

    cdef bint add_pairs(self, Py_ssize_t image, int64_t first_truth, int64_t first) noexcept nogil:
        return False

    cdef void work(self) noexcept nogil:
        cdef Py_ssize_t image
        cdef int64_t first_truth, first, end, i
        for image in range(self.images):
            first_truth, first, end = self.true_starts[image], self.starts[image], self.starts[image + 1]
            if first < end and not falling_order(&self.scores[first], end - first, self.order + first):
                return
            if first < end and first_truth < self.true_starts[image + 1]:
                if not self.add_pairs(image, first_truth, first):
                    return
            for i in range(first, end):
                self.order[i] += first
            self.pair_starts[image + 1] = self.pairs.size
        self.is_made = True

    def outcome(self):
        """The predictions by image and falling score, the pairs, and where each image's pairs begin.

        The first are the bytes of int64 positions. A pair is the bytes of (int32, int32, float64): the places within
        their image of a prediction, in that order, and of a truth, and their IoU. They are sorted.
        """
        self.finish()
        if not self.is_made and self.pairs.size == MAX_PAIRS:
            raise InputError(
                f"more than {self.pairs.size:,} pairs of a true and a predicted object could match; "
                "leave out the duplicates"
            )
        if not self.is_made:
            raise MemoryError
        return (
            PyBytes_FromStringAndSize(<const char *>self.order, self.scores.shape[0] * sizeof(int64_t)),
            PyBytes_FromStringAndSize(<const char *>self.pairs.items, self.pairs.size * sizeof(Pair)),
            [self.pair_starts[image] for image in range(self.images + 1)],
        )


cdef class MaskPairs(PairLists):
    """Each side is a tuple with the `Masks` of each image."""

    cdef tuple both
    cdef PyObject **sets

    def __cinit__(self, tuple truth not None, true_starts, crowd, tuple found not None, starts, scores, least):
        cdef Py_ssize_t image
        _check(len(truth) == len(found) == self.images)
        for image in range(self.images):
            _check((<Masks?>truth[image]).set.size == self.true_starts[image + 1] - self.true_starts[image])
            _check((<Masks?>found[image]).set.size == self.starts[image + 1] - self.starts[image])
            self.steps += (<Masks>truth[image]).steps + (<Masks>found[image]).steps
        self.both = truth + found
        self.sets = PySequence_Fast_ITEMS(self.both)

    cdef bint add_pairs(self, Py_ssize_t image, int64_t first_truth, int64_t first) noexcept nogil:
        cdef PyObject *truth = self.sets[image]
        cdef PyObject *found = self.sets[self.images + image]
        return (<Masks>truth).is_sound() and (<Masks>found).is_sound() and pair_masks(
            &(<Masks>truth).set, &self.crowd[first_truth], &(<Masks>found).set, self.order + first, self.least,
            &self.pairs,
        )

    def outcome(self):
        self.finish()
        for masks in self.both:
            (<Masks>masks).check()
        return PairLists.outcome(self)


cdef class BoxPairs(PairLists):
    """Each side is rows of x, y, width and height."""

    cdef const double[:, ::1] truth, found

    def __cinit__(
        self, const double[:, ::1] truth not None, true_starts, crowd, const double[:, ::1] found not None, starts,
        scores, least,
    ):
        _check(truth.shape[0] == self.crowd.shape[0] and found.shape[0] == self.scores.shape[0])
        _check(truth.shape[1] == found.shape[1] == 4)
        self.truth, self.found = truth, found
        self.steps = truth.shape[0] * found.shape[0] // max(self.images, 1)

    cdef bint add_pairs(self, Py_ssize_t image, int64_t first_truth, int64_t first) noexcept nogil:
        return pair_boxes(
            &self.truth[first_truth, 0], &self.crowd[first_truth], self.true_starts[image + 1] - first_truth,
            &self.found[first, 0], self.order + first, self.starts[image + 1] - first, self.least, &self.pairs,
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
