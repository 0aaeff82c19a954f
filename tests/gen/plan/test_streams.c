#include "tests/gen/plan/fixture.h"

Test(streams, a_product_with_a_vector_shares_its_pass_over_the_matrix) {
    expect_plans("y: f32[M]", "y[i] = sum(x[i, j] * v[j] for j) / sum(abs(x[i, j]) for j)",
                 "{y} | {sum2}{y}");
}

Test(streams, a_total_goes_behind_the_rows_that_it_would_part) {
    expect_plans("loss: f32\ny: f32[M, N]",
                 "s[i] = sum(x[i, j] for j)\nloss = sum(log(s[i]) for i)\ny[i, j] = x[i, j] / s[i]",
                 "{s y}{loss} | {s}{loss}{y}");
}

Test(streams, three_coordinates_share_a_distance) {
    expect_plans("y: f32[M, 3]",
                 "r[i, j] = sum((a[i, k] - c[j, k]) ** 2 for k in 0..3)\n"
                 "y[i, k] = sum((a[i, k] - c[j, k]) * rsqrt(r[i, j]) for j)",
                 "{y} | {r}{y}");
}
