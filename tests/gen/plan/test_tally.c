#include "tests/gen/plan/fixture.h"

#define Y_AND_S "y: f32[M, N]\ns: f32"

Test(tallies, an_update_in_place_and_its_norm_are_one_group) {
    expect_plans(Y_AND_S, "y[i, j] = y[i, j] - x[i, j]\ns = sum(y[i, j] ** 2 for i, j)",
                 "{y s} | {y}{s}");
}

Test(tallies, updates_that_share_an_array_all_join) {
    expect_plans(Y_AND_S "\nw: f32[M, N]",
                 "w[i, j] = w[i, j] + x[i, j]\ny[i, j] = y[i, j] - x[i, j]\n"
                 "s = sum(y[i, j] ** 2 for i, j)",
                 "{w y s} | {w y}{s}");
}

Test(tallies, a_sum_that_reads_other_points_or_another_range_stays_apart) {
    expect_plans(Y_AND_S, "y[i, j] = x[i, j] * 2\ns = sum(y[i, j] * y[0, j] for i, j)", "{y}{s}");
    expect_plans(Y_AND_S, "y[i, j] = x[i, j] * 2\ns = sum(y[i, j] for i, j in 1..N)", "{y}{s}");
}

Test(tallies, rows_keep_their_last_statement) {
    expect_plans(Y_AND_S,
                 "m[i] = max(x[i, j] for j)\ny[i, j] = x[i, j] - m[i]\ns = sum(y[i, j] for i, j)",
                 "{(m) y}{s} | {m}{y}{s}");
}

Test(tallies, a_sum_is_not_repeated_for_a_distant_reader) {
    expect_plans(Y_AND_S, "t = sum(v[j] for j)\nh = exp(t)\ny[i, j] = x[i, j] * h\ns = t",
                 "{t}{y}{s}");
}
