#include "tuner/perf/fields.h"

#include "base/file.h"
#include "gen/spec/encoding.h"
#include "runtime/runtime.h"

#include <string.h>

const node *fields_read(arena *a, const char *path, diag *d) {
    bytes content;
    if (!file_read(a, path, &content, FAULT_INPUT, d)) {
        return NULL;
    }
    const source *file = source_decode(a, path, content, d);
    const node *top = file ? document_read(a, file, d) : NULL;
    if (top && top->kind != NODE_MAPPING) {
        diag_fail(d, FAULT_INPUT, "%s is not a file of copt's: it holds no mapping", path);
        return NULL;
    }
    return top;
}

static const node *field_of_kind(const node *mapping, const char *key, bool is_list, diag *d) {
    const entry *e = mapping->kind == NODE_MAPPING ? node_find(mapping, key) : NULL;
    if (!e) {
        diag_fail_at(d, mapping->at, "'%s' is missing", key);
        return NULL;
    }
    if (e->value->kind != (is_list ? NODE_LIST : NODE_SCALAR)) {
        diag_fail_at(d, e->at, "'%s' must be %s", key, is_list ? "a list" : "one value");
        return NULL;
    }
    return e->value;
}

const node *field_scalar(const node *mapping, const char *key, diag *d) {
    return field_of_kind(mapping, key, false, d);
}

const node *field_list(const node *mapping, const char *key, diag *d) {
    return field_of_kind(mapping, key, true, d);
}

bool fields_check_version(const node *top, const char *format, int version, diag *d) {
    const node *found = field_scalar(top, format, d);
    int64_t value = 0;
    return found &&
           ((parse_integer(found->scalar.text, &value) && value == version) ||
            diag_fail_at(d, found->at, "this copt knows only version %d of %s", version, format));
}

bool field_threads(const node *mapping, int *threads, diag *d) {
    const node *found = field_scalar(mapping, "threads", d);
    int64_t value = 0;
    if (!found) {
        return false;
    }
    if (!parse_integer(found->scalar.text, &value) || value < 1 || value > COPT_MAX_THREADS) {
        return diag_fail_at(d, found->at, "'threads' must be from 1 to %d", COPT_MAX_THREADS);
    }
    *threads = (int)value;
    return true;
}

static bool read_size(char *word, position at, const kernel *k, shape *s, diag *d) {
    const char *name = strsep(&word, "=");
    int size = name_position(name, k->size_names, k->size_count);
    if (size < 0) {
        return diag_fail_at(d, at, "%s takes no size '%s'", k->name, name);
    }
    return (word && s->sizes[size] < 0 && parse_integer(word, &s->sizes[size]) &&
            s->sizes[size] >= 0) ||
           diag_fail_at(d, at, "give %s once, as in %s=64", name, name);
}

bool field_shape(arena *a, const node *scalar, const kernel *k, shape *s, diag *d) {
    if (scalar->kind != NODE_SCALAR) {
        return diag_fail_at(d, scalar->at, "expected a shape, such as M=4 N=64");
    }
    *s = (shape){0};
    for (int i = 0; i < k->size_count; i++) {
        s->sizes[i] = -1;
    }
    char *rest = strcmp(scalar->scalar.text, "fixed") ? arena_strdup(a, scalar->scalar.text) : NULL;
    while (rest) {
        char *word = strsep(&rest, " ");
        if (*word && !read_size(word, scalar->at, k, s, d)) {
            return false;
        }
    }
    for (int i = 0; i < k->size_count; i++) {
        if (s->sizes[i] < 0) {
            return diag_fail_at(d, scalar->at, "the shape lacks %s", k->size_names[i]);
        }
    }
    const requirement *broken = kernel_refusal(k, s, NULL);
    return !broken ||
           diag_fail_at(d, scalar->at, "%s refuses this shape: %s", k->name, broken->message);
}
