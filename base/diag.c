#include "base/diag.h"

#include <string.h>

/* Of a longer line, only this many characters on either side of the caret are quoted. */
enum { QUOTE_REACH = 120 };

diag diag_new(arena *a) {
    return (diag){.error = text_new(a), .warnings = text_new(a)};
}

static bool ends_line(char c) {
    return c == '\0' || c == '\n' || c == '\r';
}

/* NULL if the source has fewer lines. */
static const char *find_line(const char *content, int line) {
    for (; line > 1; line--) {
        content += strcspn(content, "\r\n");
        if (*content == '\0') {
            return NULL;
        }
        content += strncmp(content, "\r\n", 2) == 0 ? 2 : 1;
    }
    return content;
}

static const char *next_character(const char *at) {
    do {
        at++;
    } while ((*at & 0xc0) == 0x80);
    return at;
}

/* Control characters from a user's file must not reach their terminal. */
static void add_printable(text *out, const char *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)from[i];
        bool control = (c < ' ' && c != '\t' && c != '\n') || c == 0x7f;
        text_add_bytes(out, control ? "?" : from + i, 1);
    }
}

static void quote_line(text *out, const char *line, int caret) {
    text margin = text_new(out->arena);
    for (int column = 1; !ends_line(*line) && column - caret <= QUOTE_REACH; column++) {
        const char *next = next_character(line);
        if (caret - column <= QUOTE_REACH) {
            add_printable(out, line, (size_t)(next - line));
            if (column < caret) {
                text_add(&margin, *line == '\t' ? "\t" : " ");
            }
        }
        line = next;
    }
    text_format(out, "\n%s^\n", margin.data);
}

__attribute__((format(printf, 4, 0))) static void
add_message(text *out, position at, const char *severity, const char *format, va_list arguments) {
    text message = text_new(out->arena);
    if (at.source && at.line > 0) {
        text_format(&message, "%s:%d:%d: ", at.source->path, at.line, at.column);
    } else if (at.source) {
        text_format(&message, "%s: ", at.source->path);
    }
    text_format(&message, "%s: ", severity);
    text_vformat(&message, format, arguments);
    add_printable(out, message.data, message.size);
    if (message.data[message.size - 1] != '\n') {
        text_add(out, "\n");
    }
    if (at.source && at.source->text && at.line > 0) {
        const char *line = find_line(at.source->text, at.line);
        if (line) {
            quote_line(out, line, at.column);
        }
    }
}

__attribute__((format(printf, 4, 0))) static void fail(diag *d, fault kind, position at,
                                                       const char *format, va_list arguments) {
    if (d->fault == FAULT_NONE) {
        d->fault = kind;
        add_message(&d->error, at, "error", format, arguments);
    }
}

bool diag_fail(diag *d, fault kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail(d, kind, (position){0}, format, arguments);
    va_end(arguments);
    return false;
}

bool diag_fail_at(diag *d, position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail(d, FAULT_INPUT, at, format, arguments);
    va_end(arguments);
    return false;
}

void diag_warn_at(diag *d, position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_message(&d->warnings, at, "warning", format, arguments);
    va_end(arguments);
}

const char *diag_cause(const diag *d) {
    const char prefix[] = "error: ";
    size_t start = starts_with(d->error.data, prefix) ? strlen(prefix) : 0;
    size_t end = d->error.size > start ? d->error.size - 1 : start;
    return arena_strndup(d->error.arena, d->error.data + start, end - start);
}
