/* Polygons to run lengths, pixel for pixel as pycocotools has them.
 *
 * It rounds corners to a grid five times as fine as the pixels, and walks each edge in whole steps of that grid along
 * the edge's longer side. The inside begins or ends wherever a step crosses the middle of a column. Only those steps
 * are computed here, with the same roundings. */
#include <math.h>
#include <string.h>

#include "run_lengths.h"

enum { FINE = 5, MIDDLE = 2, FEW = 16 };

typedef struct {
    int64_t x, y;
} corner;

static inline int64_t rounded(double value) { return (int64_t)(value + .5); }
static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }

static inline corner corner_at(const double *coordinates) {
    return (corner){rounded(FINE * coordinates[0]), rounded(FINE * coordinates[1])};
}

/* How many of the image's columns have their middle left of a fine position; likewise for rows. */
static inline int64_t middles_before(int64_t fine, int64_t side) { return least(most(fine + MIDDLE, 0) / FINE, side); }

/* The step of a steep edge that crosses from `fine` to the position right of it, or back. */
static inline int64_t crossing_step(double x, double slope, int64_t steps, int64_t fine) {
    int64_t step = least(most((int64_t)(((double)fine + .5 - x) / slope), 0), steps - 1);
    bool rightwards = slope > 0;
    while (step > 0 && (rounded(x + slope * (double)step) > fine) == rightwards) step--;
    while (step < steps - 1 && (rounded(x + slope * (double)(step + 1)) > fine) != rightwards) step++;
    return step;
}

/* Puts the pixel at which the edge crosses each column into that column's next place. */
static void cross(mask_list *masks, corner a, corner b, int64_t leftmost) {
    int64_t first = middles_before(least(a.x, b.x), masks->width), end = middles_before(most(a.x, b.x), masks->width);
    if (first == end) return;
    int64_t across = llabs(b.x - a.x), down = llabs(b.y - a.y);
    bool is_steep = across < down;
    if (is_steep ? a.y > b.y : a.x > b.x) {
        corner other = a;
        a = b;
        b = other;
    }
    double slope = is_steep ? (double)(b.x - a.x) / (double)down : (double)(b.y - a.y) / (double)across;
    for (int64_t column = first; column < end; column++) {
        int64_t fine = FINE * column + MIDDLE;
        int64_t y = is_steep ? a.y + crossing_step((double)a.x, slope, down, fine)
                             : rounded((double)a.y + slope * (double)(fine - a.x + (slope < 0)));
        masks->crossings.items[masks->column_ends.items[column - leftmost]++] =
            (uint32_t)(column * masks->height + middles_before(y, masks->height));
    }
}

static int compare_32(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static int compare_64(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static inline void sort_column(uint32_t *items, size_t size) {
    if (size > FEW) {
        qsort(items, size, sizeof *items, compare_32);
        return;
    }
    for (size_t i = 1; i < size; i++) {
        uint32_t item = items[i];
        size_t place = i;
        for (; place && items[place - 1] > item; place--) items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Leaves in `column_ends` where each column's crossings will begin, and returns how many there are. */
static size_t count_crossings(mask_list *masks, const double *coordinates, size_t size, int64_t leftmost,
                              size_t columns) {
    uint32_t *places = memset(masks->column_ends.items, 0, (columns + 1) * sizeof *places);
    int64_t previous = middles_before(corner_at(coordinates + size - 2).x, masks->width) - leftmost;
    for (size_t i = 0; i < size; i += 2) {
        int64_t column = middles_before(corner_at(coordinates + i).x, masks->width) - leftmost;
        places[least(previous, column)]++;
        places[most(previous, column)]--;
        previous = column;
    }
    size_t total = 0;
    uint32_t edges = 0;
    for (size_t column = 0; column < columns; column++) {
        edges += places[column];
        places[column] = (uint32_t)total;
        total += edges;
    }
    return total;
}

mask_status masks_add_polygon(mask_list *masks, const double *coordinates, size_t size) {
    double reach = 2. * (double)most(masks->height, masks->width) + 1000, left = reach, right = -reach;
    if (size % 2) return MASK_BAD_POLYGON;
    for (size_t i = 0; i < size; i += 2) {
        if (!(fabs(coordinates[i]) < reach && fabs(coordinates[i + 1]) < reach)) return MASK_BAD_POLYGON;
        left = coordinates[i] < left ? coordinates[i] : left;
        right = coordinates[i] > right ? coordinates[i] : right;
    }
    masks->polygons++;
    masks->pairs += size == 2;
    if (size < 6) return MASK_OK; /* fewer than three corners enclose nothing */

    int64_t leftmost = middles_before(rounded(FINE * left), masks->width);
    size_t columns = (size_t)(middles_before(rounded(FINE * right), masks->width) - leftmost);
    if (columns > MAX_CROSSINGS) return MASK_LONG_OUTLINE;
    if (!RESERVE(masks->column_ends, columns + 1)) return MASK_NO_MEMORY;
    size_t total = count_crossings(masks, coordinates, size, leftmost, columns);
    if ((masks->outline += total) > MAX_CROSSINGS) return MASK_LONG_OUTLINE;
    if (!RESERVE(masks->crossings, total) || !RESERVE(masks->stretches, total / 2)) return MASK_NO_MEMORY;

    corner previous = corner_at(coordinates + size - 2);
    for (size_t i = 0; i < size; i += 2) {
        corner next = corner_at(coordinates + i);
        cross(masks, previous, next, leftmost);
        previous = next;
    }
    uint32_t *crossings = masks->crossings.items;
    for (size_t column = 0, start = 0; column < columns; start = masks->column_ends.items[column++])
        sort_column(crossings + start, masks->column_ends.items[column] - start);
    for (size_t i = 0; i < total; i += 2)
        if (crossings[i] < crossings[i + 1])
            masks->stretches.items[masks->stretches.size++] = (uint64_t)crossings[i] << 32 | crossings[i + 1];
    return MASK_OK;
}

mask_status masks_end_polygons(mask_list *masks) {
    uint64_t *stretches = masks->stretches.items;
    size_t size = masks->stretches.size;
    if (masks->pairs > 2 && masks->pairs == masks->polygons) return MASK_POINTS;
    if (!RESERVE(masks->counts, 2 * size + 1)) return MASK_NO_MEMORY;
    if (masks->polygons > 1 && size) qsort(stretches, size, sizeof *stretches, compare_64);
    uint32_t *out = masks->counts.items + masks->counts.size, done = 0;
    for (size_t i = 0; i < size;) {
        uint32_t start = (uint32_t)(stretches[i] >> 32), end = start;
        for (; i < size && stretches[i] >> 32 <= end; i++) end = (uint32_t)most(end, (uint32_t)stretches[i]);
        *out++ = start - done;
        *out++ = end - start;
        done = end;
    }
    if (done < masks->height * masks->width) *out++ = (uint32_t)(masks->height * masks->width) - done;
    masks->counts.size = (size_t)(out - masks->counts.items);
    masks->stretches.size = masks->polygons = masks->pairs = masks->outline = 0;
    return MASK_OK;
}
