#include "gen/spec/document.h"

#include "gen/spec/places.h"

#include <string.h>
#include <yaml.h>

typedef struct {
    arena *arena;
    diag *diag;
    yaml_parser_t parser;
    yaml_event_t event; /* the one being read */
    cursor cursor;      /* at its start */
    node anchors;
} reader;

static const char *const quoting_cure =
    "inside { } or [ ], YAML takes brackets and commas as its own: put the value in quotes, as in "
    "\"f32[M, K]\", or give each entry a line of its own";

static const node *read_node(reader *r, int depth, bool in_flow);

static position position_of(const reader *r, yaml_mark_t mark) {
    return (position){r->cursor.at.source, (int)mark.line + 1, (int)mark.column + 1};
}

/* Text copied from a page has these, which YAML takes for letters, and trips up to a line later. */
static position no_break_space_near(position at) {
    cursor c = cursor_start(at.source);
    for (int line = at.line > 1 ? at.line - 1 : 1; line <= at.line; line++) {
        cursor_seek(&c, (position){at.source, line, 1});
        if (memmem(c.text, strcspn(c.text, "#\n"), "\xC2\xA0", 2)) {
            return c.at;
        }
    }
    return (position){0};
}

static bool fail_syntax(reader *r) {
    const char *problem = r->parser.problem ? r->parser.problem : "cannot be read";
    const char *context = r->parser.context ? r->parser.context : "";
    position at = position_of(r, r->parser.problem_mark);
    cursor c = cursor_start(at.source);
    cursor_seek(&c, (position){at.source, at.line, 1});
    int spaces = (int)strspn(c.text, " ");
    if (c.text[spaces] == '\t') {
        at.column = spaces + 1;
        return diag_fail_at(r->diag, at, "a tab indents this line: YAML needs spaces");
    }
    position pasted = no_break_space_near(at);
    if (pasted.source) {
        return diag_fail_at(r->diag, pasted, "this line has a no-break space: type a plain one");
    }
    if (strncmp(c.text + spaces, "```", 3) == 0) {
        return diag_fail_at(r->diag, at, "this line is a Markdown fence: remove it");
    }
    cursor_seek(&c, at);
    if (*c.text == '[' && (strstr(context, "flow") || strstr(context, "plain"))) {
        return diag_fail_at(r->diag, at, "%s", quoting_cure);
    }
    const char *cure = "";
    if (strstr(problem, "mapping values are not allowed")) {
        cure = " (check the indentation; a value that holds ': ' needs quotes)";
    } else if (strstr(problem, "expected key") || strstr(problem, "expected '-'")) {
        cure = " (entries of one level must start in the same column)";
    } else if (strstr(problem, "expected ':'")) {
        at = position_of(r, r->parser.context_mark);
        cure = " (write 'key: value', and indent formulas under 'compute: |')";
    } else if (strstr(context, "quoted scalar") || strstr(context, "flow")) {
        cure = arena_format(r->arena, " that starts on line %d",
                            position_of(r, r->parser.context_mark).line);
    }
    return diag_fail_at(r->diag, at, "not valid YAML: %s%s%s%s", problem, *context ? " " : "",
                        context, cure);
}

static bool advance(reader *r) {
    yaml_event_delete(&r->event);
    if (!yaml_parser_parse(&r->parser, &r->event)) {
        return fail_syntax(r);
    }
    cursor_seek(&r->cursor, position_of(r, r->event.start_mark));
    return true;
}

const entry *node_find(const node *mapping, const char *key) {
    for (int i = mapping->count - 1; i >= 0; i--) {
        if (strcmp(mapping->entries[i].key, key) == 0) {
            return &mapping->entries[i];
        }
    }
    return NULL;
}

static bool add_entry(reader *r, node *parent, entry e) {
    if (parent->count == MAX_ENTRIES) {
        return diag_fail_at(r->diag, e.at, "there may be at most %d %s", MAX_ENTRIES,
                            parent == &r->anchors ? "anchors" : "entries in a mapping or list");
    }
    ARENA_PUSH(r->arena, parent->entries, parent->count, e);
    return true;
}

/* Merged entries take the place of the `<<`, since the order of sizes and arrays counts. */
static bool merge_into(reader *r, node *result, const node *own, const node *from, position at) {
    if (from->kind != NODE_MAPPING) {
        return diag_fail_at(r->diag, at, "'<<' merges a mapping, or a list of mappings");
    }
    for (int i = 0; i < from->count; i++) {
        const entry *mine = node_find(own, from->entries[i].key);
        if (!node_find(result, from->entries[i].key) &&
            !add_entry(r, result, mine ? *mine : from->entries[i])) {
            return false;
        }
    }
    return true;
}

static bool resolve_merges(reader *r, node *mapping) {
    const node own = *mapping;
    mapping->count = 0;
    mapping->entries = NULL;
    bool ok = true;
    for (int i = 0; ok && i < own.count; i++) {
        entry e = own.entries[i];
        if (strcmp(e.key, "<<") != 0) {
            ok = node_find(mapping, e.key) || add_entry(r, mapping, e);
        } else if (e.value->kind != NODE_LIST) {
            ok = merge_into(r, mapping, &own, e.value, e.at);
        } else {
            for (int j = 0; ok && j < e.value->count; j++) {
                ok = merge_into(r, mapping, &own, e.value->entries[j].value, e.at);
            }
        }
    }
    return ok;
}

static bool read_key(reader *r, const node *mapping, entry *e) {
    if (r->event.type != YAML_SCALAR_EVENT) {
        return diag_fail_at(r->diag, e->at, "a key must be a plain name");
    }
    e->key = arena_strdup(r->arena, (const char *)r->event.data.scalar.value);
    const entry *earlier = node_find(mapping, e->key);
    if (earlier) {
        return diag_fail_at(r->diag, e->at,
                            "the key '%s' is repeated (first on line %d): keep one, or rename one",
                            e->key, earlier->at.line);
    }
    return advance(r);
}

static bool read_entries(reader *r, node *parent, int depth, bool in_flow) {
    if (depth >= MAX_YAML_DEPTH) {
        return diag_fail_at(r->diag, parent->at, "YAML may nest at most %d deep", MAX_YAML_DEPTH);
    }
    while (advance(r)) {
        if (r->event.type == YAML_MAPPING_END_EVENT || r->event.type == YAML_SEQUENCE_END_EVENT) {
            return parent->kind == NODE_LIST || resolve_merges(r, parent);
        }
        entry e = {.at = r->cursor.at};
        if (parent->kind == NODE_MAPPING && !read_key(r, parent, &e)) {
            return false;
        }
        e.value = read_node(r, depth + 1, in_flow);
        if (!e.value || !add_entry(r, parent, e)) {
            return false;
        }
        parent->expanded_bytes += e.value->expanded_bytes + (e.key ? strlen(e.key) : 0) + 1;
        if (parent->expanded_bytes > MAX_EXPANDED_BYTES) {
            return diag_fail_at(r->diag, e.at, "aliases expand this spec past the limit of %d MiB",
                                MAX_EXPANDED_BYTES >> 20);
        }
    }
    return false;
}

static bool read_scalar(reader *r, node *n, bool in_flow) {
    const char *value = (const char *)r->event.data.scalar.value;
    bool plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    n->expanded_bytes = r->event.data.scalar.length;
    if (strlen(value) != n->expanded_bytes) {
        return diag_fail_at(r->diag, n->at, "a value may not hold a NUL character");
    }
    if (plain && in_flow && strchr(value, '(') && !strchr(value, ')')) {
        return diag_fail_at(r->diag, n->at, "%s", quoting_cure);
    }
    bool empty = plain && (!*value || strcmp(value, "~") == 0 || strcmp(value, "null") == 0);
    n->kind = empty ? NODE_EMPTY : NODE_SCALAR;
    n->scalar = snippet_of_scalar(r->arena, r->cursor, value);
    return true;
}

static const node *read_alias(reader *r) {
    const char *name = (const char *)r->event.data.alias.anchor;
    const entry *anchor = node_find(&r->anchors, name);
    if (!anchor) {
        diag_fail_at(r->diag, r->cursor.at, "no anchor '&%s' is complete above this alias", name);
        return NULL;
    }
    return anchor->value;
}

static const node *read_node(reader *r, int depth, bool in_flow) {
    if (r->event.type == YAML_ALIAS_EVENT) {
        return read_alias(r);
    }
    node *n = ARENA_NEW(r->arena, node, 1);
    n->at = r->cursor.at;
    const yaml_char_t *anchor = r->event.data.scalar.anchor;
    if (r->event.type == YAML_MAPPING_START_EVENT) {
        n->kind = NODE_MAPPING;
        anchor = r->event.data.mapping_start.anchor;
        in_flow = r->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    } else if (r->event.type == YAML_SEQUENCE_START_EVENT) {
        n->kind = NODE_LIST;
        anchor = r->event.data.sequence_start.anchor;
        in_flow = r->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    }
    n->has_anchor = anchor != NULL;
    entry named = {anchor ? arena_strdup(r->arena, (const char *)anchor) : NULL, n, n->at};
    bool ok =
        n->kind == NODE_EMPTY ? read_scalar(r, n, in_flow) : read_entries(r, n, depth, in_flow);
    return ok && (!named.key || add_entry(r, &r->anchors, named)) ? n : NULL;
}

/* Empty documents, as a stray '---' makes, do not count. */
static const node *read_stream(reader *r) {
    const node *root = NULL;
    while (advance(r)) {
        if (r->event.type == YAML_STREAM_END_EVENT) {
            if (!root) {
                diag_fail_at(r->diag, cursor_start(r->cursor.at.source).at, "the file is empty");
            }
            return root;
        }
        if (r->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        const node *next = advance(r) ? read_node(r, 0, false) : NULL;
        if (!next) {
            return NULL;
        }
        if (root && next->kind != NODE_EMPTY) {
            diag_fail_at(r->diag, next->at, "a second YAML document: give each spec its own file");
            return NULL;
        }
        root = next->kind == NODE_EMPTY ? root : next;
    }
    return NULL;
}

const node *document_read(arena *a, const source *s, diag *d) {
    reader r = {.arena = a, .diag = d, .cursor = cursor_start(s)};
    if (!yaml_parser_initialize(&r.parser)) {
        diag_fail(d, FAULT_ENVIRONMENT, "out of memory while reading %s", s->path);
        return NULL;
    }
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)s->text, strlen(s->text));
    const node *root = read_stream(&r);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return root;
}
