/* A batch of transforms by one FFTW plan, measured before the timing. Compiled with
 * FFTW(name) for one precision. */
#include "bench/harness/harness.h"

#include <fftw3.h>
#include <stdlib.h>

#ifndef FFTW
#define FFTW(name) fftwf_##name
#endif

typedef struct {
    FFTW(plan) plan;
    void *in, *out;
    bool is_real;
} transforms;

static void run(void *context, int64_t calls) {
    const transforms *t = context;
    for (int64_t i = 0; i < calls; i++) {
        if (t->is_real) {
            FFTW(execute_dft_r2c)(t->plan, t->in, t->out);
        } else {
            FFTW(execute_dft)(t->plan, t->in, t->out);
        }
    }
}

/* Measuring overwrites the arrays, so it has its own, which are aligned as the job's are. */
static FFTW(plan) measure_plan(const job *j, bool is_real) {
    const int rows = (int)job_integer(j, "B");
    const int n = (int)job_integer(j, "N");
    void *in = aligned_alloc(4096, (j->bytes[0] + 4095) / 4096 * 4096);
    void *out = aligned_alloc(4096, (j->bytes[1] + 4095) / 4096 * 4096);
    const unsigned flags = FFTW_MEASURE | FFTW_PRESERVE_INPUT;
    FFTW(plan) plan = NULL;
    if (in && out && is_real) {
        plan =
            FFTW(plan_many_dft_r2c)(1, &n, rows, in, NULL, 1, n, out, NULL, 1, (n / 2) + 1, flags);
    } else if (in && out && job_says(j, "form", "plane")) {
        plan = FFTW(plan_dft_2d)(rows, n, in, out, FFTW_FORWARD, flags);
    } else if (in && out) {
        plan =
            FFTW(plan_many_dft)(1, &n, rows, in, NULL, 1, n, out, NULL, 1, n, FFTW_FORWARD, flags);
    }
    free(in);
    free(out);
    return plan;
}

bool contestant_run(const job *j) {
    const char *threads = getenv("OMP_NUM_THREADS");
    const int count = threads ? (int)strtol(threads, NULL, 10) : 1;
    if (count > 1 && FFTW(init_threads)()) {
        FFTW(plan_with_nthreads)(count);
    }
    transforms t = {
        .in = j->arrays[0], .out = j->arrays[1], .is_real = job_says(j, "form", "real")};
    t.plan = measure_plan(j, t.is_real);
    if (t.plan) {
        harness_serve(run, &t);
    }
    return t.plan != NULL;
}
