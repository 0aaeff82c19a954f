#include "tuner/perf/description.h"

#include "base/fact.h"
#include "base/file.h"
#include "tuner/perf/fields.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT "copt-library"
enum { VERSION = 1 };

void shape_list_add(arena *a, shape_list *list, const kernel *k, const shape *s) {
    for (int i = 0; i < list->count; i++) {
        if (memcmp(list->items[i].sizes, s->sizes, (size_t)k->size_count * sizeof(int64_t)) == 0) {
            return;
        }
    }
    ARENA_PUSH(a, list->items, list->count, *s);
}

static const char *relative_folder(arena *a, const char *from, const char *to) {
    char start[PATH_MAX];
    char end[PATH_MAX];
    if (!realpath(from, start) || !realpath(to, end)) {
        return to;
    }
    const char *up = arena_format(a, "%s/", start[1] ? start : "");
    const char *down = arena_format(a, "%s/", end[1] ? end : "");
    size_t shared = 0;
    for (size_t i = 0; up[i] && up[i] == down[i]; i++) {
        shared = up[i] == '/' ? i + 1 : shared;
    }
    text path = text_new(a);
    for (const char *c = up + shared; *c; c++) {
        text_add(&path, *c == '/' ? "../" : "");
    }
    text_format(&path, "%s.", down + shared);
    return path.data;
}

static bool has_data_file(const kernel *k) {
    bool found = false;
    for (int i = 0; i < k->array_count; i++) {
        found |= k->arrays[i].data.kind == DATA_FILE;
    }
    return found;
}

static void write_kernel(const kernel *k, const roster *r, const char *folder, fact *out) {
    arena *a = out->arena;
    shape_list shapes = {0};
    double threads = 1;
    for (const job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        if (strcmp(j->whole->name, k->name) == 0) {
            threads = fmax(threads, j->work.threads);
            for (int i = 0; i < j->work.shape_count; i++) {
                shape_list_add(a, &shapes, k, &j->work.shapes[i]);
            }
        }
    }
    fact_add_text(out, "spec", k->at.source->text);
    if (has_data_file(k)) {
        const char *home = path_directory(a, k->at.source->path);
        fact_add_text(out, "folder", relative_folder(a, folder, home));
    }
    fact_add_number(out, "threads", threads);
    fact *list = fact_add_list(out, "shapes");
    for (int i = 0; i < shapes.count && i < MAX_ENTRIES; i++) {
        fact_add_text(list, NULL, shape_text(a, k, &shapes.items[i]));
    }
}

const char *description_text(arena *a, const library *l, const roster *r,
                             const size_setting *settings, int setting_count, const char *folder) {
    fact *top = fact_new_record(a);
    fact_add_number(top, FORMAT, VERSION);
    fact_add_text(top, "triple", l->kernels->variants->target->triple);
    fact *set = fact_add_list(top, "set");
    for (int i = 0; i < setting_count; i++) {
        fact *setting = fact_add_record(set, NULL);
        fact_add_text(setting, "size", settings[i].name);
        fact_add_text(setting, "value", settings[i].value);
    }
    fact *kernels = fact_add_list(top, "kernels");
    for (int i = 0; i < l->kernel_count; i++) {
        write_kernel(l->kernels[i].kernel, r, folder, fact_add_record(kernels, NULL));
    }
    return fact_json(top);
}

static size_setting *read_settings(arena *a, const node *list, diag *d) {
    size_setting *settings = ARENA_NEW(a, size_setting, list->count + 1);
    for (int i = 0; i < list->count; i++) {
        const node *size = field_scalar(list->entries[i].value, "size", d);
        const node *value = field_scalar(list->entries[i].value, "value", d);
        if (!size || !value) {
            return NULL;
        }
        settings[i] = (size_setting){size->scalar.text, value->scalar.text, false};
    }
    return settings;
}

/* The spec's warnings were given when the library was generated. */
static const kernel *read_spec(arena *a, const node *item, const node *set, diag *d) {
    const node *written = field_scalar(item, "spec", d);
    size_setting *settings = read_settings(a, set, d);
    if (!written || !settings) {
        return NULL;
    }
    const node *home = node_find(item, "folder") ? field_scalar(item, "folder", d) : NULL;
    const char *path = arena_format(a, "%s/%s/spec", path_directory(a, item->at.source->path),
                                    home ? home->scalar.text : ".");
    diag own = diag_new(a);
    bytes content = {written->scalar.text, strlen(written->scalar.text)};
    const spec *read = spec_parse(a, path, content, settings, set->count, &own);
    if (!read) {
        diag_fail(d, FAULT_INPUT, "cannot use the spec at %s:%d:\n%s", item->at.source->path,
                  written->at.line, diag_cause(&own));
    }
    return read ? read->kernel : NULL;
}

static bool read_kernel(arena *a, const node *item, const node *set, described_kernel *k, diag *d) {
    k->kernel = read_spec(a, item, set, d);
    const node *shapes = field_list(item, "shapes", d);
    if (!k->kernel || !shapes || !field_threads(item, &k->threads, d)) {
        return false;
    }
    for (int i = 0; i < shapes->count; i++) {
        shape s;
        if (!field_shape(a, shapes->entries[i].value, k->kernel, &s, d)) {
            return false;
        }
        shape_list_add(a, &k->shapes, k->kernel, &s);
    }
    return true;
}

bool description_read(arena *a, const char *path, description *result, diag *d) {
    const node *top = fields_read(a, path, d);
    if (!top || !fields_check_version(top, FORMAT, VERSION, d)) {
        return false;
    }
    const node *triple = field_scalar(top, "triple", d);
    const node *set = field_list(top, "set", d);
    const node *kernels = field_list(top, "kernels", d);
    if (!triple || !set || !kernels) {
        return false;
    }
    *result = (description){triple->scalar.text, kernels->count,
                            ARENA_NEW(a, described_kernel, kernels->count)};
    bool ok = true;
    for (int i = 0; ok && i < kernels->count; i++) {
        ok = read_kernel(a, kernels->entries[i].value, set, &result->kernels[i], d);
    }
    return ok;
}

const described_kernel *description_find(const description *all, const char *name) {
    for (int i = 0; i < all->kernel_count; i++) {
        if (strcmp(all->kernels[i].kernel->name, name) == 0) {
            return &all->kernels[i];
        }
    }
    return NULL;
}
