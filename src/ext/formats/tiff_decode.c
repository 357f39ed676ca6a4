#include "tiff_decode.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unfilter.h"

_Static_assert(2 * UNFILTER_MARGIN >= TIFF_SLACK, "png_reserve leaves room for the slack");

enum { MAX_FILE_SIZE = 1 << 26, MAX_RATIO = 4096 /* no compression here does better */ };
enum { HEADER_SIZE = 8, ENTRY_SIZE = 12, SHORT = 3, LONG = 4 };
enum { PLAIN = 1, LZW = 5, DEFLATE = 8, PACKBITS = 32773, OLD_DEFLATE = 32946 };
enum { CLEAR = 256, END = 257, FIRST_CODE = 258, CODES = 4096 };

typedef struct {
    const uint8_t *at;
    size_t count, width;
} field;

typedef struct {
    uint32_t width, height, bits, compression, rows_per_strip, predictor;
    field offsets, sizes;
    int is_big_endian;
} directory;

static uint32_t number(const uint8_t *at, size_t width, int is_big_endian) {
    uint32_t value = 0;
    for (size_t i = 0; i < width; i++) value = value << 8 | at[is_big_endian ? i : width - 1 - i];
    return value;
}

static uint32_t item(field values, size_t index, int is_big_endian) {
    return number(values.at + index * values.width, values.width, is_big_endian);
}

static int has_signature(const png_file *file) {
    return file->size >= HEADER_SIZE && (!memcmp(file->bytes, "II*\0", 4) || !memcmp(file->bytes, "MM\0*", 4));
}

/* Empty unless the entry holds integers that lie within the file. */
static field field_of(const png_file *file, const uint8_t *entry, int big) {
    uint32_t type = number(entry + 2, 2, big);
    uint64_t count = number(entry + 4, 4, big), width = type == SHORT ? 2 : type == LONG ? 4 : 0;
    uint64_t start = count * width > 4 ? number(entry + 8, 4, big) : (uint64_t)(entry + 8 - file->bytes);
    if (!width || start + count * width > file->size) return (field){0};
    return (field){file->bytes + start, count, width};
}

static int read_directory(const png_file *file, directory *found) {
    int big = file->bytes[0] == 'M';
    *found = (directory){.compression = PLAIN, .rows_per_strip = UINT32_MAX, .predictor = 1, .is_big_endian = big};
    uint64_t start = (uint64_t)number(file->bytes + 4, 4, big) + 2;
    if (start > file->size) return 0;
    uint64_t end = start + ENTRY_SIZE * number(file->bytes + start - 2, 2, big);
    if (end + 4 > file->size || number(file->bytes + end, 4, big)) return 0; /* another image follows */
    for (const uint8_t *entry = file->bytes + start; entry < file->bytes + end; entry += ENTRY_SIZE) {
        field values = field_of(file, entry, big);
        uint32_t value = values.count == 1 ? item(values, 0, big) : 0;
        switch (number(entry, 2, big)) {
        case 256: found->width = value; break;
        case 257: found->height = value; break;
        case 258: found->bits = value; break;
        case 259: found->compression = value; break;
        case 273: found->offsets = values; break;
        case 278: found->rows_per_strip = value; break;
        case 279: found->sizes = values; break;
        case 317: found->predictor = value; break;
        case 266:   /* FillOrder */
        case 274:   /* Orientation */
        case 277:   /* SamplesPerPixel */
        case 339:   /* SampleFormat */
        case 32997: /* ImageDepth */
            if (value != 1) return 0;
            break;
        case 322:   /* TileWidth */
        case 42113: /* GDAL's no-data value */
            return 0;
        }
    }
    return 1;
}

/* Each code's string lies in the output already, so the table holds places and no characters. */
int tiff_lzw(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size) {
    uint8_t *starts[CODES], *at = out, *end = out + out_size;
    uint16_t lengths[CODES];
    const uint8_t *in_end = in + in_size;
    uint64_t bits = 0;
    unsigned held = 0, width = 9, next = FIRST_CODE;
    while (at < end) {
        if (held < width && in_end - in >= 4) {
            bits = bits << 32 | number(in, 4, 1);
            in += 4, held += 32;
        }
        for (; held < width; held += 8) {
            if (in == in_end) return 0;
            bits = bits << 8 | *in++;
        }
        held -= width;
        unsigned code = bits >> held & ((1u << width) - 1);
        size_t length = 1;
        if (code < CLEAR) {
            *at = (uint8_t)code;
        } else if (code == CLEAR) {
            width = 9, next = FIRST_CODE;
            continue;
        } else if (code == END || code >= next) {
            return 0;
        } else {
            const uint8_t *from = starts[code];
            length = lengths[code] < end - at ? lengths[code] : (size_t)(end - at);
            for (size_t done = 0; done < length; done += TIFF_SLACK) {
                uint8_t block[TIFF_SLACK];
                memcpy(block, from + done, TIFF_SLACK);
                memcpy(at + done, block, TIFF_SLACK);
            }
            /* The newest string ends with the first byte of this copy. */
            if (from + length > at) at[length - 1] = *from;
        }
        /* This string and the byte after it. */
        if (next < CODES) {
            starts[next] = at;
            lengths[next++] = (uint16_t)(length + 1);
            width += next == 1u << width && next < CODES;
        }
        at += length;
    }
    return 1;
}

static int unpack_bits(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size) {
    for (size_t read = 0, written = 0; written < out_size;) {
        if (read == in_size) return 0;
        size_t header = in[read++];
        if (header == 128) continue;
        size_t length = header < 128 ? header + 1 : 257 - header, taken = header < 128 ? length : 1;
        if (taken > in_size - read || length > out_size - written) return 0;
        /* Blocks of a fixed size are copied without a call. */
        if (header > 128)
            for (size_t i = 0; i < length; i += TIFF_SLACK) memset(out + written + i, in[read], TIFF_SLACK);
        else if (length + TIFF_SLACK <= in_size - read)
            for (size_t i = 0; i < length; i += TIFF_SLACK) memcpy(out + written + i, in + read + i, TIFF_SLACK);
        else
            memcpy(out + written, in + read, length);
        read += taken, written += length;
    }
    return 1;
}

/* Undoes the horizontal predictor. Within a region the differences are 0, and a block is filled at once. */
#define DEFINE_SUM_ROW(name, type)                                          \
    static void name(type *row, size_t width) {                             \
        enum { BLOCK = 16 / sizeof(type) };                                 \
        type sum = 0;                                                       \
        size_t x = 0;                                                       \
        for (; x + BLOCK <= width; x += BLOCK) {                            \
            uint64_t words[2];                                              \
            memcpy(words, row + x, sizeof words);                           \
            if (words[0] | words[1])                                        \
                for (size_t i = 0; i < BLOCK; i++) row[x + i] = sum += row[x + i]; \
            else                                                            \
                for (size_t i = 0; i < BLOCK; i++) row[x + i] = sum;        \
        }                                                                   \
        for (; x < width; x++) row[x] = sum += row[x];                      \
    }
DEFINE_SUM_ROW(sum_row_8, uint8_t)
DEFINE_SUM_ROW(sum_row_16, uint16_t)

static void finish_strip(uint8_t *strip, size_t rows, const directory *tags) {
    uint16_t *wide = (uint16_t *)strip;
    size_t width = tags->width;
    if (tags->bits == 16 && tags->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        for (size_t i = 0; i < rows * width; i++) wide[i] = (uint16_t)(wide[i] << 8 | wide[i] >> 8);
    for (size_t y = 0; tags->predictor == 2 && y < rows; y++) {
        if (tags->bits == 16) sum_row_16(wide + y * width, width);
        else sum_row_8(strip + y * width, width);
    }
}

int tiff_decode(const png_file *file, uint64_t max_pixels, tiff_inflater inflate, void *state, png_image *image) {
    directory tags;
    if (!has_signature(file) || !read_directory(file, &tags)) return 0;
    uint64_t pixels = (uint64_t)tags.width * tags.height;
    int is_deflated = tags.compression == DEFLATE || tags.compression == OLD_DEFLATE;
    int may_predict = is_deflated || tags.compression == LZW;
    if (!pixels || pixels > max_pixels || pixels / MAX_RATIO > file->size || pixels > SIZE_MAX / 4) return 0;
    if ((tags.bits != 8 && tags.bits != 16) || !tags.rows_per_strip) return 0;
    if (tags.predictor != 1 && !(tags.predictor == 2 && may_predict)) return 0;
    size_t strips = (tags.height - 1) / tags.rows_per_strip + 1;
    if (tags.offsets.count != strips || tags.sizes.count != strips) return 0;
    image->width = tags.width, image->height = tags.height;
    image->depth = (int)tags.bits, image->pixel_size = tags.bits / 8;
    image->rows_size = (size_t)pixels * image->pixel_size;
    if (!png_reserve(image)) return 0;
    size_t row_size = tags.width * image->pixel_size;
    uint64_t read = 0;
    for (size_t strip = 0; strip < strips; strip++) {
        size_t top = strip * tags.rows_per_strip;
        size_t rows = strip + 1 < strips ? tags.rows_per_strip : tags.height - top, out_size = rows * row_size;
        uint64_t start = item(tags.offsets, strip, tags.is_big_endian);
        uint64_t size = item(tags.sizes, strip, tags.is_big_endian);
        /* Strips that share their bytes could make a small file take long. */
        if (!start || start + size > file->size || (read += size) > file->size) return 0;
        const uint8_t *in = file->bytes + start;
        uint8_t *out = image->pixels + top * row_size;
        if (tags.compression == PLAIN && size >= out_size) memcpy(out, in, out_size);
        else if (!(is_deflated                    ? inflate(state, in, size, out, out_size)
                   : tags.compression == LZW      ? size && *in == 0x80 && tiff_lzw(in, size, out, out_size)
                   : tags.compression == PACKBITS ? unpack_bits(in, size, out, out_size)
                                                  : 0))
            return 0;
        finish_strip(out, rows, &tags);
    }
    return 1;
}

int tiff_load(const char *path, png_file *file) {
    struct stat status;
    if (!has_signature(file) || stat(path, &status) || status.st_size > MAX_FILE_SIZE) return 0;
    size_t size = (size_t)status.st_size;
    if (size <= file->size) return 1;
    uint8_t *grown = realloc(file->bytes, size);
    if (!grown) return 0;
    file->bytes = grown;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return 0;
    ssize_t count = pread(descriptor, grown + file->size, size - file->size, (off_t)file->size);
    close(descriptor);
    if (count > 0) file->size += (size_t)count;
    return file->size == size;
}
