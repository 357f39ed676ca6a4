#include "dense_masks.h"

#include <string.h>

/* Pixels are compared in blocks, which the compiler makes vectors of, and then in words. */
#define BLOCK 64
#define WORD 8
#define LOW_BITS 0x7F7F7F7F7F7F7F7FULL

/* A pixel that is inside while the one before it is outside, or the other way round. */
typedef struct {
    uint32_t x, y;
} Edge;

typedef struct {
    ptrdiff_t height, width, row_stride, column_stride;
    GROWING(Edge) edges;
    uint32_t *places; /* width + 1 */
    uint8_t *rows[2]; /* copies, where a row's pixels lie apart */
} Encoder;

/* The high bit of each byte that is not 0, the first byte lowest. */
static inline uint64_t inside_bits(const uint8_t *pixels) {
    uint64_t word;
    memcpy(&word, pixels, WORD);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return (((word & LOW_BITS) + LOW_BITS) | word) & ~LOW_BITS;
}

static inline bool same_block(const uint8_t *one, const uint8_t *other) {
    uint64_t differences = 0, a, b;
    for (int i = 0; i < BLOCK; i += WORD) {
        memcpy(&a, one + i, WORD);
        memcpy(&b, other + i, WORD);
        differences |= a ^ b;
    }
    return !differences;
}

/* Adds an edge wherever `line` differs from `before`. Its pixels begin at `first`, and go down or to the right. */
static inline bool add_edges(Encoder *encoder, const uint8_t *line, const uint8_t *before, ptrdiff_t size, Edge first,
                             bool goes_down) {
    if (!memcmp(line, before, size)) return true;
    if (!RESERVE(encoder->edges, size)) return false;
    Edge *next = encoder->edges.items + encoder->edges.size;
    ptrdiff_t i = 0;
#define EDGE_AT(place) (goes_down ? (Edge){first.x, first.y + (place)} : (Edge){first.x + (place), first.y})
    while (i + WORD <= size) {
        if (i % BLOCK == 0 && i + BLOCK <= size && same_block(line + i, before + i)) {
            i += BLOCK;
            continue;
        }
        for (uint64_t bits = inside_bits(line + i) ^ inside_bits(before + i); bits; bits &= bits - 1)
            *next++ = EDGE_AT(i + __builtin_ctzll(bits) / 8);
        i += WORD;
    }
    for (; i < size; i++)
        if (!line[i] != !before[i]) *next++ = EDGE_AT(i);
    encoder->edges.size = next - encoder->edges.items;
    return true;
}

static const uint8_t *row_at(Encoder *encoder, const uint8_t *mask, ptrdiff_t y) {
    const uint8_t *row = mask + y * encoder->row_stride;
    ptrdiff_t width = encoder->width, stride = encoder->column_stride;
    if (stride == 1) return row;
    uint8_t *copy = encoder->rows[y % 2];
    for (ptrdiff_t x = 0; x < width; x++) copy[x] = row[x * stride];
    return copy;
}

/* The edges of each column come from the top down. */
static bool find_edges(Encoder *encoder, const uint8_t *mask) {
    ptrdiff_t height = encoder->height, width = encoder->width, step = encoder->column_stride;
    encoder->edges.size = 0;
    if (!RESERVE(encoder->edges, width)) return false;
    const uint8_t *bottom = mask + (height - 1) * encoder->row_stride;
    for (ptrdiff_t x = 0; x < width; x++)
        if (!mask[x * step] != !(x && bottom[(x - 1) * step]))
            encoder->edges.items[encoder->edges.size++] = (Edge){x, 0};
    if (encoder->row_stride == 1) {
        for (ptrdiff_t x = 0; x < width; x++)
            if (!add_edges(encoder, mask + x * step + 1, mask + x * step, height - 1, (Edge){x, 1}, true)) return false;
        return true;
    }
    const uint8_t *above = row_at(encoder, mask, 0), *row;
    for (ptrdiff_t y = 1; y < height; y++, above = row)
        if (!add_edges(encoder, row = row_at(encoder, mask, y), above, width, (Edge){0, y}, false)) return false;
    return true;
}

/* Sorts the edges by column, and writes the distances between them. */
static bool write_counts(Encoder *encoder, Counts *counts) {
    const Edge *edges = encoder->edges.items;
    size_t size = encoder->edges.size;
    if (!RESERVE(*counts, size + 1)) return false;
    uint32_t *places = encoder->places, *ends = counts->items + counts->size;
    memset(places, 0, (encoder->width + 1) * sizeof *places);
    for (size_t i = 0; i < size; i++) places[edges[i].x + 1]++;
    for (ptrdiff_t x = 0; x < encoder->width; x++) places[x + 1] += places[x];
    for (size_t i = 0; i < size; i++) ends[places[edges[i].x]++] = edges[i].x * encoder->height + edges[i].y;
    ends[size] = encoder->height * encoder->width;
    for (size_t i = size; i; i--) ends[i] -= ends[i - 1];
    counts->size += size + 1;
    return true;
}

bool encode_stack(const uint8_t *pixels, const ptrdiff_t shape[3], const ptrdiff_t strides[3], int64_t *starts,
                  Counts *counts) {
    ptrdiff_t width = shape[2];
    Encoder encoder = {shape[1], width, strides[1], strides[2], .places = malloc((width + 1) * sizeof(uint32_t)),
                       .rows = {malloc(width), malloc(width)}};
    bool is_done = encoder.places && encoder.rows[0] && encoder.rows[1];
    starts[0] = 0;
    for (ptrdiff_t i = 0; is_done && i < shape[0]; i++) {
        is_done = find_edges(&encoder, pixels + i * strides[0]) && write_counts(&encoder, counts);
        starts[i + 1] = counts->size;
    }
    free(encoder.edges.items);
    free(encoder.places);
    free(encoder.rows[0]);
    free(encoder.rows[1]);
    return is_done;
}
