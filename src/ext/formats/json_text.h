/* Steps through JSON text, which has a zero byte at `end`. Calls nothing of Python's.
 *
 * A function that fails leaves `at` on the byte at fault. That is `end` if the text may only have been cut short. */
#ifndef LOCSEM_JSON_TEXT_H
#define LOCSEM_JSON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define JSON_MAX_DEPTH 100

typedef struct {
    const char *at, *end;
    bool is_too_deep;
} json_text;

typedef struct {
    const char *start;
    size_t size;
} json_span;

#define SPAN_IS(span, word) ((span).size == sizeof word - 1 && !memcmp((span).start, word, sizeof word - 1))

/* Passes over white space, and returns the next byte. */
static inline char json_peek(json_text *text) {
    const char *at = text->at;
    if (*at == ' ') at++;
    while ((unsigned char)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')) at++;
    text->at = at;
    return *at;
}

static inline bool json_take(json_text *text, char wanted) {
    if (json_peek(text) != wanted) return false;
    text->at++;
    return true;
}

/* What lies between the quotes, with its escapes unread. */
bool json_string(json_text *text, json_span *content);

enum { JSON_SPARE = 32 };

bool json_any_key(json_text *text, json_span *key, char spare[JSON_SPARE]);
bool json_any_number(json_text *text, double *number);
bool json_skip_any(json_text *text);

/* Hands one of those a copy, so that the caller's text can stay in registers. */
#define JSON_ON_COPY(text, function, ...)               \
    ({                                                  \
        json_text copy = *(text);                       \
        bool is_read = function(&copy, ##__VA_ARGS__);  \
        *(text) = copy;                                 \
        is_read;                                        \
    })

#define JSON_EACH 0x0101010101010101u /* byte of a word */

static inline bool json_has_words(const json_text *text, int count) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && text->end - text->at > 8 * count;
}

static inline uint64_t json_word_at(const char *at) {
    uint64_t word;
    return *(uint64_t *)memcpy(&word, at, sizeof word);
}

/* The highest bit of each byte that is not from '_' to the end of ASCII. */
static inline uint64_t json_not_letters(uint64_t word) {
    return (word | ~((word & 127 * JSON_EACH) + (128 - '_') * JSON_EACH)) & 128 * JSON_EACH;
}

/* A key and its colon. A short key with escapes is spelled out in `spare`. */
static inline bool json_key(json_text *text, json_span *key, char spare[JSON_SPARE]) {
    if (json_peek(text) == '"' && json_has_words(text, 2)) {
        const char *start = text->at + 1;
        uint64_t first = json_not_letters(json_word_at(start)), second = json_not_letters(json_word_at(start + 8));
        int size = first ? __builtin_ctzll(first) / 8 : 8 + __builtin_ctzll(second | 1ull << 63) / 8;
        if (start[size] == '"') {
            *key = (json_span){start, (size_t)size};
            text->at = start + size + 1;
            return json_take(text, ':');
        }
    }
    return JSON_ON_COPY(text, json_any_key, key, spare) && json_take(text, ':');
}

/* Reads a number such as 480 or 123.45, of at most seven characters, with no branch on its length. Most are so. */
static inline bool json_short_number(json_text *text, double *number) {
    static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5};
    if (!json_has_words(text, 1)) return false;
    uint64_t word = json_word_at(text->at) ^ '0' * JSON_EACH;
    /* The highest bit of each byte that is no digit. */
    uint64_t others = (word | ((word & 127 * JSON_EACH) + (128 - 10) * JSON_EACH)) & 128 * JSON_EACH;
    if (!others || others & 128) return false;
    int end = __builtin_ctzll(others) / 8, places = 0;
    if (text->at[end] == '.') {
        int point = end;
        if (!(others &= others - 1)) return false;
        end = __builtin_ctzll(others) / 8;
        if (!(places = end - point - 1)) return false;
        /* The digits close up over the point. */
        uint64_t whole = (1ull << 8 * point) - 1;
        word = (word & whole) << 8 | (word & ~whole << 8);
    }
    if ((text->at[end] | 32) == 'e') return false;
    /* They move to the top, and are joined in pairs, fours and eights. */
    word <<= 64 - 8 * end;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *number = (double)(uint32_t)(word * 10000 + (word >> 32)) / tens[places];
    text->at += end;
    return true;
}

/* A number, rounded as Python rounds it. It may be in quotes, and may be NaN or Infinity. */
static inline bool json_number(json_text *text, double *number) {
    json_peek(text);
    return json_short_number(text, number) || JSON_ON_COPY(text, json_any_number, number);
}

static inline bool json_skip(json_text *text) {
    double number;
    json_peek(text);
    return json_short_number(text, &number) || JSON_ON_COPY(text, json_skip_any);
}

#endif
