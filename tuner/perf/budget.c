#include "tuner/perf/budget.h"

#include "tuner/perf/fields.h"

#include <math.h>
#include <string.h>

typedef struct {
    arena *arena;
    const selection *wanted;
    const specimen *library;
    bool is_budget; /* else it holds results */
    diag *diag;
} budget_reader;

/* A misspelt key of a file that people edit would change what is measured. */
static bool check_keys(const budget_reader *r, const node *row) {
    static const char *const KEYS[] = {"kernel", "shape", "threads", "caches", "seconds"};
    for (int i = 0; r->is_budget && i < row->count; i++) {
        const entry *e = &row->entries[i];
        if (name_position(e->key, KEYS, COUNT_OF(KEYS)) < 0) {
            return diag_fail_at(r->diag, e->at, "unknown key '%s'%s", e->key,
                                suggestion(r->arena, e->key, KEYS, COUNT_OF(KEYS)));
        }
    }
    return true;
}

static bool read_caches(const node *row, bool *is_cold, diag *d) {
    const node *word = field_scalar(row, "caches", d);
    *is_cold = word && strcmp(word->scalar.text, "cold") == 0;
    return word && (*is_cold || strcmp(word->scalar.text, "warm") == 0 ||
                    diag_fail_at(d, word->at, "'caches' must be warm or cold"));
}

static bool read_limit(const node *row, const char *key, double *limit, diag *d) {
    const node *value = field_scalar(row, key, d);
    return value && ((parse_real(value->scalar.text, limit) && *limit > 0 && isfinite(*limit)) ||
                     diag_fail_at(d, value->at, "'%s' must be a number above 0", key));
}

static bool read_conditions(const budget_reader *r, const node *row, perf_case *c) {
    diag *d = r->diag;
    if (c->kernel->size_count > 0 || node_find(row, "shape")) {
        const node *written = field_scalar(row, "shape", d);
        if (!written || !field_shape(r->arena, written, c->kernel, &c->shape, d)) {
            return false;
        }
    }
    return (!node_find(row, "threads") || field_threads(row, &c->threads, d)) &&
           (!node_find(row, "caches") || read_caches(row, &c->is_cold, d)) &&
           read_limit(row, r->is_budget ? "seconds" : "median", &c->limit, d);
}

static bool read_row(const budget_reader *r, const node *row, case_list *cases) {
    const node *name = field_scalar(row, "kernel", r->diag);
    if (!name || !check_keys(r, row)) {
        return false;
    }
    if (!selection_has_kernel(r->wanted, name->scalar.text)) {
        return true;
    }
    const described_kernel *found = description_find(&r->library->description, name->scalar.text);
    if (!found) {
        return diag_fail_at(r->diag, name->at, "%s has no kernel '%s'", r->library->path,
                            name->scalar.text);
    }
    perf_case c = {
        .kernel = found->kernel, .threads = r->wanted->threads, .is_cold = r->wanted->is_cold};
    if (!read_conditions(r, row, &c)) {
        return false;
    }
    if (selection_has_shape(r->wanted, c.kernel, &c.shape)) {
        ARENA_PUSH(r->arena, cases->items, cases->count, c);
    }
    return true;
}

static bool check_machine(const node *top, const char *machine_name, diag *d) {
    const node *named = node_find(top, "machine") ? field_scalar(top, "machine", d) : NULL;
    if (named && strcmp(named->scalar.text, machine_name) != 0) {
        diag_warn_at(d, named->at, "these times are from another machine; this is %s",
                     machine_name);
    }
    return !d->fault;
}

bool budget_read(arena *a, const char *path, const selection *wanted, const specimen *library,
                 const char *machine_name, case_list *cases, diag *d) {
    *cases = (case_list){0};
    const node *top = selection_check(a, wanted, library, d) ? fields_read(a, path, d) : NULL;
    if (!top) {
        return false;
    }
    budget_reader r = {a, wanted, library, !node_find(top, RESULTS_FORMAT), d};
    bool ok = r.is_budget ? fields_check_version(top, BUDGET_FORMAT, BUDGET_VERSION, d)
                          : fields_check_version(top, RESULTS_FORMAT, RESULTS_VERSION, d);
    const node *rows = field_list(top, r.is_budget ? "limits" : "results", d);
    ok = ok && rows && check_machine(top, machine_name, d);
    for (int i = 0; ok && i < rows->count; i++) {
        ok = read_row(&r, rows->entries[i].value, cases);
    }
    return ok && (cases->count > 0 ||
                  diag_fail(d, FAULT_INPUT, "%s has no limit for what is to be measured", path));
}
