/* The row loops, included once for each vector level with these defined:
 *   NAME(x), TARGET, LANES, and NONZERO(v), a mask in which lane i sets bit i * LANE_BITS unless it is 0.
 *
 * Label maps are long runs, so nearly all residuals are 0. Each loop stores a whole vector on that guess, then
 * moves on to the first lane where the guess was wrong. Where they share a block, output trails input by more
 * than a vector, so a guess never lands on a residual that is still needed. */

typedef uint8_t NAME(vector) __attribute__((vector_size(LANES), aligned(1), may_alias));
#define AT(pointer) (*(NAME(vector) *)(pointer))
#define SPLAT(value) ((NAME(vector)){0} + (uint8_t)(value))
#define FIRST(mask) ((size_t)__builtin_ctzll(mask) / LANE_BITS)

TARGET ALWAYS_INLINE void NAME(sub_row)(uint8_t *out, const uint8_t *in, size_t width) {
    uint8_t left = 0;
    for (size_t x = 0; x < width;) {
        uint64_t stops = NONZERO(AT(in + x));
        AT(out + x) = SPLAT(left);
        for (; stops; stops &= stops - 1) {
            size_t at = x + FIRST(stops);
            if (at >= width) return;
            left += in[at];
            AT(out + at) = SPLAT(left);
        }
        x += LANES;
    }
}

/* Where left equals corner, Paeth predicts the pixel above, and goes on so while residuals are 0.
 * Returns where that ends, which may be past the row. */
TARGET ALWAYS_INLINE size_t NAME(copy_from_above)(uint8_t *out, const uint8_t *in, const uint8_t *up, size_t x,
                                                  size_t width) {
    for (; x < width; x += LANES) {
        AT(out + x) = AT(up + x);
        uint64_t stops = NONZERO(AT(in + x));
        if (stops) return x + FIRST(stops);
    }
    return x;
}

TARGET ALWAYS_INLINE void NAME(paeth_row)(uint8_t *out, const uint8_t *in, const uint8_t *up, size_t width) {
    uint8_t left = 0, corner = 0;
    for (size_t x = 0;;) {
        if (left == corner) {
            x = NAME(copy_from_above)(out, in, up, x, width);
            if (x >= width) return;
            corner = up[x];
            left = corner + in[x];
            out[x++] = left;
        } else {
            /* The prediction is the pixel to the left for as long as the row above does not change. */
            uint64_t stops;
            for (;; x += LANES) {
                if (x >= width) return;
                stops = NONZERO(AT(in + x) | (AT(up + x) ^ SPLAT(corner)));
                AT(out + x) = SPLAT(left);
                if (stops) break;
            }
            x += FIRST(stops);
            if (x >= width) return;
            left = paeth(left, up[x], corner) + in[x];
            corner = up[x];
            out[x++] = left;
        }
    }
}

/* The same two guesses for pixels of several bytes. The second holds for short stretches, so it has no vectors. */
TARGET ALWAYS_INLINE void NAME(wide_paeth_row)(uint8_t *out, const uint8_t *in, const uint8_t *up, size_t width,
                                               size_t step) {
    const pixel own_lanes = {255, 255, step > 2 ? 255 : 0, step > 3 ? 255 : 0};
    pixel left = {0}, corner = {0};
    for (size_t x = 0; x < width; x += step) {
        if (are_equal(left, corner, own_lanes)) {
            x = NAME(copy_from_above)(out, in, up, x, width);
            if (x >= width) return;
            x -= x % step;
            left = PIXEL(up + x);
        } else if (!are_equal(PIXEL(up + x), corner, own_lanes)) {
            for (size_t i = 0; i < step; i++) left[i] = paeth(left[i], up[x + i], corner[i]);
        }
        corner = PIXEL(up + x);
        PIXEL(out + x) = left += PIXEL(in + x);
    }
}

TARGET static int NAME(unfilter)(uint8_t *out, const uint8_t *in, size_t width, size_t height, size_t step) {
    const uint8_t *up = NULL;
    int has_margin = 0;
    for (size_t y = 0; y < height; y++, up = out, out += width, in += width) {
        /* Loads would run past the end of the input, so its last rows move to where there is room. */
        size_t rest = (height - y) * (width + 1);
        if (!has_margin && rest < width + 1 + UNFILTER_MARGIN) {
            in = memmove(out + UNFILTER_MARGIN, in, rest);
            has_margin = 1;
        }
        int filter = *in++;
        /* The row above the first counts as zeros. */
        if (!up) filter = filter == FILTER_UP ? FILTER_NONE : filter == FILTER_PAETH ? FILTER_SUB : filter;
        if (filter == FILTER_UP)
            for (size_t x = 0; x < width; x += LANES) AT(out + x) = AT(up + x) + AT(in + x);
        else if (filter == FILTER_PAETH && step == 1)
            NAME(paeth_row)(out, in, up, width);
        else if (filter == FILTER_PAETH)
            NAME(wide_paeth_row)(out, in, up, width, step);
        else if (filter == FILTER_SUB && step == 1)
            NAME(sub_row)(out, in, width);
        else if (filter == FILTER_SUB)
            wide_sub_row(out, in, width, step);
        else if (filter == FILTER_NONE)
            memmove(out, in, width);
        else if (filter == FILTER_AVERAGE)
            average_row(out, in, up, width, step);
        else
            return 0;
    }
    return 1;
}

#undef AT
#undef SPLAT
#undef FIRST
#undef NAME
#undef TARGET
#undef LANES
#undef LANE_BITS
#undef NONZERO
