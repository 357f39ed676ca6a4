/* Each input is decoded three ways, since a fuzzer cannot guess checksums: as it is, with every chunk's
 * checksum accepted, and also with its IDAT data taken as uncompressed rows. All vector levels must agree,
 * and the last way must give what the PNG specification's own loop gives. */
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "levels.h"
#define LIBDEFLATE_LINKED 1
#include "png_linked.h"

enum { MAX_PIXELS = 1 << 14 };

static uint8_t rows[10 * MAX_PIXELS];

/* With neither function, the whole of png_decode_linked. */
typedef struct {
    png_crc32 crc32;
    int (*inflate)(const uint8_t *in, size_t in_size, uint8_t *out, size_t size);
} decoding;

/* The library is not instrumented, so the ranges that it is given are touched here. */
static void touch(const void *bytes, size_t size) {
    if (size) (void)(((const volatile uint8_t *)bytes)[0] + ((const volatile uint8_t *)bytes)[size - 1]);
}

static int inflate(const uint8_t *in, size_t in_size, uint8_t *out, size_t size) {
    touch(in, in_size);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    int failed = libdeflate_zlib_decompress(decompressor, in, in_size, out, size, NULL);
    libdeflate_free_decompressor(decompressor);
    return failed;
}

static int copy_rows(const uint8_t *in, size_t in_size, uint8_t *out, size_t size) {
    memset(rows, 0, size);
    memcpy(rows, in, in_size < size ? in_size : size);
    memcpy(out, rows, size);
    return 0;
}

static uint32_t stored_crc(const uint8_t *bytes, size_t size) {
    touch(bytes, size);
    const uint8_t *stored = bytes + size;
    return (uint32_t)stored[0] << 24 | stored[1] << 16 | stored[2] << 8 | stored[3];
}

__attribute__((no_sanitize("coverage"))) static void check_against_rows(const png_image *image) {
    size_t step = image->pixel_size, width = image->width * step;
    for (size_t y = 0; y < image->height; y++) {
        uint8_t *out = rows + y * (width + 1) + 1, filter = out[-1];
        const uint8_t *up = y ? out - width - 1 : NULL, *decoded = image->pixels + y * width;
        for (size_t x = 0; x < width; x++) {
            int a = x >= step ? out[x - step] : 0, b = up ? up[x] : 0, c = x >= step && up ? up[x - step] : 0;
            int p = a + b - c, pa = abs(p - a), pb = abs(p - b), pc = abs(p - c);
            int predictions[] = {0, a, b, (a + b) / 2, pa <= pb && pa <= pc ? a : pb <= pc ? b : c};
            out[x] += predictions[filter];
        }
        for (size_t x = 0; x < width; x += image->depth / 8) {
            int is_equal = image->depth == 8 ? decoded[x] == out[x]
                                             : *(const uint16_t *)(decoded + x) == (out[x] << 8 | out[x + 1]);
            if (!is_equal) abort();
        }
    }
}

static png_status decode(const uint8_t *data, size_t size, int level, const decoding *way, png_image *image) {
    png_file file = {memcpy(malloc(size), data, size), size};
    png_status status = way->inflate ? png_check(&file, MAX_PIXELS, way->crc32, image)
                                     : png_decode_linked(&file, MAX_PIXELS, level, image);
    if (way->inflate && status == PNG_DECODED) {
        /* Of exactly this size, so that the sanitizer sees any load past the last row. */
        uint8_t *inflated = malloc(image->rows_size);
        int failed = way->inflate(file.bytes, file.size, inflated, image->rows_size);
        status = failed ? PNG_BAD_STREAM : png_unfilter(inflated, level, image);
        free(inflated);
    }
    free(file.bytes);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const decoding ways[] = {{NULL, NULL}, {stored_crc, inflate}, {stored_crc, copy_rows}};
    for (const decoding *way = ways; way < ways + 3; way++) {
        png_image scalar = {0};
        png_status status = decode(data, size, LEVEL_SCALAR, way, &scalar);
        if (status == PNG_DECODED && way->inflate == copy_rows) check_against_rows(&scalar);
        for (int level = LEVEL_SCALAR + 1; level < LEVEL_COUNT; level++) {
            if (!level_supported(level) || (status != PNG_DECODED && status != PNG_BAD_FILTER)) continue;
            png_image image = {0};
            if (decode(data, size, level, way, &image) != status) abort();
            size_t decoded_size = image.pixel_size * image.width * image.height;
            if (status == PNG_DECODED && memcmp(image.pixels, scalar.pixels, decoded_size)) abort();
            free(image.pixels);
        }
        free(scalar.pixels);
    }
    return 0;
}
