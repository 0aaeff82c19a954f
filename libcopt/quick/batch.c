#include "libcopt/quick/batch.h"

#include "gen/package/signature.h"

#include <string.h>

/* A group's kernels, cut at the vertical tabs: the odd parts are its own. */
typedef struct {
    int place, part_count;
    bytes *parts;
} member_kernels;

typedef struct {
    int member_count;
    member_kernels *members;
} family;

typedef struct {
    arena *arena;
    text head, host, device; /* the head is C that precedes the host's pieces */
    int shared_count, family_count;
    bytes *shared; /* the pieces so far that belong to no one group */
    family *families;
} joiner;

static bytes whole_of(const char *string) {
    return (bytes){string, strlen(string)};
}

/* Takes from `rest` all up to the next `mark`, and the mark. */
static bytes take_until(bytes *rest, char mark) {
    const char *start = rest->data;
    const char *found = memchr(start, mark, rest->size);
    size_t size = found ? (size_t)(found - start) : rest->size;
    size_t taken = size + (found != NULL);
    *rest = (bytes){start + taken, rest->size - taken};
    return (bytes){start, size};
}

/* Gives the kind of the next piece, or 0 at the end. */
static char take_piece(bytes *rest, bytes *piece) {
    if (rest->size == 0) {
        return 0;
    }
    const char *start = rest->data;
    *piece = (bytes){start + 1, take_until(rest, '\f').size - 1};
    return *start;
}

static bool are_equal(bytes x, bytes y) {
    return x.size == y.size && memcmp(x.data, y.data, x.size) == 0;
}

static bool is_repeated(joiner *j, bytes piece) {
    if (memchr(piece.data, '@', piece.size)) {
        return false;
    }
    for (int i = 0; i < j->shared_count; i++) {
        if (are_equal(j->shared[i], piece)) {
            return true;
        }
    }
    ARENA_PUSH(j->arena, j->shared, j->shared_count, piece);
    return false;
}

static void add_with_suffix(text *out, bytes rest, int place) {
    while (rest.size > 0) {
        size_t before = rest.size;
        bytes plain = take_until(&rest, '@');
        text_add_bytes(out, plain.data, plain.size);
        if (plain.size < before) {
            text_format(out, "_of_%d", place);
        }
    }
    text_add(out, "\n");
}

static bool belongs_to(const member_kernels *m, const family *f) {
    bool is_alike = m->part_count == f->members->part_count;
    for (int i = 0; is_alike && i < m->part_count; i += 2) {
        is_alike = are_equal(m->parts[i], f->members->parts[i]);
    }
    return is_alike;
}

static void join_family(joiner *j, bytes kernels, int place) {
    member_kernels m = {.place = place};
    while (kernels.size > 0) {
        ARENA_PUSH(j->arena, m.parts, m.part_count, take_until(&kernels, '\v'));
    }
    int number = 0;
    while (number < j->family_count && !belongs_to(&m, &j->families[number])) {
        number++;
    }
    if (number == j->family_count) {
        ARENA_PUSH(j->arena, j->families, j->family_count, (family){0});
    }
    family *f = &j->families[number];
    ARENA_PUSH(j->arena, f->members, f->member_count, m);
    text_format(&j->head, "#define PLACE_of_%d %d\n#define FAMILY_of_%d \"_of_%d\"\n", place, place,
                place, f->members->place);
}

/* The first member's statements are the default, which serves all who have the same. */
static void add_switch(text *out, const family *f, int part) {
    text_add(out, "switch (place) {\n");
    for (const member_kernels *m = f->members; m < f->members + f->member_count; m++) {
        if (m == f->members) {
            text_add(out, "default: {\n");
        } else if (are_equal(m->parts[part], f->members->parts[part])) {
            continue;
        } else {
            text_format(out, "case %d: {\n", m->place);
        }
        text_add_bytes(out, m->parts[part].data, m->parts[part].size);
        text_add(out, "\nbreak;\n}\n");
    }
    text_add(out, "}\n");
}

static void add_family(text *out, const family *f) {
    for (int part = 0; part < f->members->part_count; part++) {
        if (part % 2 == 0) {
            add_with_suffix(out, f->members->parts[part], f->members->place);
        } else {
            add_switch(out, f, part);
        }
    }
}

static void add_fragment(joiner *j, bytes rest, int place) {
    bytes piece;
    for (char kind; (kind = take_piece(&rest, &piece));) {
        bytes with_kind = {(const char *)piece.data - 1, piece.size + 1};
        if (kind == 'k') {
            join_family(j, piece, place);
        } else if (kind != 's' && !is_repeated(j, with_kind)) {
            add_with_suffix(kind == 'd' ? &j->device : &j->host, piece, place);
        }
    }
}

const char *batch_source(arena *a, const char *const *fragments, int count) {
    joiner j = {a, .head = text_new(a), .host = text_new(a), .device = text_new(a)};
    text_add(&j.head, "__attribute__((weak)) const int copt_hasty = 1;\n");
    for (int i = 0; i < count; i++) {
        add_fragment(&j, whole_of(fragments[i]), i);
    }
    for (int i = 0; i < j.family_count; i++) {
        add_family(&j.device, &j.families[i]);
    }
    if (j.device.size > 0) {
        text_format(&j.head, "#define COPT_KEY 0x%.16sULL\nconst char copt_opencl[] = %s;\n",
                    digest_of_string(j.device.data).hex, string_literal(a, j.device.data));
    }
    text_add(&j.head, j.host.data);
    return j.head.data;
}

static void add_import(arena *a, bytes piece, batch_import **imports, int *count) {
    bytes symbol = take_until(&piece, '\n');
    for (int i = 0; i < *count; i++) {
        if (are_equal(symbol, whole_of((*imports)[i].symbol))) {
            return;
        }
    }
    char *fragment = arena_strndup(a, piece.data, piece.size);
    for (char *tab = fragment; (tab = strchr(tab, '\v'));) {
        *tab = '\f';
    }
    ARENA_PUSH(a, *imports, *count,
               (batch_import){arena_strndup(a, symbol.data, symbol.size), fragment});
}

int batch_imports(arena *a, const char *const *fragments, int count, batch_import **imports) {
    int found = 0;
    *imports = NULL;
    for (int i = 0; i < count; i++) {
        bytes rest = whole_of(fragments[i]);
        bytes piece;
        for (char kind; (kind = take_piece(&rest, &piece));) {
            if (kind == 's') {
                add_import(a, piece, imports, &found);
            }
        }
    }
    return found;
}

object batch_member(arena *a, object whole, int place) {
    whole.entry = arena_format(a, "copt_run_of_%d", place);
    whole.scratch = whole.for_device ? "copt_scratch" : NULL;
    whole.threaded = !whole.for_device;
    return whole;
}
