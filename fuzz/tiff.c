/* Any file either is passed over, or fills a map within the limit without touching other memory. */
#include <stdlib.h>

#include "png_linked.h"

enum { MAX_PIXELS = 1 << 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    png_file file = {(uint8_t *)data, size};
    png_image image = {0};
    if (tiff_decode_linked(&file, MAX_PIXELS, &image) && (uint64_t)image.width * image.height > MAX_PIXELS) abort();
    free(image.pixels);
    return 0;
}
