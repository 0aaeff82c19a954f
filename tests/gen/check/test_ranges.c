#include "tests/gen/check/formulas.h"

#include <criterion/criterion.h>

Test(ranges, each_source_outranks_the_next) {
    expect_lowered("y[i] = w[i] for i in 1..N", "for i in 1..N");
    expect_lowered("y[i] = w[i]", "for i in 0..N");
    expect_lowered("y[i] = sum(x[j] * z[j] for j)", "for j in 0..N");
    expect_lowered("y[i] = sum(x[j] * where(j < M, w[j], 0) for j)", "for j in 0..N");
    expect_lowered("y[i] = sum(z[j] * c[j] for j)", "for j in 0..M");
}

Test(ranges, disagreement_or_no_range_is_an_error) {
    expect_error("y[i] = sum(x[j] * w[j] for j)", "two ranges, 0..N from x and 0..M from w");
    expect_error("y[i] = sum(z[j] * where(j > 0, x[j], 0) for j)", "two ranges");
    expect_error("y[i] = sum(z[i + r] for r)", "'r' has no range");
    expect_error("y[i] = sum(xx[j] for j)", "unknown array 'xx'");
    expect_error("y[i] = A[i, j]", "unknown name 'j'");
}

Test(ranges, a_loop_goes_inside_those_that_its_range_uses) {
    expect_lowered("t[j, i] = A[i, j] for j in i..N; y[i] = t[i, i]", "for i in 0..N, j in i..N");
    expect_error("t[j, i] = 1 for j in 0..i, i in 0..j; y[i] = 0", "depends on itself");
}

Test(ranges, a_temporary_is_shifted_to_start_at_0) {
    const char *blur = "t[i] = z[i] for i in -1..N + 1; y[i] = t[i - 1] + t[i + 1]";
    expect_lowered(blur, "temporary t: f32[N + 2]");
    expect_lowered(blur, "t[i] = z[i - 1] for i in 0..N + 2\ny[i] = t[i] + t[i + 2]");
    expect_lowered("t[j] = x[j] for j in 1..N; y[i] = sum(t[j] for j)", "t[j - 1] for j in 1..N");
}

Test(ranges, a_temporary_gets_the_box_around_its_range) {
    expect_lowered("t[i, j] = A[i, j] for j in 0..i + 1; y[i] = t[i, 0]", "t: f32[N, N]");
    expect_lowered("n = pos + 1; t[j] = w[j] for j in 0..n; y[i] = max(t[j] for j)",
                   "t: f32[max(i64(pos) + 1, 0)]");
    expect_lowered("t[i, j] = A[i, j] for j in 0..k[i]; y[i] = t[i, 0]", "t: f32[N, N]");
    expect_lowered("t[i, j] = j for j in 0..min(k[i], M); y[i] = 0", "t: i64[N, M]");
    expect_error("t[i, j] = z[j] for j in 0..k[i]; y[i] = 0", "the temporary has no extent");
}

Test(ranges, cumsum_keeps_its_index) {
    expect_lowered("y[i] = cumsum(x[i] for i in 1..N)", "for i in 1..i + 1) for i in 1..N");
    expect_error("y[i] = cumsum(x[j] for j)", "must stand on the left too");
}

Test(ranges, a_reduction_may_reuse_a_name) {
    arena *a = arena_create();
    const kernel *k = kernel_from(a, formula_spec(a, "y[i] = x[i] / sum(w[i] for i)"));
    const expr *total = k->statements[0].value->args[1];
    cr_assert_neq(total->loops[0].index, k->statements[0].loops[0].index);
    cr_assert(expr_equal(total->loops[0].end, expr_size(a, 1)));
    arena_destroy(a);
}

Test(statements, an_output_is_read_in_place_only_where_it_is_written) {
    expect_lowered("y[i] = 2 * x[i] + y[i]", "+ y[i]");
    expect_lowered("t[i] = y[N - 1 - i] for i in 0..N; y[i] = t[i]", "t[i] = y[N - i - 1]");
    expect_lowered("y[i] = cumsum(y[i] for i)", "y[i] = y.new[i] for i in 0..N");
    expect_error("y[i] = y[N - 1 - i]", "only at the element being written");
    expect_error("y[i] = sum(y[i] for i)", "only at the element being written");
    expect_error("t[i] = t[i] + x[i]; y[i] = 0", "has no value yet");
}

Test(statements, each_name_is_defined_once_and_in_order) {
    expect_error("y[i] = 0; y[i] = 1", "6:3: error: 'y' is already defined on line 5");
    expect_error("y[i] = t; t = 1", "'t' is read before its statement, on line 6");
    expect_error("x[i] = 1", "'x' is an input");
    expect_error("N = 1", "'N' is a size");
    expect_error("Y[i] = x[i]", "did you mean 'y'?");
    expect_error("total = 1", "no statement defines the output 'y'");
}

Test(statements, the_left_takes_distinct_indices) {
    expect_error("y[i + 1] = 0", "must be a plain index");
    expect_error("t[i, i] = x[i]", "stands here twice");
    expect_error("y[pos] = 0", "for i in pos..pos + 1");
    expect_error("y[i] = A[i, j] for j in 0..N", "'j' does not stand on the left");
}
