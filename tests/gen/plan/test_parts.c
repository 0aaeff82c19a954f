/* Statements that become several groups. */
#include "tests/gen/plan/fixture.h"

Test(parts, each_phase_of_an_upsampling_filter_takes_its_own_taps) {
    const char *formulas = "y[j] = sum(v[(j + k) // 2] * u[k] for k in 0..5 if (j + k) % 2 == 0)";
    expect_plans("y: f32[2 * K]", formulas, "{y}{y}");
    expect_printed("y: f32[2 * K]", formulas, "u[2 * k] for k in 0..3)");
    expect_printed("y: f32[2 * K]", formulas, "u[2 * k + 1] for k in 0..2)");
}

Test(parts, an_interleaved_stencil_is_one_line_and_its_checked_ends) {
    const char *outputs = "p: f32[N, 3] clamp\ny: f32[N, 3]";
    const char *formulas = "y[j, k] = p[j + 1, k] - p[j, k]\np[j, k] = 0";
    expect_plans(outputs, formulas, "{y}{y}{p}");
    expect_printed(outputs, formulas, "y[j] = p[j + 3] - p[j]");
}
