/* Decodes a loaded PNG or TIFF file without Python, where the build found libdeflate. */
#ifndef LOCSEM_PNG_LINKED_H
#define LOCSEM_PNG_LINKED_H

#include "png_decode.h"
#include "tiff_decode.h"
#include "unfilter.h"

#if LIBDEFLATE_LINKED
#include <libdeflate.h>

static uint32_t linked_crc32(const uint8_t *bytes, size_t size) { return libdeflate_crc32(0, bytes, size); }

static png_status png_decode_linked(png_file *file, uint64_t max_pixels, int level, png_image *image) {
    png_status status = png_check(file, max_pixels, linked_crc32, image);
    if (status > PNG_OTHER_LAYOUT) return status;
    struct libdeflate_decompressor *decompressor = png_reserve(image) ? libdeflate_alloc_decompressor() : NULL;
    if (!decompressor) return PNG_NO_MEMORY;
    uint8_t *rows = image->pixels + UNFILTER_MARGIN;
    /* Fails unless the stream fills the rows exactly and its own checksum holds. */
    int failed = libdeflate_zlib_decompress(decompressor, file->bytes, file->size, rows, image->rows_size, NULL);
    libdeflate_free_decompressor(decompressor);
    if (failed) return PNG_BAD_STREAM;
    return status == PNG_DECODED ? png_unfilter(rows, level, image) : status;
}

static int linked_inflate(void *decompressor, const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size) {
    return !libdeflate_zlib_decompress(decompressor, in, in_size, out, out_size, NULL);
}

static int tiff_decode_linked(const png_file *file, uint64_t max_pixels, png_image *image) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    int is_decoded = decompressor && tiff_decode(file, max_pixels, linked_inflate, decompressor, image);
    libdeflate_free_decompressor(decompressor);
    return is_decoded;
}
#else
/* Never called. */
#define png_decode_linked(file, max_pixels, level, image) PNG_BAD_STREAM
#define tiff_decode_linked(file, max_pixels, image) 0
#endif

#endif
