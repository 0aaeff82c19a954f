/* Changes to the text of a spec, which keep the rest as the user wrote it. */
#pragma once

#include "base/diag.h"

typedef struct {
    size_t from, length; /* bytes of the source's text */
    const char *with;
} edit;

/* Zeroed but for its source, it is empty. */
typedef struct {
    const source *source;
    int count;
    edit *items; /* in the order of the text */
} edit_list;

/* The byte at which a position stands. */
size_t position_offset(position at);

/* An edit at the place of an earlier one is dropped: YAML's aliases lead to one place. */
void edits_add(arena *a, edit_list *list, edit change);

/* The text from byte `from` to `to`, with the edits that start in it. */
const char *edits_apply(arena *a, const edit_list *list, size_t from, size_t to);

/* The line that holds a byte: its number, and its bytes without the line break. */
typedef struct {
    int number;
    size_t from, to;
} line_span;

line_span line_around(const source *s, size_t offset);
