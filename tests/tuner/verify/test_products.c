#include "tests/support/specs.h"
#include "tests/tuner/verify/checks.h"

#include <criterion/criterion.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char matmul[] = "name: t\n"
                             "sizes: {M: any, N: any, K: any, ld: any}\n"
                             "inputs:\n  A: f32[M, K] strides(ld, 1)\n  B: f32[K, N]\n"
                             "outputs:\n  C: f32[M, N] strides(N + 2, 1)\n"
                             "compute: C[m, n] = sum(A[m, k] * B[k, n] for k)\n";

typedef enum {
    PLAIN,
    BACKWARD_FUSED,
    DROPS_LAST_TERM,
    SWAPS_STRIDE,
    SKIPS_CORNER,
    SKIPS_INNER_ELEMENT,
    WRITES_GAP,
    WRITES_PAST_END,
    WRITES_BEFORE_START,
    CHANGES_INPUT,
    ROUNDS_TO_TF32,
    READS_GAP,
    READS_OUTPUT,
    SKIPS_ZEROS,
    NEEDS_ALIGNMENT,
    REFUSES,
} flaw;

static float as_tf32(float x) {
    uint32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    bits &= ~0x1fffU;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static float dot(flaw f, const float *a, const float *b, int64_t count, int64_t step) {
    float sum = 0;
    for (int64_t i = 0; i < count - (f == DROPS_LAST_TERM); i++) {
        const int64_t k = f == BACKWARD_FUSED ? count - 1 - i : i;
        const float x = f == ROUNDS_TO_TF32 ? as_tf32(a[k]) : a[k];
        if (f != SKIPS_ZEROS || x != 0) {
            sum = f == BACKWARD_FUSED ? fmaf(x, b[k * step], sum) : sum + (x * b[k * step]);
        }
    }
    return sum;
}

static int multiply(void *context, const int64_t *sizes, void *const *arrays) {
    const flaw f = *(const flaw *)context;
    const int64_t M = sizes[0], N = sizes[1], K = sizes[2], ld = sizes[3];
    float *A = arrays[0], *B = arrays[1], *C = arrays[2];
    for (int64_t m = 0; m < M; m++) {
        for (int64_t n = 0; n < N; n++) {
            if ((f == SKIPS_CORNER && m == M - 1 && n == 0) ||
                (f == SKIPS_INNER_ELEMENT && m == 333 && n == 222)) {
                continue;
            }
            float *c = &C[(m * (N + 2)) + n];
            float sum = f == SWAPS_STRIDE ? dot(f, A + (m * ld), B + (n * K), K, 1)
                                          : dot(f, K ? A + (m * ld) : A, K ? B + n : B, K, N);
            sum += f == READS_GAP && m == 0 ? 0 * A[K] : 0;
            *c = f == READS_OUTPUT ? sum + (0 * *c) : sum;
        }
    }
    if (f == WRITES_GAP || f == WRITES_PAST_END || f == WRITES_BEFORE_START) {
        C[f == WRITES_GAP ? N : f == WRITES_PAST_END ? (M * (N + 2)) - 2 : -1] = 0;
    }
    if (f == CHANGES_INPUT) {
        B[K * N / 2] += 1;
    }
    return f == REFUSES || (f == NEEDS_ALIGNMENT && (uintptr_t)B % 16) ? -1 : 0;
}

static const shape small = {{9, 9, 9, 12}};

Test(products, any_order_of_summation_passes) {
    const shape shapes[] = {{{1, 1, 1, 1}}, {{7, 19, 67, 70}}, {{3, 2, 50000, 50000}},
                            {{4, 5, 0, 3}}, {{0, 5, 3, 3}},    {{500, 400, 2, 2}}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        expect_right(matmul, shapes[i], multiply, &(flaw){PLAIN});
        expect_right(matmul, shapes[i], multiply, &(flaw){BACKWARD_FUSED});
    }
}

Test(products, a_quick_check_sees_one_term_dropped_from_a_long_sum) {
    const shape s = {{2, 2, 400000, 400000}};
    cr_assert_not_null(complaint_about(matmul, s, CHECK_QUICK, multiply, &(flaw){DROPS_LAST_TERM}));
}

Test(products, a_swapped_stride_fails) {
    expect_wrong(matmul, small, multiply, &(flaw){SWAPS_STRIDE}, "but should be");
}

Test(products, an_unwritten_corner_is_named) {
    expect_wrong(matmul, small, multiply, &(flaw){SKIPS_CORNER}, "C[8, 0] was not written");
}

Test(products, an_unwritten_element_outside_the_sample_is_found) {
    expect_wrong(matmul, (shape){{900, 800, 2, 2}}, multiply, &(flaw){SKIPS_INNER_ELEMENT},
                 "C[333, 222] was not written");
}

Test(products, a_written_gap_fails) {
    expect_wrong(matmul, small, multiply, &(flaw){WRITES_GAP}, "the gap at offset 9 of C");
}

Test(products, a_write_past_the_end_raises_a_signal, .signal = SIGSEGV) {
    complaint_about(matmul, small, CHECK_QUICK, multiply, &(flaw){WRITES_PAST_END});
}

Test(products, a_write_before_the_start_fails) {
    expect_wrong(matmul, small, multiply, &(flaw){WRITES_BEFORE_START}, "before the start of C");
}

Test(products, a_changed_input_fails) {
    expect_wrong(matmul, small, multiply, &(flaw){CHANGES_INPUT}, "changed the input B");
}

Test(products, lowered_precision_fails_in_short_and_long_sums) {
    expect_wrong(matmul, small, multiply, &(flaw){ROUNDS_TO_TF32}, "but should be");
    expect_wrong(matmul, (shape){{2, 2, 100000, 100000}}, multiply, &(flaw){ROUNDS_TO_TF32},
                 "but should be");
}

Test(products, lowered_precision_passes_where_the_spec_allows_it) {
    const char *relaxed = arena_format(test_arena(), "%snumerics: {multiply: tf32}\n", matmul);
    cr_assert_null(complaint_about(relaxed, small, CHECK_QUICK, multiply, &(flaw){ROUNDS_TO_TF32}));
}

Test(products, reading_a_gap_or_the_old_output_fails) {
    expect_wrong(matmul, small, multiply, &(flaw){READS_GAP}, "is NaN");
    expect_wrong(matmul, small, multiply, &(flaw){READS_OUTPUT}, "C[0, 0]");
}

Test(products, assuming_that_zero_times_anything_is_zero_fails) {
    expect_wrong(matmul, (shape){{30, 30, 2, 2}}, multiply, &(flaw){SKIPS_ZEROS}, "should be NaN");
}

Test(products, pointers_come_unaligned) {
    expect_wrong(matmul, (shape){{16, 16, 16, 16}}, multiply, &(flaw){NEEDS_ALIGNMENT}, "refused");
}

Test(products, a_refusal_fails) {
    expect_wrong(matmul, small, multiply, &(flaw){REFUSES}, "status -1");
}

Test(products, running_out_of_memory_is_not_held_against_the_code) {
    arena *a = test_arena();
    diag d = diag_new(a);
    verifier *v = verifier_create(kernel_from(a, matmul), &(shape){{900, 800, 2, 2}}, &d);
    struct rlimit usual;
    cr_assert(v && getrlimit(RLIMIT_AS, &usual) == 0);
    /* Leaves the heap room for small things, while no array can be mapped. */
    cr_assert(mallopt(M_MMAP_MAX, 0) && mallopt(M_TRIM_THRESHOLD, 1 << 30));
    void *volatile room = malloc(64 << 20);
    free(room);
    setrlimit(RLIMIT_AS, &(struct rlimit){0, usual.rlim_max});
    const char *complaint = verifier_check(v, a, CHECK_QUICK, multiply, &(flaw){PLAIN});
    setrlimit(RLIMIT_AS, &usual);
    cr_expect(complaint && verifier_lacked_memory(v));

    cr_expect_null(verifier_check(v, a, CHECK_QUICK, multiply, &(flaw){PLAIN}));
    cr_expect_not_null(verifier_check(v, a, CHECK_QUICK, multiply, &(flaw){REFUSES}));
    cr_expect_not(verifier_lacked_memory(v));
    verifier_destroy(v);
}
