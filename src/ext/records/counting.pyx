"""Two label maps to a sparse table of how often each pair of ids shares a pixel."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint8_t
from libc.string cimport memset
from pair_table cimport (
    ITEM_BOOL, ITEM_SIGNED, ITEM_SWAPPED, PairCounter, PairTable, counter_add, free_table, make_table, table_as_objects
)

from locsem._ext.cpu import active_level


# Ctrl-C is noticed after this many pixels.
cdef size_t STRETCH = 1 << 22


def count_pairs(pieces, first_dtype, second_dtype):
    """The table of the maps whose pixels come as pairs of C-contiguous arrays of these integer or bool dtypes.

    Returns each map's distinct ids in rising order, the cells, and whether those are wide. A cell is
    (position among the first ids, position among the second, pixels), and they are sorted. They are
    uint16, uint16, uint32 where all fit, and otherwise wide: three int64.
    """
    cdef PairCounter counter
    cdef PairTable table
    cdef int flags[2]
    memset(&counter, 0, sizeof(counter))
    memset(&table, 0, sizeof(table))
    counter.widths[0], counter.widths[1] = first_dtype.itemsize, second_dtype.itemsize
    flags[0], flags[1] = _flags(first_dtype), _flags(second_dtype)
    cdef int made
    try:
        for first, second in pieces:
            _add(&counter, first, second)
        # Sorting a usual table takes less time than handing the GIL to another thread.
        if counter.grid_pixels + counter.hashed_count + counter.cell_count < 1024:
            made = make_table(&counter, flags, &table)
        else:
            with nogil:
                made = make_table(&counter, flags, &table)
        if not made:
            raise MemoryError
        return table_as_objects(&counter, &table, flags)
    finally:
        free_table(&counter, &table)


cdef int _flags(dtype) except -1:
    kind = dtype.kind
    if kind != "u" and kind != "i" and kind != "b":
        raise TypeError(f"cannot count items of dtype {dtype}")
    return (kind == "i") * ITEM_SIGNED | (kind == "b") * ITEM_BOOL | (not dtype.isnative) * ITEM_SWAPPED


cdef int _add(PairCounter *counter, first, second) except -1:
    cdef Py_buffer one, other
    cdef size_t pixels, done = 0, step
    cdef int level = active_level(), added
    PyObject_GetBuffer(first, &one, PyBUF_C_CONTIGUOUS)
    try:
        PyObject_GetBuffer(second, &other, PyBUF_C_CONTIGUOUS)
        try:
            pixels = one.len // counter.widths[0]
            if pixels != <size_t>(other.len // counter.widths[1]):
                raise ValueError("the two arrays differ in size")
            while done < pixels:
                step = min(STRETCH, pixels - done)
                with nogil:
                    added = counter_add(
                        counter,
                        <const uint8_t *>one.buf + done * counter.widths[0],
                        <const uint8_t *>other.buf + done * counter.widths[1],
                        step,
                        level,
                    )
                if not added:
                    raise MemoryError
                PyErr_CheckSignals()
                done += step
        finally:
            PyBuffer_Release(&other)
    finally:
        PyBuffer_Release(&one)
    return 0
