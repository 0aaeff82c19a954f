/* Products of narrow operands at the values where their instructions saturate or flush. The shape
 * has whole tiles and an edge in every direction. */
#include "tests/support/generated.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

TestSuite(grouped, .init = workspace_enter, .fini = workspace_leave);

enum { ROWS = 35, COLUMNS = 37, DEPTH = 67 };

typedef int (*product_function)(const void *a, const void *b, void *c);

static product_function generate(const char *a, const char *b, const char *c) {
    const char *spec = arena_format(workspace_arena(),
                                    "name: k\nsizes: {M: %d, N: %d, K: %d}\n"
                                    "inputs:\n  A: %s[M, K]\n  B: %s[K, N]\n"
                                    "outputs:\n  C: %s[M, N]\n"
                                    "compute: C[m, n] = sum(A[m, k] * B[k, n] for k)\n",
                                    ROWS, COLUMNS, DEPTH, a, b, c);
    product_function run = NULL;
    *(void **)&run = dlsym(generated_open(spec), "k");
    return run;
}

static void expect_exact_extremes(const char *a_type, const char *b_type) {
    product_function run = generate(a_type, b_type, "i32");
    for (int corner = 0; corner < 4; corner++) {
        int x = (corner & 1 ? 255 : 0) - (a_type[0] == 'i' ? 128 : 0);
        int y = (corner & 2 ? 255 : 0) - (b_type[0] == 'i' ? 128 : 0);
        uint8_t a[ROWS * DEPTH];
        uint8_t b[DEPTH * COLUMNS];
        int32_t c[ROWS * COLUMNS];
        memset(a, x, sizeof a);
        memset(b, y, sizeof b);
        cr_assert_eq(run(a, b, c), 0);
        for (int i = 0; i < ROWS * COLUMNS; i++) {
            cr_assert_eq(c[i], DEPTH * x * y, "%d times %d gave %d at %d", x, y, c[i], i);
        }
    }
}

Test(grouped, unsigned_times_signed_bytes_never_saturate) {
    expect_exact_extremes("u8", "i8");
}

Test(grouped, signed_bytes_never_saturate) {
    expect_exact_extremes("i8", "i8");
}

Test(grouped, unsigned_bytes_never_saturate) {
    expect_exact_extremes("u8", "u8");
}

static uint16_t bf16_bits(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 16;
}

Test(grouped, bf16_products_keep_subnormals_and_infinities) {
    static const struct {
        float a[2], b[2], sum;
    } cases[] = {
        {{0x1p-130F}, {0x1p30F}, 0x1p-100F},                         /* a subnormal factor */
        {{0x1p-70F}, {0x1p-70F}, 0x1p-140F},                         /* product */
        {{0x1.02p-60F, -0x1p-60F}, {0x1p-61F, 0x1p-61F}, 0x1p-128F}, /* sum */
        {{INFINITY}, {2}, INFINITY},
    };
    product_function run = generate("bf16", "bf16", "f32");
    for (int i = 0; i < COUNT_OF(cases); i++) {
        uint16_t a[ROWS][DEPTH] = {0};
        uint16_t b[DEPTH][COLUMNS] = {0};
        float c[ROWS][COLUMNS];
        for (int term = 0; term < 2; term++) {
            a[ROWS - 1][DEPTH - 1 - term] = bf16_bits(cases[i].a[term]);
            b[DEPTH - 1 - term][COLUMNS - 1] = bf16_bits(cases[i].b[term]);
        }
        cr_assert_eq(run(a, b, c), 0);
        cr_expect_eq(c[ROWS - 1][COLUMNS - 1], cases[i].sum, "case %d", i);
        cr_expect_eq(c[ROWS - 2][COLUMNS - 1], 0, "case %d", i);
    }
}
