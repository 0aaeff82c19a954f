#include "gen/spec/places.h"

#include "gen/spec/encoding.h"

#include <string.h>

cursor cursor_start(const source *s) {
    return (cursor){s->text, {s, 1, 1}};
}

static void step(cursor *c) {
    if (*c->text == '\n') {
        c->at.line++;
        c->at.column = 1;
        c->text++;
    } else if (*c->text) {
        c->at.column++;
        c->text += character_length(c->text);
    }
}

void cursor_seek(cursor *c, position to) {
    while (*c->text &&
           (c->at.line < to.line || (c->at.line == to.line && c->at.column < to.column))) {
        step(c);
    }
}

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

static void skip_until(cursor *c, const char *set) {
    while (*c->text && !is_one_of(*c->text, set)) {
        step(c);
    }
}

/* Moves past anchors, tags, a block's header or an opening quote, and gives that quote or 0. */
static char skip_opening(cursor *c) {
    while (is_one_of(*c->text, "&!# \t\n")) {
        skip_until(c, *c->text == '#' ? "\n" : " \t\n");
        step(c);
    }
    char first = *c->text;
    if (is_one_of(first, "|>")) {
        skip_until(c, "\n");
    } else if (!is_one_of(first, "'\"")) {
        return 0;
    }
    step(c);
    return is_one_of(first, "'\"") ? first : (char)0;
}

static int escape_length(const char *s, char quote) {
    if (quote == '\'' && s[0] == '\'') {
        return 2;
    }
    if (quote != '"' || s[0] != '\\') {
        return 0;
    }
    return 2 + (s[1] == 'x' ? 2 : 0) + (s[1] == 'u' ? 4 : 0) + (s[1] == 'U' ? 8 : 0);
}

/* Moves past what gave the character `c`, and gives its place. YAML adds and drops only white
 * space, so everything else lines up one to one. */
static position take(cursor *from, char c, char quote) {
    bool blank = is_one_of(c, " \t\n");
    for (;;) {
        if (quote == '"' && from->text[0] == '\\' && from->text[1] == '\n') {
            step(from);
            step(from);
        } else if (*from->text != c && is_one_of(*from->text, " \t\n")) {
            step(from);
        } else {
            break;
        }
    }
    position at = from->at;
    int length = escape_length(from->text, quote);
    if (length == 0) {
        length = !blank || *from->text == c ? 1 : 0;
    } else if (blank && (quote == '\'' || is_one_of(from->text[1], "\"\\/"))) {
        length = 0;
    }
    for (int i = 0; i < length; i++) {
        step(from);
    }
    return at;
}

static snippet line_up(arena *a, cursor from, const char *value, char quote) {
    size_t size = strlen(value);
    position *places = ARENA_NEW(a, position, size + 1);
    for (size_t i = 0; i < size; i++) {
        bool continues = i > 0 && (value[i] & 0xC0) == 0x80;
        places[i] = continues ? places[i - 1] : take(&from, value[i], quote);
    }
    places[size] = from.at;
    return (snippet){arena_strdup(a, value), places};
}

snippet snippet_of_scalar(arena *a, cursor from, const char *value) {
    char quote = *value ? skip_opening(&from) : (char)0;
    return line_up(a, from, value, quote);
}

snippet snippet_of_string(arena *a, const char *label, const char *value) {
    source *s = ARENA_NEW(a, source, 1);
    *s = (source){label, arena_strdup(a, value)};
    return line_up(a, cursor_start(s), value, 0);
}
