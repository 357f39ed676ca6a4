/* Masks of one byte a pixel, to run lengths down each column. Any byte but 0 is inside. */
#ifndef LOCSEM_DENSE_MASKS_H
#define LOCSEM_DENSE_MASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "growing.h"

typedef GROWING(uint32_t) Counts;

/* `shape` is masks, height and width, with 1 to INT32_MAX pixels in a mask. `starts` gets an item for each mask,
 * and one for the end. Returns false without memory. */
bool encode_stack(const uint8_t *pixels, const ptrdiff_t shape[3], const ptrdiff_t strides[3], int64_t *starts,
                  Counts *counts);

#endif
