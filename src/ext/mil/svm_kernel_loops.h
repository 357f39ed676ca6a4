/* Vector loops over rows of squared distances. Every length is a whole number of chunks. */

#if BYTES > 16
/* The products of up to STRIP rows with one panel. BLAS would first copy the panel, which costs as much as
 * multiplying it by fifty rows. Meanwhile a chunk of the next panel is fetched from `upcoming` on. */
TARGET static void NAME(multiply_strip)(const float *rows, int count, const float *panel, int features,
                                        float *out, const float *upcoming) {
    enum { WIDE = BYTES / 16 }; /* vectors of a row that the registers hold, and a panel's width */
    const float *row[STRIP];
    for (int r = 0; r < STRIP; r++) row[r] = rows + (size_t)(r < count ? r : 0) * features;
    floats sums[STRIP][WIDE] = {{{0}}};
    for (size_t f = 0; f < (size_t)features; f++) {
        __builtin_prefetch(upcoming + f * CHUNK, 0, 2);
        UNROLLED for (int r = 0; r < STRIP; r++)
            UNROLLED for (int v = 0; v < WIDE; v++) sums[r][v] += row[r][f] * AT(floats, panel + (f * WIDE + v) * FLOATS);
    }
    UNROLLED for (int r = 0; r < STRIP; r++)
        UNROLLED for (int v = 0; v < WIDE; v++) AT(floats, out + r * PITCH + v * FLOATS) = sums[r][v];
}
#endif

/* Squared distances from products, and the least of each chunk. Tells whether cancellation left any of them
 * too few digits. */
TARGET static int NAME(to_distances)(const float *products, float norm, const float *norms, int count,
                                     float *out, float *nearest) {
    ints doubtful = {0};
    for (int first = 0; first < count; first += CHUNK) {
        floats least = (floats){0} + INFINITY;
        for (int j = first; j < first + CHUNK; j += FLOATS) {
            floats both = norm + AT(floats, norms + j), distance = both - 2 * AT(floats, products + j);
            doubtful |= distance < both * CANCELLED;
            AT(floats, out + j) = distance;
            least = SMALLER(least, distance);
        }
        *nearest++ = NAME(smallest)(least);
    }
    return ANY(doubtful);
}

/* 2^-x for x from 0 on, as a whole power times a Taylor series. The floor keeps clear of subnormal numbers. */
TARGET ALWAYS_INLINE floats NAME(halved)(floats x) {
    const float rounder = 12582912.f + 127; /* near 1.5 * 2^23 the low bits hold the biased exponent */
    x = SMALLER(x, (floats){0} + 100);
    floats shifted = rounder - x, r = (rounder - shifted) - x;
    floats series = (r * 1.54035304e-4f + 1.33335581e-3f) * r + 9.61812911e-3f;
    series = (((series * r + 5.55041087e-2f) * r + 0.240226507f) * r + 0.693147181f) * r + 1;
    return series * (floats)((ints)shifted << 23);
}

TARGET static void NAME(to_gaussian)(const float *distances, float rate, int count, double *out) {
    for (int j = 0; j < count; j += FLOATS) {
        floats values = NAME(halved)(AT(floats, distances + j) * rate);
        AT(doubles, out + j) = WIDEN((float *)&values);
        AT(doubles, out + j + DOUBLES) = WIDEN((float *)&values + DOUBLES);
    }
}

/* sums += weight * 2^(-rate * row), over the chunks that come nearer than `reach`. */
TARGET static void NAME(add_row)(const float *row, int count, float rate, float reach, double weight,
                                 int *listed, double *sums) {
    const float *nearest = row + count;
    int chunks = 0;
    for (int first = 0; first < count / CHUNK; first += 64) {
        uint64_t bits = 0;
        for (int c = 0; c < 64 && first + c < count / CHUNK; c += FLOATS)
            bits |= (uint64_t)BELOW(AT(floats, nearest + first + c), reach) << c;
        for (; bits; bits &= bits - 1) listed[chunks++] = (first + __builtin_ctzll(bits)) * CHUNK;
    }
    for (int c = 0; c < AHEAD && c < chunks; c++) __builtin_prefetch(row + listed[c]);
    /* Two short loops: in one, too few of the long chains of dependent steps overlap. */
    for (int first = 0; first < chunks; first += RUN) {
        _Alignas(64) float values[RUN][CHUNK];
        int run = chunks - first < RUN ? chunks - first : RUN;
        for (int c = 0; c < run; c++) {
            if (first + c + AHEAD < chunks) __builtin_prefetch(row + listed[first + c + AHEAD]);
            const float *distances = row + listed[first + c];
            UNROLLED for (int v = 0; v < CHUNK; v += FLOATS)
                AT(floats, values[c] + v) = NAME(halved)(AT(floats, distances + v) * rate);
        }
        for (int c = 0; c < run; c++) {
            double *out = sums + listed[first + c];
            UNROLLED for (int v = 0; v < CHUNK; v += DOUBLES) AT(doubles, out + v) += weight * WIDEN(values[c] + v);
        }
    }
}

TARGET static double NAME(squared_distance)(const double *a, const double *b, int count) {
    doubles sums = {0};
    int f = 0;
    for (; f + DOUBLES <= count; f += DOUBLES) {
        doubles offset = AT(doubles, a + f) - AT(doubles, b + f);
        sums += offset * offset;
    }
    double sum = NAME(total)(sums);
    for (; f < count; f++) sum += (a[f] - b[f]) * (a[f] - b[f]);
    return sum;
}
