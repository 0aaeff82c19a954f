#include "tuner/worker/check.h"

#include "tuner/reference/layout.h"
#include "tuner/verify/guard.h"
#include "tuner/worker/device.h"
#include "tuner/worker/watchdog.h"

#include <string.h>

/* A NaN as either float, and -1 as an integer. */
enum { POISON = 0xff, SCRATCH_ALIGNMENT = 64 };

/* If even this many bytes cannot be had, another candidate would fare no better. */
enum { MODEST_SCRATCH = 32 << 20 };

typedef struct {
    arena *arena;
    const kernel *kernel;
    const runnable *code;
    double patience;
    int threads;
    int runs;
    bool has_portable, is_portable; /* kernels for other devices, and whether they are to run */
    guarded scratch;
    findings *wanted;  /* until the first call has added to them */
    verdict complaint; /* about scratch or the device, which the verifier does not see */
} checked;

static bool is_poisoned(const unsigned char *from, const unsigned char *to) {
    for (; from < to; from++) {
        if (*from != POISON) {
            return false;
        }
    }
    return true;
}

/* Scratch lies against one guard page and then the other. What is left between it and the guards
 * shows the stray writes that raise no signal. */
static int call_with_scratch(checked *c, copt_call *call) {
    int64_t needed = runnable_scratch(c->code, call);
    if (needed < 0 || !guarded_reserve(&c->scratch, (size_t)needed, SCRATCH_ALIGNMENT)) {
        c->complaint = needed >= 0 && needed <= MODEST_SCRATCH
                           ? (verdict){OUTCOME_ABANDONED, "there is not enough memory for scratch"}
                           : (verdict){OUTCOME_WRONG, TOO_MUCH_SCRATCH};
        return -1;
    }
    const guarded *g = &c->scratch;
    guard_side side = c->runs++ % 2 ? GUARD_LOWER : GUARD_UPPER;
    unsigned char *start = guarded_place(g, (size_t)needed, SCRATCH_ALIGNMENT, side);
    memset(g->start, POISON, g->capacity);
    call->scratch = (char *)start;
    int status = runnable_call(c->code, call, 1);
    if (!is_poisoned(g->start, start) || !is_poisoned(start + needed, g->start + g->capacity)) {
        c->complaint = (verdict){OUTCOME_WRONG, STRAY_SCRATCH_WRITE};
    }
    return status;
}

static int call_on_device(checked *c, const copt_call *call) {
    device_group code = {c->code->group, c->code->scratch_size, c->is_portable};
    c->has_portable |= device_is_favoured(c->code->device_index, code.entry, call);
    verdict result = device_run_once(c->arena, c->code->device_index, c->kernel, &code, call->sizes,
                                     call->arrays, c->runs++ % 2);
    c->complaint = c->complaint.outcome ? c->complaint : result;
    return result.outcome == OUTCOME_OK ? 0 : -1;
}

static int call_anywhere(checked *c, copt_call *call) {
    if (c->code->guest) {
        guest_call order = {c->kernel, call->sizes, call->arrays, call->threads, c->runs++ % 2};
        return guest_run(c->code->guest, c->arena, &order, &c->complaint);
    }
    return c->code->group && c->code->uses_device ? call_on_device(c, call)
                                                  : call_with_scratch(c, call);
}

static void note_needs(checked *c, const copt_call *call) {
    const runnable *code = c->code;
    if (c->wanted && code->group) {
        c->wanted->scratch_bytes = code->scratch_size ? code->scratch_size(call) : 0;
    }
    if (c->wanted && code->group && code->uses_device) {
        findings_add_launches(c->arena, c->wanted, code->device_index, code->group, *call);
    }
    c->wanted = NULL;
}

/* The watchdog runs only here, so a slow reference is never taken for a hang. */
static int run_checked(void *context, const int64_t *sizes, void *const *arrays) {
    checked *c = context;
    copt_call call = call_prepare(sizes, arrays, c->threads);
    watchdog_arm(c->patience * (c->code->threaded ? c->threads : 1) + runnable_grace(c->code));
    int status = call_anywhere(c, &call);
    note_needs(c, &call);
    watchdog_disarm();
    return status;
}

static const char *verify(arena *a, const shelved *problem, check_depth depth, checked *c) {
    const char *wrong = verifier_check(problem->verifier, a, depth, run_checked, c);
    return c->complaint.outcome ? c->complaint.detail : wrong;
}

/* Of the outputs of one run on the timing data, whose sums round differently in another order.
 * NULL if there is no memory for that data. */
static const char *output_bits(arena *a, const shelved *problem, checked *c) {
    void *const *arrays = verifier_timing_arrays(problem->verifier);
    if (!arrays) {
        return NULL;
    }
    verifier_restore(problem->verifier);
    run_checked(c, problem->shape.sizes, arrays);
    text digests = text_new(a);
    for (int i = 0; i < problem->kernel->array_count; i++) {
        const array *x = &problem->kernel->arrays[i];
        layout l;
        if (x->role == ROLE_OUTPUT &&
            layout_of(x, &(bindings){.sizes = problem->shape.sizes}, &l)) {
            digest bits = digest_of(arrays[i], layout_bytes(&l));
            text_add(&digests, bits.hex);
        }
    }
    return digests.data;
}

static bool gives_bits(arena *a, const shelved *problem, checked *c, const char *expected) {
    const char *bits = output_bits(a, problem, c);
    return !bits || strcmp(bits, expected) == 0;
}

/* One thread, and an odd count above the tuned one, which divides nothing that that one does. */
static const char *verify_other_counts(arena *a, const shelved *problem, checked *c) {
    const int tuned = c->threads;
    const int counts[] = {1, (tuned + 1) | 1};
    const char *bits = problem->kernel->numerics.deterministic ? output_bits(a, problem, c) : NULL;
    for (int i = tuned == 1 ? 1 : 0; i < COUNT_OF(counts); i++) {
        c->threads = counts[i];
        const char *wrong = verify(a, problem, CHECK_QUICK, c);
        if (!wrong && bits && !gives_bits(a, problem, c, bits)) {
            wrong = arena_format(a,
                                 "the bits differ from those on %d, though the spec says "
                                 "deterministic",
                                 tuned);
        }
        if (wrong) {
            return arena_format(a, "on %d thread%s: %s", c->threads, c->threads == 1 ? "" : "s",
                                wrong);
        }
    }
    return NULL;
}

static verdict check(arena *a, const request *r, const shelved *problem, const runnable *code,
                     findings *wanted) {
    checked c = {a,
                 problem->kernel,
                 .code = code,
                 .patience = r->patience,
                 .threads = r->threads,
                 .wanted = wanted};
    const char *wrong = verify(a, problem, r->depth, &c);
    if (!wrong && r->depth == CHECK_THOROUGH && code->threaded) {
        wrong = verify_other_counts(a, problem, &c);
    }
    if (!wrong && r->depth == CHECK_THOROUGH && c.has_portable) {
        c.is_portable = true;
        wrong = verify(a, problem, CHECK_QUICK, &c);
        wrong = wrong ? arena_format(a, "with its kernels for other devices: %s", wrong) : NULL;
    }
    guarded_release(&c.scratch);
    if (verifier_lacked_memory(problem->verifier)) {
        return (verdict){OUTCOME_ABANDONED, wrong};
    }
    outcome failure = c.complaint.outcome ? c.complaint.outcome : OUTCOME_WRONG;
    return (verdict){wrong ? failure : OUTCOME_OK, wrong};
}

reply check_program(arena *a, const request *r, const shelved *problem, const runnable *code) {
    if (!r->wants_findings) {
        return (reply){.verdict = check(a, r, problem, code, NULL)};
    }
    findings found = {.scratch_bytes = -1};
    for (int i = 0; i < problem->kernel->array_count; i++) {
        found.error_count += problem->kernel->arrays[i].role == ROLE_OUTPUT;
    }
    found.errors = ARENA_NEW(a, output_error, found.error_count);
    verifier_measure_next(problem->verifier, found.errors);
    verdict result = check(a, r, problem, code, &found);
    return (reply){.verdict = result, .findings = findings_encode(a, &found)};
}
