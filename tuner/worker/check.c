#include "tuner/worker/check.h"

#include "tuner/verify/guard.h"
#include "tuner/worker/watchdog.h"

#include <string.h>

/* A NaN as either float, and -1 as an integer. */
enum { POISON = 0xff, SCRATCH_ALIGNMENT = 64 };

typedef struct {
    const runnable *code;
    double patience;
    int threads;
    int runs;
    guarded scratch;
    const char *complaint; /* about scratch, which the verifier does not see */
} trial;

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
static int call_with_scratch(trial *t, copt_call *call) {
    int64_t needed = runnable_scratch(t->code, call);
    if (needed < 0 || !guarded_reserve(&t->scratch, (size_t)needed, SCRATCH_ALIGNMENT)) {
        t->complaint = "it asks for more scratch memory than there is";
        return -1;
    }
    const guarded *g = &t->scratch;
    guard_side side = t->runs++ % 2 ? GUARD_LOWER : GUARD_UPPER;
    unsigned char *start = guarded_place(g, (size_t)needed, SCRATCH_ALIGNMENT, side);
    memset(g->start, POISON, g->capacity);
    call->scratch = (char *)start;
    int status = runnable_call(t->code, call, 1);
    if (!is_poisoned(g->start, start) || !is_poisoned(start + needed, g->start + g->capacity)) {
        t->complaint = "it writes outside its scratch memory";
    }
    return status;
}

/* The watchdog runs only here, so a slow reference is never taken for a hang. */
static int run_trial(void *context, const int64_t *sizes, void *const *arrays) {
    trial *t = context;
    copt_call call = call_prepare(sizes, arrays, t->threads);
    watchdog_arm(t->patience * (t->code->threaded ? t->threads : 1));
    int status = call_with_scratch(t, &call);
    watchdog_disarm();
    return status;
}

static const char *verify(arena *a, const shelved *problem, check_depth depth, trial *t) {
    const char *wrong = verifier_check(problem->verifier, a, depth, run_trial, t);
    return t->complaint ? t->complaint : wrong;
}

static size_t span_bytes(const array *x, const shape *s) {
    bindings values = {.sizes = s->sizes};
    int64_t last = 0;
    for (int i = 0; i < x->rank; i++) {
        int64_t extent = 0;
        int64_t stride = 0;
        if (!expr_evaluate(x->extents[i], &values, &extent) ||
            !expr_evaluate(x->strides[i], &values, &stride) || extent == 0) {
            return 0;
        }
        last += (extent - 1) * stride;
    }
    return (size_t)(last + 1) * (size_t)type_table[x->type].bytes;
}

/* Of the outputs of one run on the timing data, whose sums round differently in another order. */
static const char *output_bits(arena *a, const shelved *problem, trial *t) {
    void *const *arrays = verifier_timing_arrays(problem->verifier);
    verifier_restore(problem->verifier);
    run_trial(t, problem->shape.sizes, arrays);
    text digests = text_new(a);
    for (int i = 0; i < problem->kernel->array_count; i++) {
        const array *x = &problem->kernel->arrays[i];
        if (x->role == ROLE_OUTPUT) {
            digest bits = digest_of(arrays[i], span_bytes(x, &problem->shape));
            text_add(&digests, bits.hex);
        }
    }
    return digests.data;
}

/* One thread, and an odd count above the tuned one, which divides nothing that that one does. */
static const char *verify_other_counts(arena *a, const shelved *problem, trial *t) {
    const int tuned = t->threads;
    const int counts[] = {1, (tuned + 1) | 1};
    const char *bits = problem->kernel->numerics.deterministic ? output_bits(a, problem, t) : NULL;
    for (int i = tuned == 1 ? 1 : 0; i < COUNT_OF(counts); i++) {
        t->threads = counts[i];
        const char *wrong = verify(a, problem, CHECK_QUICK, t);
        if (!wrong && bits && strcmp(bits, output_bits(a, problem, t)) != 0) {
            wrong = arena_format(a,
                                 "the bits differ from those on %d, though the spec says "
                                 "deterministic",
                                 tuned);
        }
        if (wrong) {
            return arena_format(a, "on %d thread%s: %s", t->threads, t->threads == 1 ? "" : "s",
                                wrong);
        }
    }
    return NULL;
}

verdict check_program(arena *a, const request *r, const shelved *problem, const runnable *code) {
    trial t = {.code = code, .patience = r->patience, .threads = r->threads};
    const char *wrong = verify(a, problem, r->depth, &t);
    if (!wrong && r->depth == CHECK_THOROUGH && code->threaded) {
        wrong = verify_other_counts(a, problem, &t);
    }
    guarded_release(&t.scratch);
    return (verdict){wrong ? OUTCOME_WRONG : OUTCOME_OK, wrong};
}
