/* Gathers a library's objects into an archive, and links that into a shared library. */
#include "base/file.h"
#include "gen/package/archive.h"
#include "gen/package/device.h"
#include "gen/package/labels.h"
#include "gen/package/link.h"

#include <string.h>

static const char *const runtime_objects[] = {
#include "runtime/objects.inc"
};

typedef struct {
    arena *arena;
    archive_member *members;
    int count;
} collection;

/* Equal code has equal entry names, so a repeated name is a repeated object. */
static void add_once(collection *c, const char *name, bytes code) {
    for (int i = 0; i < c->count; i++) {
        if (strcmp(c->members[i].name, name) == 0) {
            return;
        }
    }
    ARENA_PUSH(c->arena, c->members, c->count, (archive_member){name, code});
}

static void add_kernel(collection *c, const library *l, const tuned_kernel *k,
                       const object *driver) {
    add_once(c, arena_format(c->arena, "%s.o", k->kernel->name),
             labels_apply(c->arena, l, driver->code, NULL));
    for (int i = 0; i < k->variant_count; i++) {
        const variant *v = &k->variants[i];
        for (int g = 0; g < v->plan->group_count; g++) {
            const object *o = &v->objects[g];
            add_once(c, arena_format(c->arena, "%s.o", o->entry),
                     labels_apply(c->arena, l, o->code, o->entry));
        }
    }
}

static const target *portable_target(const library *l) {
    return l->kernels[0].variants[l->kernels[0].variant_count - 1].target;
}

static bool needs_object(const library *l, const char *name) {
    if (starts_with(name, "blas-")) {
        return l->has_blas;
    }
    return !starts_with(name, "opencl-") || driver_device(l->kernels);
}

static bool add_runtime(collection *c, const library *l, diag *d) {
    bool is_x86 = portable_target(l)->architecture == ARCH_X86_64;
    const char *folder =
        arena_format(c->arena, "%s/%s", l->runtime_folder, is_x86 ? "x86_64" : "aarch64");
    for (int i = 0; i < COUNT_OF(runtime_objects); i++) {
        const char *path = arena_format(c->arena, "%s/%s", folder, runtime_objects[i]);
        bytes code;
        if (!needs_object(l, runtime_objects[i])) {
            continue;
        }
        if (!file_exists(path)) {
            return diag_fail(d, FAULT_ENVIRONMENT,
                             "%s is missing; copt builds a runtime only for architectures whose C "
                             "library headers are installed (Debian: libc6-dev-%s-cross)",
                             path, is_x86 ? "amd64" : "arm64");
        }
        if (!file_read(c->arena, path, &code, FAULT_ENVIRONMENT, d)) {
            return false;
        }
        add_once(c, arena_format(c->arena, "copt-runtime-%s", runtime_objects[i]), code);
    }
    return true;
}

bool library_archive(arena *a, const library *l, bytes *archive, diag *d) {
    collection c = {.arena = a};
    for (int i = 0; i < l->kernel_count; i++) {
        add_kernel(&c, l, &l->kernels[i], &l->drivers[i]);
    }
    return add_runtime(&c, l, d) && archive_write(a, c.members, c.count, archive, d);
}

bool library_shared(arena *a, const library *l, const char *clang, bytes *shared, diag *d) {
    link_job job = {.clang = clang, .triple = portable_target(l)->triple, .name = l->name};
    return library_archive(a, l, &job.archive, d) && link_shared(a, &job, shared, d);
}
