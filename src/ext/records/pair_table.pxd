"""The counter's C interface, and its finished table as Python objects."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport UINT16_MAX, UINT32_MAX, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy


cdef extern from "pair_table.h" nogil:
    enum:
        ITEM_SIGNED
        ITEM_SWAPPED
        ITEM_BOOL

    ctypedef struct Cell:
        uint64_t ids[2]
        int64_t count

    ctypedef struct PairCounter:
        int widths[2]
        size_t hashed_count
        size_t grid_pixels
        Cell *cells
        size_t cell_count

    ctypedef struct PairTable:
        uint64_t *ids[2]
        size_t id_counts[2]
        int64_t largest_count

    int counter_add(PairCounter *counter, const uint8_t *first, const uint8_t *second, size_t pixels, int level)
    int counter_add_colours(PairCounter *, const uint8_t *, const uint8_t *, size_t, int)
    void counter_free(PairCounter *counter)
    int make_table(PairCounter *counter, const int *flags, PairTable *table)


cdef struct NarrowCell:
    uint16_t first
    uint16_t second
    uint32_t count


cdef inline tuple table_as_objects(const PairCounter *counter, const PairTable *table, const int *flags):
    wide = max(table.id_counts[0], table.id_counts[1]) > UINT16_MAX or table.largest_count > UINT32_MAX
    cells = _wide_cells(counter) if wide else _narrow_cells(counter)
    return _ids(table, 0, flags[0]), _ids(table, 1, flags[1]), cells, wide


cdef inline void free_table(PairCounter *counter, PairTable *table) noexcept nogil:
    counter_free(counter)
    free(table.ids[0])
    free(table.ids[1])


cdef inline tuple _ids(const PairTable *table, int side, int flags):
    cdef size_t i
    if flags & ITEM_SIGNED:
        return tuple([<int64_t>table.ids[side][i] for i in range(table.id_counts[side])])
    return tuple([table.ids[side][i] for i in range(table.id_counts[side])])


cdef inline bytes _wide_cells(const PairCounter *counter):
    return PyBytes_FromStringAndSize(<const char *>counter.cells, counter.cell_count * sizeof(Cell))


cdef inline bytes _narrow_cells(const PairCounter *counter):
    cdef bytes cells = PyBytes_FromStringAndSize(NULL, counter.cell_count * sizeof(NarrowCell))
    cdef char *start = PyBytes_AS_STRING(cells)
    cdef NarrowCell cell
    cdef size_t i
    for i in range(counter.cell_count):
        cell.first, cell.second = counter.cells[i].ids[0], counter.cells[i].ids[1]
        cell.count = counter.cells[i].count
        memcpy(start + i * sizeof(NarrowCell), &cell, sizeof(NarrowCell))
    return cells
