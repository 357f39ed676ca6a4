/* Counts the pairs of items at equal places in two maps. Functions that return int give 0 when out of memory. */
#ifndef LOCSEM_PAIR_COUNTER_H
#define LOCSEM_PAIR_COUNTER_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t ids[2];
    int64_t count;
} Cell;

/* Starts zeroed, apart from `widths`. One pair may be held in several places, which the table adds up. */
typedef struct {
    int widths[2]; /* bytes per item */

    Cell *hashed;    /* the pairs met in runs; the first is always (0, 0), perhaps with a count of 0 */
    size_t hashed_count;
    uint32_t *slots; /* an open hash table of positions in `hashed`, so a free slot leads to (0, 0) */
    int slot_bits;

    /* For noise with small ids: a count for every possible pair. Bytes fit the cache, and carry into the table. */
    uint8_t *grid;
    int grid_bits[2];
    size_t grid_pixels;

    Cell *cells; /* what has been moved out of the table and the grid */
    size_t cell_count;
} PairCounter;

int counter_add(PairCounter *counter, const uint8_t *first, const uint8_t *second, size_t pixels, int level);

/* For maps of three bytes a pixel, whose ids are R + 256 G + 65536 B. Sets `widths` itself. */
int counter_add_colours(PairCounter *counter, const uint8_t *first, const uint8_t *second, size_t pixels, int level);

/* Moves all counts into `cells`. */
int counter_finish(PairCounter *counter);

void counter_free(PairCounter *counter);

#endif
