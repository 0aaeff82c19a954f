/* Complex functions and transforms, beside the C library's and the defining sum. */
#include "tests/support/generated.h"
#include "tests/support/workspace.h"

#include <complex.h>
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>

TestSuite(complex_values, .init = workspace_enter, .fini = workspace_leave);

typedef double complex number;

/* Unlike re + im * I, it keeps infinities and the sign of a zero. */
static number pair(double re, double im) {
    return __builtin_complex(re, im);
}

static void *generate(const char *arrays, const char *formulas) {
    const char *spec =
        arena_format(workspace_arena(), "name: k\n%s\ncompute: %s\n", arrays, formulas);
    return dlsym(generated_open(spec), "k");
}

static bool is_near(number value, number right, double tolerance) {
    return value == right || cabs(value - right) <= tolerance * cabs(right);
}

Test(complex_values, functions_match_the_c_library) {
    enum { POINTS = 6, FUNCTIONS = 10 };
    const number z[POINTS] = {pair(1.5, -2),  pair(-4, 0),       pair(-4, -0.0),
                              pair(0, 1e-30), pair(-0.25, 0.75), pair(3, 20)};
    int (*run)(number, const number *, number *) = NULL;
    *(void **)&run = generate(
        "inputs: {w: c128, z: 'c128[6]'}\noutputs: {y: 'c128[10, 6]'}",
        "y[f, i] = where(f == 0, z[i] / w, where(f == 1, sqrt(z[i]), where(f == 2, exp(z[i]), "
        "where(f == 3, log(z[i]), where(f == 4, sin(z[i]), where(f == 5, cos(z[i]), "
        "where(f == 6, tan(z[i]), where(f == 7, tanh(z[i]), where(f == 8, z[i] ** w, "
        "z[i] ** -3)))))))))");
    const number w = pair(0.5, -1.25);
    number y[FUNCTIONS][POINTS];
    cr_assert_eq(run(w, z, y[0]), 0);
    for (int i = 0; i < POINTS; i++) {
        const number x = z[i];
        const number right[FUNCTIONS] = {x / w,   csqrt(x), cexp(x),  clog(x),    csin(x),
                                         ccos(x), ctan(x),  ctanh(x), cpow(x, w), 1 / (x * x * x)};
        for (int f = 0; f < FUNCTIONS; f++) {
            cr_expect(is_near(y[f][i], right[f], 1e-13), "function %d at point %d", f, i);
        }
    }
}

Test(complex_values, magnitudes_and_quotients_keep_the_whole_range) {
    const float complex z[] = {(float complex)pair(3e30F, 4e30F),
                               (float complex)pair(3e-30F, 4e-30F),
                               (float complex)pair(NAN, INFINITY)};
    int (*run)(const float complex *, float *, float complex *) = NULL;
    *(void **)&run = generate("inputs: {z: 'c64[3]'}\noutputs: {m: 'f32[3]', q: 'c64[2]'}",
                              "['m[i] = abs(z[i])', 'q[i] = conj(z[i]) / z[i]']");
    float m[3];
    float complex q[2];
    cr_assert_eq(run(z, m, q), 0);
    cr_expect(is_near(m[0], 5e30, 1e-6) && is_near(m[1], 5e-30, 1e-6) && m[2] == INFINITY);
    cr_expect(is_near(q[0], pair(-0.28, -0.96), 1e-6) && is_near(q[1], q[0], 1e-6));
}

Test(complex_values, a_product_in_place_reads_both_old_parts) {
    int (*run)(const number *, number *, number *) = NULL;
    *(void **)&run = generate("inputs: {x: 'c128[2] pad(3j)'}\noutputs: {y: 'c128[2]', p: c128}",
                              "['y[i] = y[i] * x[i + 1]', 'p = prod(y[i] for i)']");
    number y[] = {pair(1, 2), pair(3, 4)};
    number p = 0;
    cr_assert_eq(run((number[]){0, pair(5, 6)}, y, &p), 0);
    cr_expect(y[0] == pair(-7, 16) && y[1] == pair(-12, 9));
    cr_expect(is_near(p, pair(-60, -255), 1e-14));
}

static number defining_sum(const number *x, int64_t n, int64_t k) {
    number sum = 0;
    for (int64_t j = 0; j < n; j++) {
        sum += x[j] * cexp(pair(0, -2 * M_PI * (double)(j * k % n) / (double)n));
    }
    return sum;
}

Test(complex_values, transforms_match_their_definition_at_any_length) {
    enum { LONGEST = 67 };
    int (*run)(int64_t, int64_t, const number *, number *, number *) = NULL;
    *(void **)&run =
        generate("sizes: {B: any, N: any}\ninputs: {x: 'c128[B, N]'}\n"
                 "outputs: {y: 'c128[B, N]', back: 'c128[B, N]'}\n"
                 "tune: {shapes: [{B: 1, N: 64}]}",
                 "['y[b, j] = dft(x[b, j] for j)', 'back[b, j] = idft(y[b, j] for j)']");
    number x[LONGEST];
    number y[LONGEST];
    number back[LONGEST];
    for (int j = 0; j < LONGEST; j++) {
        x[j] = pair(sin(j * j), cos(3 * j));
    }
    for (int64_t n = 0; n <= LONGEST; n++) {
        cr_assert_eq(run(1, n, x, y, back), 0);
        for (int64_t k = 0; k < n; k++) {
            cr_assert(cabs(y[k] - defining_sum(x, n, k)) < 1e-13, "result %ld of %ld", k, n);
            cr_assert(cabs(back[k] - x[k]) < 1e-14, "term %ld of %ld", k, n);
        }
    }
}
