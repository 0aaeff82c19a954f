/* Decides which part of a Matrix Market file each array takes, from how the formulas use it. */
#include "gen/check/checker.h"
#include "gen/kernel/scatter.h"

#include <string.h>

typedef struct {
    arena *arena;
    const statement *statement;
    int array;
    bool bounds, subscripts, keys;
} usage;

static bool note_use(const expr *e, void *context) {
    usage *u = context;
    u->bounds |= loops_use(e->loops, e->loop_count, OP_LOAD, u->array);
    for (int d = 0; e->op == OP_LOAD && d < e->arg_count; d++) {
        u->subscripts |= expr_uses(e->args[d], OP_LOAD, u->array);
    }
    scatter found = {0};
    scatter_find(u->arena, e, u->statement->loops, u->statement->loop_count, &found);
    for (int i = 0; i < found.key_count; i++) {
        u->keys |= expr_uses(found.keys[i].value, OP_LOAD, u->array);
    }
    return true;
}

static usage usage_of(const checker *c, int number) {
    const kernel *k = c->kernel;
    usage u = {.arena = c->arena, .array = number};
    for (u.statement = k->statements; u.statement < k->statements + k->statement_count;
         u.statement++) {
        expr_walk(u.statement->value, note_use, &u);
    }
    return u;
}

/* Whether another array takes its rows from the same file. */
static bool has_rows(const kernel *k, const data_rule *rule) {
    for (const array *x = k->arrays; x < k->arrays + k->array_count; x++) {
        if ((x->data.part == MATRIX_ROW_STARTS || x->data.part == MATRIX_ROWS) &&
            strcmp(x->data.path, rule->path) == 0) {
            return true;
        }
    }
    return false;
}

bool assign_matrix_parts(checker *c) {
    kernel *k = c->kernel;
    usage *uses = ARENA_NEW(c->arena, usage, k->array_count);
    for (int i = 0; i < k->array_count; i++) {
        array *x = &k->arrays[i];
        if (x->data.part != MATRIX_NONE && x->rank != 1 && x->rank != 2) {
            return diag_fail_at(
                c->diag, x->data.at,
                "a Matrix Market file fills arrays of rank 1 or 2, but %s has rank %d", x->name,
                x->rank);
        }
        if (x->data.part != MATRIX_NONE && x->rank == 2) {
            x->data.part = MATRIX_DENSE;
        } else if (x->data.part != MATRIX_NONE && !type_table[x->type].is_float) {
            uses[i] = usage_of(c, i);
            x->data.part = uses[i].bounds ? MATRIX_ROW_STARTS : MATRIX_VALUES;
        }
    }
    for (int i = 0; i < k->array_count; i++) {
        data_rule *rule = &k->arrays[i].data;
        if (!uses[i].bounds && (uses[i].keys || uses[i].subscripts)) {
            rule->part = uses[i].keys && !has_rows(k, rule) ? MATRIX_ROWS : MATRIX_COLUMNS;
        }
    }
    return true;
}
