#include "tuner/report/page.h"

#include "tuner/report/formats.h"
#include "tuner/report/plots.h"

#include <string.h>

static const unsigned char SKELETON[] = {
#include "tuner/report/page.html.inc"
    0};

static const unsigned char STYLE[] = {
#include "tuner/report/page.css.inc"
    0};

static void add_style(const fact *unused, text *out) {
    (void)unused;
    text_add(out, (const char *)STYLE);
}

static void add_piece(const char *name, const fact *f, text *out) {
    static const struct {
        const char *name;
        void (*add)(const fact *, text *);
    } PIECES[] = {{"style", add_style},
                  {"roofline", plot_roofline},
                  {"progress", plot_progress},
                  {"scaling", plot_scaling}};
    for (int i = 0; i < COUNT_OF(PIECES); i++) {
        if (strcmp(PIECES[i].name, name) == 0) {
            PIECES[i].add(f, out);
        }
    }
}

static void add_value(char *tag, const fact *f, text *out) {
    const fact *value = fact_find(f, strsep(&tag, "|"));
    if (!value) {
        text_add(out, "–");
    } else if (tag && strcmp(tag, "shape") == 0 && strcmp(fact_text(value, "."), "fixed") == 0) {
        text_add(out, "the fixed sizes");
    } else {
        text_add(out, value->text ? escaped(out->arena, value->text)
                                  : number_text(out->arena, value->number, tag ? tag : ""));
    }
}

static bool holds(const fact *f) {
    return f && (f->count > 0 || f->number != 0 || (f->text && *f->text));
}

/* Past the tag that closes the section in which `at` stands. */
static const char *skip_section(const char *at) {
    for (int depth = 1; depth > 0; at = strstr(at, "}}") + 2) {
        at = strstr(at, "{{") + 2;
        depth += *at == '/' ? -1 : strchr("#?^", *at) != NULL;
    }
    return at;
}

static void fill(const char *at, const fact *f, text *out);

static void fill_section(const char *tag, const char *body, const fact *f, text *out) {
    const fact *found = fact_find(f, tag + 1);
    if (holds(found) == (*tag == '^')) {
        return;
    }
    if (*tag != '#' || found->kind != FACT_LIST) {
        fill(body, *tag == '#' ? found : f, out);
        return;
    }
    for (int i = 0; i < found->count; i++) {
        fill(body, found->parts[i], out);
    }
}

/* The skeleton's indents are only for its readers. */
static void add_literal(const char *from, const char *to, text *out) {
    while (from < to) {
        const char *end = memchr(from, '\n', (size_t)(to - from));
        text_add_bytes(out, from, (size_t)((end ? end + 1 : to) - from));
        from = end ? end + 1 + strspn(end + 1, " ") : to;
    }
}

/* To the end of the skeleton, or of the present section. */
static void fill(const char *at, const fact *f, text *out) {
    for (const char *open; (open = strstr(at, "{{"));) {
        add_literal(at, open, out);
        at = strstr(open, "}}") + 2;
        char *tag = arena_strndup(out->arena, open + 2, (size_t)(at - open - 4));
        if (*tag == '/') {
            return;
        }
        if (strchr("#?^", *tag)) {
            fill_section(tag, at, f, out);
            at = skip_section(at);
        } else if (*tag == '@') {
            add_piece(tag + 1, f, out);
        } else {
            add_value(tag, f, out);
        }
    }
    text_add(out, at);
}

const char *page_fill(const char *skeleton, const fact *facts) {
    text out = text_new(facts->arena);
    fill(skeleton, facts, &out);
    return out.data;
}

const char *page_html(const fact *report) {
    return page_fill((const char *)SKELETON, report);
}
