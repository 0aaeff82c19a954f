#include "tuner/worker/findings.h"

#include "runtime/opencl/site.h"

/* A recurrence may launch a kernel for every step. */
enum { MOST_LAUNCHES = 16 };

typedef struct {
    arena *arena;
    copt_cl_site *site;
    findings *findings;
} rehearsal;

static int64_t local_bytes(copt_cl_site *site, const copt_launch *launch) {
    cl_ulong size = 0;
    copt_cl_built *built = copt_cl_lock_program(site, launch->program);
    const copt_cl_kernel *found = built ? copt_cl_find_kernel(site, built, launch->kernel) : NULL;
    if (found) {
        copt_cl.GetKernelWorkGroupInfo(found->handle, site->device, CL_KERNEL_LOCAL_MEM_SIZE,
                                       sizeof size, &size, NULL);
    }
    if (built) {
        pthread_mutex_unlock(&built->lock);
    }
    return (int64_t)size;
}

static void note_launch(const copt_call *call, const copt_launch *launch) {
    const rehearsal *r = call->device;
    launch_facts noted = {.kernel = arena_strdup(r->arena, launch->kernel)};
    bool runs = r->findings->launch_count < MOST_LAUNCHES;
    for (int d = 0; d < 3; d++) {
        noted.global[d] = launch->global[d];
        noted.work_group[d] = launch->work_group[d];
        runs &= launch->global[d] > 0;
    }
    if (runs) {
        noted.local_bytes = local_bytes(r->site, launch);
        ARENA_PUSH(r->arena, r->findings->launches, r->findings->launch_count, noted);
    }
}

void findings_add_launches(arena *a, findings *f, int device_index, copt_entry entry,
                           copt_call call) {
    rehearsal r = {a, copt_cl_own_site(device_index), f};
    if (r.site) {
        call.launch = note_launch;
        call.device = &r;
        call.capability = r.site->capability;
        entry(&call);
    }
}

bytes findings_encode(arena *a, const findings *f) {
    text out = text_new(a);
    wire_put_integer(&out, f->scratch_bytes);
    wire_put_integer(&out, f->error_count);
    for (const output_error *e = f->errors; e < f->errors + f->error_count; e++) {
        wire_put_integer(&out, e->compared);
        wire_put_integer(&out, e->exact);
        wire_put_integer(&out, e->measured);
        wire_put_real(&out, e->largest_error);
        wire_put_real(&out, e->largest_bound);
        wire_put_real(&out, e->largest_value);
        wire_put_real(&out, e->mean_share);
        wire_put_real(&out, e->largest_share);
    }
    wire_put_integer(&out, f->launch_count);
    for (const launch_facts *l = f->launches; l < f->launches + f->launch_count; l++) {
        wire_put_string(&out, l->kernel);
        for (int d = 0; d < 3; d++) {
            wire_put_integer(&out, l->global[d]);
            wire_put_integer(&out, l->work_group[d]);
        }
        wire_put_integer(&out, l->local_bytes);
    }
    return (bytes){out.data, out.size};
}

static output_error take_error(wire_reader *in) {
    output_error e = {.compared = (int)wire_integer(in)};
    e.exact = (int)wire_integer(in);
    e.measured = (int)wire_integer(in);
    e.largest_error = wire_real(in);
    e.largest_bound = wire_real(in);
    e.largest_value = wire_real(in);
    e.mean_share = wire_real(in);
    e.largest_share = wire_real(in);
    return e;
}

static launch_facts take_launch(wire_reader *in, arena *a) {
    launch_facts l = {.kernel = wire_string(in, a)};
    for (int d = 0; d < 3; d++) {
        l.global[d] = wire_integer(in);
        l.work_group[d] = wire_integer(in);
    }
    l.local_bytes = wire_integer(in);
    return l;
}

findings findings_decode(arena *a, bytes message) {
    wire_reader in = {message, false};
    findings f = {.is_known = true, .scratch_bytes = wire_integer(&in)};
    for (int64_t count = wire_integer(&in); f.error_count < count && !in.failed;) {
        ARENA_PUSH(a, f.errors, f.error_count, take_error(&in));
    }
    for (int64_t count = wire_integer(&in); f.launch_count < count && !in.failed;) {
        ARENA_PUSH(a, f.launches, f.launch_count, take_launch(&in, a));
    }
    return in.failed || in.rest.size > 0 ? (findings){0} : f;
}
