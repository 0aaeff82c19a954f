#include "tests/gen/check/formulas.h"

#include <criterion/criterion.h>

Test(complex, an_absent_part_adds_no_work) {
    expect_lowered("y[i] = imag(x[i] + 2j * w[0])", "y[i] = 2.0 * w[0]");
    expect_lowered("y[i] = real(exp(1j * x[i]))", "y[i] = cos(1.0 * x[i])");
}

Test(complex, a_squared_magnitude_takes_no_root) {
    expect_lowered("y[i] = abs(complex(x[i], w[0])) ** 2", "y[i] = x[i] * x[i] + w[0] * w[0]");
}

Test(complex, a_temporary_holds_pairs) {
    expect_lowered("t[i] = x[i] + 1j; y[i] = imag(t[i])", "temporary t: c64[N]");
    expect_lowered("t[i] = c128(x[i]); y[i] = imag(t[i])", "y[i] = f32(t[i, 1])");
}

Test(complex, what_has_no_meaning_is_refused) {
    expect_error("y[i] = x[i] < 1j", "'<' has no meaning for complex numbers");
    expect_error("y[i] = real(max(x[i], 1j))", "'max' has no meaning");
    expect_error("y[i] = real(floor(1j))", "'floor' has no meaning");
    expect_error("y[i] = argmax(x[j] * 1j for j)", "'argmax' has no meaning");
}

Test(complex, the_imaginary_part_is_never_dropped_in_silence) {
    expect_error("y[i] = x[i] * 1j", "'y' is f32, and this value is complex");
    expect_error("y[i] = f32(x[i] * 1j)", "only a real number may stand here");
    expect_error("y[i] = x[1j]", "only a real number may stand here");
}

Test(transform, the_terms_set_the_length_and_the_left_side_the_results) {
    expect_lowered("t[j] = real(dft(x[j] for j)) for j in 0..N // 2; y[i] = x[i]",
                   "dft_real(x[j] for j in 0..N, part in 0..1, frequency in j..j + 1)");
    expect_lowered("y[j] = real(dft(z[j] for j in 0..2 * N))", "for j in 0..2 * N, part");
    expect_lowered("y[j] = real(dft(x[N - 1 - j] for j))", "for j in 0..N, part");
}

Test(transform, each_misuse_is_named) {
    expect_error("y[i] = real(dft(x[j] for j))", "'dft' keeps its index");
    expect_error("y[i] = real(dft(x[i]))", "'dft' needs an index");
    expect_error("y[i] = real(fft(x[i] for i))", "did you mean 'dft'?");
    expect_error("y[i] = real(dft(A[i, j] for i, j))", "'dft' takes one index");
    expect_error("y[i] = real(dft(x[i] for i if x[i] > 0))", "takes no filter");
    expect_error("y[i] = real(dft(x[i] for i in 1..N))", "runs from 0 to a size");
    expect_error("y[i] = real(dft(z[i] for i))", "length of this transform is unclear");
    expect_error("t[j] = dft(z[j] for j in 0..4) for j in 0..5; y[i] = x[i]", "has fewer results");
    expect_error("y[i] = sum(real(dft(x[j] for j)) for j in 0..i)", "not one of sizes");
    expect_error("y[i] = x[i64(real(dft(x[i] for i)))]", "cannot hold a transform");
}
