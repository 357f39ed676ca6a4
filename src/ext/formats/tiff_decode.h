/* Decodes the usual TIFF map: one image of unsigned 8-bit or 16-bit samples in strips, stored plain or with LZW,
 * deflate or PackBits. Any other file, and any damaged one, is left to the general reader, which says why. */
#ifndef LOCSEM_TIFF_DECODE_H
#define LOCSEM_TIFF_DECODE_H

#include "png_decode.h"

/* The decoders may write this many bytes past the end of their output. */
enum { TIFF_SLACK = 32 };

/* Returns whether the zlib stream is sound and fills `out` exactly. */
typedef int (*tiff_inflater)(void *state, const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size);

/* Each returns whether it succeeded. tiff_load reads the rest of a file that png_load has begun. */
int tiff_load(const char *path, png_file *file);
int tiff_decode(const png_file *file, uint64_t max_pixels, tiff_inflater inflate, void *state, png_image *image);
int tiff_lzw(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size);

#endif
