#include "tuner/verify/market.h"

#include "tuner/verify/npy.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* Memory follows from the file's own length, except for rows and columns that hold no entry. */
enum { MAX_WORD = 1024, MOST_EMPTY = 1 << 24, MOST_DENSE = 1 << 28 };

typedef enum { FIELD_REAL, FIELD_DOUBLE, FIELD_INTEGER, FIELD_PATTERN } market_field;
typedef enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } market_symmetry;

typedef struct {
    int64_t row, column;
    double value;
} entry;

typedef struct {
    arena *arena;
    const char *at, *end;
    int64_t line;
    locale_t plain;
    char word[MAX_WORD];
    const char *cause; /* of the first fault */
    bool is_array;
    market_field field;
    market_symmetry symmetry;
    int64_t listed; /* the entries that the file says it has */
    entry *entries; /* with their mirror images */
    market_matrix *matrix;
} reader;

#define REFUSE(r, ...) refuse((r), arena_format((r)->arena, __VA_ARGS__))

static bool refuse(reader *r, const char *cause) {
    r->cause = r->cause ? r->cause : cause;
    return false;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

/* The line's next word, or "". */
static const char *next_word(reader *r) {
    while (r->at < r->end && is_blank(*r->at)) {
        r->at++;
    }
    int length = 0;
    for (; r->at < r->end && !is_blank(*r->at) && *r->at != '\n'; r->at++) {
        if (length == MAX_WORD - 1) {
            r->word[length - 1] = '?'; /* so that no part of it passes for a number */
        } else {
            r->word[length++] = isascii(*r->at) && isgraph(*r->at) ? *r->at : (char)'?';
        }
    }
    r->word[length] = 0;
    return r->word;
}

static bool fail_expecting(reader *r, const char *wanted) {
    return r->word[0] ? REFUSE(r, "expected %s, found '%.40s'", wanted, r->word)
                      : REFUSE(r, "expected %s, found the end of the line", wanted);
}

/* Passes the end of this line, and any blank lines and comments. */
static bool end_line(reader *r) {
    if (*next_word(r)) {
        return fail_expecting(r, "the end of the line");
    }
    for (bool in_comment = false; r->at < r->end; r->at++) {
        if (*r->at == '\n') {
            r->line += r->at + 1 < r->end;
            in_comment = false;
        } else if (*r->at == '%') {
            in_comment = true;
        } else if (!in_comment && !is_blank(*r->at)) {
            break;
        }
    }
    return true;
}

/* The word's place among the names, which end in NULL; 0 after a fault. */
static int read_choice(reader *r, const char *const *names, const char *wanted) {
    next_word(r);
    for (int i = 0; names[i]; i++) {
        if (strcasecmp(r->word, names[i]) == 0) {
            return i;
        }
    }
    return fail_expecting(r, wanted);
}

static bool read_banner(reader *r) {
    static const char *const fields[] = {"real", "double", "integer", "pattern", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};
    read_choice(r, (const char *[]){"%%MatrixMarket", NULL}, "'%%MatrixMarket'");
    read_choice(r, (const char *[]){"matrix", NULL}, "'matrix'");
    r->is_array =
        read_choice(r, (const char *[]){"coordinate", "array", NULL}, "'coordinate' or 'array'");
    r->field = (market_field)read_choice(r, fields, "'real', 'integer' or 'pattern'");
    r->symmetry =
        (market_symmetry)read_choice(r, symmetries, "'general', 'symmetric' or 'skew-symmetric'");
    if (r->field == FIELD_PATTERN && (r->is_array || r->symmetry == SKEW_SYMMETRIC)) {
        return refuse(r, "a 'pattern' cannot be an 'array' or 'skew-symmetric'");
    }
    return !r->cause && end_line(r);
}

static bool read_whole(reader *r, const char *wanted, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(next_word(r), &end, 10);
    if (errno == ERANGE) {
        return REFUSE(r, "%.40s does not fit in 64 bits", r->word);
    }
    return (r->word[0] && !*end) || fail_expecting(r, wanted);
}

static bool read_count(reader *r, const char *wanted, int64_t *value) {
    return read_whole(r, wanted, value) && (*value >= 0 || fail_expecting(r, wanted));
}

/* The numbers that an array file lists, which may be absurdly many. */
static double array_entries(const reader *r) {
    const double rows = (double)r->matrix->rows;
    if (r->symmetry == GENERAL) {
        return rows * (double)r->matrix->columns;
    }
    return rows * (rows + (r->symmetry == SKEW_SYMMETRIC ? -1 : 1)) / 2;
}

static bool read_sizes(reader *r) {
    market_matrix *m = r->matrix;
    if (r->at == r->end) {
        return refuse(r, "the file ends before its line of sizes");
    }
    if (!read_count(r, "the number of rows", &m->rows) ||
        !read_count(r, "the number of columns", &m->columns) ||
        (!r->is_array && !read_count(r, "the number of entries", &r->listed))) {
        return false;
    }
    if (r->symmetry != GENERAL && m->rows != m->columns) {
        return refuse(r, "a symmetric matrix must be square");
    }
    const double claimed = r->is_array ? array_entries(r) : (double)r->listed;
    if (2 * claimed > (double)(r->end - r->at)) {
        return REFUSE(r, "it claims %.0f entries, but only %td bytes follow", claimed,
                      r->end - r->at);
    }
    r->listed = (int64_t)claimed;
    const int64_t longest = m->rows > m->columns ? m->rows : m->columns;
    if (longest > MOST_EMPTY + (2 * r->listed)) {
        return REFUSE(r, "%" PRId64 " x %" PRId64 " is too large for its %" PRId64 " entries",
                      m->rows, m->columns, r->listed);
    }
    return end_line(r);
}

static bool read_place(reader *r, const char *what, int64_t extent, int64_t *place) {
    if (!read_whole(r, what, place)) {
        return false;
    }
    if (*place < 1 || *place > extent) {
        return REFUSE(r, "expected %s from 1 to %" PRId64 ", found %" PRId64, what, extent, *place);
    }
    --*place;
    return true;
}

static bool read_value(reader *r, double *value) {
    int64_t whole = 1;
    if (r->field == FIELD_INTEGER || r->field == FIELD_PATTERN) {
        const bool fine = r->field == FIELD_PATTERN || read_whole(r, "an integer", &whole);
        *value = (double)whole;
        return fine;
    }
    char *end = NULL;
    *value = strtod_l(next_word(r), &end, r->plain);
    if (*end == 'D' || *end == 'd') { /* Fortran's exponent */
        *end = 'e';
        *value = strtod_l(r->word, &end, r->plain);
    }
    return (r->word[0] && !*end) || fail_expecting(r, "a number");
}

/* An array goes down each column in turn, from the diagonal if it is symmetric. */
static void step_array(const reader *r, entry *e) {
    if (++e->row == r->matrix->rows) {
        e->column++;
        e->row = r->symmetry == GENERAL ? 0 : e->column + (r->symmetry == SKEW_SYMMETRIC);
    }
}

static bool read_entry(reader *r, entry *e) {
    market_matrix *m = r->matrix;
    const bool is_skew = r->symmetry == SKEW_SYMMETRIC;
    if ((!r->is_array && (!read_place(r, "a row", m->rows, &e->row) ||
                          !read_place(r, "a column", m->columns, &e->column))) ||
        !read_value(r, &e->value)) {
        return false;
    }
    if (is_skew && e->row == e->column && e->value != 0) {
        return refuse(r, "a skew-symmetric matrix has only zeros on its diagonal");
    }
    r->entries[m->count++] = *e;
    if (r->symmetry != GENERAL && e->row != e->column) {
        r->entries[m->count++] = (entry){e->column, e->row, is_skew ? -e->value : e->value};
    }
    return end_line(r);
}

static bool read_entries(reader *r) {
    r->entries = calloc(((r->symmetry == GENERAL ? 1 : 2) * (size_t)r->listed) + 1, sizeof(entry));
    if (!r->entries) {
        return refuse(r, "there is not enough memory for it");
    }
    entry e = {.row = r->symmetry == SKEW_SYMMETRIC};
    for (int64_t done = 0; done < r->listed; done++) {
        if (r->at == r->end) {
            return REFUSE(r, "it ends after %" PRId64 " of its %" PRId64 " entries", done,
                          r->listed);
        }
        if (!read_entry(r, &e)) {
            return false;
        }
        step_array(r, &e);
    }
    return r->at == r->end || REFUSE(r, "it has more than its %" PRId64 " entries", r->listed);
}

static bool sort_by_row(reader *r) {
    market_matrix *m = r->matrix;
    m->row_starts = calloc((size_t)m->rows + 2, sizeof(int64_t));
    m->row_of = calloc((size_t)m->count + 1, sizeof(int64_t));
    m->column_of = calloc((size_t)m->count + 1, sizeof(int64_t));
    m->values = calloc((size_t)m->count + 1, sizeof(double));
    if (!m->row_starts || !m->row_of || !m->column_of || !m->values) {
        return refuse(r, "there is not enough memory for it");
    }
    /* Each row's count stands two places on, so that placing its entries leaves its end. */
    for (const entry *e = r->entries; e < r->entries + m->count; e++) {
        m->row_starts[e->row + 2]++;
    }
    for (int64_t row = 0; row < m->rows; row++) {
        m->row_starts[row + 2] += m->row_starts[row + 1];
    }
    for (const entry *e = r->entries; e < r->entries + m->count; e++) {
        const int64_t place = m->row_starts[e->row + 1]++;
        m->row_of[place] = e->row;
        m->column_of[place] = e->column;
        m->values[place] = e->value;
    }
    return true;
}

bool market_read(const char *path, position at, market_matrix *m, diag *d) {
    *m = (market_matrix){0};
    npy_file file = {0};
    const char *wrong = data_file_map(path, &file.mapping);
    if (wrong) {
        return diag_fail_at(d, at, "cannot read %s: %s", path, wrong);
    }
    reader r = {.arena = arena_create(), .at = file.mapping.data, .line = 1, .matrix = m};
    r.end = r.at + file.mapping.size;
    r.plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const bool fine = (r.plain || refuse(&r, "the C locale cannot be opened")) && read_banner(&r) &&
                      read_sizes(&r) && read_entries(&r) && sort_by_row(&r);
    if (!fine) {
        diag_fail_at(d, at, "%s:%" PRId64 ": %s", path, r.line, r.cause);
    }
    if (r.plain) {
        freelocale(r.plain);
    }
    free(r.entries);
    arena_destroy(r.arena);
    npy_close(&file);
    return fine;
}

bool market_fill_dense(market_matrix *m) {
    const double elements = (double)m->rows * (double)m->columns;
    if (m->dense || elements > MOST_DENSE + (2 * (double)m->count)) {
        return m->dense != NULL;
    }
    m->dense = calloc((size_t)elements + 1, sizeof(double));
    for (int64_t i = 0; m->dense && i < m->count; i++) {
        m->dense[(m->row_of[i] * m->columns) + m->column_of[i]] += m->values[i];
    }
    return m->dense != NULL;
}

void market_release(market_matrix *m) {
    free(m->row_starts);
    free(m->row_of);
    free(m->column_of);
    free(m->values);
    free(m->dense);
    *m = (market_matrix){0};
}
