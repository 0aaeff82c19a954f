#include "tests/support/specs.h"
#include "tests/tuner/verify/checks.h"
#include "tuner/verify/files.h"
#include "tuner/verify/shapes.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(data, .fini = remove_scratch_file);

static const char sparse[] =
    "name: t\nsizes: {M: any, N: any, Z: any}\n"
    "inputs:\n  row: i32[M + 1]\n  col: i32[Z]\n  val: f64[Z]\n  x: f64[N]\n"
    "outputs:\n  y: f64[M]\n"
    "compute: y[i] = sum(val[p] * x[col[p]] for p in row[i]..row[i + 1])\n";

static verifier *verifier_for(const char *yaml, shape s, diag *d) {
    *d = diag_new(test_arena());
    verifier *v = verifier_create(kernel_from(test_arena(), yaml), &s, d);
    cr_assert_not_null(v, "%s", d->error.data);
    return v;
}

static int sparse_product(void *context, const int64_t *sizes, void *const *arrays) {
    (void)context;
    const int32_t *row = arrays[0], *col = arrays[1];
    const double *val = arrays[2], *x = arrays[3];
    cr_assert(row[0] == 0 && row[sizes[0]] == sizes[2]);
    for (int64_t i = 0; i < sizes[0]; i++) {
        double sum = 0;
        cr_assert_leq(row[i], row[i + 1]);
        for (int32_t p = row[i]; p < row[i + 1]; p++) {
            cr_assert(col[p] >= 0 && col[p] < sizes[1]);
            sum += val[p] * x[col[p]];
        }
        ((double *)arrays[4])[i] = sum;
    }
    return 0;
}

Test(data, a_sparse_matrix_gets_rising_rows_and_valid_columns) {
    expect_right(sparse, (shape){{20, 7, 90}}, sparse_product, NULL);
    expect_right(sparse, (shape){{20, 0, 0}}, sparse_product, NULL);
}

Test(data, subscripts_cover_just_what_is_valid) {
    diag d;
    verifier *v = verifier_for("name: t\nsizes: {}\ninputs:\n  at: i64[500]\n  x: f32[21]\n"
                               "outputs:\n  y: f32[500]\ncompute: y[i] = x[2 * at[i] - 3]\n",
                               (shape){{0}}, &d);
    const int64_t *at = verifier_timing_arrays(v)[0];
    uint64_t seen = 0;
    for (int i = 0; i < 500; i++) {
        seen |= (uint64_t)1 << at[i];
    }
    cr_assert_eq(seen, 0xffc); /* 2 to 11 */
    verifier_destroy(v);
}

static int64_t timing_scalar(const char *range, const char *data) {
    diag d;
    verifier *v =
        verifier_for(arena_format(test_arena(),
                                  "name: t\nsizes: {T: any}\ninputs:\n  n: i64\n  x: f32[T]\n"
                                  "outputs:\n  y: f32[T]\ncompute: y[t] = x[t] for t in %s\n%s",
                                  range, data),
                     (shape){{40}}, &d);
    const int64_t n = *(const int64_t *)verifier_timing_arrays(v)[0];
    verifier_destroy(v);
    return n;
}

Test(data, a_scalar_is_valid_and_gives_the_most_work) {
    cr_assert_eq(timing_scalar("0..n", ""), 40);
    cr_assert_eq(timing_scalar("n..T", ""), 0);
}

Test(data, a_given_scalar_is_used_where_the_shape_allows_it) {
    cr_assert_eq(timing_scalar("0..n", "tune: {data: {n: 17}}"), 17);
    cr_assert_eq(timing_scalar("0..n", "tune: {data: {n: 99}}"), 40);
}

static const char *copy_of(const char *type, const char *rule) {
    return arena_format(test_arena(),
                        "name: t\nsizes: {M: any, N: any}\ninputs:\n  x: %s[M, N]\noutputs:\n"
                        "  y: f32[M, N]\ncompute: y[i, j] = y[i, j] + x[i, j]\n"
                        "tune:\n  data:\n    x: %s\n",
                        type, rule);
}

Test(data, timing_arrays_follow_a_range_and_are_restored) {
    diag d;
    verifier *v = verifier_for(copy_of("f32", "uniform(4, 5)"), (shape){{5, 9}}, &d);
    void *const *arrays = verifier_timing_arrays(v);
    float *x = arrays[0], *y = arrays[1];
    cr_assert(((uintptr_t)x | (uintptr_t)y) % 64 == 0);
    for (int i = 0; i < 45; i++) {
        cr_assert(x[i] >= 4 && x[i] <= 5);
    }
    const float before = y[44];
    y[44] = 99;
    verifier_restore(v);
    cr_assert_eq(y[44], before);
    verifier_destroy(v);
}

static const char *with_file(const char *type, const char *dictionary, bytes elements) {
    return copy_of(type, write_npy(dictionary, elements.data, elements.size));
}

static const char big_fortran[] = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }";
static const unsigned char columns[] = {0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0};

Test(data, a_big_endian_fortran_file_sets_the_shape_and_the_values) {
    const char *yaml = with_file("f32", big_fortran, (bytes){columns, sizeof columns});
    const shape_rule general = shape_rule_general();
    const shape *shapes = NULL;
    diag d = diag_new(test_arena());
    cr_assert_eq(
        shapes_for_timing(test_arena(), kernel_from(test_arena(), yaml), &general, &shapes, &d), 1);
    verifier *v = verifier_for(yaml, shapes[0], &d);
    const float expected[] = {1, 2, 3, 4, 5, 256};
    cr_assert_arr_eq(verifier_timing_arrays(v)[0], expected, sizeof expected);
    verifier_destroy(v);
    verifier_destroy(verifier_for(yaml, (shape){{7, 7}}, &d));
}

Test(data, a_float16_file_is_rounded_to_the_array_type) {
    const uint16_t elements[] = {0x3c00, 0xc100, 0x3c0c, 0x0001};
    const char *yaml =
        with_file("bf16", "{'descr': '<f2', 'fortran_order': False, 'shape': (2, 2)}",
                  (bytes){elements, sizeof elements});
    diag d = diag_new(test_arena());
    verifier *v = verifier_for(yaml, (shape){{2, 2}}, &d);
    const uint16_t expected[] = {0x3f80, 0xc020, 0x3f82, 0x3380};
    cr_assert_arr_eq(verifier_timing_arrays(v)[0], expected, sizeof expected);
    verifier_destroy(v);
}

Test(data, a_complex_file_fills_a_complex_array_and_no_other) {
    const double stored[] = {1, 2, 5, 6, 3, 4, 7, 8};
    const char *path = write_npy("{'descr': '<c16', 'fortran_order': True, 'shape': (2, 2)}",
                                 stored, sizeof stored);
    diag d = diag_new(test_arena());
    verifier *v = verifier_for(arena_format(test_arena(),
                                            "name: t\ninputs: {x: 'c64[2, 2]'}\noutputs: {y: c64}\n"
                                            "compute: y = x[0, 1]\ntune: {data: {x: %s}}\n",
                                            path),
                               (shape){{0}}, &d);
    const float expected[] = {1, 2, 3, 4, 5, 6, 7, 8};
    cr_assert_arr_eq(verifier_timing_arrays(v)[0], expected, sizeof expected);
    verifier_destroy(v);
    cr_expect_not_null(strstr(refusal_of(copy_of("f32", path), (shape){{2, 2}}), "but x is real"));
}

Test(data, a_value_that_the_type_cannot_hold_is_refused) {
    const char *yaml = with_file("u8", big_fortran, (bytes){columns, sizeof columns});
    cr_assert_not_null(strstr(refusal_of(yaml, (shape){{2, 3}}), "element 5"));
}

Test(data, a_file_that_differs_from_a_fixed_extent_is_refused) {
    const kernel *k =
        kernel_from(test_arena(), with_file("f32", big_fortran, (bytes){columns, sizeof columns}));
    shape_rule rule = shape_rule_general();
    diag d = diag_new(test_arena());
    cr_assert(data_files_check(test_arena(), k, &d));
    rule.low.sizes[1] = rule.high.sizes[1] = 4;
    cr_assert_not(data_files_check(test_arena(), kernel_specialise(test_arena(), k, &rule), &d));
    cr_assert_not_null(strstr(d.error.data, "is 3 long, but x's is 4"), "%s", d.error.data);
}

Test(data, each_fault_of_a_file_is_named) {
    static const char *const cases[][2] = {
        {"{'descr': '<c32', 'fortran_order': False, 'shape': (2, 3)}", "'descr'"},
        {"{'descr': '<i2', 'fortran_order': 0, 'shape': (2, 3)}", "'fortran_order'"},
        {"{'descr': '<i2', 'fortran_order': False, 'shape': (2, -3)}", "'shape'"},
        {"{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3", "'shape'"},
        {"{'descr': '<i2', 'fortran_order': False, 'shape': (2, 4)}", "cut short"},
        {"{'descr': '<i2', 'fortran_order': False, 'shape': (99999999999, 99999999999)}", "large"},
        {"{'descr': '<i2', 'fortran_order': False, 'shape': (6,)}", "rank 1"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *yaml = with_file("f32", cases[i][0], (bytes){columns, sizeof columns});
        const char *message = refusal_of(yaml, (shape){{2, 3}});
        cr_expect_not_null(strstr(message, cases[i][1]), "%s", message);
    }
}

static void expect_unreadable(const char *path, const char *words) {
    npy_file file;
    diag d = diag_new(test_arena());
    cr_assert_not(npy_open(path, (position){0}, &file, &d));
    cr_expect_not_null(strstr(d.error.data, words), "%s", d.error.data);
}

Test(data, a_file_that_is_missing_or_of_another_kind_is_refused) {
    expect_unreadable(COPT_BUILD_DIR "/no-such-file.npy", "No such file");
    expect_unreadable(write_scratch_file((bytes){"", 0}), "empty");
    expect_unreadable(write_scratch_file((bytes){"1.0, 2.0, 3.0, 4.0", 18}), "not a .npy file");
    expect_unreadable(write_scratch_file((bytes){"\x93NUMPY\x01\x00\xff\x00{'descr'", 18}),
                      "header is cut short");
}
