/* A call of the C library for each value would take most of the time. So each block of neighbours
 * gets cheap estimates in double, and the library judges every result that they do not show to be
 * better than the worst so far. A poor estimate costs time, since the result then looks wrong. */
#include "tests/maths/exhaustive.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

enum { BLOCK = 1024, BLOCKS = 1 << 22 };

/* In ULP: how far an estimate may be from the library's value. */
static const double SLACK = 0.01;

typedef struct {
    const subject *subject;
    const reference *reference;
    int64_t block, stride;
    finding worst;
    pthread_t thread;
    bool started;
    double spacing, sines[BLOCK], cosines[BLOCK]; /* of the multiples of `spacing` */
} sweep;

static double ulp_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits &= UINT64_C(0x7ff) << 52;
    memcpy(&value, &bits, sizeof bits);
    return (value < FLT_MIN ? FLT_MIN : value) * FLT_EPSILON;
}

/* By the angle-sum formulas. Near a zero they cancel, so there they give no estimate. */
static void estimate_periodic(sweep *s, const float *x, double *estimates) {
    double spacing = (double)x[1] - x[0];
    if (spacing != s->spacing) {
        s->spacing = spacing;
        for (int i = 0; i < BLOCK; i++) {
            s->sines[i] = sin(i * spacing);
            s->cosines[i] = cos(i * spacing);
        }
    }
    double first_sine = sin((double)x[0]), first_cosine = cos((double)x[0]);
    bool is_sin = s->reference->unary == sin, is_cos = s->reference->unary == cos;
    for (int i = 0; i < BLOCK; i++) {
        double sine = first_sine * s->cosines[i] + first_cosine * s->sines[i];
        double cosine = first_cosine * s->cosines[i] - first_sine * s->sines[i];
        double estimate = is_sin ? sine : is_cos ? cosine : sine / cosine;
        estimates[i] = fabs(sine * cosine) > 1e-5 ? estimate : DBL_MAX;
    }
}

/* By the parabola through three of the library's values, if a fourth bears it out. Outside these
 * functions' domains and beyond their limits, all four are the same. */
static bool estimate_smooth(const reference *r, const float *x, double *estimates) {
    enum { THIRD = (BLOCK - 1) / 3 };
    double y[4];
    bool flat = true;
    for (int i = 0; i < 4; i++) {
        y[i] = r->unary(x[i * THIRD]);
        flat &= y[i] == y[0] || (isnan(y[i]) && isnan(y[0]));
    }
    /* Adding -0 leaves every value as it is, either zero too. */
    double start = y[0], slope = flat ? -0.0 : (y[1] - y[0]) / THIRD;
    double bend = flat ? -0.0 : (y[2] - 2 * y[1] + y[0]) / (2 * THIRD * THIRD);
    slope -= flat ? 0 : THIRD * bend;
    for (int i = 0; i < BLOCK; i++) {
        estimates[i] = start + i * (slope + i * bend);
    }
    /* Rounding makes steps, which four values cannot rule out unless they are equal. */
    return flat || (r->bound > 0 && fabs(estimates[BLOCK - 1] - y[3]) < SLACK / 2 * ulp_of(y[3]));
}

static void estimate(sweep *s, const float *x, double *estimates) {
    if (s->reference->periodic && fabsf(x[0]) >= 1 && isfinite(x[0])) {
        estimate_periodic(s, x, estimates);
    } else if (!estimate_smooth(s->reference, x, estimates)) {
        for (int i = 0; i < BLOCK; i++) {
            estimates[i] = s->reference->unary(x[i]);
        }
    }
}

/* Without branches, so that the loop over a block is vectorised. */
static inline bool is_doubtful(float got, double estimate, double tolerance) {
    float rounded = (float)estimate;
    bool special = (rounded == 0) | (fabsf(rounded) == 1) | (fabsf(rounded) > FLT_MAX);
    bool near = !special & (fabs(got - estimate) < tolerance * ulp_of(estimate));
    bool same_sign = copysignf(1, got) == copysignf(1, rounded);
    return !((same_sign & (near | (got == rounded))) | ((got != got) & (rounded != rounded)));
}

static void check_block(sweep *s) {
    float x[BLOCK], got[BLOCK];
    double estimates[BLOCK];
    for (uint32_t i = 0; i < BLOCK; i++) {
        uint32_t bits = (uint32_t)s->block * BLOCK + i;
        memcpy(&x[i], &bits, sizeof bits);
    }
    s->subject->loops[0](x, x, got, BLOCK);
    estimate(s, x, estimates);
    double tolerance = s->worst.error - SLACK;
    int doubts = 0;
    for (int i = 0; i < BLOCK; i++) {
        doubts += is_doubtful(got[i], estimates[i], tolerance);
    }
    for (int i = 0; doubts > 0 && i < BLOCK; i++) {
        if (is_doubtful(got[i], estimates[i], tolerance)) {
            reference_judge(s->reference, 4, (finding){.first = x[i], .got = got[i]}, &s->worst);
        }
    }
}

static void *run_sweep(void *context) {
    sweep *s = context;
    for (; s->block < BLOCKS && isfinite(s->worst.error); s->block += s->stride) {
        check_block(s);
    }
    return NULL;
}

finding exhaustive_check(const subject *s, const reference *r, int part, int parts, int threads) {
    sweep sweeps[threads];
    for (int i = 0; i < threads; i++) {
        sweeps[i] =
            (sweep){s, r, .block = part + (int64_t)i * parts, .stride = (int64_t)parts * threads};
        sweeps[i].started = pthread_create(&sweeps[i].thread, NULL, run_sweep, &sweeps[i]) == 0;
    }
    finding worst = {0};
    for (int i = 0; i < threads; i++) {
        if (sweeps[i].started) {
            pthread_join(sweeps[i].thread, NULL);
        } else {
            run_sweep(&sweeps[i]);
        }
        if (sweeps[i].worst.error > worst.error) {
            worst = sweeps[i].worst;
        }
    }
    return worst;
}
