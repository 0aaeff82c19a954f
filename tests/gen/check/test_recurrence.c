#include "tests/support/specs.h"

#include <criterion/criterion.h>

static arena *a;

static void set_up(void) {
    a = arena_create();
}

static void tear_down(void) {
    arena_destroy(a);
}

TestSuite(recurrence, .init = set_up, .fini = tear_down);

static const char *spec_of(const char *words, const char *statement_text) {
    return arena_format(a,
                        "name: k\nsizes: {C: any, T: any, D: any}\n"
                        "inputs:\n  x: f32[C, T]\n  at: i32[T]\noutputs:\n  y: f32[C, T] %s\n"
                        "compute: |\n  %s\n",
                        words, statement_text);
}

static void expect_refused(const char *words, const char *value, const char *part) {
    expect_spec_error(spec_of(words, arena_format(a, "y[c, t] = %s", value)), part);
}

Test(recurrence, reads_only_earlier_steps) {
    expect_refused("pad(0)", "y[c, t + 1] for t in 0..T forward", "the subscript is below 't'");
    expect_refused("pad(0)", "y[c, t - 1] for t in 0..T backward", "the subscript is above 't'");
    expect_refused("pad(0)", "y[c - 1, t] for t in 0..T forward", "only at steps before this one");
    expect_refused("", "y[c, at[t]] for t in 0..T forward", "guard the read with where");
    expect_refused("wrap", "y[c, t - 1] for t in 0..T forward", "a step that has not run");
    expect_refused("", "y[c, t - 1] for t in 0..T forward", "before the start");
    expect_refused("pad(0)", "y[c, t - 1]", "end the statement in 'forward'");
    cr_expect(kernel_from(
        a, spec_of("", "y[c, t] = where(at[t] < t, y[c, at[t]], 1) for t in 0..T forward")));
}

Test(recurrence, has_one_ordered_index_at_the_end_of_its_statement) {
    expect_refused("", "x[c, t] for c in 0..C forward, t in 0..T forward", "only one index");
    expect_refused("", "sum(x[c, s] for s in 0..t forward)", "a reduction has no order");
    expect_refused("pad(0)", "y[c - 1, t - 1] for t in 0..min(c, T) forward", "that same 'c'");
}

Test(recurrence, a_lag_of_zero_is_refused_at_the_call) {
    const kernel *k =
        kernel_from(a, spec_of("pad(0)", "y[c, t] = y[c, t - D] for t in 0..T forward"));
    cr_expect_not_null(kernel_refusal(k, &(shape){{2, 9, 0}}, NULL));
    cr_expect_null(kernel_refusal(k, &(shape){{2, 9, 1}}, NULL));
}

Test(recurrence, needs_the_callers_values_only_if_it_reads_them) {
    const char *whole = "y[c, t] = x[c, t] + y[c, t - 1] for t in 0..T forward";
    const char *part = "y[c, t] = x[c, t] + y[c, t - 1] for t in 1..T forward";
    cr_expect_not(kernel_reads_old_values(kernel_from(a, spec_of("pad(0)", whole)), 2));
    cr_expect(kernel_reads_old_values(kernel_from(a, spec_of("", part)), 2));
}

Test(recurrence, a_temporary_takes_the_type_that_its_steps_settle_on) {
    const kernel *k = kernel_from(
        a, spec_of("", "h[t] = where(t > 0, h[t - 1] / 2, at[t]) for t in 0..T forward\n"
                       "  y[c, t] = h[t]"));
    cr_expect_eq(k->arrays[3].type, TYPE_F32);
}
