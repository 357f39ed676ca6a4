#include "run_ends.h"

#include "equal_items.h"
#include "levels.h"

ALWAYS_INLINE void prefetch_block(const uint8_t *items, int width) {
    for (int line = 0; line < width; line++) PREFETCH(items, PREFETCH_BYTES + 64 * line);
}

/* Runs `statement` for each block, with `mask` marking its ends. Reading the maps in step keeps two streams of
 * memory flowing. */
#define FOR_MASKS(level, first_width, second_width, statement)                                                       \
    for (size_t block = 0; block < blocks; block++, first += BLOCK * first_width, second += BLOCK * second_width) {  \
        prefetch_block(first, first_width);                                                                          \
        prefetch_block(second, second_width);                                                                        \
        uint64_t mask = ~(equal_##level(first, first_width) & equal_##level(second, second_width));                  \
        statement;                                                                                                   \
    }

/* A block of a real mask has a few ends. Writing a fixed number, some of them junk that the next block overwrites,
 * is quicker than a loop whose length the processor cannot predict. */
ALWAYS_INLINE void list_ends(const uint64_t *masks, const uint16_t *starts, size_t count, uint16_t *ends) {
    for (size_t i = 0; i < count; i++) {
        uint64_t mask = masks[i];
        uint16_t *next = ends, start = starts[i];
        ends += __builtin_popcountll(mask);
        do {
            for (int turn = 0; turn < 8; turn++) {
                *next++ = start + __builtin_ctzll(mask | 1ULL << 63);
                mask &= mask - 1;
            }
        } while (mask);
    }
}

#define FINDER(name) \
    static size_t name(const uint8_t *first, const uint8_t *second, size_t blocks, size_t most, uint16_t *ends)

#define DEFINE_FINDER(level, target, first_width, second_width)  \
    target FINDER(level##_##first_width##_##second_width) {      \
        uint64_t masks[CHUNK_BLOCKS];                            \
        uint16_t starts[CHUNK_BLOCKS];                           \
        size_t kept = 0, count = 0;                              \
        FOR_MASKS(level, first_width, second_width, {            \
            masks[kept] = mask;                                  \
            starts[kept] = block * BLOCK;                        \
            kept += mask != 0;                                   \
            count += __builtin_popcountll(mask);                 \
        })                                                       \
        if (count <= most) list_ends(masks, starts, kept, ends); \
        return count;                                            \
    }

#define DEFINE_LEVEL(level, define, target) \
    EACH_WIDTHS(define, level, target)      \
    static const FindEnds level##_finders[] = {EACH_WIDTHS(NAME_WITH_WIDTHS, level)};

DEFINE_LEVEL(scalar, DEFINE_FINDER, )

#if defined(LOCSEM_X86)

#define TARGET_COMPRESS __attribute__((target(AVX512_FEATURES ",avx512vbmi2")))

/* One instruction turns a mask into a list. */
TARGET_COMPRESS ALWAYS_INLINE size_t compress_ends(uint64_t mask, size_t start, uint16_t *ends) {
    const __m512i places = _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
                                            0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i listed = _mm512_mask_compress_epi8(places, mask, places);
    __m256i starts = _mm256_set1_epi16(start);
    size_t count = __builtin_popcountll(mask);
    _mm256_storeu_si256((__m256i *)ends, _mm256_add_epi16(_mm256_cvtepu8_epi16(_mm512_castsi512_si128(listed)), starts));
    if (__builtin_expect(count > 16, 0))
        for (int half = 0; half < 2; half++) {
            __m256i bytes = half ? _mm512_extracti64x4_epi64(listed, 1) : _mm512_castsi512_si256(listed);
            _mm512_storeu_si512(ends + 32 * half, _mm512_add_epi16(_mm512_cvtepu8_epi16(bytes), _mm512_set1_epi16(start)));
        }
    return count;
}

#define DEFINE_COMPRESSING_FINDER(level, target, first_width, second_width)                                     \
    target FINDER(level##_##first_width##_##second_width) {                                                     \
        size_t count = 0;                                                                                       \
        (void)most;                                                                                             \
        FOR_MASKS(avx512, first_width, second_width, count += compress_ends(mask, block * BLOCK, ends + count)) \
        return count;                                                                                           \
    }

DEFINE_LEVEL(sse2, DEFINE_FINDER, )
DEFINE_LEVEL(avx2, DEFINE_FINDER, TARGET_AVX2)
DEFINE_LEVEL(avx512, DEFINE_COMPRESSING_FINDER, TARGET_COMPRESS)

#elif defined(LOCSEM_NEON)

DEFINE_LEVEL(neon, DEFINE_FINDER, )

#endif

FindEnds finder_at(int level, int first_width, int second_width) {
    const FindEnds *finders = scalar_finders;
#if defined(LOCSEM_X86)
    if (level == LEVEL_SSE2) finders = sse2_finders;
    if (level >= LEVEL_AVX2) finders = avx2_finders;
    if (level == LEVEL_AVX512 && __builtin_cpu_supports("avx512vbmi2")) finders = avx512_finders;
#elif defined(LOCSEM_NEON)
    if (level == LEVEL_NEON) finders = neon_finders;
#endif
    return finders[WIDTHS_INDEX(first_width, second_width)];
}
