#include "base/random.h"
#include "tuner/reference/sum.h"

#include <criterion/criterion.h>
#include <math.h>

enum { COUNT = 5100, BATCH = 255, KINDS = 6 };

static interval term_of(rng *random, int kind, int place) {
    const double whole = (double)(rng_below(random, 9) - 4);
    const double values[KINDS] = {whole, whole / 3, ldexp(whole, -10 * (place % 5)),
                                  place, whole,     whole};
    interval term = interval_real(values[kind]);
    term.high += kind == 1 ? 1e-6 : 0;
    term.maybe_nan = kind == 4 && place == COUNT / 2;
    return kind == 5 && place == COUNT / 2 ? interval_real(-INFINITY) : term;
}

Test(sum, batches_give_the_bound_that_single_terms_do) {
    rng random = {5};
    for (int kind = 0; kind < KINDS; kind++) {
        interval terms[COUNT];
        real_sum singly = {0}, batched = {0};
        for (int i = 0; i < COUNT; i++) {
            terms[i] = term_of(&random, kind, i);
            real_sum_add(&singly, (column){&terms[i], 1, false}, 1);
        }
        for (int i = 0; i < COUNT; i += BATCH) {
            real_sum_add(&batched, (column){&terms[i], 1, false}, BATCH);
        }
        cr_expect_eq(batched.strong_count, singly.strong_count);
        cr_expect_eq(batched.faint_count, singly.faint_count);
        const interval x = real_sum_result(&singly, TYPE_F32, &(numerics){0});
        const interval y = real_sum_result(&batched, TYPE_F32, &(numerics){0});
        const double slack = isfinite(x.low) ? 1e-9 * (x.high - x.low) : 0;
        cr_expect(y.low >= x.low - slack && y.low <= x.low + slack, "kind %d", kind);
        cr_expect(y.high >= x.high - slack && y.high <= x.high + slack, "kind %d", kind);
        cr_expect_eq(y.maybe_nan, x.maybe_nan);
    }
}
