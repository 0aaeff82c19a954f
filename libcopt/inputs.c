#include "libcopt/inputs.h"

#include "gen/compile/device.h"
#include "gen/compile/dispatch.h"
#include "libcopt/blas.h"
#include "libcopt/lineup.h"
#include "libcopt/names.h"
#include "libcopt/profile.h"
#include "tuner/verify/files.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

enum { MAX_NAME_LENGTH = 200 };

static bool add_target(arena *a, inputs *in, const char *name, diag *d) {
    const target *t = target_resolve(a, name, d);
    if (!t) {
        return false;
    }
    for (int i = 0; i < in->target_count; i++) {
        const target *earlier = in->targets[i];
        if (strcmp(earlier->name, t->name) == 0) {
            return true;
        }
        if (earlier->architecture != t->architecture) {
            return diag_fail(d, FAULT_USAGE, "the targets %s and %s are of two architectures",
                             earlier->name, t->name);
        }
    }
    ARENA_PUSH(a, in->targets, in->target_count, t);
    return true;
}

/* On a host without the device, a lock's name for it stands in. */
static const target *resolve_device(arena *a, const lock *known, const char *name, diag *d) {
    diag asked = diag_new(a);
    const target *t = target_resolve(a, name, &asked);
    const char *start = arena_format(a, "%s+", name);
    const char *locked = NULL;
    for (int i = 0; asked.fault == FAULT_ENVIRONMENT && i < known->entry_count; i++) {
        const char *other = known->entries[i].target_name;
        if (!starts_with(other, start)) {
            continue;
        }
        if (locked && strcmp(locked, other) != 0) {
            diag_fail(d, FAULT_USAGE,
                      "this host has no such OpenCL device, and the lock has both %s and %s; give "
                      "one as the target",
                      locked, other);
            return NULL;
        }
        locked = other;
    }
    return t ? t : target_resolve(a, locked ? locked : name, d);
}

static bool add_device(arena *a, inputs *in, const char *name, diag *d) {
    const target *t = resolve_device(a, &in->lock, name, d);
    if (!t) {
        return false;
    }
    if (in->target_count == 0) {
        ARENA_PUSH(a, in->targets, in->target_count, t);
    }
    return strcmp(in->targets[0]->name, t->name) == 0 ||
           diag_fail(d, FAULT_USAGE,
                     "a library is tuned for one OpenCL device; COPT_DEVICE or the queue picks "
                     "another at run time");
}

bool inputs_retarget(arena *a, inputs *in, const string_list *names, diag *d) {
    in->targets = NULL;
    in->target_count = 0;
    bool ok = true;
    for (int i = 0; ok && i < names->count; i++) {
        ok = !device_is_named(names->items[i]) || add_device(a, in, names->items[i], d);
    }
    int device_count = in->target_count;
    for (int i = 0; ok && i < names->count; i++) {
        ok = device_is_named(names->items[i]) || add_target(a, in, names->items[i], d);
    }
    in->cpu_is_implied |= in->target_count == 1 && device_count == 1;
    return ok && (in->target_count > device_count || add_target(a, in, "native", d)) &&
           dispatch_order(a, in->targets + device_count, in->target_count - device_count, d);
}

static bool add_targets(arena *a, const generate_request *request, inputs *in, diag *d) {
    return inputs_retarget(a, in, &request->targets, d) &&
           (request->emit != EMIT_OPENCL || in->targets[0]->device ||
            diag_fail(d, FAULT_USAGE, "--emit opencl needs --target opencl"));
}

static bool add_spec(arena *a, const generate_request *request, inputs *in, const char *path,
                     diag *d) {
    const char *given = request->spec_text;
    const spec *read = given ? spec_parse(a, path, (bytes){given, strlen(given)}, request->settings,
                                          request->setting_count, d)
                             : spec_read(a, path, request->settings, request->setting_count, d);
    if (!read || !data_files_check(a, read->kernel, d)) {
        return false;
    }
    for (int i = 0; i < in->spec_count; i++) {
        if (!names_are_distinct(in->specs[i]->kernel, request->specs.items[i], read->kernel, d)) {
            return false;
        }
    }
    ARENA_PUSH(a, in->specs, in->spec_count, read);
    return true;
}

static bool check_name(const generate_request *request, diag *d) {
    const char *name = request->name;
    if (!name) {
        return request->specs.count == 1 || request->emit != EMIT_LIBRARY ||
               diag_fail(d, FAULT_USAGE, "several specs make one library: name it with --name");
    }
    return (strspn(name, LETTERS) > 0 && name[strspn(name, LETTERS "0123456789")] == '\0' &&
            strlen(name) <= MAX_NAME_LENGTH) ||
           diag_fail(d, FAULT_USAGE, "--name takes a C identifier, not '%s'", name);
}

static bool add_shapes(arena *a, const generate_request *request, inputs *in, diag *d) {
    return (!request->profile_path ||
            profile_apply(a, request->profile_path, in->specs, in->spec_count, d)) &&
           blas_add_shapes(a, &request->blas_shapes, in->specs, in->spec_count, d);
}

bool inputs_read(arena *a, const generate_request *request, inputs *result, diag *d) {
    *result = (inputs){0};
    if (request->strict && !request->lock_path) {
        return diag_fail(d, FAULT_USAGE, "--strict needs --lock FILE");
    }
    if (request->explore && (request_budget(request) == 0 || request->mpi)) {
        return diag_fail(d, FAULT_USAGE,
                         "--explore times kernels on this machine, and so does not go with "
                         "--no-tune, --strict, --emit, --mpi or a budget of 0");
    }
    bool ok = check_name(request, d) &&
              (!request->lock_path || lock_read(a, request->lock_path, &result->lock, d)) &&
              add_targets(a, request, result, d);
    for (int i = 0; ok && i < request->specs.count; i++) {
        ok = add_spec(a, request, result, request->specs.items[i], d);
    }
    for (int i = 0; ok && i < request->setting_count; i++) {
        ok = request->settings[i].used ||
             diag_fail(d, FAULT_USAGE, "--set: no spec has a size '%s'", request->settings[i].name);
    }
    if (!ok || !add_shapes(a, request, result, d)) {
        return false;
    }
    result->name = request->name ? request->name : result->specs[0]->kernel->name;
    if (!request->spec_text) {
        names_warn_of_hiding(a, result->name, d);
    }
    return true;
}
