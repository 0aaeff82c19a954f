/* Growing text or bytes in an arena, numbers as text in any locale, and lists of names. */
#pragma once

#include "base/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const void *data;
    size_t size;
} bytes;

/* `data` always ends in a NUL that `size` does not count. */
typedef struct {
    arena *arena;
    char *data;
    size_t size, capacity;
} text;

text text_new(arena *a);
void text_add(text *t, const char *string);
void text_add_bytes(text *t, const void *data, size_t size);
void text_format(text *t, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(text *t, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* The shortest decimal that reads back as `value`, with a point for a decimal mark: "0.1", "100",
 * "1e-07", "-inf", "nan". */
void text_add_real(text *t, double value);

/* "12.3 us": three digits and a fitting unit. */
const char *seconds_text(arena *a, double seconds);

bool starts_with(const char *string, const char *prefix);

/* Each is true if the whole string is one number in range. "inf" is a real; "nan" is not. */
bool parse_integer(const char *string, int64_t *value);
bool parse_real(const char *string, double *value);

/* The name that `word` most likely misspells, or NULL if none is close. */
const char *nearest_name(const char *word, const char *const *names, int count);

/* Where `word` stands in `names`, or -1. */
int name_position(const char *word, const char *const *names, int count);

/* Ends a message about an unknown word: "; did you mean 'x'?", else the choices if they are few. */
const char *suggestion(arena *a, const char *word, const char *const *names, int count);
