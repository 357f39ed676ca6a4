/* Kernel values. Gaussian rows are computed in blocks through BLAS and cached as squared distances, so they
 * serve every gamma; the exponential hides behind the wait for memory. They are single precision, as in LIBSVM,
 * and their sums double. The linear kernel has no rows: it goes through the weight vector. */
#include <math.h>
#include <stdlib.h>

#include "svm.h"

#define CANCELLED (1.f / 128) /* a distance below this share of its two norms is computed directly */
enum {
    PANEL = 64,       /* instances stored feature by feature, which BLAS multiplies without transposing */
    TILE = 8 * PANEL, /* columns whose products wait in the L2 cache */
    PITCH = TILE + CHUNK,
    STRIP = 6,        /* rows whose products fit the registers */
    AHEAD = 24,       /* chunks between a prefetch and its use */
    RUN = 32,         /* chunks whose kernel values are computed before any is added */
};

#define UNROLLED _Pragma("GCC unroll 8")
#define LOOPS "svm_kernel_loops.h"
#include "each_level.h"

static int least(int a, int b) { return a < b ? a : b; }
static const double *instance(const Kernel *k, int position) {
    return k->x + (size_t)k->focus[position] * k->features;
}
static float *cached_row(const Kernel *k, int position) {
    return k->cache + k->slot_of[position] * row_floats(k->count);
}
static float rate(const Kernel *k) { return k->gamma * (float)M_LOG2E; }

int kernel_open(Kernel *k) {
    size_t n = k->instances, d = k->kind == KERNEL_PRECOMPUTED ? 1 : k->features;
    k->focus = malloc(n * sizeof(int));
    k->slot_of = malloc(n * sizeof(int));
    k->owner = malloc(n * sizeof(int));
    k->listed = malloc(padded(n) / CHUNK * sizeof(int));
    k->packed = aligned_alloc(64, (n / PANEL + 1) * PANEL * d * (k->kind == KERNEL_LINEAR ? 8 : 4));
    k->norms = malloc(padded(n) * sizeof(float));
    k->chosen = aligned_alloc(64, WORKING_SET * d * sizeof(double));
    k->tile = aligned_alloc(64, (WORKING_SET + STRIP) * PITCH * sizeof(float));
    k->direction = malloc(d * sizeof(double));
    if (!(k->focus && k->slot_of && k->owner && k->listed && k->packed && k->norms && k->chosen && k->tile &&
          k->direction))
        return 0;
    kernel_focus(k, NULL, k->instances);
    return 1;
}

void kernel_close(Kernel *k) {
    void *owned[] = {k->focus, k->slot_of, k->owner, k->listed,   k->packed,
                     k->norms, k->chosen,  k->tile,  k->direction};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) free(owned[i]);
}

/* AVX2 multiplies one chunk of columns at a time, which then lies in one piece and stays in the L1 cache. */
static int panel_width(const Kernel *k) { return k->level == LEVEL_AVX2 ? CHUNK : PANEL; }

/* Panels of the listed positions, or without a list of the first `count`. Padding is zero. */
static void pack_panels(const Kernel *k, const int *positions, int count, float *panels) {
    size_t d = k->features, width = panel_width(k);
    for (int i = 0; i < (count + PANEL - 1) / PANEL * PANEL; i++) {
        float *out = panels + i / width * width * d + i % width;
        const double *x = i < count ? instance(k, positions ? positions[i] : i) : NULL;
        for (size_t f = 0; f < d; f++) out[f * width] = x ? x[f] : 0;
    }
}

static void pack_gaussian(Kernel *k) {
    pack_panels(k, NULL, k->count, k->packed);
    for (int i = 0; i < padded(k->count); i++) {
        double norm = i < k->count ? 0 : INFINITY; /* padding is far from everything */
        for (int f = 0; i < k->count && f < k->features; f++) norm += instance(k, i)[f] * instance(k, i)[f];
        k->norms[i] = norm;
    }
}

void kernel_focus(Kernel *k, const int *positions, int count) {
    for (int i = 0; i < count; i++) {
        k->focus[i] = positions ? k->focus[positions[i]] : i;
        k->slot_of[i] = k->owner[i] = -1;
    }
    size_t room = k->cache_floats / row_floats(count);
    k->count = count;
    k->slots = room < (size_t)count ? (int)room : count;
    k->next_slot = k->overflowed = 0;
    if (k->kind == KERNEL_GAUSSIAN) pack_gaussian(k);
    if (k->kind == KERNEL_LINEAR && positions)
        for (int i = 0; i < count; i++)
            memcpy((double *)k->packed + (size_t)i * k->features, instance(k, i), k->features * sizeof(double));
}

/* A new focus empties the cache, which pays only once the cache has proved too small. */
int kernel_gains_from_focus(const Kernel *k) { return k->kind == KERNEL_LINEAR || k->overflowed; }

static void choose_floats(Kernel *k, const int *positions, int count) {
    float *out = k->chosen;
    for (int i = 0; i < count; i++, out += k->features) {
        const double *x = instance(k, positions[i]);
        for (int f = 0; f < k->features; f++) out[f] = x[f];
    }
}

static float *products(const Kernel *k, int row) { return k->tile + row * PITCH; }

static void multiply_panel(Kernel *k, int rows, float *panel, float *out) {
    int d = k->features, width = panel_width(k), pitch = PITCH;
    float one = 1, zero = 0, *chosen = k->chosen;
#if defined(LOCSEM_X86)
    if (k->level >= LEVEL_AVX2) {
        for (int top = 0; top < rows; top += STRIP)
            (k->level == LEVEL_AVX2 ? multiply_strip_avx2 : multiply_strip_avx512)(
                chosen + (size_t)top * d, rows - top, panel, d, out + top * PITCH,
                panel + (size_t)d * (width + least(top / STRIP * CHUNK, width - CHUNK)));
        return;
    }
#endif
    k->blas.sgemm("N", "N", &width, &rows, &d, &one, panel, &width, chosen, &d, &zero, out, &pitch);
}

/* The products of the chosen rows with up to TILE columns. */
static void multiply(Kernel *k, int rows, float *panels, int columns) {
    for (int first = 0; first < columns; first += panel_width(k))
        multiply_panel(k, rows, panels + (size_t)first * k->features, k->tile + first);
}

static float exact_distance(const Kernel *k, int first, int second) {
    const double *a = instance(k, first), *b = instance(k, second);
    return first == second ? 0 : AT_LEVEL(k->level, squared_distance)(a, b, k->features);
}

/* Distances from `position` to `count` columns: those in `columns`, or without it those from `first` on. */
static void distances_from(const Kernel *k, int position, const float *products, const float *norms,
                           const int *columns, int first, int count, float *out, float *nearest) {
    float norm = k->norms[position];
    if (!AT_LEVEL(k->level, to_distances)(products, norm, norms, padded(count), out, nearest)) return;
    for (int c = 0; c * CHUNK < count; c++) {
        /* Instances that are so close have like norms. */
        if (nearest[c] > 3 * norm * CANCELLED) continue;
        for (int j = c * CHUNK; j < least(count, (c + 1) * CHUNK); j++)
            if (out[j] < (norm + norms[j]) * CANCELLED) {
                out[j] = exact_distance(k, position, columns ? columns[j] : first + j);
                nearest[c] = 0;
            }
    }
}

static void take_slot(Kernel *k, int position) {
    int slot = k->next_slot;
    if (k->owner[slot] >= 0) {
        k->slot_of[k->owner[slot]] = -1;
        k->overflowed = 1;
    }
    k->owner[slot] = position;
    k->slot_of[position] = slot;
    k->next_slot = (slot + 1) % k->slots;
    float *end = cached_row(k, position) + row_floats(k->count);
    for (int i = 1; i < CHUNK; i++) end[-i] = INFINITY; /* the padding of the least distances */
}

static void fill_rows(Kernel *k, const int *positions, int rows) {
    for (int i = 0; i < rows; i++) take_slot(k, positions[i]);
    choose_floats(k, positions, rows);
    for (int first = 0; first < k->count; first += TILE) {
        int columns = least(k->count - first, TILE);
        multiply(k, rows, (float *)k->packed + (size_t)first * k->features, columns);
        for (int i = 0; i < rows; i++) {
            float *row = cached_row(k, positions[i]);
            distances_from(k, positions[i], products(k, i), k->norms + first, NULL, first, columns, row + first,
                           row + padded(k->count) + first / CHUNK);
        }
    }
}

/* Reads the block from the cache, if that holds or can cheaply be given all its rows. */
static int cached_block(Kernel *k, const int *positions, int count, double *block, int stride) {
    int absent[WORKING_SET], missing = 0;
    for (int i = 0; i < count; i++)
        if (k->slot_of[positions[i]] < 0) absent[missing++] = positions[i];
    if (k->slots < k->count || 8 * missing > count) return 0;
    if (missing) fill_rows(k, absent, missing);
    for (int i = 0; i < count; i++) {
        const float *row = cached_row(k, positions[i]), *next = cached_row(k, positions[least(i + 1, count - 1)]);
        for (int j = 0; j <= i; j++) {
            __builtin_prefetch(next + positions[j]);
            products(k, i)[j] = products(k, j)[i] = row[positions[j]];
        }
        for (int j = count; j < stride; j++) products(k, i)[j] = INFINITY;
    }
    for (int i = 0; i < count; i++)
        AT_LEVEL(k->level, to_gaussian)(products(k, i), rate(k), stride, block + i * stride);
    return 1;
}

static void gaussian_block(Kernel *k, const int *positions, int count, double *block, int stride) {
    if (cached_block(k, positions, count, block, stride)) return;
    float norms[WORKING_SET], distances[WORKING_SET], nearest[WORKING_SET / CHUNK];
    float *panels = (float *)k->chosen + (size_t)WORKING_SET * k->features;
    for (int j = 0; j < stride; j++) norms[j] = j < count ? k->norms[positions[j]] : INFINITY;
    choose_floats(k, positions, count);
    pack_panels(k, positions, count, panels);
    multiply(k, count, panels, count);
    for (int i = 0; i < count; i++) {
        distances_from(k, positions[i], products(k, i), norms, positions, 0, count, distances, nearest);
        AT_LEVEL(k->level, to_gaussian)(distances, rate(k), stride, block + i * stride);
    }
}

static void linear_block(Kernel *k, const int *positions, int count, double *block, int stride) {
    double one = 1, zero = 0, *chosen = k->chosen;
    int d = k->features;
    for (int i = 0; i < count; i++) memcpy(chosen + (size_t)i * d, instance(k, positions[i]), d * sizeof(double));
    k->blas.dgemm("T", "N", &count, &count, &d, &one, chosen, &d, chosen, &d, &zero, block, &stride);
}

void kernel_block(Kernel *k, const int *positions, int count, double *block, int stride) {
    if (k->kind == KERNEL_GAUSSIAN)
        gaussian_block(k, positions, count, block, stride);
    else if (k->kind == KERNEL_LINEAR)
        linear_block(k, positions, count, block, stride);
    else
        for (int i = 0; i < count; i++)
            for (int j = 0; j < count; j++) block[i * stride + j] = instance(k, positions[i])[positions[j]];
}

/* Leaves out the terms that are negligible, so the small steps near the optimum reach few instances. */
static void add_cached(const Kernel *k, int position, double weight, double *sums) {
    float reach = fmax(log(fabs(weight) / k->negligible), 7) / k->gamma;
    AT_LEVEL(k->level, add_row)(cached_row(k, position), padded(k->count), rate(k), reach, weight, k->listed, sums);
}

static void prefetch_nearest(const Kernel *k, int position) {
    if (k->slot_of[position] < 0) return;
    const float *nearest = cached_row(k, position) + padded(k->count);
    for (int c = 0; c < least(k->count / CHUNK, AHEAD * CHUNK); c += CHUNK) __builtin_prefetch(nearest + c);
}

static void add_gaussian(Kernel *k, int *positions, double *weights, int count, double *sums,
                         Interrupt *interrupt) {
    int missing = 0, most = least(k->slots, WORKING_SET);
    for (int i = 0; i < count; i++) {
        if (k->slot_of[positions[i]] >= 0) {
            if (i + 1 < count) prefetch_nearest(k, positions[i + 1]);
            add_cached(k, positions[i], weights[i], sums);
        } else {
            positions[missing] = positions[i];
            weights[missing++] = weights[i];
        }
    }
    for (int first = 0; first < missing && !interrupted(interrupt); first += most) {
        int last = least(first + most, missing);
        fill_rows(k, positions + first, last - first);
        for (int i = first; i < last; i++) add_cached(k, positions[i], weights[i], sums);
    }
}

static void add_doubles(const Kernel *k, const int *positions, const double *weights, int count, double *sums) {
    for (int i = 0; i < count; i++) {
        const double *row = instance(k, positions[i]);
        for (int f = 0; f < k->features; f++) sums[f] += weights[i] * row[f];
    }
}

static void add_linear(Kernel *k, const int *positions, const double *weights, int count, double *sums) {
    int d = k->features, step = 1;
    double one = 1, *x = k->count == k->instances ? (double *)k->x : k->packed;
    memset(k->direction, 0, d * sizeof(double));
    add_doubles(k, positions, weights, count, k->direction);
    if (count) k->blas.dgemv("T", &d, &k->count, &one, x, &d, k->direction, &step, &one, sums, &step);
}

void kernel_add_rows(Kernel *k, int *positions, double *weights, int count, double *sums, Interrupt *interrupt) {
    if (k->kind == KERNEL_GAUSSIAN)
        add_gaussian(k, positions, weights, count, sums, interrupt);
    else if (k->kind == KERNEL_LINEAR)
        add_linear(k, positions, weights, count, sums);
    else /* a precomputed kernel has no cache to overflow, and so is never narrowed */
        add_doubles(k, positions, weights, count, sums);
}
