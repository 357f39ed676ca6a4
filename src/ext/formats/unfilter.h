/* Undoes PNG's row filters for pixels of one to four bytes. */
#ifndef LOCSEM_UNFILTER_H
#define LOCSEM_UNFILTER_H

#include <stddef.h>
#include <stdint.h>

/* The widest vector. Loads and stores run past the end of a row by less than this. */
#define UNFILTER_MARGIN 64

/* `in` holds `height` rows of a filter byte and `width` residuals. A pixel takes `step` of the `width` bytes.
 * `out` is larger than `in` by two margins, and gets the pixels at its very start, without gaps.
 * `in` lies outside it, or one margin into it.
 * Returns 0 if a row's filter is unknown. */
int unfilter(uint8_t *out, const uint8_t *in, size_t width, size_t height, size_t step, int level);

#endif
