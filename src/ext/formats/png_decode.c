#include "png_decode.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "unfilter.h"

enum {
    SIGNATURE_SIZE = 8,
    CHUNK_FRAME = 12, /* length, type and checksum */
    HEADER_END = SIGNATURE_SIZE + CHUNK_FRAME + 13,
    GREY = 0,
    MAX_DEFLATE_RATIO = 1032,
    FIRST_READ = 32768, /* holds nearly every label map */
};

static uint32_t big_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static int is_intact(const uint8_t *chunk, size_t length, png_crc32 crc32) {
    return crc32(chunk + 4, length + 4) == big_endian(chunk + 8 + length);
}

/* 0 if the depth or colour type does not exist. */
static int bits_per_pixel(const png_image *image) {
    static const int channels[] = {1, 0, 3, 1, 2, 0, 4};
    int depth = image->depth;
    return image->colour_type > 6 || depth > 16 || depth & (depth - 1) ? 0 : channels[image->colour_type] * depth;
}

/* The size of the inflated stream: a filter byte and the residuals for each row of each pass. */
static uint64_t size_of_rows(const png_image *image) {
    /* Each pass's first column and row, and its steps across and down. The last is an image without passes. */
    static const uint8_t passes[8][4] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                                         {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}, {0, 0, 1, 1}};
    uint64_t size = 0;
    for (int i = image->interlace ? 0 : 7; i < (image->interlace ? 7 : 8); i++) {
        const uint8_t *pass = passes[i];
        uint64_t columns = ((uint64_t)image->width + pass[2] - 1 - pass[0]) / pass[2];
        uint64_t rows = ((uint64_t)image->height + pass[3] - 1 - pass[1]) / pass[3];
        if (columns) size += rows * (1 + (columns * bits_per_pixel(image) + 7) / 8);
    }
    return size;
}

/* PNG_DECODED here means that the header is of a kind to decode. Without `crc32`, its checksum is passed over. */
static png_status read_header(const uint8_t *bytes, size_t size, uint64_t max_pixels, png_crc32 crc32,
                              png_image *image) {
    if (size < SIGNATURE_SIZE || memcmp(bytes, "\x89PNG\r\n\x1a\n", SIGNATURE_SIZE)) return PNG_NOT_PNG;
    if (size < HEADER_END) return PNG_TRUNCATED;
    const uint8_t *chunk = bytes + SIGNATURE_SIZE, *fields = chunk + 8;
    if (memcmp(chunk, "\0\0\0\x0dIHDR", 8)) return PNG_BAD_HEADER;
    if (crc32 && !is_intact(chunk, 13, crc32)) return PNG_BAD_CHECKSUM;
    image->width = big_endian(fields);
    image->height = big_endian(fields + 4);
    image->depth = fields[8];
    image->colour_type = fields[9];
    image->interlace = fields[12];
    uint64_t pixels = (uint64_t)image->width * image->height;
    if (!pixels || !bits_per_pixel(image) || fields[10] || fields[11] || image->interlace > 1)
        return PNG_BAD_HEADER;
    if (pixels > max_pixels || pixels > UINT64_MAX / 16) return PNG_TOO_LARGE;
    image->pixel_size = bits_per_pixel(image) / 8;
    int is_usual = image->depth == 8 || (image->depth == 16 && image->colour_type == GREY);
    return is_usual && !image->interlace ? PNG_DECODED : PNG_OTHER_LAYOUT;
}

/* Checks every chunk, and moves the pieces of the compressed stream together to the start of `bytes`. */
static png_status gather_stream(uint8_t *bytes, size_t size, png_crc32 crc32, size_t *stream_size) {
    png_status status = PNG_DECODED;
    for (size_t at = HEADER_END;;) {
        if (size - at < CHUNK_FRAME) return PNG_TRUNCATED;
        const uint8_t *chunk = bytes + at, *type = chunk + 4;
        size_t length = big_endian(chunk);
        if (length > size - at - CHUNK_FRAME) return PNG_TRUNCATED;
        if (!is_intact(chunk, length, crc32)) return PNG_BAD_CHECKSUM;
        if (!memcmp(type, "IEND", 4)) return status;
        if (!memcmp(type, "IHDR", 4)) return PNG_BAD_HEADER;
        int is_critical = !(type[0] & 0x20);
        if (!memcmp(type, "IDAT", 4)) {
            memmove(bytes + *stream_size, chunk + 8, length);
            *stream_size += length;
        } else if (!memcmp(type, "acTL", 4) || (is_critical && memcmp(type, "PLTE", 4))) {
            status = PNG_OTHER_LAYOUT;
        }
        at += length + CHUNK_FRAME;
    }
}

png_status png_check(png_file *file, uint64_t max_pixels, png_crc32 crc32, png_image *image) {
    png_status layout = read_header(file->bytes, file->size, max_pixels, crc32, image);
    if (layout > PNG_OTHER_LAYOUT) return layout;
    size_t stream_size = 0;
    png_status chunks = gather_stream(file->bytes, file->size, crc32, &stream_size);
    if (chunks > PNG_OTHER_LAYOUT) return chunks;
    uint64_t rows_size = size_of_rows(image);
    /* So a few bytes cannot claim a large block. */
    if (rows_size / MAX_DEFLATE_RATIO > stream_size) return PNG_BAD_STREAM;
    if (rows_size > SIZE_MAX / 2) return PNG_NO_MEMORY;
    file->size = stream_size;
    image->rows_size = (size_t)rows_size;
    return layout == PNG_DECODED ? chunks : layout;
}

static void to_native_order(uint16_t *samples, size_t count) {
    for (size_t i = 0; i < count; i++) samples[i] = ntohs(samples[i]);
}

int png_reserve(png_image *image) {
    size_t needed = image->rows_size + 2 * UNFILTER_MARGIN;
    /* The map may be kept, so it is not put in a block of many times its size. */
    if (image->capacity < needed || image->capacity / 8 > needed) {
        free(image->pixels);
        image->pixels = malloc(needed);
        image->capacity = image->pixels ? needed : 0;
    }
    return image->pixels != NULL;
}

png_status png_unfilter(const uint8_t *rows, int level, png_image *image) {
    if (!png_reserve(image)) return PNG_NO_MEMORY;
    size_t row_size = (size_t)image->width * image->pixel_size;
    if (!unfilter(image->pixels, rows, row_size, image->height, image->pixel_size, level)) return PNG_BAD_FILTER;
    if (image->depth == 16) to_native_order((uint16_t *)image->pixels, (size_t)image->width * image->height);
    return PNG_DECODED;
}

/* Reads until `bytes` is full or the file ends. Returns 0 on an error. */
static int fill(int file, uint8_t *bytes, size_t capacity, size_t *size) {
    while (*size < capacity) {
        size_t wanted = capacity - *size;
        ssize_t count = read(file, bytes + *size, wanted < 1u << 30 ? wanted : 1u << 30);
        if (count == 0) break;
        if (count > 0) *size += (size_t)count;
        else if (errno != EINTR) return 0;
    }
    return 1;
}

png_status png_load(const char *path, uint64_t max_pixels, png_file *file, png_image *image) {
    *file = (png_file){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        image->error_number = errno;
        return PNG_UNREADABLE;
    }
    png_status status = PNG_DECODED;
    for (size_t capacity = FIRST_READ;; capacity *= 4) {
        uint8_t *grown = capacity < SIZE_MAX / 4 ? realloc(file->bytes, capacity) : NULL;
        if (!grown) {
            status = PNG_NO_MEMORY;
            break;
        }
        file->bytes = grown;
        if (!fill(descriptor, file->bytes, capacity, &file->size)) {
            image->error_number = errno;
            status = PNG_UNREADABLE;
            break;
        }
        if (file->size < capacity) break;
        /* A long file is read on only if its header is acceptable. If not, png_check says why. */
        if (read_header(file->bytes, file->size, max_pixels, NULL, image) > PNG_OTHER_LAYOUT) break;
    }
    close(descriptor);
    return status;
}
