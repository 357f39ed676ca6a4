#include "pair_table.h"

#include <stdlib.h>

#define SIGN_BIT (1ULL << 63)

/* A number that sorts as the id does. */
static inline uint64_t sort_key(uint64_t raw, int width, int flags) {
    int unused = 64 - 8 * width;
    if (flags & ITEM_BOOL) return raw != 0;
    if (flags & ITEM_SWAPPED) raw = __builtin_bswap64(raw) >> unused;
    return flags & ITEM_SIGNED ? (uint64_t)((int64_t)(raw << unused) >> unused) ^ SIGN_BIT : raw;
}

/* A stable radix sort on one side's keys, over the bytes in which they differ. It may swap the two buffers. */
static void sort_cells(Cell **cells, Cell **spare, size_t count, int side) {
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++) differing |= (*cells)[i].ids[side] ^ (*cells)[0].ids[side];
    for (int shift = 0; shift < 64; shift += 8) {
        if (!(differing >> shift & 255)) continue;
        Cell *from = *cells, *to = *spare;
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++) starts[(from[i].ids[side] >> shift & 255) + 1]++;
        for (int byte = 1; byte < 256; byte++) starts[byte] += starts[byte - 1];
        for (size_t i = 0; i < count; i++) to[starts[from[i].ids[side] >> shift & 255]++] = from[i];
        *cells = to;
        *spare = from;
    }
}

static inline uint64_t id_of(uint64_t key, int flags) { return key ^ (flags & ITEM_SIGNED ? SIGN_BIT : 0); }

/* Replaces sorted keys by their ranks, and returns how many ids there are. */
static size_t rank_ids(Cell *cells, size_t count, int side, int flags, uint64_t *ids) {
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t id = id_of(cells[i].ids[side], flags);
        if (!distinct || ids[distinct - 1] != id) ids[distinct++] = id;
        cells[i].ids[side] = distinct - 1;
    }
    return distinct;
}

static int order_by_sorting(PairCounter *counter, const int flags[2], PairTable *table) {
    size_t count = counter->cell_count, kept = 0;
    Cell *spare = malloc((count + 1) * sizeof(Cell));
    if (!spare) return 0;
    for (int side = 1; side >= 0; side--) {
        sort_cells(&counter->cells, &spare, count, side);
        table->id_counts[side] = rank_ids(counter->cells, count, side, flags[side], table->ids[side]);
    }
    free(spare);

    Cell *cells = counter->cells;
    for (size_t i = 0; i < count; i++) {
        if (kept && cells[kept - 1].ids[0] == cells[i].ids[0] && cells[kept - 1].ids[1] == cells[i].ids[1])
            cells[kept - 1].count += cells[i].count;
        else
            cells[kept++] = cells[i];
    }
    counter->cell_count = kept;
    return 1;
}

/* Noise fills most of the rectangle that its keys span, and writing that out is quicker than sorting. */
static int order_in_rectangle(PairCounter *counter, const int flags[2], const uint64_t least[2], size_t rows,
                              size_t columns, PairTable *table) {
    int64_t *counts = calloc((rows + 1) * columns, sizeof *counts);
    if (!counts) return 0;
    int64_t *ranks = counts + rows * columns;
    Cell *cells = counter->cells, *next = cells;
    for (size_t i = 0, count = counter->cell_count; i < count; i++) {
        size_t row = cells[i].ids[0] - least[0], column = cells[i].ids[1] - least[1];
        counts[row * columns + column] += cells[i].count;
        ranks[column] = 1;
    }
    for (size_t column = 0; column < columns; column++) {
        if (!ranks[column]) continue;
        ranks[column] = table->id_counts[1];
        table->ids[1][table->id_counts[1]++] = id_of(least[1] + column, flags[1]);
    }
    for (size_t row = 0; row < rows; row++) {
        const Cell *first = next;
        const uint64_t rank = table->id_counts[0];
        for (size_t column = 0; column < columns; column++) {
            const int64_t pixels = counts[row * columns + column];
            *next = (Cell){{rank, ranks[column]}, pixels};
            next += pixels != 0;
        }
        if (next > first) table->ids[0][table->id_counts[0]++] = id_of(least[0] + row, flags[0]);
    }
    counter->cell_count = next - cells;
    free(counts);
    return 1;
}

int make_table(PairCounter *counter, const int flags[2], PairTable *table) {
    *table = (PairTable){0};
    if (!counter_finish(counter)) return 0;
    const size_t count = counter->cell_count;
    uint64_t least[2], spans[2];
    for (int side = 0; side < 2; side++) {
        table->ids[side] = malloc((count + 1) * sizeof(uint64_t));
        if (!table->ids[side]) return 0;
        const int width = counter->widths[side], meaning = flags[side];
        uint64_t low = UINT64_MAX, high = 0;
        for (Cell *cell = counter->cells; cell < counter->cells + count; cell++) {
            const uint64_t key = cell->ids[side] = sort_key(cell->ids[side], width, meaning);
            low = key < low ? key : low;
            high = key > high ? key : high;
        }
        least[side] = low;
        spans[side] = high - low;
    }
    const int dense = (spans[0] | spans[1]) <= UINT16_MAX && (spans[0] + 1) * (spans[1] + 1) <= 4 * count;
    if (!(dense ? order_in_rectangle(counter, flags, least, spans[0] + 1, spans[1] + 1, table)
                : order_by_sorting(counter, flags, table)))
        return 0;
    int64_t largest = 0;
    for (size_t i = 0; i < counter->cell_count; i++)
        if (counter->cells[i].count > largest) largest = counter->cells[i].count;
    table->largest_count = largest;
    return 1;
}
