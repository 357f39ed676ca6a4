#include "mask_layers.h"

#include <string.h>

#define COMPARE(a, b) \
    if ((a) != (b)) return (a) < (b) ? -1 : 1

typedef struct {
    const Mask *mask;
    double score;
    int64_t label;
    bool is_lowest, is_crowd;
} Candidate;

static int by_falling_score(const void *first, const void *second) {
    COMPARE(((const Candidate *)second)->score, ((const Candidate *)first)->score);
    return 0;
}

/* Masks of one area go by their pixels, so that exact masks lie as the truth's do, whatever their scores and words. */
static int from_lowest_up(const void *first, const void *second) {
    const Candidate *a = first, *b = second;
    COMPARE(b->is_lowest, a->is_lowest);
    COMPARE(b->mask->area, a->mask->area);
    /* The areas are equal, so one mask cannot end while the other goes on. */
    for (int64_t i = 0; i < a->mask->size; i++) {
        COMPARE(a->mask->spans[i].start, b->mask->spans[i].start);
        COMPARE(a->mask->spans[i].end, b->mask->spans[i].end);
    }
    COMPARE(a->label, b->label);
    COMPARE(a->is_crowd, b->is_crowd);
    COMPARE(a->mask, b->mask);
    return 0;
}

static int64_t drop_second_guesses(Candidate *all, int64_t size) {
    qsort(all, size, sizeof *all, by_falling_score);
    int64_t kept = 0;
    for (int64_t i = 0; i < size; i++) {
        bool is_second = false;
        for (int64_t j = 0; j < kept && all[j].score > all[i].score && !is_second; j++)
            is_second = mask_iou(all[i].mask, all[j].mask, false, SAME_OBJECT) > SAME_OBJECT;
        if (!is_second) all[kept++] = all[i];
    }
    return kept;
}

static bool choose(Layers *layers, const MaskSet *set, const LayerRules *rules) {
    Candidate *all = malloc((set->size + 1) * sizeof *all);
    if (!all) return false;
    int64_t size = 0;
    for (int64_t i = 0; i < set->size; i++) {
        if (rules->scores && rules->scores[i] < rules->min_score) continue;
        bool is_lowest = rules->lowest && rules->labels[i] == *rules->lowest;
        double score = rules->scores ? rules->scores[i] : 0;
        all[size++] = (Candidate){&set->masks[i], score, rules->labels[i], is_lowest, rules->crowd[i]};
    }
    if (rules->scores) size = drop_second_guesses(all, size);
    qsort(all, size, sizeof *all, from_lowest_up);
    for (int64_t i = 0; i < size; i++) layers->order[i] = all[i].mask - set->masks;
    layers->size = size;
    free(all);
    return true;
}

static size_t write_mask(Run *runs, const Mask *mask, int32_t layer, int32_t pixels) {
    size_t size = 0;
    for (int64_t i = 0; i < mask->size; i++) {
        if (mask->spans[i].start) runs[size++] = (Run){mask->spans[i].start, 0};
        runs[size++] = (Run){mask->spans[i].end, layer};
    }
    if (!size || runs[size - 1].end < pixels) runs[size++] = (Run){pixels, 0};
    return size;
}

static size_t write_overlay(Run *runs, const Run *below, const Run *above, int32_t pixels) {
    Run *next = runs;
    for (int32_t end = 0, last = -1; end < pixels;) {
        Run a = *below, b = *above;
        int32_t layer = GREATER(a.layer, b.layer);
        end = LESSER(a.end, b.end);
        next += layer != last;
        next[-1] = (Run){end, last = layer};
        below += a.end <= b.end;
        above += b.end <= a.end;
    }
    return next - runs;
}

/* Appends the runs of the layers from `first` up to `end`. By halves, so that many masks take n log n. */
static bool flatten(Layers *layers, const MaskSet *set, int64_t first, int64_t end) {
    int32_t pixels = set->height * set->width;
    size_t start = layers->runs.size;
    if (end - first <= 1) {
        const Mask *mask = first < end ? &set->masks[layers->order[first]] : &(Mask){0};
        if (!RESERVE(layers->runs, 2 * mask->size + 1)) return false;
        layers->runs.size += write_mask(layers->runs.items + start, mask, end, pixels);
        return true;
    }
    if (!flatten(layers, set, first, (first + end) / 2)) return false;
    size_t middle = layers->runs.size;
    if (!flatten(layers, set, (first + end) / 2, end) || !RESERVE(layers->runs, layers->runs.size - start)) return false;
    Run *runs = layers->runs.items, *spare = runs + layers->runs.size;
    size_t size = write_overlay(spare, runs + start, runs + middle, pixels);
    memcpy(runs + start, spare, size * sizeof *runs);
    layers->runs.size = start + size;
    return true;
}

bool layers_fill(Layers *layers, const MaskSet *set, const LayerRules *rules) {
    layers->order = malloc((set->size + 1) * sizeof *layers->order);
    return layers->order && choose(layers, set, rules) && flatten(layers, set, 0, layers->size);
}

void layers_free(Layers *layers) {
    free(layers->order);
    free(layers->runs.items);
}

/* The cells of one true layer are chained, so that memory goes by the runs and not by the pairs of layers. */
typedef struct {
    int32_t prediction, pixels;
    uint32_t previous;
} Link;

static int by_prediction(const void *first, const void *second) {
    COMPARE(((const LayerCell *)first)->prediction, ((const LayerCell *)second)->prediction);
    return 0;
}

static void chain_runs(const Layers *truth, const Layers *found, uint32_t *heads, Link *links) {
    const Run *one = truth->runs.items, *other = found->runs.items;
    int32_t pixels = one[truth->runs.size - 1].end;
    for (uint32_t size = 1, start = 0; (int32_t)start < pixels; size++) {
        Run a = *one, b = *other;
        int32_t end = LESSER(a.end, b.end);
        links[size] = (Link){b.layer, end - start, heads[a.layer]};
        heads[a.layer] = size;
        start = end;
        one += a.end <= b.end;
        other += b.end <= a.end;
    }
}

LayerCell *layer_cells(const Layers *truth, const Layers *found, int64_t *size) {
    size_t most = truth->runs.size + found->runs.size;
    uint32_t *heads = calloc(truth->size + 1, sizeof *heads), *sums = calloc(found->size + 1, sizeof *sums);
    Link *links = malloc(most * sizeof *links);
    size_t pairs = (truth->size + 1) * (found->size + 1);
    LayerCell *cells = heads && sums && links ? malloc(LESSER(most, pairs) * sizeof *cells) : NULL;
    if (cells) {
        chain_runs(truth, found, heads, links);
        LayerCell *next = cells;
        for (int64_t layer = 0; layer <= truth->size; layer++) {
            LayerCell *row = next;
            for (uint32_t i = heads[layer]; i; i = links[i].previous) {
                if (!sums[links[i].prediction]) *next++ = (LayerCell){layer, links[i].prediction, 0};
                sums[links[i].prediction] += links[i].pixels;
            }
            qsort(row, next - row, sizeof *row, by_prediction);
            for (; row < next; row++) {
                row->pixels = sums[row->prediction];
                sums[row->prediction] = 0;
            }
        }
        *size = next - cells;
    }
    free(heads);
    free(sums);
    free(links);
    return cells;
}
