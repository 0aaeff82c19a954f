#include "tests/support/specs.h"

#include <criterion/criterion.h>

static const char *filling(arena *a, const char *output, const char *subscripts) {
    return arena_format(a,
                        "name: fill\nsizes: {M: any, N: any, L: any}\noutputs:\n  Y: %s\n"
                        "compute: Y[%s] = 0\n",
                        output, subscripts);
}

static void expect_bad_array(const char *output, const char *part) {
    arena *a = arena_create();
    expect_spec_error(filling(a, output, "m, n"), part);
    arena_destroy(a);
}

/* The refusal of a call, or -1. */
static int refusal_of(const char *output, const char *subscripts, shape s) {
    arena *a = arena_create();
    const requirement *broken =
        kernel_refusal(kernel_from(a, filling(a, output, subscripts)), &s, NULL);
    int result = broken ? (int)broken->refusal : -1;
    arena_destroy(a);
    return result;
}

Test(declare, words_set_layout_boundary_and_alignment) {
    arena *a = arena_create();
    const char *yaml = filling(a, "float64[M, N] colmajor pad(-inf) align(64)", "m, n");
    const array *y = kernel_from(a, yaml)->arrays;
    cr_assert_eq(y->type, TYPE_F64);
    cr_assert(expr_is_integer(y->strides[0], 1) && expr_equal(y->strides[1], expr_size(a, 0)));
    cr_assert(y->boundary == BOUNDARY_PAD && y->pad->real < -1e308);
    cr_assert_eq(y->alignment, 64);
    arena_destroy(a);
}

Test(declare, faulty_arrays_name_the_cause) {
    expect_bad_array("flaot32[M, N]",
                     "4:6: error: unknown type 'flaot32'; did you mean 'float32'?");
    expect_bad_array("f32[M, N] colmajr", "4:16: error: unknown word 'colmajr'; did you mean");
    expect_bad_array("f32[M, NN]", "4:13: error: unknown size 'NN'; did you mean 'N'?");
    expect_bad_array("f32[M, N] clamp wrap", "'wrap' conflicts with 'clamp'");
    expect_bad_array("f32[M, N] strides(1)", "one for each extent");
    expect_bad_array("f32[M, N] align(48)", "power of two");
    expect_bad_array("f32[M, N] pad(M)", "plain number");
    expect_bad_array("f32[M, N / 2]", "divide with '//'");
    expect_bad_array("f32[M, -1]", "an extent of Y is negative");
    expect_bad_array("f32[M, N] strides(-1, 1)", "a stride of Y is negative");
    expect_bad_array("f32[4, 4] strides(3, 1)", "overlap itself");
    expect_bad_array("f32[2**31, 2**31]", "more than 63 bits");
    expect_bad_array("f32[1, 1, 1, 1, 1, 1, 1, 1, 1]", "at most 8 extents");
    expect_bad_array("complex[M, N]", "write c64");
    expect_bad_array("f32[M, N] packed", "only an input can be");
}

Test(declare, sizes_and_spans_are_checked_at_the_call) {
    const int64_t big = INT64_C(1) << 40;
    cr_assert_eq(refusal_of("f32[M, N]", "m, n", (shape){{3, -1}}), REFUSE_SIZE);
    cr_assert_eq(refusal_of("f32[M, N - 2]", "m, n", (shape){{3, 1}}), REFUSE_SIZE);
    cr_assert_eq(refusal_of("f32[M, N]", "m, n", (shape){{big, 1 << 21}}), REFUSE_SIZE);
    cr_assert_eq(refusal_of("f32[M, N]", "m, n", (shape){{big, 1 << 20}}), -1);
    cr_assert_eq(refusal_of("f32[M, N] strides(L, 1)", "m, n", (shape){{big, 1, big}}),
                 REFUSE_SIZE);
    for (int empty = 0; empty < 3; empty++) {
        shape s = {{big, big, big}};
        s.sizes[empty] = 0;
        cr_assert_eq(refusal_of("f32[M, N, L, 8]", "m, n, l, c", s), -1);
    }
}

Test(declare, a_leading_dimension_is_refused_exactly_when_rows_overlap) {
    for (int code = 0; code < 4 * 4 * 5; code++) {
        shape s = {{code % 4, code / 4 % 4, code / 16}};
        bool overlaps = s.sizes[0] > 1 && s.sizes[2] < s.sizes[1];
        int expected = overlaps ? REFUSE_OVERLAP : -1;
        cr_assert_eq(refusal_of("f32[M, N] strides(L, 1)", "m, n", s), expected);
        cr_assert_eq(refusal_of("f32[N, M] strides(1, L)", "n, m", s), expected);
        cr_assert_eq(refusal_of("f32[M, N, 3] strides(3, 3 * M + L, 1)", "m, n, c", s), -1);
    }
}

Test(declare, matmul_needs_only_signs_and_spans) {
    arena *a = arena_create();
    diag d = diag_new(a);
    const spec *matmul = spec_read(a, COPT_SOURCE_DIR "/specs/matmul.yaml", NULL, 0, &d);
    cr_assert_not_null(matmul);
    cr_assert_eq(matmul->kernel->requirement_count, 6);
    arena_destroy(a);
}

Test(declare, derived_sizes_fold_and_use_only_earlier_ones) {
    arena *a = arena_create();
    const kernel *k = kernel_from(a, "name: k\nsizes: {H: 9, P: (H + 2 - 3) // 2 + 1}\n"
                                     "outputs: {y: 'i32[P]'}\ncompute: y[p] = p");
    cr_assert(k->size_count == 0 && expr_is_integer(k->arrays[0].extents[0], 5));
    arena_destroy(a);
    expect_spec_error("name: k\nsizes: {P: H, H: 1}\noutputs: {y: f32}\ncompute: y = 1",
                      "only the sizes above it");
    expect_spec_error("name: k\nsizes: {P: anny}\noutputs: {y: f32}\ncompute: y = 1",
                      "did you mean 'any'?");
}

Test(declare, a_kernel_may_not_take_a_name_that_c_has) {
    static const char *const names[] = {"main",    "int",      "class",          "kernel", "float4",
                                        "exp",     "memcpy",   "pthread_create", "copt_x", "_start",
                                        "int8_t",  "2d",       "my-kernel",      "assert", "sqrtf",
                                        "strlcpy", "sinpif64", "write"};
    arena *a = arena_create();
    for (int i = 0; i < COUNT_OF(names); i++) {
        expect_spec_error(arena_format(a, "name: %s\noutputs: {y: f32}\ncompute: y = 1", names[i]),
                          arena_format(a,
                                       "1:7: error: the kernel's name becomes a C function, "
                                       "and '%s'",
                                       names[i]));
    }
    arena_destroy(a);
}

Test(declare, arrays_and_sizes_may_take_any_identifier) {
    arena *a = arena_create();
    const kernel *k = kernel_from(a, "name: k\nsizes: {int: any}\n"
                                     "inputs: {in: 'f32[int]', mean: 'f32[int]', pi: f32}\n"
                                     "outputs: {for: f32}\n"
                                     "compute: for = mean(in[i] * mean[i] for i in 0..int) * pi");
    cr_assert_eq(k->statements[0].value->args[1]->op, OP_LOAD);
    arena_destroy(a);
}
