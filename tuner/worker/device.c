#include "tuner/worker/device.h"

#include "gen/kernel/complex.h"
#include "tuner/machine/device.h"
#include "tuner/reference/layout.h"

#include <string.h>

/* The poison is a NaN as either float, so a stray read spoils the result too. */
enum { POISON = 0xff, MARGIN_BYTES = 16384, CALLS_IN_FLIGHT = 64, CHECKED_SLICES = 3 };

/* What follows the arrays in a stage's tables. */
enum { SCRATCH, COUNTERS, OWN_COPIES };

typedef struct device_copy {
    const char *name;
    char *host; /* NULL for the scratch and the counters */
    size_t bytes;
    cl_mem whole; /* with the margins */
    size_t sent, fetched;
} device_copy;

static verdict unbuilt(arena *a, const char *log) {
    /* Some drivers refuse at build time what others refuse at the launch. */
    bool is_unfit = log && strstr(log, "uses too much shared data");
    return (verdict){is_unfit ? OUTCOME_UNFIT : OUTCOME_UNCOMPILABLE,
                     arena_format(a, "the OpenCL driver does not build it:\n%.2000s",
                                  log ? log : "a launched kernel is missing")};
}

verdict device_build(arena *a, int device_index, const char *opencl) {
    copt_cl_site *site = copt_cl_own_site(device_index);
    copt_cl_built *built =
        site ? copt_cl_lock_program(site, &(copt_program){.source = opencl}) : NULL;
    if (!built) {
        return (verdict){OUTCOME_ABANDONED, "the OpenCL device cannot be opened"};
    }
    verdict result = built->handle ? (verdict){OUTCOME_OK, NULL} : unbuilt(a, built->log);
    pthread_mutex_unlock(&built->lock);
    copt_cl_drop_programs(site);
    return result;
}

static void note_program(const copt_call *call, const copt_launch *launch) {
    *(const copt_program **)call->device = launch->program;
}

static const copt_program *program_at(int capability, copt_entry entry, copt_call call) {
    const copt_program *last = NULL;
    call.launch = note_program;
    call.device = (void *)&last;
    call.capability = capability;
    entry(&call);
    return last;
}

bool device_is_favoured(int device_index, copt_entry entry, const copt_call *call) {
    const copt_cl_site *site = copt_cl_own_site(device_index);
    return site && program_at(site->capability, entry, *call) != program_at(0, entry, *call);
}

static verdict verdict_of(arena *a, const copt_cl_stream *stream) {
    if (stream->trouble == COPT_CL_UNBUILT) {
        return unbuilt(a, stream->log);
    }
    if (stream->trouble == COPT_CL_UNFIT) {
        return (verdict){OUTCOME_UNFIT, "the device does not allow its work-group"};
    }
    return (verdict){OUTCOME_CRASHED,
                     arena_format(a, "the device failed with OpenCL error %d", stream->error)};
}

/* True while nothing has failed. */
static bool goes_on(device_stage *s, cl_int error) {
    if (!copt_cl_check(&s->stream, error) && s->verdict.outcome == OUTCOME_OK) {
        s->verdict = verdict_of(s->arena, &s->stream);
    }
    return s->verdict.outcome == OUTCOME_OK;
}

/* Sends the array as far as byte `to`. */
static void send_up_to(device_stage *s, device_copy *c, size_t to) {
    if (c->whole && c->host && to > c->sent && goes_on(s, CL_SUCCESS)) {
        goes_on(s,
                copt_cl.EnqueueWriteBuffer(s->stream.queue, c->whole, CL_TRUE, s->margin + c->sent,
                                           to - c->sent, c->host + c->sent, 0, NULL, NULL));
        c->sent = to;
    }
}

void device_stage_load(device_stage *s, int which) {
    s->copies[which].sent = 0;
    send_up_to(s, &s->copies[which], s->copies[which].bytes);
}

static void fill(device_stage *s, cl_mem buffer, unsigned char byte, size_t from, size_t bytes) {
    goes_on(s, copt_cl.EnqueueFillBuffer(s->stream.queue, buffer, &byte, 1, from, bytes, 0, NULL,
                                         NULL));
}

static void place_copy(device_stage *s, int which) {
    device_copy *c = &s->copies[which];
    if (c->bytes == 0 || !goes_on(s, CL_SUCCESS)) {
        return;
    }
    cl_int error = CL_SUCCESS;
    size_t total = c->bytes + (2 * s->margin);
    c->whole =
        copt_cl.CreateBuffer(s->stream.site->context, CL_MEM_READ_WRITE, total, NULL, &error);
    if (!c->whole) {
        s->verdict = (verdict){OUTCOME_UNFIT,
                               arena_format(s->arena, "the device has no room for %s", c->name)};
        return;
    }
    cl_buffer_region inside = {s->margin, c->bytes};
    s->passed[which] =
        copt_cl.CreateSubBuffer(c->whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &inside, &error);
    if (goes_on(s, error)) {
        fill(s, c->whole, POISON, 0, total);
    }
    if (which == s->count + COUNTERS && goes_on(s, CL_SUCCESS)) {
        fill(s, c->whole, 0, s->margin, c->bytes);
        s->stream.counters = s->passed[which];
    }
}

static void measure_arrays(device_stage *s, const kernel *k, void *const *arrays) {
    int64_t *scalars = ARENA_NEW(s->arena, int64_t, k->array_count);
    for (int i = 0; i < s->count; i++) {
        const array *x = &k->arrays[i];
        if (is_passed_by_value(x)) {
            s->passed[i] = arrays[i];
            scalars[i] =
                type_table[x->type].is_float ? 0 : element_read(x->type, arrays[i], 0).first;
        }
    }
    for (int i = 0; i < s->count; i++) {
        layout l;
        if (!s->passed[i] && layout_of(&k->arrays[i], &(bindings){s->sizes, scalars, NULL}, &l)) {
            s->copies[i] = (device_copy){k->arrays[i].name, arrays[i], .bytes = layout_bytes(&l)};
        }
    }
    s->copies[s->count + SCRATCH].name = "its scratch memory";
    s->copies[s->count + COUNTERS].name = "its counters";
}

static void rehearse(device_stage *s, const device_group *code) {
    copt_call call = copt_cl_call(&s->stream, s->sizes, s->passed, NULL);
    s->stream.is_rehearsal = true;
    code->entry(&call);
    s->stream.is_rehearsal = false;
    size_t needed = code->scratch_size ? (size_t)code->scratch_size(&call) : 0;
    size_t *scratch = &s->copies[s->count + SCRATCH].bytes;
    *scratch = needed > *scratch ? needed : *scratch;
    *scratch = *scratch > INT64_MAX ? INT64_MAX : *scratch;
    s->copies[s->count + COUNTERS].bytes =
        s->stream.wants_counters ? COPT_COUNTERS * sizeof(cl_uint) : 0;
}

device_stage device_stage_open(arena *a, int device_index, const kernel *k, const int64_t *sizes,
                               void *const *arrays, const device_group *groups, int group_count) {
    device_stage s = {a, .sizes = sizes, .count = kernel_argument_count(k)};
    s.passed = ARENA_NEW(a, void *, s.count + OWN_COPIES);
    s.copies = ARENA_NEW(a, device_copy, s.count + OWN_COPIES);
    copt_cl_site *site = copt_cl_own_site(device_index);
    s.stream = (copt_cl_stream){site, .is_portable = groups->is_portable, .keeps_events = true};
    s.stream.queue = site ? copt_cl.CreateCommandQueue(site->context, site->device,
                                                       CL_QUEUE_PROFILING_ENABLE, NULL)
                          : NULL;
    if (!s.stream.queue) {
        s.verdict = (verdict){OUTCOME_ABANDONED, "the OpenCL device cannot be opened"};
        return s;
    }
    /* Oclgrind checks bounds exactly, but only those of whole buffers. */
    s.margin = strstr(copt_cl_identify(site->device).text, "Oclgrind") ? 0 : MARGIN_BYTES;
    measure_arrays(&s, k, arrays);
    for (int i = 0; i < group_count; i++) {
        rehearse(&s, &groups[i]);
    }
    for (int i = 0; i < s.count + OWN_COPIES; i++) {
        place_copy(&s, i);
    }
    goes_on(&s, CL_SUCCESS);
    return s;
}

void device_stage_close(device_stage *s) {
    if (!s->stream.queue) {
        return;
    }
    copt_cl.Finish(s->stream.queue);
    for (int i = 0; i < s->count + OWN_COPIES; i++) {
        if (s->copies[i].whole && s->passed[i]) {
            copt_cl.ReleaseMemObject(s->passed[i]);
        }
        if (s->copies[i].whole) {
            copt_cl.ReleaseMemObject(s->copies[i].whole);
        }
    }
    copt_cl.ReleaseCommandQueue(s->stream.queue);
}

static double run_batch(device_stage *s, const device_group *code, int calls) {
    copt_cl_stream streams[CALLS_IN_FLIGHT];
    for (int i = 0; i < calls; i++) {
        streams[i] = s->stream;
        copt_call call =
            copt_cl_call(&streams[i], s->sizes, s->passed, s->passed[s->count + SCRATCH]);
        code->entry(&call);
        goes_on(s, streams[i].error);
    }
    goes_on(s, copt_cl.Finish(s->stream.queue));
    double seconds = 0;
    for (int i = 0; i < calls; i++) {
        seconds += stream_seconds(&streams[i]);
        goes_on(s, streams[i].error);
        copt_cl_stream_end(&streams[i]);
    }
    return seconds;
}

double device_stage_run(device_stage *s, const device_group *code, int64_t calls) {
    double seconds = 0;
    for (; calls > 0 && goes_on(s, CL_SUCCESS); calls -= CALLS_IN_FLIGHT) {
        seconds += run_batch(s, code, calls < CALLS_IN_FLIGHT ? (int)calls : CALLS_IN_FLIGHT);
    }
    return goes_on(s, CL_SUCCESS) ? seconds : 1;
}

static bool fetch(device_stage *s, const device_copy *c, size_t from, size_t bytes, void *to) {
    return goes_on(s, CL_SUCCESS) &&
           goes_on(s, copt_cl.EnqueueReadBuffer(s->stream.queue, c->whole, CL_TRUE, from, bytes, to,
                                                0, NULL, NULL));
}

static void check_margin(device_stage *s, const device_copy *c, size_t from, const char *side) {
    unsigned char seen[MARGIN_BYTES];
    if (s->margin > 0 && fetch(s, c, from, s->margin, seen) &&
        (seen[0] != POISON || memcmp(seen, seen + 1, s->margin - 1) != 0)) {
        s->verdict =
            (verdict){OUTCOME_WRONG, arena_format(s->arena, "it writes %s %s", side, c->name)};
    }
}

static void fetch_up_to(device_stage *s, device_copy *c, size_t to) {
    to = to < c->sent ? to : c->sent;
    if (to > c->fetched) {
        fetch(s, c, s->margin + c->fetched, to - c->fetched, c->host + c->fetched);
        c->fetched = to;
    }
}

static void check_counters(device_stage *s) {
    const device_copy *c = &s->copies[s->count + COUNTERS];
    cl_uint seen[COPT_COUNTERS];
    if (c->whole && fetch(s, c, s->margin, sizeof seen, seen) &&
        (seen[0] != 0 || memcmp(seen, seen + 1, sizeof seen - sizeof *seen) != 0)) {
        s->verdict = (verdict){OUTCOME_WRONG, "it does not leave its counters at 0"};
    }
}

static void launch_in_slices(const copt_call *call, const copt_launch *launch) {
    device_stage *s = call->device;
    int64_t count = copt_cl_most_slices(launch);
    count = count < CHECKED_SLICES ? count : CHECKED_SLICES;
    for (int64_t number = 0; number < count; number++) {
        copt_cl_slice slice = copt_cl_slice_of(launch, number, count);
        for (int i = 0; i < s->count; i++) {
            send_up_to(s, &s->copies[i], copt_cl_touched(&slice, i, s->copies[i].bytes));
        }
        copt_cl_enqueue(&s->stream, call, &slice, NULL);
        for (int i = 0; i < s->count; i++) {
            fetch_up_to(s, &s->copies[i], copt_cl_finished(&slice, i, s->copies[i].bytes));
        }
    }
}

static void run_in_slices(device_stage *s, const device_group *code) {
    copt_call call = copt_cl_call(&s->stream, s->sizes, s->passed, s->passed[s->count + SCRATCH]);
    call.launch = launch_in_slices;
    call.device = s;
    if (goes_on(s, CL_SUCCESS)) {
        code->entry(&call);
        stream_seconds(&s->stream); /* a fault may show only in the kernel's own event */
    }
    copt_cl_stream_end(&s->stream);
}

verdict device_run_once(arena *a, int device_index, const kernel *k, const device_group *code,
                        const int64_t *sizes, void *const *arrays, bool in_slices) {
    device_stage s = device_stage_open(a, device_index, k, sizes, arrays, code, 1);
    if (in_slices) {
        run_in_slices(&s, code);
    } else {
        for (int i = 0; i < s.count; i++) {
            device_stage_load(&s, i);
        }
        device_stage_run(&s, code, 1);
    }
    for (device_copy *c = s.copies; c < s.copies + s.count + OWN_COPIES; c++) {
        if (c->whole) {
            check_margin(&s, c, 0, "before the start of");
            check_margin(&s, c, s.margin + c->bytes, "past the end of");
        }
        fetch_up_to(&s, c, c->bytes);
    }
    check_counters(&s);
    goes_on(&s, CL_SUCCESS);
    device_stage_close(&s);
    return s.verdict;
}
