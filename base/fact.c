#include "base/fact.h"

#include <math.h>
#include <string.h>

fact *fact_new_record(arena *a) {
    return arena_copy(a, &(fact){.kind = FACT_RECORD, .arena = a}, sizeof(fact));
}

static fact *append(fact *parent, fact part) {
    part.arena = parent->arena;
    fact *kept = arena_copy(parent->arena, &part, sizeof part);
    ARENA_PUSH(parent->arena, parent->parts, parent->count, kept);
    return kept;
}

fact *fact_add_record(fact *parent, const char *key) {
    return append(parent, (fact){.kind = FACT_RECORD, .key = key});
}

fact *fact_add_list(fact *parent, const char *key) {
    return append(parent, (fact){.kind = FACT_LIST, .key = key});
}

void fact_add_flag(fact *parent, const char *key, bool value) {
    append(parent, (fact){.kind = FACT_FLAG, .key = key, .number = value});
}

/* The length of the sound UTF-8 character at `c`, or 0. */
static int character_length(const unsigned char *c) {
    if (*c < 0xc2 || *c > 0xf4) {
        return *c < 0x80;
    }
    int length = 2 + (*c >= 0xe0) + (*c >= 0xf0);
    for (int i = 1; i < length; i++) {
        if ((c[i] & 0xc0) != 0x80) {
            return 0;
        }
    }
    bool is_overlong = (*c == 0xe0 && c[1] < 0xa0) || (*c == 0xf0 && c[1] < 0x90);
    bool is_no_character = (*c == 0xed && c[1] >= 0xa0) || (*c == 0xf4 && c[1] >= 0x90);
    return is_overlong || is_no_character ? 0 : length;
}

/* A path, or a template's words, may be any bytes; both renderings must be UTF-8. */
static const char *as_utf8(arena *a, const char *value) {
    text out = text_new(a);
    while (*value) {
        int length = character_length((const unsigned char *)value);
        text_add_bytes(&out, length ? value : "?", length ? (size_t)length : 1);
        value += length ? length : 1;
    }
    return out.data;
}

void fact_add_text(fact *parent, const char *key, const char *value) {
    if (value) {
        append(parent,
               (fact){.kind = FACT_TEXT, .key = key, .text = as_utf8(parent->arena, value)});
    }
}

void fact_add_number(fact *parent, const char *key, double value) {
    if (isfinite(value)) {
        append(parent, (fact){.kind = FACT_NUMBER, .key = key, .number = value});
    }
}

void fact_add_positive(fact *parent, const char *key, double value) {
    fact_add_number(parent, key, value > 0 ? value : NAN);
}

const fact *fact_find(const fact *f, const char *path) {
    path += *path == '.';
    if (!f || !*path) {
        return f;
    }
    size_t length = strcspn(path, ".");
    if (f->kind == FACT_LIST && *path == '0') {
        return f->count > 0 ? fact_find(f->parts[0], path + 1) : NULL;
    }
    for (int i = 0; f->kind == FACT_RECORD && i < f->count; i++) {
        if (strncmp(f->parts[i]->key, path, length) == 0 && !f->parts[i]->key[length]) {
            return fact_find(f->parts[i], path + length);
        }
    }
    return NULL;
}

double fact_number(const fact *f, const char *path) {
    const fact *found = fact_find(f, path);
    return found ? found->number : 0;
}

const char *fact_text(const fact *f, const char *path) {
    const fact *found = fact_find(f, path);
    return found && found->text ? found->text : "";
}

void fact_sort(fact *list, const char *key) {
    for (int i = 1; i < list->count; i++) {
        fact *moved = list->parts[i];
        int place = i;
        for (; place > 0 && fact_number(list->parts[place - 1], key) < fact_number(moved, key);
             place--) {
            list->parts[place] = list->parts[place - 1];
        }
        list->parts[place] = moved;
    }
}

static void write_string(text *out, const char *string) {
    text_add(out, "\"");
    for (const char *c = string; *c; c++) {
        if (*c == '\n') {
            text_add(out, "\\n");
        } else if ((unsigned char)*c < ' ') {
            text_format(out, "\\u%04x", *c);
        } else {
            text_add(out, *c == '"' || *c == '\\' ? "\\" : "");
            text_add_bytes(out, c, 1);
        }
    }
    text_add(out, "\"");
}

static void write_json(text *out, const fact *f, int depth);

/* What holds only plain values stands on one line. */
static void write_parts(text *out, const fact *f, int depth) {
    bool is_flat = true;
    for (int i = 0; i < f->count; i++) {
        is_flat &= f->parts[i]->count == 0;
    }
    text_add(out, f->kind == FACT_RECORD ? "{" : "[");
    for (int i = 0; i < f->count; i++) {
        text_add(out, i == 0 ? "" : is_flat ? ", " : ",");
        if (!is_flat) {
            text_format(out, "\n%*s", depth + 1, "");
        }
        if (f->parts[i]->key) {
            text_format(out, "\"%s\": ", f->parts[i]->key);
        }
        write_json(out, f->parts[i], depth + 1);
    }
    if (!is_flat) {
        text_format(out, "\n%*s", depth, "");
    }
    text_add(out, f->kind == FACT_RECORD ? "}" : "]");
}

static void write_json(text *out, const fact *f, int depth) {
    if (f->kind == FACT_TEXT) {
        write_string(out, f->text);
    } else if (f->kind == FACT_NUMBER) {
        text_format(out, f->number == round(f->number) ? "%.17g" : "%.6g", f->number);
    } else if (f->kind == FACT_FLAG) {
        text_add(out, f->number != 0 ? "true" : "false");
    } else {
        write_parts(out, f, depth);
    }
}

const char *fact_json(const fact *f) {
    text out = text_new(f->arena);
    write_json(&out, f, 0);
    text_add(&out, "\n");
    return out.data;
}
