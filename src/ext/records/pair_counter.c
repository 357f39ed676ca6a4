#include "pair_counter.h"

#include <stdlib.h>
#include <string.h>

#include "levels.h"
#include "run_ends.h"

#define FIRST_SLOT_BITS 12
#define MAX_GRID_BITS 24

ALWAYS_INLINE uint64_t item_at(const uint8_t *items, size_t index, int width) {
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    items += index * width;
    switch (width) {
    case 1: return *items;
    case 2: memcpy(&two, items, 2); return two;
    case 4: memcpy(&four, items, 4); return four;
    default: memcpy(&eight, items, 8); return eight;
    }
}

ALWAYS_INLINE uint64_t all_ones(int width) { return UINT64_MAX >> (64 - 8 * width); }

ALWAYS_INLINE size_t hash_of(uint64_t first, uint64_t second, int bits) {
    return (first * 0x9E3779B97F4A7C15ULL + second * 0xC2B2AE3D27D4EB4FULL) >> (64 - bits);
}

/* A collision costs a mispredicted branch, so a table that fits the cache is kept nearly empty. */
static size_t pairs_allowed(int slot_bits) { return (size_t)1 << (slot_bits - (slot_bits <= 16 ? 4 : 2)); }

/* The slot that leads to this pair, or the free one that should. */
static uint32_t *slot_of(const PairCounter *counter, uint64_t first, uint64_t second) {
    size_t slot = hash_of(first, second, counter->slot_bits);
    for (; counter->slots[slot]; slot = (slot + 1) & (((size_t)1 << counter->slot_bits) - 1)) {
        const Cell *cell = &counter->hashed[counter->slots[slot]];
        if (cell->ids[0] == first && cell->ids[1] == second) break;
    }
    return &counter->slots[slot];
}

static int grow_table(PairCounter *counter) {
    int bits = counter->slots ? counter->slot_bits + 1 : FIRST_SLOT_BITS;
    Cell *hashed = pairs_allowed(bits) > UINT32_MAX ? NULL : realloc(counter->hashed, pairs_allowed(bits) * sizeof(Cell));
    if (!hashed) return 0;
    counter->hashed = hashed;
    uint32_t *slots = calloc((size_t)1 << bits, sizeof *slots);
    if (!slots) return 0;
    free(counter->slots);
    counter->slots = slots;
    counter->slot_bits = bits;
    if (!counter->hashed_count) hashed[counter->hashed_count++] = (Cell){{0, 0}, 0};
    for (size_t i = 1; i < counter->hashed_count; i++) *slot_of(counter, hashed[i].ids[0], hashed[i].ids[1]) = i;
    return 1;
}

/* For a pair that is new, or not in its first slot. */
static __attribute__((noinline)) int add_by_probing(PairCounter *counter, uint64_t first, uint64_t second, int64_t pixels) {
    uint32_t *slot = slot_of(counter, first, second);
    if (!*slot && (first | second)) {
        *slot = counter->hashed_count++;
        counter->hashed[*slot] = (Cell){{first, second}, 0};
    }
    counter->hashed[*slot].count += pixels;
    return counter->hashed_count < pairs_allowed(counter->slot_bits) || grow_table(counter);
}

/* Adds the runs that end at `ends`, of which the first began just after `previous`. */
ALWAYS_INLINE int add_runs(PairCounter *counter, const uint8_t *first, const uint8_t *second, const uint16_t *ends,
                           size_t runs, int64_t previous, int first_width, int second_width) {
    const uint32_t *slots = counter->slots;
    Cell *hashed = counter->hashed;
    int bits = counter->slot_bits;
    for (size_t i = 0; i < runs; i++) {
        /* Memory would be idle during this loop, so it fetches the next chunk. */
        PREFETCH(first, CHUNK * first_width + PREFETCH_BYTES + 64 * i);
        PREFETCH(second, CHUNK * second_width + PREFETCH_BYTES + 64 * i);
        uint64_t one = item_at(first, ends[i], first_width), other = item_at(second, ends[i], second_width);
        int64_t pixels = ends[i] - previous;
        previous = ends[i];
        Cell *cell = &hashed[slots[hash_of(one, other, bits)]];
        if (__builtin_expect(cell->ids[0] == one && cell->ids[1] == other, 1)) {
            cell->count += pixels;
        } else {
            if (!add_by_probing(counter, one, other, pixels)) return 0;
            slots = counter->slots, hashed = counter->hashed, bits = counter->slot_bits;
        }
    }
    return 1;
}

typedef int (*AddRuns)(PairCounter *, const uint8_t *, const uint8_t *, const uint16_t *, size_t, int64_t);

#define DEFINE_ADDER(name, first_width, second_width)                                                                \
    static int name##_##first_width##_##second_width(PairCounter *counter, const uint8_t *first, const uint8_t *second, \
                                                     const uint16_t *ends, size_t runs, int64_t previous) {          \
        return add_runs(counter, first, second, ends, runs, previous, first_width, second_width);                    \
    }
EACH_WIDTHS(DEFINE_ADDER, add_runs)
static const AddRuns adders[] = {EACH_WIDTHS(NAME_WITH_WIDTHS, add_runs)};

static int make_room(PairCounter *counter, size_t more) {
    /* One spare cell lets the loops below write before they know whether to keep it. */
    Cell *cells = realloc(counter->cells, (counter->cell_count + more + 1) * sizeof(Cell));
    if (cells) counter->cells = cells;
    return cells != NULL;
}

static int empty_grid(PairCounter *counter) {
    if (!counter->grid) return 1;
    size_t rows = (size_t)1 << counter->grid_bits[0], columns = (size_t)1 << counter->grid_bits[1], used = 0;
    for (size_t i = 0; i < rows * columns; i++) used += counter->grid[i] != 0;
    if (!make_room(counter, used)) return 0;
    uint64_t row_mask = all_ones(counter->widths[0]), column_mask = all_ones(counter->widths[1]);
    Cell *next = counter->cells + counter->cell_count;
    for (size_t row = 0; row < rows; row++) {
        const uint8_t *counts = counter->grid + row * columns;
        uint8_t any = 0;
        for (size_t column = 0; column < columns; column++) any |= counts[column];
        for (size_t column = 0; any && column < columns; column++) {
            *next = (Cell){{(row - 1) & row_mask, (column - 1) & column_mask}, counts[column]};
            next += counts[column] != 0;
        }
    }
    counter->cell_count += used;
    free(counter->grid);
    counter->grid = NULL;
    counter->grid_pixels = 0;
    return 1;
}

/* An id's place in the grid is id + 1, wrapping round, so that a void id of all ones stays small. */
#define GRID_PLACES(type)                                        \
    {                                                            \
        type bound = 0, item;                                    \
        for (size_t i = 0; i < pixels; i++) {                    \
            memcpy(&item, items + i * sizeof item, sizeof item); \
            bound |= ++item;                                     \
            places[i] = item;                                    \
        }                                                        \
        return bound;                                            \
    }

/* Returns all places ORed together, which tells how many bits they need. */
ALWAYS_INLINE uint64_t grid_places(const uint8_t *items, size_t pixels, int width, uint16_t *restrict places) {
    if (width == 1) GRID_PLACES(uint8_t)
    if (width == 2) GRID_PLACES(uint16_t)
    if (width == 4) GRID_PLACES(uint32_t)
    GRID_PLACES(uint64_t)
}

#if defined(LOCSEM_X86)
TARGET_AVX2 static uint64_t grid_places_avx2(const uint8_t *items, size_t pixels, int width, uint16_t *restrict places) {
    return grid_places(items, pixels, width, places);
}

TARGET_AVX512 static uint64_t grid_places_avx512(const uint8_t *items, size_t pixels, int width, uint16_t *restrict places) {
    return grid_places(items, pixels, width, places);
}
#endif

static uint64_t grid_places_at(int level, const uint8_t *items, size_t pixels, int width, uint16_t *restrict places) {
#if defined(LOCSEM_X86)
    if (level == LEVEL_AVX512) return grid_places_avx512(items, pixels, width, places);
    if (level == LEVEL_AVX2) return grid_places_avx2(items, pixels, width, places);
#endif
    (void)level;
    return grid_places(items, pixels, width, places);
}

enum { OUT_OF_MEMORY, COUNTED, IDS_TOO_LARGE };

/* Counts whole blocks pixel by pixel. `budget` is the number of grid cells worth clearing and reading for this map. */
static int add_to_grid(PairCounter *counter, const uint8_t *const items[2], size_t pixels, size_t budget, int level) {
    uint16_t places[2][CHUNK];
    int bits[2];
    for (int side = 0; side < 2; side++) {
        uint64_t bound = grid_places_at(level, items[side], pixels, counter->widths[side], places[side]);
        if (bound > UINT16_MAX) return IDS_TOO_LARGE;
        bits[side] = 64 - __builtin_clzll(bound | 1);
        if (bits[side] < counter->grid_bits[side]) bits[side] = counter->grid_bits[side];
    }
    if (bits[0] + bits[1] > MAX_GRID_BITS || (size_t)1 << (bits[0] + bits[1]) > budget) return IDS_TOO_LARGE;
    int outgrown = bits[0] > counter->grid_bits[0] || bits[1] > counter->grid_bits[1];
    if (outgrown || !counter->grid) {
        if (!empty_grid(counter)) return OUT_OF_MEMORY;
        counter->grid = calloc((size_t)1 << (bits[0] + bits[1]), 1);
        if (!counter->grid) return OUT_OF_MEMORY;
        memcpy(counter->grid_bits, bits, sizeof bits);
    }
    uint8_t *grid = counter->grid;
    const size_t columns = (size_t)1 << bits[1];
    const uint8_t *first = items[0], *second = items[1];
    const int first_width = counter->widths[0], second_width = counter->widths[1];
    for (size_t start = 0; start < pixels; start += 8) {
        PREFETCH(first, (CHUNK + start) * first_width);
        PREFETCH(second, (CHUNK + start) * second_width);
#pragma GCC unroll 8
        for (size_t turn = 0; turn < 8; turn++) {
            const size_t i = start + turn;
            if (__builtin_expect(!++grid[places[0][i] * columns + places[1][i]], 0) &&
                !add_by_probing(counter, item_at(first, i, first_width), item_at(second, i, second_width), 256))
                return OUT_OF_MEMORY;
        }
    }
    counter->grid_pixels += pixels;
    return COUNTED;
}

int counter_add(PairCounter *counter, const uint8_t *first, const uint8_t *second, size_t pixels, int level) {
    if (!pixels) return 1;
    if (!counter->slots && !grow_table(counter)) return 0;
    const FindEnds find_ends = finder_at(level, counter->widths[0], counter->widths[1]);
    const AddRuns add = adders[WIDTHS_INDEX(counter->widths[0], counter->widths[1])];
    const size_t grid_budget = pixels < 1024 ? 0 : 16 * pixels + 65536;
    uint16_t ends[CHUNK + BLOCK];
    int64_t previous = -1; /* where the last run ended, from the start of the chunk */
    size_t noisy_chunks = 0;

    /* The scan looks one item ahead, so the last block is left for the loop below. */
    while (pixels > BLOCK) {
        size_t blocks = (pixels - 1) / BLOCK < CHUNK_BLOCKS ? (pixels - 1) / BLOCK : CHUNK_BLOCKS;
        size_t length = blocks * BLOCK, noisy = length / 4;
        /* Noise tends to go on, so after a chunk of it the next few are not scanned. */
        size_t runs = noisy_chunks % 8 ? length : find_ends(first, second, blocks, noisy, ends);

        int outcome = IDS_TOO_LARGE;
        if (runs > noisy) outcome = add_to_grid(counter, (const uint8_t *[]){first, second}, length, grid_budget, level);
        if (outcome == OUT_OF_MEMORY) return 0;
        noisy_chunks = outcome == COUNTED ? noisy_chunks + 1 : 0;
        if (outcome == COUNTED) {
            /* A run still open from the chunk before has the ids of this chunk's first pixel, which is counted. */
            ends[0] = 0;
            if (previous < -1 && !add(counter, first, second, ends, 1, previous + 1)) return 0;
            previous = length - 1;
        } else {
            if (runs > noisy) runs = find_ends(first, second, blocks, length, ends);
            if (!add(counter, first, second, ends, runs, previous)) return 0;
            if (runs) previous = ends[runs - 1];
        }
        previous -= length;
        pixels -= length;
        first += length * counter->widths[0];
        second += length * counter->widths[1];
    }
    for (size_t i = 0; i < pixels; i++) ends[i] = i;
    return add(counter, first, second, ends, pixels, previous);
}

#if defined(LOCSEM_X86)
TARGET_AVX2 static size_t pack_colours_avx2(const uint8_t *colours, size_t pixels, uint32_t *ids) {
    const __m256i order = _mm256_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1,
                                           4, 5, 6, -1, 7, 8, 9, -1, 10, 11, 12, -1, 13, 14, 15, -1);
    size_t i = 0;
    for (; i + 8 <= pixels; i += 8) {
        __m256i bytes = _mm256_loadu2_m128i((const void *)(colours + 3 * i + 8), (const void *)(colours + 3 * i));
        _mm256_storeu_si256((void *)(ids + i), _mm256_shuffle_epi8(bytes, order));
    }
    return i;
}
#endif

static void pack_colours(const uint8_t *colours, size_t pixels, int level, uint32_t *restrict ids) {
    size_t i = 0;
#if defined(LOCSEM_X86)
    if (level >= LEVEL_AVX2) i = pack_colours_avx2(colours, pixels, ids);
#endif
    (void)level;
    for (; i < pixels; i++) ids[i] = colours[3 * i] | colours[3 * i + 1] << 8 | colours[3 * i + 2] << 16;
}

int counter_add_colours(PairCounter *counter, const uint8_t *first, const uint8_t *second, size_t pixels, int level) {
    /* One more than whole blocks, which leaves `counter_add` the least to do pixel by pixel. */
    enum { PIECE = 2 * CHUNK + 1 };
    uint32_t ids[2][PIECE];
    counter->widths[0] = counter->widths[1] = sizeof **ids;
    for (size_t start = 0; start < pixels; start += PIECE) {
        size_t size = pixels - start < PIECE ? pixels - start : PIECE;
        pack_colours(first + 3 * start, size, level, ids[0]);
        pack_colours(second + 3 * start, size, level, ids[1]);
        if (!counter_add(counter, (const uint8_t *)ids[0], (const uint8_t *)ids[1], size, level)) return 0;
    }
    return 1;
}

int counter_finish(PairCounter *counter) {
    if (!empty_grid(counter) || !make_room(counter, counter->hashed_count)) return 0;
    for (size_t i = 0; i < counter->hashed_count; i++)
        if (counter->hashed[i].count) counter->cells[counter->cell_count++] = counter->hashed[i];
    free(counter->slots);
    counter->slots = NULL;
    counter->hashed_count = 0;
    return 1;
}

void counter_free(PairCounter *counter) {
    free(counter->hashed);
    free(counter->slots);
    free(counter->grid);
    free(counter->cells);
}
