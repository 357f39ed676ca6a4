#include "coco_scan.h"

#include <math.h>

#define FINE SCAN_ENDED

static bool append(distinct_texts *texts, const char *start, size_t size) {
    if (!RESERVE(texts->draft, size)) return false;
    memcpy(texts->draft.items + texts->draft.size, start, size);
    texts->draft.size += size;
    return true;
}

static inline uint64_t mixed(uint64_t hash, uint64_t first, uint64_t second) {
    unsigned __int128 product = (unsigned __int128)(first ^ 0x9e3779b97f4a7c15) * (second ^ hash);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t mixed_at(uint64_t hash, const char *at) {
    return mixed(hash, json_word_at(at), json_word_at(at + 8));
}

static uint64_t hash_of(json_span span) {
    /* Each product waits for the one before it, so several are made side by side. */
    uint64_t a = 0xd6e8feb86659fd93 + span.size, b = ~a, c = 3 * a, d = 5 * a;
    const char *at = span.start, *end = at + span.size;
    if (span.size < 16) return mixed_at(a, memcpy((char[16]){0}, at, span.size));
    for (; end - at > 64; at += 64)
        a = mixed_at(a, at), b = mixed_at(b, at + 16), c = mixed_at(c, at + 32), d = mixed_at(d, at + 48);
    for (; end - at > 16; at += 16) a = mixed_at(a, at);
    return mixed(mixed_at(a, end - 16), b, mixed(a, c, d));
}

static inline json_span text_at(const distinct_texts *texts, size_t position) {
    size_t start = position ? texts->ends.items[position - 1] : 0;
    return (json_span){texts->text.items + start, texts->ends.items[position] - start};
}

static inline bool is_at(const distinct_texts *texts, size_t position, json_span span) {
    json_span known = text_at(texts, position);
    return known.size == span.size && !memcmp(known.start, span.start, span.size);
}

/* A slot holds a position plus one. */
static uint32_t *slot_of(const distinct_texts *texts, json_span span) {
    for (size_t i = hash_of(span);; i++) {
        uint32_t *slot = &texts->slots[i & (texts->slot_count - 1)];
        if (!*slot || is_at(texts, *slot - 1, span)) return slot;
    }
}

__attribute__((noinline)) static bool make_slots(distinct_texts *texts) {
    size_t count = texts->slot_count ? 4 * texts->slot_count : 1024;
    uint32_t *slots = calloc(count, sizeof *slots);
    if (!slots) return false;
    free(texts->slots);
    texts->slots = slots;
    texts->slot_count = count;
    for (size_t i = 0; i < texts->ends.size; i++) *slot_of(texts, text_at(texts, i)) = (uint32_t)i + 1;
    return true;
}

/* Closes the draft, and finds it or adds it. */
static bool settle(distinct_texts *texts, uint32_t *position) {
    if (!(texts->draft.size ? append(texts, "},", 2) : append(texts, "{},", 3))) return false;
    json_span span = {texts->draft.items, texts->draft.size};
    if (!texts->ends.size || !is_at(texts, texts->latest, span)) {
        if (2 * texts->ends.size >= texts->slot_count && !make_slots(texts)) return false;
        uint32_t *slot = slot_of(texts, span);
        if (!*slot) {
            if (!RESERVE(texts->text, span.size) || !RESERVE(texts->ends, 1)) return false;
            memcpy(texts->text.items + texts->text.size, span.start, span.size);
            texts->ends.items[texts->ends.size++] = texts->text.size += span.size;
            *slot = (uint32_t)texts->ends.size;
        }
        texts->latest = *slot - 1;
    }
    *position = texts->latest;
    return true;
}

static scan_status keep_field(json_text *text, const char *field, distinct_texts *texts) {
    if (!json_skip(text)) return SCAN_NOT_JSON;
    bool is_kept = append(texts, texts->draft.size ? "," : "{", 1) && append(texts, field, (size_t)(text->at - field));
    return is_kept ? FINE : SCAN_NO_MEMORY;
}

static inline bool finite_number(json_text *text, double *number) {
    return json_number(text, number) && isfinite(*number);
}

static bool read_box(json_text *text, double box[4]) {
    if (!json_take(text, '[')) return false;
    if (json_take(text, ']')) return true;
    for (int i = 0; i < 4; i++)
        if (!finite_number(text, &box[i]) || !json_take(text, i < 3 ? ',' : ']')) return false;
    return true;
}

static bool read_crowd(json_text *text, coco_row *row) {
    double number = *text->at == 't';
    if (!(*text->at == 't' || *text->at == 'f' ? json_skip(text) : json_number(text, &number))) return false;
    row->is_crowd = number == 1;
    return number == 0 || number == 1;
}

/* The numbers of one polygon, up to its closing bracket. */
static bool read_polygon(json_text *text, coco_row *row) {
    if (json_take(text, ']')) return true;
    double greatest[2] = {row->extent[0], row->extent[1]}, number;
    int axis = 0;
    do {
        if (!finite_number(text, &number)) return false;
        axis ^= 1;
        number = number < -1 ? INFINITY : number;
        greatest[axis] = number > greatest[axis] ? number : greatest[axis];
    } while (json_take(text, ','));
    row->extent[0] = (float)greatest[0];
    row->extent[1] = (float)greatest[1];
    row->form = FORM_POLYGONS;
    return json_take(text, ']');
}

static bool read_polygons(json_text *text, coco_row *row) {
    if (json_peek(text) != '[') return read_polygon(text, row);
    do {
        if (!json_take(text, '[') || !read_polygon(text, row)) return false;
    } while (json_take(text, ','));
    return json_take(text, ']');
}

static bool read_size(json_text *text, double size[2]) {
    return json_take(text, '[') && finite_number(text, &size[0]) && json_take(text, ',') &&
           finite_number(text, &size[1]) && json_take(text, ']');
}

/* Leaves the counts unread. */
static bool read_runs(json_text *text, coco_row *row) {
    if (json_take(text, '}')) return true;
    do {
        json_span key;
        char spare[JSON_SPARE];
        double size[2];
        if (!json_key(text, &key, spare)) return false;
        if (SPAN_IS(key, "size")) {
            if (!read_size(text, size)) return false;
            row->extent[0] = (float)size[0];
            row->extent[1] = (float)size[1];
        } else if (!json_skip(text)) {
            return false;
        }
    } while (json_take(text, ','));
    row->form = FORM_RUNS;
    return json_take(text, '}');
}

static bool read_mask(json_text *text, coco_row *row, const char *start, int64_t offset) {
    const char *mask = text->at;
    row->form = FORM_EMPTY;
    row->extent[0] = row->extent[1] = 0;
    bool is_read = json_take(text, '{') ? read_runs(text, row) : json_take(text, '[') && read_polygons(text, row);
    row->mask_offset = offset + (mask - start);
    row->mask_size = (uint32_t)(text->at - mask);
    return is_read;
}

static scan_status read_field(coco_scan *scan, json_text *text, coco_row *row, const char *start, int64_t offset) {
    json_span key;
    char spare[JSON_SPARE];
    json_peek(text);
    const char *field = text->at;
    if (!json_key(text, &key, spare)) return SCAN_NOT_JSON;
    bool is_null = json_peek(text) == 'n';
    const char *value = text->at;
    scan_status status = FINE;
    if (is_null) {
        /* As if it were left out. */
    } else if (SPAN_IS(key, "image_id") || SPAN_IS(key, "file_name") || SPAN_IS(key, "segments_info")) {
        return keep_field(text, field, &scan->images);
    } else if (SPAN_IS(key, "category_id") || SPAN_IS(key, "label") || SPAN_IS(key, "category_name") ||
               SPAN_IS(key, "caption") || SPAN_IS(key, "phrase") || SPAN_IS(key, "text")) {
        return keep_field(text, field, &scan->labels);
    } else if (!scan->skips_scores && (SPAN_IS(key, "score") ||
                                       ((SPAN_IS(key, "confidence") || SPAN_IS(key, "conf")) && isnan(row->score)))) {
        if (finite_number(text, &row->score)) return FINE;
        status = SCAN_BAD_SCORE;
    } else if (SPAN_IS(key, "bbox")) {
        if (read_box(text, row->box)) return FINE;
        status = SCAN_BAD_BOX;
    } else if (SPAN_IS(key, "segmentation")) {
        if (read_mask(text, row, start, offset)) return FINE;
        status = SCAN_BAD_MASK;
    } else if (SPAN_IS(key, "area")) {
        if (json_number(text, &row->area) && !isinf(row->area)) return FINE;
        status = SCAN_BAD_AREA;
    } else if (SPAN_IS(key, "iscrowd")) {
        if (read_crowd(text, row)) return FINE;
        status = SCAN_BAD_CROWD;
    }
    /* A value is at fault only if it is whole JSON, which a number is once something follows it. */
    text->at = value;
    if (!json_skip(text) || text->at == text->end) return SCAN_NOT_JSON;
    if (status != FINE) text->at = value;
    return status;
}

static scan_status read_entry(coco_scan *scan, json_text *text, coco_row *row, const char *start, int64_t offset) {
    memset(row, 0, sizeof *row);
    row->score = row->area = row->box[0] = row->box[1] = row->box[2] = row->box[3] = NAN;
    scan->images.draft.size = scan->labels.draft.size = 0;
    if (!json_take(text, '{')) return json_skip(text) && text->at < text->end ? SCAN_NOT_OBJECT : SCAN_NOT_JSON;
    if (json_take(text, '}')) return FINE;
    do {
        scan_status status = read_field(scan, text, row, start, offset);
        if (status != FINE) return status;
    } while (json_take(text, ','));
    return json_take(text, '}') ? FINE : SCAN_NOT_JSON;
}

static scan_status cause_of(const json_text *text) {
    return text->is_too_deep ? SCAN_TOO_DEEP : text->at == text->end ? SCAN_CUT_SHORT : SCAN_NOT_JSON;
}

__attribute__((flatten)) scan_status coco_scan_text(coco_scan *scan, const char *start, size_t size, int64_t offset, int64_t stop) {
    json_text text = {start, start + size, false};
    for (scan->used = 0; offset + (int64_t)scan->used < stop;) {
        if (!RESERVE(scan->rows, 1)) return SCAN_NO_MEMORY;
        coco_row *row = &scan->rows.items[scan->rows.size];
        json_peek(&text);
        const char *entry = text.at;
        scan_status status = read_entry(scan, &text, row, start, offset);
        row->digest = hash_of((json_span){entry, (size_t)(text.at - entry)});
        bool is_last = status == FINE && json_take(&text, ']');
        if (status == FINE && !is_last && !json_take(&text, ',')) status = SCAN_NOT_JSON;
        scan->fault = (size_t)(text.at - start);
        if (status != FINE) return status == SCAN_NOT_JSON ? cause_of(&text) : status;
        if (!settle(&scan->images, &row->image) || !settle(&scan->labels, &row->label)) return SCAN_NO_MEMORY;
        scan->rows.size++;
        scan->used = scan->fault;
        if (is_last) return SCAN_ENDED;
    }
    return SCAN_STOPPED;
}

scan_status coco_skip_value(const char *start, size_t size, size_t *end) {
    json_text text = {start, start + size, false};
    /* A number may go on in the next piece. */
    bool is_whole = json_skip(&text) && text.at < text.end;
    *end = (size_t)(text.at - start);
    return is_whole ? SCAN_ENDED : cause_of(&text);
}

static void free_texts(distinct_texts *texts) {
    free(texts->text.items);
    free(texts->draft.items);
    free(texts->ends.items);
    free(texts->slots);
}

void coco_scan_free(coco_scan *scan) {
    free(scan->rows.items);
    free_texts(&scan->images);
    free_texts(&scan->labels);
}
