# The pairs of a true and a predicted object that could match. Part of masks.pyx.

cdef int _check_starts(const int64_t[::1] starts, Py_ssize_t images, int64_t size) except -1:
    cdef Py_ssize_t i
    _check(starts.shape[0] == images + 1 > 0 and starts[0] == 0 and starts[images] == size)
    for i in range(images):
        _check(starts[i] <= starts[i + 1])
    return 0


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
