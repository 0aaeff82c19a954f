#include "tests/gen/plan/fixture.h"

Test(flatten, dense_element_wise_work_and_full_sums_are_one_loop) {
    expect_printed("y: f32[M, N]", "y[i, j] = x[i, j] + z[i, j]", "y[j] = x[j] + z[j]");
    expect_printed("y: f32", "y = sum(x[i, j] for i, j)", "sum(x[j] for j in");
    expect_printed("y: f32[M, 3, N] colmajor", "y[i, k, j] = 2 * y[i, k, j]", "y[j] = ");
}

Test(flatten, only_the_dimensions_that_are_used_alike_are_merged) {
    expect_printed("y: f32[M, 3, N]", "y[i, k, j] = y[i, k, j] * v[j]", "y[k, j] = ");
}

Test(flatten, gaps_parts_and_indices_as_values_prevent_it) {
    expect_printed("y: f32[M, N] strides(N + 1, 1)", "y[i, j] = x[i, j]", "y[i, j] = ");
    expect_printed("y: f32[M, N] colmajor", "y[i, j] = x[i, j]", "y[i, j] = ");
    expect_printed("y: f32[M, N]", "y[i, j] = x[i, j] for j in 1..N", "y[i, j] = ");
    expect_printed("y: f32[M, N]", "y[i, j] = x[i, j] + i", "y[i, j] = ");
}
