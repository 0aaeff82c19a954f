#include "tests/gen/plan/fixture.h"

#define REAL "y: f32[M, N]"
#define COMPLEX "y: c64[M, N]"

Test(transforms, a_window_and_a_power_spectrum_join_the_transform) {
    expect_plans(REAL,
                 "w[i, j] = x[i, j] * exp(v[j])\ns[i, j] = dft(w[i, j] for j)\n"
                 "y[i, j] = abs(s[i, j]) ** 2",
                 "{y}");
}

Test(transforms, each_has_a_group_of_its_own) {
    expect_plans(COMPLEX, "s[i, j] = dft(x[i, j] for j) * z[i, j]\ny[i, j] = idft(s[i, j] for i)",
                 "{s}{y}");
}

Test(transforms, one_that_is_read_at_other_results_is_stored) {
    expect_plans(COMPLEX, "s[i, j] = dft(x[i, j] for j)\ny[i, j] = s[i, j] + s[i, N - 1 - j]",
                 "{s}{y}");
}

Test(transforms, costly_complex_work_is_inlined_into_both_parts) {
    expect_plans(COMPLEX, "e[i, j] = exp(complex(x[i, j], z[i, j]))\ny[i, j] = e[i, j] * e[i, j]",
                 "{y}");
}
