/* CSR matrices of awkward forms, on libraries as a user gets them. Whole numbers keep sums exact.
 */

#include "tests/support/generated.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

TestSuite(sparse, .init = workspace_enter, .fini = workspace_leave);

enum { ROWS = 20000, LONG_ROW = 7001, ENTRIES = 200000 };

typedef struct {
    int32_t row[ROWS + 1], col[ENTRIES];
    float val[ENTRIES];
} matrix;

/* Empty rows, a band, unsorted and repeated columns, and one row with half of the entries. */
static matrix *awkward_matrix(void) {
    matrix *m = ARENA_NEW(workspace_arena(), matrix, 1);
    for (int i = 0, p = 0; i < ROWS; i++) {
        const bool in_band = i % 1000 < 100;
        const int length = i == LONG_ROW ? ENTRIES / 2 : in_band ? 5 : i * 7 % 10;
        for (int j = 0; j < length; j++, p++) {
            m->col[p] = in_band && i != LONG_ROW ? i + (3 * j) : (int)((p / 2 * 7919L) % ROWS);
            m->val[p] = (float)((p % 7) - 3);
        }
        m->row[i + 1] = p;
    }
    return m;
}

static void expect_products(void *library, const matrix *m, int columns) {
    int (*kernel)(const int32_t *, const int32_t *, const float *, const float *, float *) = NULL;
    void (*set_threads)(int) = NULL;
    *(void **)&kernel = dlsym(library, "k");
    *(void **)&set_threads = dlsym(library, "copt_set_threads");
    float *x = ARENA_NEW(workspace_arena(), float, ROWS *columns);
    float *y = ARENA_NEW(workspace_arena(), float, ROWS *columns);
    for (int i = 0; i < ROWS * columns; i++) {
        x[i] = (float)((i % 11) - 5);
    }
    for (int threads = 1; threads <= 3; threads += 2) {
        set_threads(threads);
        cr_assert_eq(kernel(m->row, m->col, m->val, x, y), 0);
        int wrong = 0;
        for (int i = 0; i < ROWS * columns; i++) {
            float right = 0;
            for (int p = m->row[i / columns]; p < m->row[(i / columns) + 1]; p++) {
                right += m->val[p] * x[(m->col[p] * columns) + (i % columns)];
            }
            wrong += y[i] != right;
            y[i] = NAN;
        }
        cr_assert_eq(wrong, 0, "%d results are wrong on %d threads", wrong, threads);
    }
}

static void try_product(const char *dense, const char *formula, int columns) {
    void *library = generated_open(arena_format(
        workspace_arena(),
        "name: k\nsizes: {M: %d, NNZ: %d}\ninputs:\n  row: i32[M + 1]\n  col: i32[NNZ]\n"
        "  val: f32[NNZ]\n  x: %s\noutputs:\n  y: %s\ncompute: %s for p in row[i]..row[i + 1])\n",
        ROWS, ENTRIES, dense, dense, formula));
    matrix *m = awkward_matrix();
    expect_products(library, m, columns);
    /* Pointers that fall make empty rows, and the rows after them overlap. */
    for (int i = 50; i < ROWS; i += 333) {
        m->row[i] = m->row[i - 40];
    }
    m->row[ROWS] = 5;
    expect_products(library, m, columns);
}

Test(sparse, an_awkward_matrix_times_a_vector_gives_the_formulas_value) {
    try_product("f32[M]", "y[i] = sum(val[p] * x[col[p]]", 1);
}

Test(sparse, an_awkward_matrix_times_a_matrix_gives_the_formulas_value) {
    try_product("f32[M, 11]", "y[i, d] = sum(val[p] * x[col[p], d]", 11);
}
