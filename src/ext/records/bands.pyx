"""The pixels of each overlap cell that lie in the boundary band of their true id, their predicted id, and both.

A pixel is inside its id, and not in the band, if the square of side 2d + 1 around it holds that id alone. Columns are
tested pixel by pixel, in loops that compilers vectorise. Rows are then tested run by run.
"""

import numpy as np

from libc.stdint cimport UINT8_MAX, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memchr, memset

ctypedef fused item:
    uint8_t
    uint16_t
    uint32_t

# Bytes, where they suffice, fit twice as many into a vector.
ctypedef fused depth_type:
    uint8_t
    int16_t

cdef struct Side:
    const void *ids
    int itemsize
    const int32_t *places  # of each id among the map's; NULL where the map holds places
    void *depths  # for each column, how many rows above hold the same id, up to 2d
    uint8_t *is_tall  # whether the column's 2d + 1 rows around this one hold one id
    uint8_t *is_edge
    int64_t *ends  # of the row's stretches
    int64_t *codes  # twice each stretch's place, plus 1 in the band


cdef void _deepen(
    const item *row, const item *above, depth_type *depths, uint8_t *is_tall, int64_t width, depth_type most
) noexcept nogil:
    cdef int64_t x
    cdef depth_type depth
    for x in range(width):
        depth = min(<depth_type>(depths[x] + 1), most) & <depth_type>-(row[x] == above[x])
        depths[x], is_tall[x] = depth, depth == most


cdef void _stretches(const item *ids, Side *side, int64_t y, int64_t height, int64_t width, int64_t d) noexcept nogil:
    cdef const item *row = ids + y * width
    cdef const item *lower
    cdef uint8_t *is_tall = side.is_tall
    cdef uint8_t *is_edge = side.is_edge
    cdef int64_t x, start = 0, end, code, last = -1, count = 0
    cdef int64_t *ends = side.ends
    cdef int64_t *codes = side.codes
    if d <= y < height - d:
        for x in range(1 if y == d else y + d, y + d + 1):
            lower = ids + x * width
            if 2 * d < UINT8_MAX:
                _deepen(lower, lower - width, <uint8_t *>side.depths, is_tall, width, <uint8_t>(2 * d))
            else:
                _deepen(lower, lower - width, <int16_t *>side.depths, is_tall, width, <int16_t>(2 * d))
    else:
        memset(is_tall, 0, width)
    for x in range(1, width):
        is_edge[x] = (row[x] != row[x - 1]) | (is_tall[x] ^ is_tall[x - 1])
    is_edge[width] = 1
    while start < width:
        end = <uint8_t *>memchr(is_edge + start + 1, 1, width - start) - is_edge
        code = 2 * <int64_t>(side.places[row[start]] if side.places else <int32_t>row[start])
        # A run that is tall only in parts is still one stretch of band.
        count -= code == last
        if is_tall[start] and end - start > 2 * d:
            ends[count], codes[count] = start + d, code + 1
            ends[count + 1], codes[count + 1] = end - d, code
            count += 2
        ends[count], codes[count] = end, code + 1
        count, start, last = count + 1, end, code


cdef list _prepare(Side *side, ids, const int32_t[::1] places):
    """Returns the arrays that `side` points into."""
    cdef const uint8_t[::1] raw = ids.reshape(-1).view(np.uint8)
    cdef int16_t[::1] depths = np.zeros(ids.shape[1], np.int16)
    cdef uint8_t[:, ::1] flags = np.empty((2, ids.shape[1] + 1), np.uint8)
    cdef int64_t[:, ::1] stretches = np.empty((2, ids.shape[1]), np.int64)
    side.ids, side.itemsize, side.depths = &raw[0], ids.itemsize, &depths[0]
    side.places = NULL
    if places is not None:
        side.places = &places[0]
    side.is_tall, side.is_edge = &flags[0, 0], &flags[1, 0]
    side.ends, side.codes = &stretches[0, 0], &stretches[1, 0]
    return [raw, depths, flags, stretches]


def count_bands(
    truth, const int32_t[::1] truth_places, prediction, const int32_t[::1] predicted_places,
    const int64_t[::1] cell_keys, int64_t d,
):
    """Returns (cells, 3). The maps are contiguous, of one shape and of 1, 2 or 4 bytes an id, and d is under 2**14.

    `cell_keys` rise, and each is its true place times 2**32 plus its predicted place.
    """
    cdef Side sides[2]
    cdef Side *side
    kept = _prepare(&sides[0], truth, truth_places), _prepare(&sides[1], prediction, predicted_places)
    cdef int64_t height = truth.shape[0], width = truth.shape[1]
    cdef int64_t[:, ::1] counts = np.zeros((cell_keys.shape[0], 4), np.int64)
    cdef int64_t y, x, i, j, end, ours, theirs, key, half, left, cell, slot
    cdef int64_t recent[256]  # cells, by a hash of their keys
    memset(recent, 0, sizeof(recent))
    with nogil:
        for y in range(height):
            for i in range(2):
                side = &sides[i]
                if side.itemsize == 1:
                    _stretches(<const uint8_t *>side.ids, side, y, height, width, d)
                elif side.itemsize == 2:
                    _stretches(<const uint16_t *>side.ids, side, y, height, width, d)
                else:
                    _stretches(<const uint32_t *>side.ids, side, y, height, width, d)
            x = i = j = 0
            while x < width:
                ours, theirs = sides[0].codes[i], sides[1].codes[j]
                key = (ours >> 1) << 32 | theirs >> 1
                slot = ((ours >> 1) * 19 + (theirs >> 1)) & 255
                cell = recent[slot]
                if key != cell_keys[cell]:
                    cell, left = 0, cell_keys.shape[0]
                    while left > 1:
                        half = left >> 1
                        cell += half if cell_keys[cell + half] <= key else 0
                        left -= half
                    recent[slot] = cell
                end = min(sides[0].ends[i], sides[1].ends[j])
                counts[cell, (ours & 1) | (theirs & 1) << 1] += end - x
                i += sides[0].ends[i] == end
                j += sides[1].ends[j] == end
                x = end
    del kept
    found = np.asarray(counts)[:, 1:]
    found[:, :2] += found[:, 2:]
    return found
