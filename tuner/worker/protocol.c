#include "tuner/worker/protocol.h"

#include <string.h>

static const char greeting[] = "copt " COPT_VERSION " worker 2";

static text begin_message(arena *a) {
    text out = text_new(a);
    wire_put_string(&out, greeting);
    return out;
}

static wire_reader open_message(arena *a, bytes message) {
    wire_reader in = {message, false};
    if (strcmp(wire_string(&in, a), greeting) != 0) {
        in = (wire_reader){{"", 0}, true};
    }
    return in;
}

static bool read_whole(const wire_reader *in) {
    return !in->failed && in->rest.size == 0;
}

static int take_below(wire_reader *in, int64_t limit) {
    int64_t value = wire_integer(in);
    in->failed |= value < 0 || value >= limit;
    return in->failed ? 0 : (int)value;
}

/* Every item takes up some of the message, which bounds what a damaged count can allocate. */
static int take_count(wire_reader *in) {
    return take_below(in, (int64_t)in->rest.size + 1);
}

static void put_optional(text *out, const char *string) {
    wire_put_integer(out, string != NULL);
    wire_put_string(out, string ? string : "");
}

static const char *take_optional(wire_reader *in, arena *a) {
    bool present = wire_integer(in);
    const char *string = wire_string(in, a);
    return present ? string : NULL;
}

static void put_object(text *out, const object *o) {
    wire_put_bytes(out, o->code.data ? o->code : (bytes){"", 0});
    put_optional(out, o->entry);
    put_optional(out, o->scratch);
    wire_put_integer(out, o->threaded);
    wire_put_integer(out, o->for_device);
    wire_put_integer(out, o->device_index);
}

/* The code is followed by a NUL, since it may be text. */
static object take_object(wire_reader *in, arena *a) {
    bytes code = wire_bytes(in);
    text copy = text_new(a);
    text_add_bytes(&copy, code.data, code.size);
    object o = {.code = {copy.data, copy.size}};
    o.entry = take_optional(in, a);
    o.scratch = take_optional(in, a);
    o.threaded = wire_integer(in);
    o.for_device = wire_integer(in);
    o.device_index = (int)wire_integer(in);
    return o;
}

static void put_job(text *out, const compile_job *job) {
    wire_put_string(out, job->clang);
    wire_put_string(out, job->target->name);
    wire_put_string(out, job->source);
    put_optional(out, job->label);
    wire_put_integer(out, job->stage);
}

static void take_job(wire_reader *in, arena *a, compile_job *job) {
    diag unknown_target = diag_new(a);
    job->clang = wire_string(in, a);
    job->target = target_resolve(a, wire_string(in, a), &unknown_target);
    job->source = wire_string(in, a);
    job->label = take_optional(in, a);
    job->stage = (compile_stage)take_below(in, STAGE_ASSEMBLY + 1);
    in->failed |= !job->target;
}

static void put_run(text *out, const request *r) {
    wire_put_bytes(out, r->kernel);
    wire_put_bytes(out, r->programs);
    put_optional(out, r->emulator.qemu);
    put_optional(out, r->emulator.linker);
    put_optional(out, r->emulator.guest);
    wire_put_integer(out, (int64_t)r->emulator.features);
    for (int i = 0; i < MAX_SIZES; i++) {
        wire_put_integer(out, r->shape.sizes[i]);
    }
    wire_put_integer(out, r->threads);
    wire_put_integer(out, r->depth);
    wire_put_real(out, r->seconds);
    wire_put_real(out, r->give_up);
    wire_put_integer(out, r->wants_findings);
    wire_put_integer(out, r->skew);
}

static void take_run(wire_reader *in, arena *a, request *r) {
    r->kernel = wire_bytes(in);
    r->programs = wire_bytes(in);
    r->emulator.qemu = take_optional(in, a);
    r->emulator.linker = take_optional(in, a);
    r->emulator.guest = take_optional(in, a);
    r->emulator.features = (uint64_t)wire_integer(in);
    for (int i = 0; i < MAX_SIZES; i++) {
        r->shape.sizes[i] = wire_integer(in);
    }
    r->threads = take_below(in, INT32_MAX);
    r->depth = (check_depth)take_below(in, CHECK_THOROUGH + 1);
    r->seconds = wire_real(in);
    r->give_up = wire_real(in);
    r->wants_findings = wire_integer(in);
    r->skew = take_below(in, 64);
}

bytes request_encode(arena *a, const request *r) {
    text out = begin_message(a);
    wire_put_integer(&out, r->kind);
    wire_put_real(&out, r->patience);
    if (r->kind == REQUEST_COMPILE) {
        put_job(&out, &r->job);
        wire_put_integer(&out, r->has_device);
        wire_put_integer(&out, r->keeps_clang);
    } else {
        put_run(&out, r);
    }
    return (bytes){out.data, out.size};
}

bool request_decode(arena *a, bytes message, request *r) {
    wire_reader in = open_message(a, message);
    *r = (request){.kind = (request_kind)take_below(&in, REQUEST_TIME + 1)};
    r->patience = wire_real(&in);
    if (r->kind == REQUEST_COMPILE) {
        take_job(&in, a, &r->job);
        r->has_device = wire_integer(&in);
        r->keeps_clang = wire_integer(&in);
    } else {
        take_run(&in, a, r);
    }
    return read_whole(&in);
}

bytes reply_encode(arena *a, const reply *r) {
    text out = begin_message(a);
    wire_put_integer(&out, r->fault);
    wire_put_integer(&out, r->verdict.outcome);
    put_optional(&out, r->verdict.detail);
    wire_put_integer(&out, r->is_last);
    put_object(&out, &r->object);
    wire_put_bytes(&out, r->findings.data ? r->findings : (bytes){"", 0});
    wire_put_integer(&out, r->timing_count);
    for (int i = 0; i < r->timing_count; i++) {
        wire_put_real(&out, r->timings[i].best);
        wire_put_real(&out, r->timings[i].median);
        wire_put_real(&out, r->timings[i].typical);
        wire_put_integer(&out, r->timings[i].samples);
    }
    return (bytes){out.data, out.size};
}

bool reply_decode(arena *a, bytes message, reply *r) {
    wire_reader in = open_message(a, message);
    *r = (reply){.fault = (fault)take_below(&in, FAULT_INTERNAL + 1)};
    r->verdict.outcome = (outcome)take_below(&in, OUTCOME_ABANDONED + 1);
    r->verdict.detail = take_optional(&in, a);
    r->is_last = wire_integer(&in);
    r->object = take_object(&in, a);
    r->findings = wire_bytes(&in);
    r->timing_count = take_count(&in);
    r->timings = ARENA_NEW(a, timing, r->timing_count);
    for (int i = 0; i < r->timing_count; i++) {
        r->timings[i].best = wire_real(&in);
        r->timings[i].median = wire_real(&in);
        r->timings[i].typical = wire_real(&in);
        r->timings[i].samples = take_below(&in, INT32_MAX);
    }
    return read_whole(&in);
}

bytes programs_encode(arena *a, const program *programs, int count) {
    text out = text_new(a);
    wire_put_integer(&out, count);
    for (const program *p = programs; p < programs + count; p++) {
        wire_put_integer(&out, p->is_driver);
        wire_put_integer(&out, p->object_count);
        for (int i = 0; i < p->object_count; i++) {
            put_object(&out, &p->objects[i]);
        }
    }
    return (bytes){out.data, out.size};
}

int programs_decode(arena *a, bytes message, const program **programs) {
    wire_reader in = {message, false};
    int count = take_count(&in);
    program *list = ARENA_NEW(a, program, count);
    for (program *p = list; p < list + count; p++) {
        p->is_driver = wire_integer(&in);
        p->object_count = take_count(&in);
        object *objects = ARENA_NEW(a, object, p->object_count);
        for (int i = 0; i < p->object_count; i++) {
            objects[i] = take_object(&in, a);
        }
        p->objects = objects;
        in.failed |= p->object_count == 0 || !objects[0].entry;
    }
    *programs = list;
    return read_whole(&in) ? count : 0;
}
