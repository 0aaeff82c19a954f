/* 4-bit weights times vectors that strain the split into integer digits. Each row's weights are 0
 * but for some terms, so that a large neighbour cannot hide an error in a small term. */
#include "tests/support/generated.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

TestSuite(quantised, .init = workspace_enter, .fini = workspace_leave);

enum { TERMS = 1024, ROWS = TERMS + 2, BLOCK = 32, BLOCKS = TERMS / BLOCK };

static const double ALLOWED_ROUNDINGS = 8;

typedef struct {
    int (*run)(const void *weights, const void *scales, const float *x, float *y);
    uint8_t weights[ROWS][TERMS / 2];
    float scales[ROWS][BLOCKS];
} product;

/* Row n takes just term n. The last two rows have the least and the greatest weight throughout. */
static int weight_of(int row, int term) {
    if (row >= TERMS) {
        return row == TERMS ? -8 : 7;
    }
    return row == term ? 3 : 0;
}

static const product *generate(void) {
    static product p;
    const char *spec =
        arena_format(workspace_arena(),
                     "name: k\nsizes: {N: %d, K: %d}\n"
                     "inputs:\n  W: u8[N, K // 2]\n  s: f32[N, K // 32]\n  x: f32[K]\n"
                     "outputs:\n  y: f32[N]\n"
                     "compute: y[n] = sum((((W[n, k // 2] >> 4 * (k %% 2)) & 15) - 8)"
                     " * s[n, k // 32] * x[k] for k)\n",
                     ROWS, TERMS);
    *(void **)&p.run = dlsym(generated_open(spec), "k");
    memset(p.weights, 0, sizeof p.weights);
    for (int n = 0; n < ROWS; n++) {
        for (int k = 0; k < TERMS; k++) {
            p.weights[n][k / 2] |= (weight_of(n, k) + 8) << (4 * (k % 2));
            p.scales[n][k / BLOCK] = 1;
        }
    }
    return &p;
}

static void expect_product(const product *p, const float *x, const char *what) {
    float y[ROWS];
    cr_assert_eq(p->run(p->weights, p->scales, x, y), 0);
    for (int n = 0; n < ROWS; n++) {
        double sum = 0;
        double size = 0;
        for (int k = 0; k < TERMS; k++) {
            sum += weight_of(n, k) * (double)x[k];
            size += fabs(weight_of(n, k) * (double)x[k]);
        }
        const double roundings = n < TERMS ? ALLOWED_ROUNDINGS : TERMS;
        const bool is_right = isfinite(sum) ? fabs(y[n] - sum) <= roundings * size * FLT_EPSILON / 2
                                            : y[n] == sum || (isnan(sum) && isnan(y[n]));
        cr_assert(is_right, "%s: row %d gave %a for %a", what, n, y[n], sum);
    }
}

/* Terms of `size` and either sign, with every bit in use. One in `period` is 2^-`drop` of that. */
static void fill(float *x, float size, int period, int drop) {
    for (int k = 0; k < TERMS; k++) {
        x[k] = ldexpf(size * (1.5F + (sinf((float)k) / 2)), k % period == 1 ? -drop : 0);
        x[k] = k % 3 == 0 ? -x[k] : x[k];
    }
}

Test(quantised, small_terms_keep_their_bits_beside_large_ones) {
    const product *p = generate();
    float x[TERMS];
    for (int drop = 0; drop < 150; drop += drop < 34 ? 1 : 23) {
        fill(x, 1, 101, drop);
        expect_product(p, x, "a few small terms");
        fill(x, 1, 5, drop);
        expect_product(p, x, "many small terms");
    }
    for (int exponent = -145; exponent < 115; exponent += 7) {
        fill(x, ldexpf(1, exponent), 101, 12);
        expect_product(p, x, "every magnitude");
    }
}

Test(quantised, extreme_digits_and_special_values_come_through) {
    static const float extremes[] = {0x1.fffffep0F, 0x1.fbfffep0F, 0x1.fcp0F, 0x1.fdfdfep0F,
                                     0x1.0202p0F,   0x1.fbfdfep0F, 0};
    static const float specials[] = {INFINITY, -INFINITY, NAN, FLT_TRUE_MIN};
    const product *p = generate();
    float x[TERMS];
    for (int i = 0; i < 2 * COUNT_OF(extremes); i++) {
        for (int k = 0; k < TERMS; k++) {
            x[k] = i % 2 ? -extremes[i / 2] : extremes[i / 2];
        }
        expect_product(p, x, "equal terms");
    }
    for (int i = 0; i < 3 * COUNT_OF(specials); i++) {
        fill(x, 1, 101, 20);
        x[i % 3 * (TERMS - 1) / 2] = specials[i / 3];
        expect_product(p, x, "a special value");
    }
}
