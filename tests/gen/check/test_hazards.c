#include "tests/gen/check/formulas.h"

#include <criterion/criterion.h>

Test(hazards, exp_with_no_maximum_taken_off) {
    expect_warning("y[i] = exp(x[i]) / sum(exp(x[j]) for j)", "5:22: warning: exp overflows");
    expect_warning("e[i] = exp(2 * x[i]); s = sum(e[i] * x[i] for i); y[i] = s", "maximum");
    expect_warning("y[i] = log(mean(exp(-x[j]) for j))", "maximum");
    expect_warning("y[i] = exp(x[i]) / (1 + exp(x[i]))", "maximum");
}

Test(hazards, stable_uses_of_exp_pass) {
    expect_warning("m = max(x[i] for i); y[i] = sum(exp((x[j] - m) / 2) for j)", NULL);
    expect_warning("m = max(x[i] for i); d[i] = x[i] - m; y[i] = sum(exp(d[j]) for j)", NULL);
    expect_warning("d[i, j] = x[i] - x[j]; y[i] = sum(exp(-d[i, j] * d[i, j]) for j)", NULL);
    expect_warning("y[i] = sum(exp(-0.5 * (x[i] - x[j])**2 / w[0]) for j)", NULL);
    expect_warning("y[i] = sum(exp(-w[0] * sum(A[j, d]**2 for d)) for j)", NULL);
    expect_warning("y[i] = sum(exp(-abs(x[j])) for j)", NULL);
    expect_warning("y[i] = exp(x[i]) + 1 / (1 + exp(-x[i]))", NULL);
}

Test(hazards, log_and_exp_near_1) {
    expect_warning("y[i] = log(1 + x[i])", "write log1p(x)");
    expect_warning("t[i] = x[i] + 1.0; y[i] = log(t[i])", "write log1p(x)");
    expect_warning("y[i] = log(1 - x[i])", "write log1p(-x)");
    expect_warning("e[i] = exp(x[i]); y[i] = e[i] - 1", "write expm1(x)");
    expect_warning("y[i] = 1 - exp(x[i])", "write -expm1(x)");
    expect_warning("y[i] = log1p(x[i]) + expm1(x[i]) + log(2 + x[i]) + log(1.0 + k[i])", NULL);
}

Test(hazards, differences_of_sums_of_squares) {
    expect_warning("y[i] = mean(x[j]**2 for j) - mean(x[j] for j)**2", "write var(");
    expect_warning("s = sum(x[j] for j); t = sum(x[j] * x[j] for j); y[i] = t / N - (s / N)**2",
                   "write var(");
    expect_warning("y[i] = sum(x[j]**2 for j) - sum(w[j]**2 for j)", "(a[i] - b[i]) *");
    expect_warning("n[i] = sum(A[i, d]**2 for d); "
                   "y[i] = min(n[i] + n[j] - 2 * sum(A[i, d] * A[j, d] for d) for j)",
                   "sum((a[k] - b[k])**2");
    expect_warning("m = mean(x[j] for j); y[i] = mean((x[j] - m)**2 for j) - 1", NULL);
    expect_warning("y[i] = sum(k[j]**2 for j) - sum(k[j] for j)**2", NULL);
    expect_warning("a = sum(x[j]**2 for j); y[i] = a * a - sum(x[j] * A[j, j] for j)**2", NULL);
}
