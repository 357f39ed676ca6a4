#include "mask_set.h"

#include "levels.h"

/* A pixel's number times `per_row` overflows to how far down its column it lies, as a fraction of 2^64. That spares a
 * division for each span. */
static int64_t row_of(uint64_t depth, int64_t height) { return ((depth >> 32) + 1) * height >> 32; }

/* Returns whether the counts add up to the pixels. */
static bool read_mask(Mask *mask, Span *spans, const uint32_t *counts, int64_t size, int64_t height, int64_t pixels) {
    uint64_t per_row = UINT64_MAX / height + 1, highest = UINT64_MAX, lowest = 0;
    int64_t place = 0, kept = 0, last_end = -1, area = 0;
    for (int64_t i = 0; i + 1 < size; i += 2) {
        int64_t start = place + counts[i], length = counts[i + 1];
        place = start + length;
        if (place > pixels) return false;
        if (!length) continue;
        if (start != last_end) spans[kept++].start = start;
        spans[kept - 1].end = last_end = place;
        area += length;
        uint64_t first = start * per_row, last = (place - 1) * per_row;
        /* A span that goes on into the next column touches both edges. */
        if (__builtin_expect(last < first || length > height, 0)) first = 0, last = (height - 1) * per_row;
        highest = LESSER(highest, first);
        lowest = GREATER(lowest, last);
    }
    spans[kept].start = INT32_MAX;
    *mask = (Mask){.spans = spans, .size = kept, .area = area};
    if (kept) {
        mask->left = spans->start / height;
        mask->right = (last_end - 1) / height + 1;
        mask->top = row_of(highest, height);
        mask->bottom = row_of(lowest, height) + 1;
    }
    return place + (size % 2 ? counts[size - 1] : 0) == pixels;
}

#ifdef LOCSEM_X86
/* Floats tell the column of each pixel under this exactly. */
enum { LANES = 16, STARTS = 0x5555, ENDS = 0xaaaa, FLOAT_PIXELS = 1 << 21 };

/* As `read_mask`, but also fails if any count after the first is 0, or the image is large. */
TARGET_AVX512 static bool read_mask_avx512(Mask *mask, Span *spans, const uint32_t *counts, int64_t size,
                                           int64_t height, int64_t pixels) {
    if (size < 2 || pixels > FLOAT_PIXELS) return false;
    const __m512i zero = _mm512_setzero_si512(), heights = _mm512_set1_epi32(height), all = _mm512_set1_epi32(pixels);
    const __m512 per_row = _mm512_set1_ps(1.f / height);
    __m512i place = zero, areas = zero, highest = heights, lowest = zero;
    __mmask16 is_odd = 0, wraps = 0;
    int64_t kept = size / 2;
    for (int64_t i = 0; i < 2 * kept; i += LANES) {
        __mmask16 within = 2 * kept - i < LANES ? (1 << (2 * kept - i)) - 1 : 0xffff;
        __m512i own = _mm512_maskz_loadu_epi32(within, counts + i);
        __m512i edges = _mm512_add_epi32(own, _mm512_alignr_epi32(own, zero, 15));
        edges = _mm512_add_epi32(edges, _mm512_alignr_epi32(edges, zero, 14));
        edges = _mm512_add_epi32(edges, _mm512_alignr_epi32(edges, zero, 12));
        edges = _mm512_add_epi32(edges, _mm512_alignr_epi32(edges, zero, 8));
        edges = _mm512_add_epi32(edges, place);
        place = _mm512_permutexvar_epi32(_mm512_set1_epi32(LANES - 1), edges);
        is_odd |= _mm512_mask_testn_epi32_mask(i ? within : within & ~1, own, own) |
                  _mm512_cmpgt_epu32_mask(_mm512_max_epu32(own, edges), all);
        _mm512_mask_storeu_epi32(spans + i / 2, within, edges);
        areas = _mm512_mask_add_epi32(areas, ENDS, areas, own);
        /* Each span's first pixel and its last. */
        __m512i inner = _mm512_mask_sub_epi32(edges, ENDS, edges, _mm512_set1_epi32(1));
        __m512i columns = _mm512_cvttps_epi32((_mm512_cvtepi32_ps(inner) + .5f) * per_row);
        __m512i rows = _mm512_sub_epi32(inner, _mm512_mullo_epi32(columns, heights));
        highest = _mm512_mask_min_epi32(highest, within & STARTS, highest, rows);
        lowest = _mm512_mask_max_epi32(lowest, within & ENDS, lowest, rows);
        wraps |= _mm512_mask_cmpneq_epi32_mask(within & STARTS, columns, _mm512_srli_epi64(columns, 32));
    }
    int64_t last_end = (uint32_t)_mm_cvtsi128_si32(_mm512_castsi512_si128(place));
    if (is_odd || last_end + (size % 2 ? counts[size - 1] : 0) != pixels) return false;
    spans[kept].start = INT32_MAX;
    *mask = (Mask){.spans = spans, .size = kept, .area = _mm512_reduce_add_epi32(areas)};
    mask->left = counts[0] / height;
    mask->right = (last_end - 1) / height + 1;
    mask->top = wraps ? 0 : _mm512_reduce_min_epi32(highest);
    mask->bottom = wraps ? height : _mm512_reduce_max_epi32(lowest) + 1;
    return true;
}
#endif

SetStatus set_fill(MaskSet *set, const int64_t *starts, const uint32_t *counts, int64_t count_total, int level) {
    if (set->height < 1 || set->width < 1 || set->height > INT32_MAX / set->width) return SET_MALFORMED;
    set->masks = malloc((set->size + 1) * sizeof(Mask));
    Span *spans = set->spans = malloc((count_total / 2 + set->size + 1) * sizeof(Span));
    if (!set->masks || !spans) return SET_NO_MEMORY;
    for (int64_t i = 0, start = starts[0], end; i < set->size; i++, start = end) {
        end = starts[i + 1];
        Mask *mask = &set->masks[i];
        if (start < 0 || end < start || end > count_total) return SET_MALFORMED;
        int64_t pixels = set->height * set->width;
        bool is_read = false;
#ifdef LOCSEM_X86
        if (level == LEVEL_AVX512)
            is_read = read_mask_avx512(mask, spans, counts + start, end - start, set->height, pixels);
#endif
        if (!is_read && !read_mask(mask, spans, counts + start, end - start, set->height, pixels)) return SET_MALFORMED;
        spans += mask->size + 1;
    }
    return SET_OK;
}

void set_free(MaskSet *set) {
    free(set->masks);
    free(set->spans);
}

static const Span *first_ending_after(const Mask *mask, int32_t pixel) {
    const Span *span = mask->spans;
    for (int64_t left = mask->size; left > 1; left -= left / 2) span += span[left / 2 - 1].end <= pixel ? left / 2 : 0;
    return span;
}

/* Goes along the spans of two masks, up to `one_end` of the first. */
typedef struct {
    const Span *one, *other, *one_end;
} Walk;

static inline bool goes_on(Walk walk, const Span *other_end) {
    return walk.one < walk.one_end && walk.other < other_end;
}

/* Returns the pixels that the two spans at hand share. */
static inline int32_t step(Walk *walk) {
    const Span *one = walk->one, *other = walk->other;
    int32_t length = LESSER(one->end, other->end) - GREATER(one->start, other->start);
    /* Each goes on unless it reaches the other's next span. Mostly both do, to the next column. */
    walk->one += one->end <= other[1].start;
    walk->other += other->end <= one[1].start;
    return GREATER(length, 0);
}

static int64_t intersection(const Mask *first, const Mask *second) {
    const Span *start = first_ending_after(first, second->spans->start), *other_end = second->spans + second->size;
    const Span *end = first_ending_after(first, other_end[-1].end) + 1, *middle = start + (end - start) / 2;
    /* Each step waits for the one before it, so two halves are walked side by side. */
    Walk left = {start, first_ending_after(second, start->start), middle};
    Walk right = {middle, first_ending_after(second, middle->start), end};
    int64_t shared = 0;
    while (goes_on(left, other_end) && goes_on(right, other_end)) shared += step(&left) + step(&right);
    while (goes_on(left, other_end)) shared += step(&left);
    while (goes_on(right, other_end)) shared += step(&right);
    return shared;
}

double mask_iou(const Mask *found, const Mask *truth, bool is_crowd, double least) {
    int64_t width = LESSER(found->right, truth->right) - GREATER(found->left, truth->left);
    int64_t height = LESSER(found->bottom, truth->bottom) - GREATER(found->top, truth->top);
    int64_t most = LESSER(width * height, LESSER(found->area, truth->area)), both = found->area + truth->area;
    if (!((width > 0) & (height > 0) & (most >= 0.99 * least * (is_crowd ? found->area : both - most)))) return 0;
    int64_t shared = intersection(found, truth);
    return (double)shared / (is_crowd ? found->area : both - shared);
}

/* In pycocotools' order of operations, as the last bit decides a match at a threshold. May be 0 under `least`. */
static double box_iou(const double *found, const double *truth, bool is_crowd, double least) {
    double width = LESSER(found[2] + found[0], truth[2] + truth[0]) - GREATER(found[0], truth[0]);
    double height = LESSER(found[3] + found[1], truth[3] + truth[1]) - GREATER(found[1], truth[1]);
    double shared = width * height, area = found[2] * found[3], both = area + truth[2] * truth[3];
    /* Most pairs are far apart, and one branch for them all is foreseen better than several. */
    if (!((width > 0) & (height > 0) & (shared >= 0.99 * least * (is_crowd ? area : both - shared)))) return 0;
    return shared / (is_crowd ? area : both - shared);
}

typedef struct {
    double score;
    int64_t place;
} Ranked;

static int by_falling(const void *first, const void *second) {
    const Ranked *a = first, *b = second;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : a->place > b->place ? 1 : -1;
}

bool falling_order(const double *scores, int64_t size, int64_t *order) {
    enum { FEW = 300 };
    if (size <= FEW) {
        for (int64_t i = 0, place; i < size; order[place] = i++)
            for (place = i; place && scores[order[place - 1]] < scores[i]; place--) order[place] = order[place - 1];
        return true;
    }
    Ranked *all = malloc(size * sizeof *all);
    if (!all) return false;
    for (int64_t i = 0; i < size; i++) all[i] = (Ranked){scores[i], i};
    qsort(all, size, sizeof *all, by_falling);
    for (int64_t i = 0; i < size; i++) order[i] = all[i].place;
    free(all);
    return true;
}

static bool keep(Pairs *pairs, Pair pair, double least) {
    if (!(pair.iou > 0 && pair.iou >= least)) return true;
    if (pairs->size == MAX_PAIRS || !RESERVE(*pairs, 1)) return false;
    pairs->items[pairs->size++] = pair;
    return true;
}

bool pair_masks(const MaskSet *truth, const uint8_t *crowd, const MaskSet *found, const int64_t *order, double least,
                Pairs *pairs) {
    for (int64_t i = 0; i < found->size; i++)
        for (int64_t j = 0; j < truth->size; j++) {
            double iou = mask_iou(&found->masks[order[i]], &truth->masks[j], crowd[j], least);
            if (!keep(pairs, (Pair){i, j, iou}, least)) return false;
        }
    return true;
}

bool pair_boxes(const double *truth, const uint8_t *crowd, int64_t truth_size, const double *found,
                const int64_t *order, int64_t found_size, double least, Pairs *pairs) {
    for (int64_t i = 0; i < found_size; i++)
        for (int64_t j = 0; j < truth_size; j++) {
            double iou = box_iou(found + 4 * order[i], truth + 4 * j, crowd[j], least);
            if (!keep(pairs, (Pair){i, j, iou}, least)) return false;
        }
    return true;
}
