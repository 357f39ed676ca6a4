/* Finds where runs end in two maps at once. Items are raw bits, 1, 2, 4 or 8 bytes wide, at any alignment. */
#ifndef LOCSEM_RUN_ENDS_H
#define LOCSEM_RUN_ENDS_H

#include <stddef.h>
#include <stdint.h>

/* Maps are scanned in blocks of items, at most a chunk of them at a time. */
#define BLOCK 64
#define CHUNK_BLOCKS 32
#define CHUNK (CHUNK_BLOCKS * BLOCK)

/* How far ahead of the scan memory is asked for. The processor's own prefetcher stops at each page. */
#define PREFETCH_BYTES 4096

/* Into the second-level cache, which has more requests in flight than the first. Any address is harmless. */
#define PREFETCH(items, offset) __builtin_prefetch((const void *)((uintptr_t)(items) + (offset)), 0, 2)

/* Returns how many items differ from the next one in either map, reading BLOCK * blocks + 1 items of each.
 * Lists them in `ends`, which has room for CHUNK + BLOCK, unless there are more than `most`. */
typedef size_t (*FindEnds)(const uint8_t *first, const uint8_t *second, size_t blocks, size_t most, uint16_t *ends);

FindEnds finder_at(int level, int first_width, int second_width);

/* Expands `each(..., first_width, second_width)` for all widths, in the order of WIDTHS_INDEX. */
#define EACH_SECOND_WIDTH(each, ...) each(__VA_ARGS__, 1) each(__VA_ARGS__, 2) each(__VA_ARGS__, 4) each(__VA_ARGS__, 8)
#define EACH_WIDTHS(each, ...)                                                          \
    EACH_SECOND_WIDTH(each, __VA_ARGS__, 1) EACH_SECOND_WIDTH(each, __VA_ARGS__, 2)     \
    EACH_SECOND_WIDTH(each, __VA_ARGS__, 4) EACH_SECOND_WIDTH(each, __VA_ARGS__, 8)
#define WIDTHS_INDEX(first, second) (4 * __builtin_ctz(first) + __builtin_ctz(second))
#define NAME_WITH_WIDTHS(name, first, second) name##_##first##_##second,

#endif
