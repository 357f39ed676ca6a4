"""Connected pieces of a label map, by union-find over runs."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

ctypedef fused item:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef inline int64_t _root(int64_t[::1] parents, int64_t run) noexcept nogil:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


cdef void _join_rows(
    const item[::1] ids, const int64_t[::1] starts, const int64_t[::1] row_runs, int64_t[::1] parents,
    int64_t row, int64_t earlier, int64_t width,
) noexcept nogil:
    cdef int64_t shift = (row - earlier) * width, first = row_runs[earlier], run, other, one, two
    for run in range(row_runs[row], row_runs[row + 1]):
        # Runs that meet at a corner touch, so neither comparison is strict.
        while starts[first + 1] + shift < starts[run]:
            first += 1
        other = first
        while other < row_runs[earlier + 1] and starts[other] + shift <= starts[run + 1]:
            if ids[starts[other]] == ids[starts[run]]:
                one, two = _root(parents, run), _root(parents, other)
                parents[max(one, two)] = min(one, two)
            other += 1


def connected_runs(const item[::1] ids, int64_t height, int64_t width):
    """Cuts a flattened (depth, height, width) map into runs, and finds the pieces that they form.

    Returns where each run starts (runs + 1), and for each run the first run of its piece.
    A pixel has 8 neighbours, or 26 in a volume.
    """
    cdef int64_t rows = ids.shape[0] // width, runs = rows, row, pixel, run = 0, y, above
    with nogil:
        for row in range(rows):
            for pixel in range(row * width + 1, (row + 1) * width):
                runs += ids[pixel] != ids[pixel - 1]
    cdef int64_t[::1] starts = np.empty(runs + 1, np.int64)
    cdef int64_t[::1] row_runs = np.empty(rows + 1, np.int64)
    cdef int64_t[::1] parents = np.arange(runs, dtype=np.int64)
    with nogil:
        for row in range(rows):
            row_runs[row] = run
            for pixel in range(row * width, (row + 1) * width):
                if (pixel == row * width or ids[pixel] != ids[pixel - 1]) and run < runs:
                    starts[run] = pixel
                    run += 1
    if run != runs or row_runs[rows - 1] == runs:
        raise RuntimeError("the map was written to while it was being read")
    row_runs[rows], starts[runs] = runs, rows * width
    with nogil:
        for row in range(rows):
            y = row % height
            if y:
                _join_rows(ids, starts, row_runs, parents, row, row - 1, width)
            if row >= height:
                for above in range(max(y - 1, 0), min(y + 2, height)):
                    _join_rows(ids, starts, row_runs, parents, row, row - height - y + above, width)
        for run in range(runs):
            parents[run] = parents[parents[run]]
    return np.asarray(starts), np.asarray(parents)
