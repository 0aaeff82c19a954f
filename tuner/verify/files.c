#include "tuner/verify/files.h"

#include "gen/kernel/scatter.h"
#include "tuner/reference/integer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

interval data_file_value(const npy_file *file, value_type type, int64_t offset) {
    return interval_cast(type, file->layout.type, npy_element(file, offset));
}

static bool check_values(const array *x, const npy_file *file, diag *d) {
    const value_type from = file->layout.type;
    if (type_table[x->type].is_float || from == x->type) {
        return true;
    }
    for (int64_t i = 0; i < file->layout.count; i++) {
        const interval kept = interval_cast(TYPE_F64, x->type, data_file_value(file, x->type, i));
        if (kept.low != data_file_value(file, TYPE_F64, i).low) {
            return diag_fail_at(d, x->data.at,
                                "element %" PRId64 " of %s does not fit %s's type, %s", i,
                                x->data.path, x->name, type_table[x->type].name);
        }
    }
    return true;
}

static bool fail_of_kind(const array *x, diag *d) {
    return diag_fail_at(d, x->data.at, "%s is %s, but %s is %s", x->data.path,
                        x->is_complex ? "real" : "complex", x->name,
                        x->is_complex ? "complex" : "real");
}

static market_matrix *matrix_of(const data_files *files, int number) {
    const array *arrays = files->kernel->arrays;
    int first = 0;
    while (arrays[first].data.part == MATRIX_NONE ||
           strcmp(arrays[first].data.path, arrays[number].data.path) != 0) {
        first++;
    }
    return &files->matrices[first];
}

static npy_file view_of(const market_matrix *m, matrix_part part) {
    const void *const elements[] = {[MATRIX_VALUES] = m->values,
                                    [MATRIX_ROW_STARTS] = m->row_starts,
                                    [MATRIX_ROWS] = m->row_of,
                                    [MATRIX_COLUMNS] = m->column_of,
                                    [MATRIX_DENSE] = m->dense};
    layout l = {.type = part == MATRIX_VALUES ? TYPE_F64 : TYPE_I64, .rank = 1, .strides = {1}};
    l.count = l.extents[0] = part == MATRIX_ROW_STARTS ? m->rows + 1 : m->count;
    if (part == MATRIX_DENSE) {
        l = (layout){
            TYPE_F64, 2, {m->rows, m->columns}, {m->columns, 1}, .count = m->rows * m->columns};
    }
    l.span = l.count;
    return (npy_file){.layout = l,
                      .elements = elements[part],
                      .is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
}

static bool open_matrix(data_files *files, int number, diag *d) {
    const data_rule *rule = &files->kernel->arrays[number].data;
    market_matrix *m = matrix_of(files, number);
    if (m == &files->matrices[number] && !market_read(rule->path, rule->at, m, d)) {
        return false;
    }
    if (rule->part == MATRIX_DENSE && !market_fill_dense(m)) {
        return diag_fail_at(d, rule->at, "%s is %" PRId64 " x %" PRId64 ", too large to make dense",
                            rule->path, m->rows, m->columns);
    }
    files->files[number] = view_of(m, rule->part);
    return true;
}

bool data_files_open(arena *a, const kernel *k, data_files *files, diag *d) {
    *files = (data_files){k, ARENA_NEW(a, npy_file, k->array_count),
                          ARENA_NEW(a, market_matrix, k->array_count)};
    for (int i = 0; i < k->array_count; i++) {
        const array *x = &k->arrays[i];
        npy_file *file = &files->files[i];
        if (x->data.kind != DATA_FILE) {
            continue;
        }
        const bool opened = x->data.part == MATRIX_NONE
                                ? npy_open(x->data.path, x->data.at, file, d)
                                : open_matrix(files, i, d);
        if (!opened || !check_values(x, file, d)) {
            return false;
        }
        /* A group sees a complex array as a real one of a higher rank. */
        if (x->is_complex != file->is_complex && (x->is_complex || file->layout.rank != x->rank)) {
            return fail_of_kind(x, d);
        }
        if (file->layout.rank != x->rank) {
            return diag_fail_at(d, x->data.at, "%s has rank %d, but %s has rank %d", x->data.path,
                                file->layout.rank - file->is_complex, x->name,
                                x->rank - x->is_complex);
        }
    }
    return true;
}

void data_files_close(data_files *files) {
    for (int i = 0; i < files->kernel->array_count; i++) {
        npy_close(&files->files[i]);
        market_release(&files->matrices[i]);
    }
}

typedef struct {
    arena *arena;
    const data_files *files;
    const statement *statement;
    implied_extent *extents;
    int count;
} implication;

static void imply(implication *all, const expr *place, const expr *extent) {
    place = place->op == OP_CAST ? place->args[0] : place;
    const matrix_part part =
        place->op == OP_LOAD ? all->files->kernel->arrays[place->id].data.part : MATRIX_NONE;
    if (part == MATRIX_ROWS || part == MATRIX_COLUMNS) {
        const market_matrix *m = matrix_of(all->files, place->id);
        ARENA_PUSH(all->arena, all->extents, all->count,
                   (implied_extent){extent, part == MATRIX_ROWS ? m->rows : m->columns});
    }
}

static bool imply_from_node(const expr *e, void *context) {
    implication *all = context;
    const statement *s = all->statement;
    for (int d = 0; e->op == OP_LOAD && d < e->arg_count; d++) {
        imply(all, e->args[d], all->files->kernel->arrays[e->id].extents[d]);
    }
    scatter found = {0};
    scatter_find(all->arena, e, s->loops, s->loop_count, &found);
    for (int d = 0; d < s->loop_count; d++) {
        const expr *key = scatter_key_of(&found, s->subscripts[d]);
        if (key) {
            imply(all, key, all->files->kernel->arrays[s->array].extents[d]);
        }
    }
    return true;
}

int data_files_imply(arena *a, const data_files *files, implied_extent **extents) {
    implication all = {.arena = a, .files = files};
    for (int i = 0; i < files->kernel->statement_count; i++) {
        all.statement = &files->kernel->statements[i];
        expr_walk(all.statement->value, imply_from_node, &all);
    }
    *extents = all.extents;
    return all.count;
}

int data_files_misfit(const data_files *files, const bindings *values) {
    for (int i = 0; i < files->kernel->array_count; i++) {
        const layout *l = &files->files[i].layout;
        for (int d = 0; d < l->rank; d++) {
            int64_t extent = 0;
            if (!expr_evaluate(files->kernel->arrays[i].extents[d], values, &extent) ||
                extent != l->extents[d]) {
                return i;
            }
        }
    }
    return -1;
}

bool data_files_check(arena *a, const kernel *k, diag *d) {
    data_files files;
    bool fine = data_files_open(a, k, &files, d);
    for (int i = 0; fine && i < k->array_count; i++) {
        const array *x = &k->arrays[i];
        const layout *l = &files.files[i].layout;
        if (files.files[i].is_complex && !x->is_complex) {
            fine = fail_of_kind(x, d);
        }
        for (int n = 0; fine && n < l->rank; n++) {
            if (x->extents[n]->op == OP_CONST && x->extents[n]->integer != l->extents[n]) {
                fine = diag_fail_at(
                    d, x->data.at, "dimension %d of %s is %" PRId64 " long, but %s's is %" PRId64,
                    n + 1, x->data.path, l->extents[n], x->name, x->extents[n]->integer);
            }
        }
    }
    data_files_close(&files);
    return fine;
}

/* Of its size and both its ends, since a file may be large and keys are made often. One that cannot
 * be read is reported when it is needed. */
static void add_sample(text *out, const char *path) {
    enum { END_BYTES = 1 << 18 };
    int file = open(path, O_RDONLY | O_CLOEXEC);
    off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    char *sample = arena_alloc(out->arena, END_BYTES);
    for (int end = 0; size > 0 && end < 2; end++) {
        ssize_t got =
            pread(file, sample, END_BYTES, end && size > END_BYTES ? size - END_BYTES : 0);
        text_format(out, " %jd %s", (intmax_t)size,
                    digest_of(sample, got > 0 ? (size_t)got : 0).hex);
    }
    if (file >= 0) {
        close(file);
    }
}

const char *data_summary(arena *a, const kernel *k) {
    text out = text_new(a);
    for (int i = 0; i < k->array_count; i++) {
        const data_rule *rule = &k->arrays[i].data;
        if (rule->kind != DATA_DEFAULT) {
            text_format(&out, "\ndata %d %d %d ", i, (int)rule->kind, (int)rule->part);
            text_add(&out, digest_of((double[]){rule->low, rule->high}, 2 * sizeof(double)).hex);
        }
        if (rule->kind == DATA_FILE) {
            add_sample(&out, rule->path);
        }
    }
    return out.data;
}
