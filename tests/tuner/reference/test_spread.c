/* Reductions so long that the reference folds them in pieces. */
#include "tests/support/specs.h"
#include "tuner/reference/reference.h"

#include <criterion/criterion.h>
#include <math.h>

enum { ROWS = 1031, COLUMNS = 4099, COUNT = ROWS * COLUMNS };

/* x is 0 but for a 1 in every fourth place, and `last` at the end. X is the same in rows. */
static interval value_of(const char *compute, float last) {
    arena *a = arena_create();
    const kernel *k =
        kernel_from(a, arena_format(a,
                                    "name: t\ninputs:\n  x: f32[%d]\n  X: f32[%d, %d]\n"
                                    "outputs:\n  y: f32\ncompute: |\n  %s\n",
                                    COUNT, ROWS, COLUMNS, compute));
    layout *layouts = ARENA_NEW(a, layout, k->array_count);
    for (int i = 0; i < k->array_count; i++) {
        cr_assert(layout_of(&k->arrays[i], &(bindings){0}, &layouts[i]));
    }
    float *x = ARENA_NEW(a, float, COUNT);
    for (int i = 0; i < COUNT - 1; i += 4) {
        x[i] = 1;
    }
    x[COUNT - 1] = last;
    reference *r = reference_create(k, &(shape){{0}}, layouts, (void *[]){x, x, &last});
    interval value;
    reference_evaluate(r, 2, &(coordinates){{0}}, 1, &value);
    reference_destroy(r);
    arena_destroy(a);
    return value;
}

static void expect_exactly(const char *compute, double expected) {
    interval value = value_of(compute, 3);
    cr_expect(value.low == expected && value.high == expected && !value.maybe_nan, "%s", compute);
}

Test(spread, every_term_counts_once) {
    const int ones = (COUNT + 2) / 4;
    expect_exactly("y = sum(x[i] for i)", ones + 3);
    expect_exactly("y = sum(X[i, j] for i, j)", ones + 3);
    expect_exactly("y = sum(i32(x[i]) for i)", ones + 3);
    expect_exactly("y = max(X[i, j] for i, j)", 3);
    expect_exactly("top = max(x[i] for i)\n  y = sum(top * x[i] for i)", 3 * (ones + 3));
}

Test(spread, the_last_piece_brings_its_special_values_and_its_count) {
    cr_expect(isnan(value_of("y = sum(x[i] for i)", NAN).low));
    cr_expect(isnan(value_of("y = min(x[i] for i)", NAN).low));
    cr_expect_eq(value_of("y = sum(x[i] for i)", INFINITY).low, INFINITY);
    cr_expect_float_eq(value_of("y = mean(x[i] for i)", 0).low, 0.25, 1e-6);
}
