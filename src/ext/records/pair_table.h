/* Puts a counter's cells into the one order that makes equal tables equal byte for byte. */
#ifndef LOCSEM_PAIR_TABLE_H
#define LOCSEM_PAIR_TABLE_H

#include "pair_counter.h"

/* What the raw bits of an item mean. */
enum { ITEM_SIGNED = 1, ITEM_SWAPPED = 2, ITEM_BOOL = 4 };

typedef struct {
    uint64_t *ids[2]; /* each side's distinct ids, rising; signed ones as their two's complement */
    size_t id_counts[2];
    int64_t largest_count;
} PairTable;

/* Afterwards the counter's cells are distinct and sorted, and hold positions in `table->ids`.
 * The caller frees `table->ids`, also when this returns 0 for lack of memory. */
int make_table(PairCounter *counter, const int flags[2], PairTable *table);

#endif
