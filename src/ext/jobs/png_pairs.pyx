"""Reads and counts many pairs of PNG or TIFF maps in one release of the GIL.

A usual pair takes so little time that threads which took the GIL for each would mostly wait for one another.
"""

from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint64_t
from libc.stdlib cimport free
from libc.string cimport memset
from pair_table cimport PairCounter, PairTable, counter_add, counter_add_colours, free_table, make_table, table_as_objects
from png_decode cimport PNG_DECODED, png_image, png_reader
from posix.stat cimport stat, struct_stat
from posix.time cimport timespec

from locsem._ext import cpu, png


cdef extern from *:
    """
    #ifdef __APPLE__
    #define st_mtim st_mtimespec
    #define st_ctim st_ctimespec
    #endif
    """


# A call ends soon after this much work, so that Ctrl-C is noticed.
cdef enum:
    MAX_PAIRS = 32
    MAX_MAP_PIXELS = 1 << 22
    MAX_CALL_PIXELS = 1 << 23

cdef png_reader _read = <png_reader>PyCapsule_GetPointer(png.READER, "png_reader")
cdef int[2] _UNSIGNED = [0, 0]


cdef struct Pair:
    const char *paths[2]
    struct_stat statuses[2]
    bint is_panoptic
    PairCounter counter
    PairTable table


def count_leading(list paths, uint64_t max_pixels, bint panoptic=False):
    """For each of the first few pairs of paths: the table of `counting.count_pairs`, and each file's status.

    A status is (inode, size, st_mtime_ns, st_ctime_ns), from before the file was read.
    It stops before a pair that is not two sound one-channel maps of one modest size. Whoever reads that pair
    in the general way learns why. With `panoptic` it takes two RGB maps as well, as R + 256 G + 65536 B.
    """
    cdef Pair pairs[MAX_PAIRS]
    cdef tuple taken = tuple([(<bytes?>first, <bytes?>second) for first, second in paths[:MAX_PAIRS]])
    cdef size_t i, offered = len(taken), counted
    cdef int level = cpu.active_level()
    memset(pairs, 0, sizeof(pairs))
    for i in range(offered):
        first, second = taken[i]
        if b"\0" in first or b"\0" in second:
            raise ValueError("embedded null byte")
        pairs[i].paths[0], pairs[i].paths[1], pairs[i].is_panoptic = first, second, panoptic
    kept = []
    try:
        with nogil:
            counted = _count_all(pairs, offered, min(max_pixels, <uint64_t>MAX_MAP_PIXELS), level, <PyObject *>kept)
        return [_as_objects(&pairs[i]) for i in range(counted)]
    finally:
        for i in range(offered):
            free_table(&pairs[i].counter, &pairs[i].table)


cdef size_t _count_all(Pair *pairs, size_t offered, uint64_t max_pixels, int level, PyObject *kept) noexcept nogil:
    cdef png_image maps[2]
    cdef size_t counted = 0, pixels = 0
    memset(maps, 0, sizeof(maps))
    while counted < offered and pixels < MAX_CALL_PIXELS and _count(&pairs[counted], maps, max_pixels, level, kept):
        counted += 1
        pixels += <size_t>maps[0].width * maps[0].height
    free(maps[0].pixels)
    free(maps[1].pixels)
    return counted


cdef bint _count(Pair *pair, png_image *maps, uint64_t max_pixels, int level, PyObject *kept) noexcept nogil:
    cdef int side
    for side in range(2):
        if stat(pair.paths[side], &pair.statuses[side]):
            return False
        if _read(pair.paths[side], max_pixels, level, &maps[side], kept) != PNG_DECODED:
            return False
        pair.counter.widths[side] = maps[side].pixel_size
    if maps[0].width != maps[1].width or maps[0].height != maps[1].height:
        return False
    cdef size_t pixels = <size_t>maps[0].width * maps[0].height
    cdef bint is_counted = False
    if 8 * maps[0].pixel_size == <size_t>maps[0].depth and 8 * maps[1].pixel_size == <size_t>maps[1].depth:
        is_counted = counter_add(&pair.counter, maps[0].pixels, maps[1].pixels, pixels, level)
    elif pair.is_panoptic and maps[0].pixel_size == maps[1].pixel_size == 3:
        is_counted = counter_add_colours(&pair.counter, maps[0].pixels, maps[1].pixels, pixels, level)
    return is_counted and make_table(&pair.counter, _UNSIGNED, &pair.table)


cdef tuple _as_objects(const Pair *pair):
    table = table_as_objects(&pair.counter, &pair.table, _UNSIGNED)
    return table, _status(&pair.statuses[0]), _status(&pair.statuses[1])


cdef tuple _status(const struct_stat *status):
    return status.st_ino, status.st_size, _nanoseconds(status.st_mtim), _nanoseconds(status.st_ctim)


cdef object _nanoseconds(timespec time):
    return <object>time.tv_sec * 1_000_000_000 + time.tv_nsec
