/* Finds where in the file each byte of a YAML scalar came from. */
#pragma once

#include "gen/formula/lexer.h"

/* A place in a source. It only moves forward, so a whole file costs one pass. */
typedef struct {
    const char *text;
    position at;
} cursor;

cursor cursor_start(const source *s);
void cursor_seek(cursor *c, position to);

/* Lines `value`, which libyaml made of the scalar that starts at `from`, up with the file. */
snippet snippet_of_scalar(arena *a, cursor from, const char *value);

/* Text from elsewhere than a file; `label` stands for the path in messages. */
snippet snippet_of_string(arena *a, const char *label, const char *value);
