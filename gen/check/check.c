#include "gen/check/complex.h"

bool failed(const checker *c) {
    return c->diag->fault != FAULT_NONE;
}

const kernel *check_draft(arena *a, const draft *written, const shape_rule **rules, int *rule_count,
                          diag *d) {
    /* A cumsum in place takes two statements. */
    int most_statements = 2 * written->statements.count;
    int most_arrays = written->array_count + written->statements.count;
    kernel *k = ARENA_NEW(a, kernel, 1);
    *k = (kernel){
        .name = written->name,
        .arrays = ARENA_NEW(a, array, most_arrays),
        .statements = ARENA_NEW(a, statement, most_statements),
        .numerics = written->numerics,
        .at = written->at,
    };
    checker c = {
        .arena = a,
        .diag = d,
        .draft = written,
        .kernel = k,
        .sizes = ARENA_NEW(a, const expr *, written->size_count),
        .notes = ARENA_NEW(a, array_notes, most_arrays),
        .default_float = TYPE_F32,
    };
    bool ok =
        check_kernel_name(&c) && declare_sizes(&c) && declare_arrays(&c) && check_statements(&c);
    if (ok) {
        complex_widen_arrays(&c);
    }
    return ok && check_data(&c) && check_shapes(&c, rules, rule_count) ? k : NULL;
}
