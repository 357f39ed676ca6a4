/* Checks the counting and unfiltering kernels at every level of the processor it runs on, without Python,
 * so that it can run under an emulator. Counts are checked against a plain loop, and rows against the scalar level. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "levels.h"
#include "pair_table.h"
#include "unfilter.h"

#define IDS 9

static void check(int holds, const char *what, int level) {
    if (holds) return;
    fprintf(stderr, "%s is wrong at level %d\n", what, level);
    exit(1);
}

/* Ids that differ in any one byte of the item, so that no byte may go uncompared. */
static uint64_t id_of(int kind, int width) { return kind ? (uint64_t)kind << 8 * ((kind - 1) % width) : 0; }

static void check_counting(int level, const int widths[2], size_t pixels, int run) {
    uint8_t *maps[2] = {malloc(pixels * widths[0]), malloc(pixels * widths[1])};
    int64_t expected[IDS][IDS] = {{0}};
    int kinds[2] = {0, 0};
    for (size_t i = 0; i < pixels; i++) {
        for (int side = 0; side < 2; side++) {
            if (rand() % run == 0) kinds[side] = rand() % IDS;
            uint64_t id = id_of(kinds[side], widths[side]);
            memcpy(maps[side] + i * widths[side], &id, widths[side]);
        }
        expected[kinds[0]][kinds[1]]++;
    }
    PairCounter counter = {.widths = {widths[0], widths[1]}};
    PairTable table = {0};
    check(counter_add(&counter, maps[0], maps[1], pixels, level) && make_table(&counter, (int[]){0, 0}, &table), "memory", level);
    for (int one = 0; one < IDS; one++)
        for (int other = 0; other < IDS; other++) {
            int64_t found = 0;
            for (const Cell *cell = counter.cells; cell < counter.cells + counter.cell_count; cell++)
                if (table.ids[0][cell->ids[0]] == id_of(one, widths[0]) && table.ids[1][cell->ids[1]] == id_of(other, widths[1]))
                    found += cell->count;
            check(found == expected[one][other], "a count", level);
        }
    counter_free(&counter);
    for (int side = 0; side < 2; side++) free(maps[side]), free(table.ids[side]);
}

static void check_unfiltering(int level, size_t width, size_t step, int run) {
    const size_t height = 40, size = height * (width + 1);
    uint8_t *rows = malloc(size), *out = malloc(size + 2 * UNFILTER_MARGIN), *twin = malloc(size + 2 * UNFILTER_MARGIN);
    for (size_t i = 0; i < size; i++) rows[i] = i % (width + 1) == 0 ? rand() % 5 : rand() % run == 0 ? rand() : 0;
    check(unfilter(out, rows, width, height, step, level), "a filter", level);
    check(unfilter(twin, rows, width, height, step, LEVEL_SCALAR), "a filter", LEVEL_SCALAR);
    check(memcmp(out, twin, width * height) == 0, "a row", level);
    free(rows), free(out), free(twin);
}

int main(void) {
    const int runs[] = {1, 3, 40, 5000};
    for (int level = 0; level < LEVEL_COUNT; level++) {
        if (!level_supported(level)) continue;
        for (int turn = 0; turn < 640; turn++) {
            int run = runs[turn / 16 % 4], step = 1 + turn % 4;
            check_counting(level, (int[]){1 << turn % 4, 1 << turn / 4 % 4}, 1 + rand() % (turn < 320 ? 300 : 20000), run);
            check_unfiltering(level, step * (1 + rand() % 200), step, run);
        }
        printf("%s passed\n", level == LEVEL_NEON ? "NEON" : level == LEVEL_SCALAR ? "scalar" : "an x86 level");
    }
}
