#include "tuner/verify/files.h"

#include "tuner/reference/integer.h"

#include <inttypes.h>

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

bool data_files_open(arena *a, const kernel *k, data_files *files, diag *d) {
    *files = (data_files){k, ARENA_NEW(a, npy_file, k->array_count)};
    for (int i = 0; i < k->array_count; i++) {
        const array *x = &k->arrays[i];
        npy_file *file = &files->files[i];
        if (x->data.kind != DATA_FILE) {
            continue;
        }
        if (!npy_open(x->data.path, x->data.at, file, d) || !check_values(x, file, d)) {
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
    }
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
