#include "unfilter.h"

#include <stdlib.h>
#include <string.h>

#include "levels.h"

enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };

ALWAYS_INLINE uint8_t paeth(int left, int up, int corner) {
    int to_left = abs(up - corner), to_up = abs(left - corner), to_corner = abs(left + up - 2 * corner);
    int other = to_up <= to_corner ? up : corner;
    int to_other = to_up <= to_corner ? to_up : to_corner;
    return (uint8_t)(to_left <= to_other ? left : other);
}

/* Encoders choose this filter for about one row in 400 of a label map, so it has no vector form. */
static void average_row(uint8_t *out, const uint8_t *in, const uint8_t *up, size_t width, size_t step) {
    for (size_t x = 0; x < width; x++)
        out[x] = (uint8_t)(in[x] + (((x >= step ? out[x - step] : 0) + (up ? up[x] : 0)) >> 1));
}

/* A pixel of several bytes. Lanes beyond its own hold strays, which the next pixel's store overwrites. */
typedef uint8_t pixel __attribute__((vector_size(4), aligned(1), may_alias));
#define PIXEL(pointer) (*(pixel *)(pointer))

ALWAYS_INLINE int are_equal(pixel one, pixel other, pixel own_lanes) {
    return !(uint32_t)((one ^ other) & own_lanes);
}

static void wide_sub_row(uint8_t *out, const uint8_t *in, size_t width, size_t step) {
    pixel left = {0};
    for (size_t x = 0; x < width; x += step) PIXEL(out + x) = left += PIXEL(in + x);
}

#define NAME(x) x##_scalar
#define TARGET
#define LANES 1
#define LANE_BITS 1
#define NONZERO(v) ((uint64_t)((v)[0] != 0))
#include "unfilter_rows.h"

#if defined(LOCSEM_X86)
#define NAME(x) x##_sse2
#define TARGET
#define LANES 16
#define LANE_BITS 1
#define NONZERO(v) ((uint16_t)~_mm_movemask_epi8(_mm_cmpeq_epi8((__m128i)(v), _mm_setzero_si128())))
#include "unfilter_rows.h"

#define NAME(x) x##_avx2
#define TARGET TARGET_AVX2
#define LANES 32
#define LANE_BITS 1
#define NONZERO(v) ((uint32_t)~_mm256_movemask_epi8(_mm256_cmpeq_epi8((__m256i)(v), _mm256_setzero_si256())))
#include "unfilter_rows.h"

#define NAME(x) x##_avx512
#define TARGET TARGET_AVX512
#define LANES 64
#define LANE_BITS 1
#define NONZERO(v) _mm512_test_epi8_mask((__m512i)(v), (__m512i)(v))
#include "unfilter_rows.h"

#elif defined(LOCSEM_NEON)
ALWAYS_INLINE uint64_t nonzero_neon(uint8x16_t bytes) {
    uint8x8_t nibbles = vshrn_n_u16(vreinterpretq_u16_u8(vtstq_u8(bytes, bytes)), 4);
    return vget_lane_u64(vreinterpret_u64_u8(nibbles), 0) & 0x1111111111111111u;
}

#define NAME(x) x##_neon
#define TARGET
#define LANES 16
#define LANE_BITS 4
#define NONZERO(v) nonzero_neon((uint8x16_t)(v))
#include "unfilter_rows.h"
#endif

int unfilter(uint8_t *out, const uint8_t *in, size_t width, size_t height, size_t step, int level) {
    switch (level) {
#if defined(LOCSEM_X86)
    case LEVEL_AVX512:
        return unfilter_avx512(out, in, width, height, step);
    case LEVEL_AVX2:
        return unfilter_avx2(out, in, width, height, step);
    case LEVEL_SSE2:
        return unfilter_sse2(out, in, width, height, step);
#elif defined(LOCSEM_NEON)
    case LEVEL_NEON:
        return unfilter_neon(out, in, width, height, step);
#endif
    default:
        return unfilter_scalar(out, in, width, height, step);
    }
}
