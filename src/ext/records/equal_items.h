/* `equal_LEVEL(items, width)` for each vector level: bit i is set where items i and i + 1 of a block are equal. */
#ifndef LOCSEM_EQUAL_ITEMS_H
#define LOCSEM_EQUAL_ITEMS_H

#include <string.h>

#include "levels.h"
#include "run_ends.h"

ALWAYS_INLINE uint64_t equal_scalar(const uint8_t *p, int width) {
    uint64_t mask = 0;
    for (int i = 0; i < BLOCK; i++)
        mask |= (uint64_t)(memcmp(p + i * width, p + (i + 1) * width, width) == 0) << i;
    return mask;
}

#if defined(LOCSEM_X86)

ALWAYS_INLINE __m128i compare_sse2(const uint8_t *p, int width) {
    __m128i here = _mm_loadu_si128((const __m128i *)p), next = _mm_loadu_si128((const __m128i *)(p + width));
    return width == 1 ? _mm_cmpeq_epi8(here, next) : width == 2 ? _mm_cmpeq_epi16(here, next) : _mm_cmpeq_epi32(here, next);
}

/* Four items, as four 32-bit lanes. SSE2 compares 64-bit items by halves. */
ALWAYS_INLINE __m128i four_sse2(const uint8_t *p, int width) {
    if (width == 4) return compare_sse2(p, 4);
    __m128 low = _mm_castsi128_ps(compare_sse2(p, 8)), high = _mm_castsi128_ps(compare_sse2(p + 16, 8));
    return _mm_castps_si128(_mm_and_ps(_mm_shuffle_ps(low, high, 0x88), _mm_shuffle_ps(low, high, 0xDD)));
}

ALWAYS_INLINE __m128i eight_sse2(const uint8_t *p, int width) {
    return width == 2 ? compare_sse2(p, 2) : _mm_packs_epi32(four_sse2(p, width), four_sse2(p + 4 * width, width));
}

ALWAYS_INLINE uint64_t equal_sse2(const uint8_t *p, int width) {
    uint64_t mask = 0;
    for (int i = 0; i < BLOCK; i += 16, p += 16 * width) {
        __m128i bytes = width == 1 ? compare_sse2(p, 1) : _mm_packs_epi16(eight_sse2(p, width), eight_sse2(p + 8 * width, width));
        mask |= (uint64_t)_mm_movemask_epi8(bytes) << i;
    }
    return mask;
}

#define LOAD_AVX2(p) _mm256_loadu_si256((const __m256i *)(p))
#define COMPARE_AVX2(bits, p) _mm256_cmpeq_epi##bits(LOAD_AVX2(p), LOAD_AVX2((p) + bits / 8))

TARGET_AVX2 ALWAYS_INLINE uint64_t equal_avx2(const uint8_t *p, int width) {
    const int step = width <= 2 ? 32 : 32 / width;
    uint64_t mask = 0;
    for (int i = 0; i < BLOCK; i += step, p += step * width) {
        uint32_t bits;
        if (width == 1)
            bits = _mm256_movemask_epi8(COMPARE_AVX2(8, p));
        else if (width == 2) /* packing interleaves the two halves, and the permutation undoes that */
            bits = _mm256_movemask_epi8(
                _mm256_permute4x64_epi64(_mm256_packs_epi16(COMPARE_AVX2(16, p), COMPARE_AVX2(16, p + 32)), 0xD8));
        else if (width == 4)
            bits = _mm256_movemask_ps(_mm256_castsi256_ps(COMPARE_AVX2(32, p)));
        else
            bits = _mm256_movemask_pd(_mm256_castsi256_pd(COMPARE_AVX2(64, p)));
        mask |= (uint64_t)bits << i;
    }
    return mask;
}

TARGET_AVX512 ALWAYS_INLINE uint64_t equal_avx512(const uint8_t *p, int width) {
    uint64_t mask = 0;
    for (int i = 0; i < BLOCK; i += 64 / width, p += 64) {
        __m512i here = _mm512_loadu_si512(p), next = _mm512_loadu_si512(p + width);
        uint64_t bits = width == 1   ? _mm512_cmpeq_epi8_mask(here, next)
                        : width == 2 ? _mm512_cmpeq_epi16_mask(here, next)
                        : width == 4 ? _mm512_cmpeq_epi32_mask(here, next)
                                     : _mm512_cmpeq_epi64_mask(here, next);
        mask |= bits << i;
    }
    return mask;
}

#elif defined(LOCSEM_NEON)

ALWAYS_INLINE uint8x16_t compare_neon(const uint8_t *p, int width) {
    return vceqq_u8(vld1q_u8(p), vld1q_u8(p + width));
}

/* Compared bytes are 0 or 255, so the minimum of neighbours halves the items' width. */
ALWAYS_INLINE uint8x16_t halve_neon(const uint8_t *p, int width) {
    return vpminq_u8(compare_neon(p, width), compare_neon(p + 16, width));
}

ALWAYS_INLINE uint8x16_t quarter_neon(const uint8_t *p, int width) {
    return vpminq_u8(halve_neon(p, width), halve_neon(p + 32, width));
}

ALWAYS_INLINE uint8x16_t sixteen_neon(const uint8_t *p, int width) {
    const uint8x16_t bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return vandq_u8(bit, width == 1   ? compare_neon(p, 1)
                         : width == 2 ? halve_neon(p, 2)
                         : width == 4 ? quarter_neon(p, 4)
                                      : vpminq_u8(quarter_neon(p, 8), quarter_neon(p + 64, 8)));
}

ALWAYS_INLINE uint64_t equal_neon(const uint8_t *p, int width) {
    uint8x16_t low = vpaddq_u8(sixteen_neon(p, width), sixteen_neon(p + 16 * width, width));
    uint8x16_t high = vpaddq_u8(sixteen_neon(p + 32 * width, width), sixteen_neon(p + 48 * width, width));
    uint8x16_t all = vpaddq_u8(low, high);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(all, all)), 0);
}

#endif

#endif
