/* Chains of reductions over arrays so long that the reference keeps some of them whole. */
#include "tests/support/specs.h"
#include "tuner/reference/reference.h"

#include <criterion/criterion.h>

enum { ROWS = 211, COLUMNS = 307, COUNT = ROWS * COLUMNS, MODULUS = 1009 };

static const kernel *chain_of(arena *a, int links) {
    text written = text_new(a);
    text_format(&written,
                "name: t\ninputs:\n  x: i32[%d, %d]\noutputs:\n  y: i32\ncompute: |\n"
                "  t0[i, j] = x[i, j]\n",
                ROWS, COLUMNS);
    for (int n = 0; n < links; n++) {
        text_format(&written, "  t%d[i, j] = (3 * t%d[i, j] + sum(t%d[p, q] for p, q)) %% %d\n",
                    n + 1, n, n, MODULUS);
    }
    text_format(&written, "  y = sum(t%d[i, j] for j, i)\n", links);
    return kernel_from(a, written.data);
}

static int32_t follow_chain(int32_t *values, int links) {
    int32_t total = 0;
    for (int n = 0; n <= links; n++) {
        const int32_t before = total;
        total = 0;
        for (int i = 0; i < COUNT; i++) {
            values[i] = n ? (3 * values[i] + before) % MODULUS : values[i];
            total += values[i];
        }
    }
    return total;
}

/* Gives the reference's count of its work. */
static double check_chain(int links) {
    arena *a = arena_create();
    const kernel *k = chain_of(a, links);
    layout *layouts = ARENA_NEW(a, layout, k->array_count);
    for (int i = 0; i < k->array_count; i++) {
        cr_assert(layout_of(&k->arrays[i], &(bindings){0}, &layouts[i]));
    }
    int32_t *x = ARENA_NEW(a, int32_t, COUNT);
    for (int i = 0; i < COUNT; i++) {
        x[i] = i % 997;
    }
    reference *r = reference_create(k, &(shape){{0}}, layouts, (void *[]){x, &(int32_t){0}});
    interval value;
    reference_evaluate(r, 1, &(coordinates){{0}}, 1, &value);
    const double work = reference_work(r);
    reference_destroy(r);
    cr_expect_eq(value.first, follow_chain(x, links));
    cr_expect_eq(value.last, value.first);
    arena_destroy(a);
    return work;
}

Test(whole, a_chain_of_reductions_is_right_and_its_work_grows_in_step_with_it) {
    cr_expect_lt(check_chain(24), 5 * check_chain(6));
}
