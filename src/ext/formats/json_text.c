#include "json_text.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* No double depends on more digits than these, but for whether any later one is other than 0. */
enum { MAX_DIGITS = 770, MAX_EXPONENT = 1000000000, WORD_DIGITS = 19, EXACT_POWERS = 22 };

static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static inline bool is_digit(char character) { return (unsigned char)(character - '0') < 10; }

static inline bool fail_at(json_text *text, const char *at) {
    text->at = at;
    return false;
}

static bool take_word(json_text *text, const char *word) {
    for (; *word; word++, text->at++)
        if (*text->at != *word) return false;
    return true;
}

bool json_string(json_text *text, json_span *content) {
    if (!json_take(text, '"')) return false;
    const char *start = text->at, *quote = start;
    for (;; quote++) {
        if (!(quote = memchr(quote, '"', (size_t)(text->end - quote)))) return fail_at(text, text->end);
        const char *backslashes = quote;
        while (backslashes[-1] == '\\') backslashes--;
        if ((quote - backslashes) % 2 == 0) break;
    }
    *content = (json_span){start, (size_t)(quote - start)};
    text->at = quote + 1;
    return true;
}

/* Reads the escapes of ASCII characters by their number. A key with any other is none that is looked for. */
static json_span spelled_out(json_span key, char spare[JSON_SPARE]) {
    size_t size = 0;
    for (size_t i = 0; i < key.size; i++) {
        if (size == JSON_SPARE) return key;
        spare[size++] = key.start[i];
        if (key.size - i >= 6 && !memcmp(key.start + i, "\\u00", 4)) {
            spare[size - 1] = (char)strtol((char[]){key.start[i + 4], key.start[i + 5], 0}, NULL, 16);
            i += 5;
        }
    }
    return (json_span){spare, size};
}

bool json_any_key(json_text *text, json_span *key, char spare[JSON_SPARE]) {
    if (!json_string(text, key)) return false;
    *key = spelled_out(*key, spare);
    return true;
}

/* digits / 10^places, rounded once. */
static inline double quotient(uint64_t digits, int places) {
    /* The power of ten is its 53 bits times a power of two. */
    uint64_t power;
    memcpy(&power, &POWERS_OF_TEN[places], sizeof power);
    uint64_t divisor = power << 11 | 1ull << 63;
    int shift = __builtin_clzll(digits);
    unsigned __int128 dividend = (unsigned __int128)(digits << shift) << 63;
    uint64_t whole = (uint64_t)(dividend / divisor);
    bool has_remainder = (unsigned __int128)whole * divisor != dividend;
    uint64_t scale_bits = (uint64_t)(2046 - shift - (int)(power >> 52)) << 52;
    double scale;
    memcpy(&scale, &scale_bits, sizeof scale);
    return (double)(whole | has_remainder) * scale;
}

/* The point is left out, since strtod would take the locale's. */
static double any_number(const char *start, const char *end, int64_t exponent) {
    char spelled[MAX_DIGITS + 32] = "0";
    size_t size = 1;
    bool has_more = false;
    for (const char *at = start; at < end; at++) {
        if (*at == '.' || (*at == '0' && size == 1)) continue;
        if (size <= MAX_DIGITS) {
            spelled[size++] = *at;
        } else {
            exponent++;
            has_more |= *at != '0';
        }
    }
    snprintf(spelled + size, sizeof spelled - size, "%de%lld", has_more, (long long)exponent - 1);
    return strtod(spelled, NULL);
}

static inline bool bare_number(json_text *text, double *number) {
    bool is_negative = *text->at == '-';
    const char *start = text->at + is_negative, *at = start;
    if (!is_digit(*at)) {
        text->at = at;
        *number = *at == 'N' ? NAN : is_negative ? -INFINITY : INFINITY;
        return take_word(text, *at == 'N' && !is_negative ? "NaN" : "Infinity");
    }
    uint64_t digits = 0;
    while (is_digit(*at)) digits = 10 * digits + (uint64_t)(*at++ - '0');
    int64_t exponent = 0, count = at - start;
    if (*at == '.') {
        const char *fraction = ++at;
        if (count == 1 && !digits) {
            while (*at == '0') at++;
            count = fraction - at;
        }
        while (is_digit(*at)) digits = 10 * digits + (uint64_t)(*at++ - '0');
        if (at == fraction) return fail_at(text, at);
        exponent = fraction - at;
        count += at - fraction;
    }
    const char *digits_end = at;
    if ((*at | 32) == 'e') {
        bool is_small = *++at == '-';
        at += is_small || *at == '+';
        if (!is_digit(*at)) return fail_at(text, at);
        int64_t written = 0;
        for (; is_digit(*at); at++) written = written < MAX_EXPONENT ? 10 * written + (*at - '0') : written;
        exponent += is_small ? -written : written;
    }
    double size;
    if (count > WORD_DIGITS || exponent > 0 || exponent < -EXACT_POWERS)
        size = any_number(start, digits_end, exponent);
    else if (digits >> 53)
        size = quotient(digits, (int)-exponent);
    else
        size = (double)(int64_t)digits / POWERS_OF_TEN[-exponent];
    *number = is_negative ? -size : size;
    text->at = at;
    return true;
}

bool json_any_number(json_text *text, double *number) {
    bool is_quoted = json_take(text, '"');
    if (is_quoted) json_peek(text);
    return bare_number(text, number) && (!is_quoted || json_take(text, '"'));
}

static bool skip_within(json_text *text, int depth) {
    json_span span;
    double number;
    char first = json_peek(text);
    switch (first) {
        case '"': return json_string(text, &span);
        case 't': return take_word(text, "true");
        case 'f': return take_word(text, "false");
        case 'n': return take_word(text, "null");
        case '[':
        case '{': break;
        default: return json_short_number(text, &number) || bare_number(text, &number);
    }
    if ((text->is_too_deep = depth == JSON_MAX_DEPTH)) return false;
    char last = first == '[' ? ']' : '}';
    text->at++;
    if (json_take(text, last)) return true;
    do {
        if (first == '{' && !(json_string(text, &span) && json_take(text, ':'))) return false;
        if (!skip_within(text, depth + 1)) return false;
    } while (json_take(text, ','));
    return json_take(text, last);
}

bool json_skip_any(json_text *text) { return skip_within(text, 0); }
