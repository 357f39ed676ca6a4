# The one map that masks make, and the overlap table of two. Part of masks.pyx.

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
