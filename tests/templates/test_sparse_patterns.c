/* Bands and blocks of sparse rows, and rows that only nearly form them, on libraries as a user gets
 * them. Whole numbers keep sums exact. */

#include "base/random.h"
#include "tests/support/generated.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

TestSuite(sparse_patterns, .init = workspace_enter, .fini = workspace_leave);

enum { ROWS = 60000, COLUMNS = 500, TALLEST = 40, LONGEST = 30, ENTRIES = ROWS * LONGEST };

typedef struct {
    int64_t row[ROWS + 1], col[ENTRIES];
    int rows;
    rng random;
} matrix;

static int draw(matrix *m, int below) {
    return (int)rng_below(&m->random, below);
}

/* Rows whose columns are those of the row before plus `shift`. */
static void add_rows(matrix *m, int height, int length, int shift) {
    for (int down = 0; down < height && m->rows < ROWS; down++, m->rows++) {
        int64_t *columns = m->col + m->row[m->rows];
        for (int j = 0; j < length; j++) {
            columns[j] = down == 0 ? draw(m, COLUMNS - TALLEST) : columns[j - length] + shift;
        }
        m->row[m->rows + 1] = m->row[m->rows] + length;
    }
}

/* Changes one column of the rows from `first` on, or moves one entry to the row before. */
static void spoil(matrix *m, int first) {
    const int i = first + draw(m, m->rows - first);
    const int length = (int)(m->row[i + 1] - m->row[i]);
    if (length > 0 && i > 0 && draw(m, 4) == 0) {
        m->row[i]++;
    } else if (length > 0) {
        m->col[m->row[i] + draw(m, length)] = draw(m, COLUMNS);
    }
}

static matrix *patterned_matrix(void) {
    matrix *m = ARENA_NEW(workspace_arena(), matrix, 1);
    for (int length = 0; m->rows < ROWS;) {
        const int first = m->rows, shift = draw(m, 2);
        length = draw(m, 3) == 0 ? length : draw(m, draw(m, 2) ? 10 : LONGEST);
        add_rows(m, 1 + draw(m, shift ? TALLEST : 8), length, shift);
        if (draw(m, 2)) {
            spoil(m, first);
        }
    }
    return m;
}

static void *as_integers(const int64_t *values, int64_t count, bool wide) {
    int32_t *narrow = ARENA_NEW(workspace_arena(), int32_t, count);
    for (int64_t i = 0; i < count; i++) {
        narrow[i] = (int32_t)values[i];
    }
    return wide ? (void *)values : narrow;
}

static int64_t number_at(int64_t i, int period) {
    return (i % period) - (period / 2);
}

static void *numbers(int64_t count, int period, bool wide) {
    void *values = ARENA_NEW(workspace_arena(), double, count);
    for (int64_t i = 0; i < count; i++) {
        if (wide) {
            ((double *)values)[i] = (double)number_at(i, period);
        } else {
            ((float *)values)[i] = (float)number_at(i, period);
        }
    }
    return values;
}

static int wrong_results(const matrix *m, const void *y, bool wide, bool updates) {
    int wrong = 0;
    for (int i = 0; i < ROWS; i++) {
        int64_t right = updates ? number_at(i, 5) : 0;
        for (int64_t p = m->row[i]; p < m->row[i + 1]; p++) {
            right += number_at(p, 13) * number_at(m->col[p], 101);
        }
        wrong += (wide ? ((const double *)y)[i] : ((const float *)y)[i]) != (double)right;
    }
    return wrong;
}

static void try_product(bool wide_integers, bool wide_floats, bool updates) {
    const matrix *m = patterned_matrix();
    const int64_t entries = m->row[ROWS];
    const char *integer = wide_integers ? "i64" : "i32", *real = wide_floats ? "f64" : "f32";
    void *library = generated_open(arena_format(
        workspace_arena(),
        "name: k\nsizes: {M: %d, N: %d, NNZ: %d}\ninputs:\n  row: %s[M + 1]\n  col: %s[NNZ]\n"
        "  val: %s[NNZ]\n  x: %s[N]\noutputs:\n  y: %s[M]\n"
        "compute: y[i] = %s sum(val[p] * x[col[p]] for p in row[i]..row[i + 1])\n",
        ROWS, COLUMNS, (int)entries, integer, integer, real, real, real, updates ? "y[i] +" : ""));
    int (*kernel)(const void *, const void *, const void *, const void *, void *) = NULL;
    void (*set_threads)(int) = NULL;
    *(void **)&kernel = dlsym(library, "k");
    *(void **)&set_threads = dlsym(library, "copt_set_threads");
    const void *row = as_integers(m->row, ROWS + 1, wide_integers);
    const void *col = as_integers(m->col, entries, wide_integers);
    const void *val = numbers(entries, 13, wide_floats), *x = numbers(COLUMNS, 101, wide_floats);
    for (int threads = 1; threads <= 3; threads += 2) {
        void *y = numbers(ROWS, 5, wide_floats);
        set_threads(threads);
        cr_assert_eq(kernel(row, col, val, x, y), 0);
        const int wrong = wrong_results(m, y, wide_floats, updates);
        cr_assert_eq(wrong, 0, "%d results are wrong on %d threads", wrong, threads);
    }
}

Test(sparse_patterns, bands_and_blocks_with_flaws_give_the_formulas_value) {
    try_product(false, false, false);
}

Test(sparse_patterns, an_update_adds_to_each_row_once) {
    try_product(false, true, true);
}

Test(sparse_patterns, columns_and_row_pointers_may_be_64_bits_wide) {
    try_product(true, false, true);
}
