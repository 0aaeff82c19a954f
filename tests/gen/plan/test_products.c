#include "tests/gen/plan/fixture.h"

#define Y "y: f32[M, N]"

Test(products, a_divisor_goes_to_the_factor_that_has_its_indices) {
    expect_printed(Y, "y[i, j] = sum(a[i, k] * b[k, j] / v[j] for k)",
                   "a[i, k] * (b[k, j] / v[j])");
    expect_printed(Y, "y[i, j] = sum(a[i, k] * b[k, j] / u[i] for k)", "a[i, k] / u[i] * b[k, j]");
    expect_printed(Y, "y[i, j] = sum(a[i, k] * b[k, j] / x[i, j] for k)", "b[k, j] / x[i, j]");
}
