#include "libcopt/outputs.h"

#include "base/file.h"
#include "gen/bindings/bindings.h"
#include "gen/compile/elf.h"
#include "tuner/lock/hold.h"
#include "tuner/lock/merge.h"
#include "tuner/perf/description.h"
#include "tuner/report/page.h"
#include "tuner/schedule/choose.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool outputs_prepare(arena *a, const generate_request *request, diag *d) {
    const char *folder = request->output_folder;
    if (!make_directories(folder, d)) {
        return false;
    }
    if (access(folder, W_OK) != 0) {
        return diag_fail(d, FAULT_ENVIRONMENT, "cannot write to %s: %s", folder, strerror(errno));
    }
    return !request->lock_path || make_directories(path_directory(a, request->lock_path), d);
}

typedef struct {
    arena *arena;
    int count;
    file_update *updates;
} update_list;

static void add_file(update_list *list, const char *path, bytes content) {
    ARENA_PUSH(list->arena, list->updates, list->count, (file_update){path, content});
}

static void add_text(update_list *list, const char *path, const char *content) {
    add_file(list, path, (bytes){content, strlen(content)});
}

/* The output folder's lock holds this library's entries; the user's keeps its others too. */
static bool add_locks(session *s, const char *own_path, const generate_request *request,
                      const roster *r, update_list *list) {
    const char *users_path = request->lock_path;
    arena *a = s->arena;
    if (!users_path || strcmp(path_resolve(a, users_path), path_resolve(a, own_path)) != 0) {
        lock own = {0};
        record_choices(s, r, &own);
        add_text(list, own_path, lock_text(a, &own));
    }
    if (!users_path) {
        return true;
    }
    for (int i = 0; i < list->count; i++) {
        if (strcmp(path_resolve(a, users_path), path_resolve(a, list->updates[i].path)) == 0) {
            return diag_fail(s->diag, FAULT_USAGE,
                             "--lock names %s, which is a part of the library",
                             list->updates[i].path);
        }
    }
    /* Read again, since another run may have added entries while this one was tuning. */
    lock users;
    if (!lock_read(a, users_path, &users, s->diag)) {
        return false;
    }
    const char *before = lock_text(a, &users);
    for (int i = 0; i < r->other_choices.entry_count; i++) {
        lock_offer(a, &users, &r->other_choices.entries[i]);
    }
    record_choices(s, r, &users);
    const char *after = lock_text(a, &users);
    if (!request->strict && strcmp(before, after) != 0) {
        add_text(list, users_path, after);
    }
    return true;
}

static bool add_depfile(const depfile *sources, const string_list *files, update_list *list,
                        diag *d) {
    const char *path = sources->request->depfile_path;
    const char *rules = path ? depfile_text(list->arena, sources, files, d) : NULL;
    if (rules) {
        add_text(list, path, rules);
    }
    return !path || rules;
}

/* The archive comes first, since build tools go by its date. */
static bool write_files(session *s, const depfile *sources, const library *l, const roster *r,
                        const fact *report, string_list *files) {
    const generate_request *request = sources->request;
    arena *a = s->arena;
    const char *folder = request->output_folder;
    update_list list = {.arena = a};
    bytes content;
    if (!library_archive(a, l, &content, s->diag)) {
        return false;
    }
    add_file(&list, arena_format(a, "%s/lib%s.a", folder, l->name), content);
    if (request->shared || request->python) {
        if (!library_shared(a, l, s->clang, &content, s->diag)) {
            return false;
        }
        /* Python opens each module's library apart from the others, and never closes it. */
        add_file(&list, arena_format(a, "%s/lib%s.so", folder, l->name),
                 request->python ? elf_make_data_unique(a, content) : content);
    }
    add_text(&list, arena_format(a, "%s/%s.h", folder, l->name), library_header(a, l));
    add_text(&list, arena_format(a, "%s/%s.pc", folder, l->name), library_pkg_config(a, l));
    add_text(&list, arena_format(a, "%s/%s" DESCRIPTION_SUFFIX, folder, l->name),
             description_text(a, l, r, request->settings, request->setting_count, folder));
    if (request->python) {
        add_text(&list, arena_format(a, "%s/%s", folder, python_file_name(a, l)),
                 python_module(a, l));
    }
    if (request->fortran) {
        add_text(&list, arena_format(a, "%s/%s.f90", folder, l->name), fortran_module(a, l));
    }
    add_text(&list, arena_format(a, "%s/%s.report.html", folder, l->name), page_html(report));
    add_text(&list, arena_format(a, "%s/%s.report.json", folder, l->name), fact_json(report));
    if (!add_locks(s, arena_format(a, "%s/%s.lock", folder, l->name), request, r, &list)) {
        return false;
    }
    for (int i = 0; i < list.count; i++) {
        ARENA_PUSH(a, files->items, files->count, list.updates[i].path);
    }
    return add_depfile(sources, files, &list, s->diag) &&
           files_replace(list.updates, list.count, s->diag) &&
           depfile_date_products(sources, files, s->diag);
}

bool outputs_write(session *s, const depfile *sources, const library *l, const roster *r,
                   const fact *report, string_list *files) {
    const generate_request *request = sources->request;
    int handle = request->lock_path && !request->strict ? lock_hold(request->lock_path) : -1;
    bool written = write_files(s, sources, l, r, report, files);
    lock_release(request->lock_path, handle);
    return written;
}
