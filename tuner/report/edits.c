#include "tuner/report/edits.h"

#include <string.h>

static line_span line_from(const char *content, int number, size_t from) {
    return (line_span){number, from, from + strcspn(content + from, "\r\n")};
}

/* There must be one. */
static line_span next_line(const char *content, line_span line) {
    size_t skip = strncmp(content + line.to, "\r\n", 2) == 0 ? 2 : 1;
    return line_from(content, line.number + 1, line.to + skip);
}

size_t position_offset(position at) {
    const char *content = at.source->text;
    line_span line = line_from(content, 1, 0);
    while (line.number < at.line && content[line.to]) {
        line = next_line(content, line);
    }
    size_t offset = line.from;
    for (int column = 1; column < at.column && offset < line.to; column++) {
        do {
            offset++;
        } while ((content[offset] & 0xc0) == 0x80);
    }
    return offset;
}

line_span line_around(const source *s, size_t offset) {
    line_span line = line_from(s->text, 1, 0);
    while (line.to < offset && s->text[line.to]) {
        line = next_line(s->text, line);
    }
    return line;
}

void edits_add(arena *a, edit_list *list, edit change) {
    int place = 0;
    while (place < list->count && list->items[place].from < change.from) {
        place++;
    }
    if (place < list->count && list->items[place].from == change.from) {
        return;
    }
    ARENA_PUSH(a, list->items, list->count, change);
    memmove(&list->items[place + 1], &list->items[place],
            (size_t)(list->count - 1 - place) * sizeof change);
    list->items[place] = change;
}

const char *edits_apply(arena *a, const edit_list *list, size_t from, size_t to) {
    const char *content = list->source->text;
    text out = text_new(a);
    for (int i = 0; i < list->count; i++) {
        const edit *e = &list->items[i];
        if (e->from >= from && e->from + e->length <= to) {
            text_add_bytes(&out, content + from, e->from - from);
            text_add(&out, e->with);
            from = e->from + e->length;
        }
    }
    text_add_bytes(&out, content + from, to - from);
    return out.data;
}
