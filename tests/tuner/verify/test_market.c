#include "tests/support/specs.h"
#include "tests/support/workspace.h"
#include "tuner/verify/market.h"
#include "tuner/verify/shapes.h"
#include "tuner/verify/verify.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(market, .init = workspace_enter, .fini = workspace_leave);

#define BANNER "%%MatrixMarket matrix "
#define REAL BANNER "coordinate real general\n"

Test(market, every_form_gives_the_whole_matrix) {
    static const struct {
        const char *text;
        double dense[9];
    } cases[] = {
        {REAL "% a comment\r\n\r\n3 3 4\r\n3 1 -1.5e1\r\n 1\t2 2\r\n3 1 1D0\r\n1 1 .5",
         {0.5, 2, 0, 0, 0, 0, -14, 0, 0}},
        {BANNER "coordinate integer symmetric\n3 3 2\n2 1 7\n3 3 -1\n",
         {0, 7, 0, 7, 0, 0, 0, 0, -1}},
        {BANNER "COORDINATE Pattern symmetric\n3 3 2\n3 1\n2 2\n", {0, 0, 1, 0, 1, 0, 1, 0, 0}},
        {BANNER "coordinate real skew-symmetric\n3 3 1\n3 2 4\n", {0, 0, 0, 0, 0, -4, 0, 4, 0}},
        {BANNER "array real general\n3 3\n1\n2\n3\n4\n5\n6\n7\n8\n9\n",
         {1, 4, 7, 2, 5, 8, 3, 6, 9}},
        {BANNER "array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", {1, 2, 3, 2, 4, 5, 3, 5, 6}},
        {BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n", {0, -1, -2, 1, 0, -3, 2, 3, 0}},
        {REAL "3 3 0\n", {0}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        workspace_write("a.mtx", cases[i].text);
        market_matrix m;
        diag d = diag_new(workspace_arena());
        cr_assert(market_read("a.mtx", (position){0}, &m, &d), "%s", d.error.data);
        cr_assert(market_fill_dense(&m));
        cr_expect_arr_eq(m.dense, cases[i].dense, sizeof cases[i].dense, "%s", cases[i].text);
        market_release(&m);
    }
}

Test(market, each_fault_is_named_with_its_line) {
    static const char *const cases[][2] = {
        {"", "it is empty"},
        {"1 1 1\n", "a.mtx:1: expected '%%MatrixMarket', found '1'"},
        {BANNER "coordinate complex general\n", "a.mtx:1: expected 'real', 'integer' or 'pattern'"},
        {BANNER "array pattern general\n", "a.mtx:1: a 'pattern' cannot be"},
        {REAL "% nothing\n", "a.mtx:2: the file ends before its line of sizes"},
        {REAL "2 -2 0\n", "a.mtx:2: expected the number of columns, found '-2'"},
        {BANNER "coordinate real symmetric\n2 3 0\n", "a.mtx:2: a symmetric matrix must be square"},
        {REAL "2 2 4000000000000\n1 1 1\n", "a.mtx:2: it claims 4000000000000 entries"},
        {REAL "4000000000000 2 1\n1 1 1\n", "a.mtx:2: 4000000000000 x 2 is too large"},
        {REAL "99999999999999999999 2 1\n", "a.mtx:2: 99999999999999999999 does not fit"},
        {BANNER "array real general\n4000000000 4000000000\n1\n", "a.mtx:2: it claims"},
        {REAL "2 2 1\n%\n0 1 1\n", "a.mtx:4: expected a row from 1 to 2, found 0"},
        {REAL "2 2 1\n1 3 1\n", "a.mtx:3: expected a column from 1 to 2, found 3"},
        {REAL "2 2 1\n1 1\n", "a.mtx:3: expected a number, found the end of the line"},
        {REAL "2 2 1\n1 1 1,5\x1b\n", "a.mtx:3: expected a number, found '1,5?'"},
        {REAL "2 2 1\n1 1 1 2\n", "a.mtx:3: expected the end of the line, found '2'"},
        {REAL "2 2 2\n1 1 1\n", "a.mtx:3: it ends after 1 of its 2 entries"},
        {REAL "2 2 1\n1 1 1\n2 2 1\n", "a.mtx:4: it has more than its 1 entries"},
        {BANNER "coordinate real skew-symmetric\n2 2 1\n1 1 3\n", "a.mtx:3: a skew-symmetric"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        workspace_write("a.mtx", cases[i][0]);
        market_matrix m;
        diag d = diag_new(workspace_arena());
        cr_assert_not(market_read("a.mtx", (position){0}, &m, &d), "%s", cases[i][0]);
        cr_expect_eq(d.fault, FAULT_INPUT);
        cr_expect_not_null(strstr(d.error.data, cases[i][1]), "%s", d.error.data);
        market_release(&m);
    }
}

/* Checks the arrays that are timed, for a product of a 3 x 5 matrix whose last column is empty. */
static void expect_arrays(const char *rows, const char *terms, const int64_t *row, size_t length) {
    arena *a = workspace_arena();
    workspace_write("a.mtx", REAL "3 5 3\n3 4 30\n1 2 10\n3 1 20\n");
    const kernel *k = kernel_from(
        a, arena_format(a,
                        "name: k\nsizes: {M: any, N: any, Z: any}\ninputs:\n  val: f32[Z]\n"
                        "  col: i32[Z]\n  row: i64[%s]\n  x: f32[N]\noutputs:\n  y: f32[M]\n"
                        "compute: y[i] = sum(val[p] * x[col[p]] for p %s)\n"
                        "tune:\n  data: {row: a.mtx, col: a.mtx, val: a.mtx}\n",
                        rows, terms));
    const shape_rule general = shape_rule_general();
    const shape *shapes = NULL;
    diag d = diag_new(a);
    cr_assert_eq(shapes_for_timing(a, k, &general, &shapes, &d), 1);
    cr_assert_arr_eq(shapes->sizes, ((int64_t[]){3, 5, 3}), 3 * sizeof(int64_t));
    verifier *v = verifier_create(k, shapes, &d);
    void *const *arrays = verifier_timing_arrays(v);
    cr_assert_arr_eq(arrays[0], ((float[]){10, 30, 20}), 3 * sizeof(float));
    cr_assert_arr_eq(arrays[1], ((int32_t[]){1, 3, 0}), 3 * sizeof(int32_t));
    cr_assert_arr_eq(arrays[2], row, length * sizeof *row);
    verifier_destroy(v);
}

Test(market, a_file_gives_a_csr_matrix_its_sizes_and_arrays) {
    expect_arrays("M + 1", "in row[i]..row[i + 1]", (int64_t[]){0, 1, 1, 3}, 4);
}

Test(market, a_file_gives_a_list_of_coordinates_its_sizes_and_arrays) {
    expect_arrays("Z", "if row[p] == i", (int64_t[]){0, 2, 2}, 3);
}
