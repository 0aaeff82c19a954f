/* Questions about a whole kernel, and copies of it. */
#include "gen/kernel/kernel.h"

#include "gen/kernel/recurrence.h"

shape_rule shape_rule_general(void) {
    shape_rule rule = {0};
    for (int i = 0; i < MAX_SIZES; i++) {
        rule.high.sizes[i] = INT64_MAX;
    }
    return rule;
}

void array_set_dense_strides(arena *a, array *x) {
    for (int d = x->rank - 1; d >= 0; d--) {
        x->strides[d] = d == x->rank - 1
                            ? expr_i64(a, 1)
                            : expr_binary(a, OP_MUL, x->extents[d + 1], x->strides[d + 1]);
    }
}

void array_set_column_major(arena *a, array *x) {
    x->strides[0] = expr_i64(a, 1);
    for (int d = 1; d < x->rank; d++) {
        x->strides[d] = expr_binary(a, OP_MUL, x->strides[d - 1], x->extents[d - 1]);
    }
}

const expr *array_has_elements(arena *a, const array *x) {
    const expr *all = expr_integer(a, TYPE_BOOL, 1);
    for (int d = 0; d < x->rank; d++) {
        all = expr_binary(a, OP_AND, all, expr_binary(a, OP_GT, x->extents[d], expr_i64(a, 0)));
    }
    return all;
}

const expr *array_span_bytes(arena *a, const array *x) {
    const expr *span = expr_i64(a, 1);
    for (int d = 0; d < x->rank; d++) {
        const expr *last = expr_binary(a, OP_SUB, x->extents[d], expr_i64(a, 1));
        span = expr_binary(a, OP_ADD, span, expr_binary(a, OP_MUL, last, x->strides[d]));
    }
    span = expr_binary(a, OP_MUL, span, expr_i64(a, type_table[x->type].bytes));
    return expr_where(a, array_has_elements(a, x), span, expr_i64(a, 0));
}

int kernel_argument_count(const kernel *k) {
    int count = 0;
    while (count < k->array_count && k->arrays[count].role != ROLE_TEMPORARY) {
        count++;
    }
    return count;
}

bool kernel_reads_old_values(const kernel *k, int output) {
    for (int i = 0; i < k->statement_count; i++) {
        const statement *s = &k->statements[i];
        if (s->array == output && s->direction != DIRECTION_NONE && statement_fills_array(k, s)) {
            return statement_reads_own_point(s);
        }
        if (statement_uses(s, OP_LOAD, output)) {
            return true;
        }
        if (s->array == output && statement_fills_array(k, s)) {
            return false;
        }
    }
    return false;
}

static void *copy_list(arena *a, const void *items, int count, size_t item_bytes) {
    return count ? arena_copy(a, items, item_bytes * count) : NULL;
}

kernel *kernel_copy(arena *a, const kernel *k) {
    kernel *copy = arena_copy(a, k, sizeof *k);
    copy->size_names =
        (const char **)copy_list(a, (const void *)k->size_names, k->size_count, sizeof(char *));
    copy->index_names =
        (const char **)copy_list(a, (const void *)k->index_names, k->index_count, sizeof(char *));
    copy->arrays = copy_list(a, k->arrays, k->array_count, sizeof(array));
    copy->statements = copy_list(a, k->statements, k->statement_count, sizeof(statement));
    copy->requirements = copy_list(a, k->requirements, k->requirement_count, sizeof(requirement));
    return copy;
}

kernel *kernel_rewrite(arena *a, const kernel *k,
                       const expr *(*change)(arena *a, const expr *e, void *context),
                       void *context) {
    kernel *copy = kernel_copy(a, k);
    for (int i = 0; i < k->array_count; i++) {
        array *x = &copy->arrays[i];
        for (int d = 0; d < x->rank; d++) {
            x->extents[d] = expr_rewrite(a, x->extents[d], change, context);
            x->strides[d] = expr_rewrite(a, x->strides[d], change, context);
        }
        x->pad = x->pad ? expr_rewrite(a, x->pad, change, context) : NULL;
    }
    for (int i = 0; i < k->statement_count; i++) {
        statement *s = &copy->statements[i];
        for (int j = 0; j < s->loop_count; j++) {
            s->loops[j].start = expr_rewrite(a, s->loops[j].start, change, context);
            s->loops[j].end = expr_rewrite(a, s->loops[j].end, change, context);
        }
        s->value = expr_rewrite(a, s->value, change, context);
    }
    for (int i = 0; i < k->requirement_count; i++) {
        copy->requirements[i].holds = expr_rewrite(a, k->requirements[i].holds, change, context);
    }
    return copy;
}

static const expr *fix_size(arena *a, const expr *e, void *context) {
    const shape_rule *rule = context;
    bool fixed = e->op == OP_SIZE && rule->low.sizes[e->id] == rule->high.sizes[e->id];
    return fixed ? expr_i64(a, rule->low.sizes[e->id]) : e;
}

kernel *kernel_specialise(arena *a, const kernel *k, const shape_rule *rule) {
    kernel *copy = kernel_rewrite(a, k, fix_size, (void *)rule);
    copy->requirement_count = 0;
    for (int i = 0; i < k->requirement_count; i++) {
        if (!expr_is_integer(copy->requirements[i].holds, 1)) {
            copy->requirements[copy->requirement_count++] = copy->requirements[i];
        }
    }
    return copy;
}

const requirement *kernel_refusal(const kernel *k, const shape *s, const int64_t *scalars) {
    bindings values = {.sizes = s->sizes, .scalars = scalars};
    for (int i = 0; i < k->requirement_count; i++) {
        const requirement *r = &k->requirements[i];
        int64_t holds;
        bool checkable = scalars || !expr_uses(r->holds, OP_LOAD, -1);
        if (checkable && !(expr_evaluate(r->holds, &values, &holds) && holds)) {
            return r;
        }
    }
    return NULL;
}
