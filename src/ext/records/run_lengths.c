#include "run_lengths.h"

#include <string.h>

#include "levels.h"

/* In the text, a character less '0' holds five bits of a signed number, the lowest first, and a bit for "more". */
enum { MORE = 32, MAX_BITS = 35 };

void masks_free(mask_list *masks) {
    free(masks->counts.items);
    free(masks->stretches.items);
    free(masks->crossings.items);
    free(masks->column_ends.items);
}

/* Reads what follows a backslash. Some writers escape '<', '=' and '>' as well as the backslash itself. */
static unsigned unescaped(const uint8_t **at, const uint8_t *end) {
    const uint8_t *text = *at;
    if (text < end && *text == '\\') return *(*at)++;
    if (end - text < 5 || memcmp(text, "u00", 3)) return 0;
    *at += 5;
    unsigned high = text[3] - '0', digit = text[4] - '0', letter = (text[4] | 32) - 'a';
    return high > 9 ? 0 : digit <= 9 ? 16 * high + digit : letter < 6 ? 16 * high + letter + 10 : 0;
}

static inline int64_t signed_bits(unsigned group) { return (int64_t)(group ^ 16) - 16; }

/* Any number, however it is spelled. Returns where it ends, or NULL. */
static const uint8_t *long_number(const uint8_t *at, const uint8_t *end, bool escaped, int64_t *number) {
    int64_t low = 0;
    for (int bits = 0; bits < MAX_BITS && at < end; bits += 5) {
        unsigned character = *at++;
        unsigned group = (escaped && character == '\\' ? unescaped(&at, end) : character) - '0';
        if (group >= 2 * MORE) break;
        if (group < MORE) {
            *number = low + signed_bits(group) * ((int64_t)1 << bits);
            return at;
        }
        low |= (int64_t)(group - MORE) << bits;
    }
    return NULL;
}

#ifdef LOCSEM_X86
enum { LANES = 16 };

TARGET_AVX512 static inline __m512i groups_at(const uint8_t *at, __mmask16 wanted) {
    return _mm512_sub_epi32(_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(wanted, at)), _mm512_set1_epi32('0'));
}

/* Writes the numbers from `at` up to the first with an escape, a bad character or over three characters, and returns
 * where that one begins. Three characters lie before `at`, of which the last ends a number. */
TARGET_AVX512 static inline const uint8_t *short_numbers(const uint8_t *at, const uint8_t *end, uint32_t **out) {
    const __m512i more = _mm512_set1_epi32(MORE), low_bits = _mm512_set1_epi32(MORE - 1);
    for (const uint8_t *done = at;; at += LANES) {
        __mmask16 within = end - at < LANES ? (1 << (end - at)) - 1 : 0xffff, goes_back = within;
        /* Each lane has the number that would end at its character. */
        __m512i groups = groups_at(at, within), numbers = _mm512_srai_epi32(_mm512_slli_epi32(groups, 27), 27);
        for (int back = 1; back < 3; back++) {
            __m512i earlier = groups_at(at - back, within);
            goes_back = _mm512_mask_test_epi32_mask(goes_back, earlier, more);
            numbers = _mm512_mask_or_epi32(numbers, goes_back, _mm512_slli_epi32(numbers, 5), earlier & low_bits);
        }
        unsigned awkward = _mm512_mask_test_epi32_mask(goes_back, groups_at(at - 3, within), more) |
                           _mm512_cmpge_epu32_mask(groups, _mm512_set1_epi32(2 * MORE)) |
                           _mm512_cmpeq_epi32_mask(groups, _mm512_set1_epi32('\\' - '0'));
        unsigned ends = _mm512_testn_epi32_mask(groups, more) & (awkward - 1) & ~awkward;
        _mm512_storeu_si512(*out, _mm512_maskz_compress_epi32(ends, numbers));
        *out += __builtin_popcount(ends);
        if (ends) done = at + 32 - __builtin_clz(ends);
        if (awkward) return done;
    }
}

/* Adds to each number the count two before it. Returns their sum, or -1 if one is out of range. */
TARGET_AVX512 static inline int64_t sum_of_counts(uint32_t *counts, size_t size) {
    const __m512i zero = _mm512_setzero_si512(), low_half = _mm512_set1_epi64(UINT32_MAX);
    __m512i last_two = zero, seen = zero, sums = zero;
    for (size_t i = 0; i < size; i += LANES) {
        __mmask16 within = size - i < LANES ? (1 << (size - i)) - 1 : 0xffff;
        __m512i own = _mm512_maskz_loadu_epi32(within, counts + i);
        own = _mm512_add_epi32(own, _mm512_alignr_epi64(own, zero, 7));
        own = _mm512_add_epi32(own, _mm512_alignr_epi64(own, zero, 6));
        own = _mm512_add_epi32(own, _mm512_alignr_epi64(own, zero, 4));
        __m512i found = _mm512_maskz_add_epi32(within, own, last_two);
        last_two = _mm512_add_epi32(last_two, _mm512_permutexvar_epi64(_mm512_set1_epi64(7), own));
        _mm512_storeu_si512(counts + i, found);
        seen |= found;
        sums += (found & low_half) + _mm512_srli_epi64(found, 32);
    }
    /* Though counts wrap around, the first that is out of range, either way, has its highest bit set. */
    return _mm512_cmplt_epi32_mask(seen, zero) ? -1 : _mm512_reduce_add_epi64(sums);
}

TARGET_AVX512 static mask_status add_text_avx512(mask_list *masks, const uint8_t *text, size_t size, bool escaped) {
    if (!RESERVE(masks->counts, size + LANES)) return MASK_NO_MEMORY;
    uint32_t *first = masks->counts.items + masks->counts.size, *out = first;
    for (const uint8_t *at = text, *end = text + size; at < end;) {
        int64_t number;
        if (!(at = long_number(at, end, escaped, &number)) || llabs(number) > MAX_MASK_PIXELS) return MASK_BAD_COUNTS;
        *out++ = (uint32_t)number;
        /* An escape may end in a letter that looks like a part of the next number. */
        if (at - text >= 3 && at[-1] - '0' < MORE) at = short_numbers(at, end, &out);
    }
    masks->counts.size += (size_t)(out - first);
    int64_t rest = sum_of_counts(first + 1, (size_t)(out - first) - 1);
    return rest >= 0 && *first + rest == masks->height * masks->width ? MASK_OK : MASK_BAD_COUNTS;
}
#endif

mask_status masks_add_text(mask_list *masks, const char *text, size_t size, bool escaped) {
    const uint8_t *at = (const uint8_t *)text, *end = at + size;
#ifdef LOCSEM_X86
    if (size > 2 * LANES && masks->level == LEVEL_AVX512) return add_text_avx512(masks, at, size, escaped);
#endif
    if (!RESERVE(masks->counts, size + 1)) return MASK_NO_MEMORY;
    uint32_t *first = masks->counts.items + masks->counts.size, *out = first;
    /* Unsigned, so that a damaged mask may wrap around; by then `seen` has its high bits set. */
    uint64_t last = 0, before_last = 0, sum = 0, seen = 0;
    while (at < end) {
        unsigned group = at[0] - '0';
        int64_t number;
        if (group < MORE) {
            number = signed_bits(group);
            at++;
        } else {
            int64_t spelled;
            if (!(at = long_number(at, end, escaped, &spelled))) return MASK_BAD_COUNTS;
            number = spelled;
        }
        /* From the fourth on, a number is relative to the count two before it. */
        uint64_t count = (uint64_t)number + before_last;
        before_last = last;
        last = out == first ? 0 : count;
        *out++ = (uint32_t)count;
        sum += count;
        seen |= count;
    }
    masks->counts.size += (size_t)(out - first);
    return seen <= MAX_MASK_PIXELS && sum == (uint64_t)(masks->height * masks->width) ? MASK_OK : MASK_BAD_COUNTS;
}

mask_status masks_add_counts(mask_list *masks, const double *counts, size_t size) {
    if (!RESERVE(masks->counts, size)) return MASK_NO_MEMORY;
    int64_t left = masks->height * masks->width;
    for (size_t i = 0; i < size; i++) {
        if (!(counts[i] >= 0 && counts[i] <= (double)left) || counts[i] != (uint32_t)counts[i]) return MASK_BAD_COUNTS;
        left -= masks->counts.items[masks->counts.size++] = (uint32_t)counts[i];
    }
    return left ? MASK_BAD_COUNTS : MASK_OK;
}

mask_status masks_add_resized(mask_list *masks, const uint32_t *counts, size_t size, int64_t old_height,
                              const int64_t *first_rows, const int64_t *columns) {
    size_t run = 0;
    int64_t run_start = 0;
    for (int64_t column = 0; column < masks->width; column++) {
        int64_t top = columns[column] * old_height, bottom = top + old_height;
        while (run < size && run_start + counts[run] <= top) run_start += counts[run++];
        int64_t start = run_start;
        for (size_t i = run; i < size && start < bottom; start += counts[i++]) {
            if (i % 2 == 0) continue;
            int64_t end = start + counts[i];
            uint64_t from = (uint64_t)(column * masks->height + first_rows[start > top ? start - top : 0]);
            uint64_t to = (uint64_t)(column * masks->height + first_rows[end < bottom ? end - top : old_height]);
            if (!RESERVE(masks->stretches, 1)) return MASK_NO_MEMORY;
            if (from < to) masks->stretches.items[masks->stretches.size++] = from << 32 | to;
        }
    }
    return masks_end_polygons(masks);
}
