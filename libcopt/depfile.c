#include "libcopt/depfile.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

depfile depfile_begin(const generate_request *request) {
    depfile f = {.request = request};
    clock_gettime(CLOCK_REALTIME, &f.start);
    return f;
}

static bool is_same_file(const char *path, const char *other) {
    struct stat x, y;
    return path && other && stat(path, &x) == 0 && stat(other, &y) == 0 && x.st_dev == y.st_dev &&
           x.st_ino == y.st_ino;
}

static bool list_has_file(const string_list *list, const char *path) {
    for (int i = 0; i < list->count; i++) {
        if (is_same_file(list->items[i], path)) {
            return true;
        }
    }
    return false;
}

static bool refuse_place(const depfile *f, diag *d) {
    return diag_fail(d, FAULT_USAGE, "--depfile names %s, which the library needs",
                     f->request->depfile_path);
}

static bool add_path(text *out, const char *path, diag *d) {
    if (strpbrk(path, "\n\r\t;")) {
        return diag_fail(d, FAULT_USAGE,
                         "a depfile cannot name '%s': it has a line break, tab or semicolon", path);
    }
    for (const char *c = path; *c; c++) {
        if (*c == '/' && c[1] == '/') {
            continue; /* Make compares names as text */
        }
        text_add(out, *c == '$' ? "$" : strchr(" #:", *c) ? "\\" : "");
        text_add_bytes(out, c, 1);
    }
    return true;
}

static const char *rules_text(arena *a, const depfile *f, diag *d) {
    text rule = text_new(a), empty_rules = text_new(a);
    bool ok = add_path(&rule, f->archive_path, d);
    text_add(&rule, ":");
    int count = f->sources.count + (f->request->lock_path != NULL);
    for (int i = 0; ok && i < count; i++) {
        const char *path = i < f->sources.count ? f->sources.items[i] : f->request->lock_path;
        text_add(&rule, " \\\n  ");
        ok = add_path(&rule, path, d) && add_path(&empty_rules, path, d);
        text_add(&empty_rules, ":\n");
    }
    /* With an empty rule, a source that is gone makes Make run the command, and not stop. */
    return ok ? arena_format(a, "%s\n%s", rule.data, empty_rules.data) : NULL;
}

bool depfile_prepare(session *s, const inputs *in, depfile *f) {
    const generate_request *request = f->request;
    if (!request->depfile_path) {
        return true;
    }
    arena *a = s->arena;
    f->archive_path = arena_format(a, "%s/lib%s.a", request->output_folder, in->name);
    string_list *list = &f->sources;
    for (int i = 0; i < in->spec_count; i++) {
        ARENA_PUSH(a, list->items, list->count, request->specs.items[i]);
        const kernel *k = in->specs[i]->kernel;
        for (const array *x = k->arrays; x < k->arrays + k->array_count; x++) {
            if (x->data.kind == DATA_FILE) {
                ARENA_PUSH(a, list->items, list->count, x->data.path);
            }
        }
    }
    for (int i = 0; templates_file(s->templates, i); i++) {
        ARENA_PUSH(a, list->items, list->count, templates_file(s->templates, i));
    }
    if (request->profile_path) {
        ARENA_PUSH(a, list->items, list->count, request->profile_path);
    }
    /* It holds the compiler, so it changes with every release of copt. */
    ARENA_PUSH(a, list->items, list->count, request->tools.worker);
    if (list_has_file(list, request->depfile_path) ||
        is_same_file(request->lock_path, request->depfile_path)) {
        return refuse_place(f, s->diag);
    }
    return rules_text(a, f, s->diag) &&
           make_directories(path_directory(a, request->depfile_path), s->diag);
}

const char *depfile_text(arena *a, const depfile *f, const string_list *files, diag *d) {
    for (int i = 0; i < files->count; i++) {
        if (strcmp(path_resolve(a, files->items[i]), path_resolve(a, f->request->depfile_path)) ==
            0) {
            refuse_place(f, d);
            return NULL;
        }
    }
    return rules_text(a, f, d);
}

static bool is_later(struct timespec x, struct timespec y) {
    return x.tv_sec != y.tv_sec ? x.tv_sec > y.tv_sec : x.tv_nsec > y.tv_nsec;
}

static bool was_edited_meanwhile(const depfile *f) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (int i = 0; i < f->sources.count; i++) {
        struct stat status;
        if (stat(f->sources.items[i], &status) == 0 && is_later(status.st_mtim, f->start) &&
            is_later(now, status.st_mtim)) {
            return true;
        }
    }
    return false;
}

bool depfile_date_products(const depfile *f, const string_list *files, diag *d) {
    if (!f->request->depfile_path) {
        return true;
    }
    const struct timespec at_start[] = {f->start, f->start};
    const struct timespec *dates = was_edited_meanwhile(f) ? at_start : NULL;
    for (int i = files->count - 1; i >= 0; i--) { /* the archive last */
        const char *path = files->items[i];
        if (!is_same_file(path, f->request->lock_path) &&
            utimensat(AT_FDCWD, path, dates, 0) != 0) {
            return diag_fail(d, FAULT_ENVIRONMENT, "cannot set the date of %s: %s", path,
                             strerror(errno));
        }
    }
    return true;
}
