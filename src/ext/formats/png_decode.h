/* Checks any PNG file, and decodes those of 8-bit channels or 16-bit grey. Calls nothing of Python's.
 * The steps are png_load, png_check, inflating the stream, which is left to the caller, and png_unfilter. */
#ifndef LOCSEM_PNG_DECODE_H
#define LOCSEM_PNG_DECODE_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    PNG_DECODED,
    PNG_OTHER_LAYOUT, /* whole and within the limit, but left to a general decoder */
    PNG_NOT_PNG,
    PNG_UNREADABLE, /* see error_number */
    PNG_NO_MEMORY,
    PNG_TOO_LARGE,
    PNG_TRUNCATED,
    PNG_BAD_HEADER,
    PNG_BAD_CHECKSUM,
    PNG_BAD_STREAM,
    PNG_BAD_FILTER,
} png_status;

typedef uint32_t (*png_crc32)(const uint8_t *bytes, size_t size);

typedef struct {
    uint8_t *bytes; /* from malloc, and the caller's to free whatever the status */
    size_t size;
} png_file;

typedef struct {
    uint32_t width, height;
    int depth, colour_type, interlace, error_number;
    size_t pixel_size, rows_size; /* in bytes; the rows are the inflated stream */
    /* From malloc, and the caller's to free whatever the status. It may come in holding a block to reuse. */
    uint8_t *pixels;
    size_t capacity;
} png_image;

/* In these, PNG_DECODED means that all is well so far. */
png_status png_load(const char *path, uint64_t max_pixels, png_file *file, png_image *image);

/* Given PNG_DECODED or PNG_OTHER_LAYOUT, `file` is left holding the compressed stream alone.
 * Inflate it in both cases, since Pillow fills the rows that a short stream lacks with zeros. */
png_status png_check(png_file *file, uint64_t max_pixels, png_crc32 crc32, png_image *image);

/* Makes `pixels` a block for the rows and two of unfilter.h's margins. Returns 0 if there is no memory. */
int png_reserve(png_image *image);

/* `rows` lies outside `pixels`, or one margin into the block that png_reserve made. */
png_status png_unfilter(const uint8_t *rows, int level, png_image *image);

#endif
