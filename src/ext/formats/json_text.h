/* Steps through JSON text, which has a zero byte at `end`. Calls nothing of Python's.
 *
 * A function that fails leaves `at` on the byte at fault. That is `end` if the text may only have been cut short. */
#ifndef LOCSEM_JSON_TEXT_H
#define LOCSEM_JSON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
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

/* A key and its colon. A short key with escapes is spelled out in `spare`. */
enum { JSON_SPARE = 32 };
bool json_key(json_text *text, json_span *key, char spare[JSON_SPARE]);

/* A number, rounded as Python rounds it. It may be in quotes, and may be NaN or Infinity. */
bool json_number(json_text *text, double *number);

bool json_skip(json_text *text);

#endif
