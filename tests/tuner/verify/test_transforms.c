/* The bound on a Fourier transform passes a plain one in f32, and little else. */
#include "tests/tuner/verify/checks.h"

#include <complex.h>
#include <criterion/criterion.h>
#include <math.h>

enum { LENGTH = 65536 };

static const char spec[] = "name: t\ninputs:\n  x: c64[65536]\noutputs:\n  y: c64[65536]\n"
                           "compute: y[j] = dft(x[j] for j)\n";

typedef enum { SOUND, DROPS_A_TERM, ROUGH_TWIDDLES, TURNS_BACKWARD } flaw;

static void transform(flaw f, const float complex *x, int64_t step, float complex *y) {
    const int64_t half = LENGTH / step / 2;
    if (half == 0) {
        *y = *x;
        return;
    }
    transform(f, x, 2 * step, y);
    transform(f, x + step, 2 * step, y + half);
    for (int64_t k = 0; k < half; k++) {
        double angle = (f == TURNS_BACKWARD ? M_PI : -M_PI) * (double)k / (double)half;
        angle = f == ROUGH_TWIDDLES ? round(angle * 0x1p14) / 0x1p14 : angle;
        const float complex turned = y[half + k] * (float complex)cexp(angle * I);
        y[half + k] = y[k] - turned;
        y[k] += turned;
    }
}

static int run(void *context, const int64_t *sizes, void *const *arrays) {
    (void)sizes;
    const flaw f = *(const flaw *)context;
    const float complex *x = arrays[0];
    float complex *y = arrays[1];
    transform(f, x, 1, y);
    for (int k = 0; f == DROPS_A_TERM && k < LENGTH; k++) {
        y[k] -= x[0];
    }
    return 0;
}

Test(transforms, radix_two_in_single_precision_passes) {
    expect_right(spec, (shape){{0}}, run, &(flaw){SOUND});
}

Test(transforms, a_dropped_term_rough_twiddles_and_the_wrong_direction_fail) {
    for (flaw f = DROPS_A_TERM; f <= TURNS_BACKWARD; f++) {
        cr_expect_not_null(complaint_about(spec, (shape){{0}}, CHECK_QUICK, run, &f), "flaw %d", f);
    }
}
