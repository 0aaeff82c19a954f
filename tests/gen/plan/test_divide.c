#include "tests/gen/plan/fixture.h"

Test(divide, a_divided_index_becomes_two_and_its_accesses_linear) {
    expect_printed("y: f32[4 * M, N]", "y[i, j] = x[i // 4, j] + i % 4",
                   "y[i_high, i, j] = x[i_high, j] + f32(i)");
    expect_printed("y: f32[4 * M, N]", "y[i, j] = x[i // 4, j]", "output y: f32[M, 4, N]");
    expect_printed("y: f32[M, 6 * N] colmajor", "y[i, j] = x[i, j // 3 // 2]",
                   "output y: f32[M, 2 * N, 3] strides(1, 3 * M, M)");
}

Test(divide, an_index_stays_whole_unless_it_covers_a_multiple_of_the_divisor) {
    expect_printed("y: f32[N]", "y[j] = v[j // 2]", "v[j // 2]");
    expect_printed("y: f32[2 * N]", "y[j] = v[j // 2] for j in 1..2 * N", "v[j // 2]");
}

Test(divide, panels_of_weights_stay_as_the_templates_know_them) {
    expect_printed("y: f32[16]", "y[j] = sum(b[k, j % 8] * a[j // 8, k] for k)", "b[k, j % 8]");
}
