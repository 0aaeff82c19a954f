/* Makes two indices of a kept one that subscripts divide, as in `K[h // 4, j, d]`. The accesses are
 * then linear, and templates see what the four heads of a group have in common. The arrays that the
 * group writes become views with one more dimension. */
#include "gen/plan/passes.h"

#include <string.h>

enum { NONE = -1 };

/* `index` becomes `divisor * high + index`, where it now runs over 0..divisor. */
typedef struct {
    arena *arena;
    const kernel *kernel;
    int index, high;
    int64_t divisor;
    const expr *quotient; /* of its old extent */
    int *dimension;       /* by array: the one that is cut in two, or NONE */
    bool failed;
} division;

/* `e / divisor`, if `e` is plainly a multiple of it. */
static const expr *exact_quotient(arena *a, const expr *e, int64_t divisor) {
    const expr *factor = e->op == OP_MUL ? e->args[0] : e;
    if (factor->op != OP_CONST || factor->integer <= 0 || factor->integer % divisor != 0) {
        return NULL;
    }
    const expr *times = expr_i64(a, factor->integer / divisor);
    return e->op == OP_MUL ? expr_binary(a, OP_MUL, times, e->args[1]) : times;
}

/* Whether `e` is `(index + c) // n` or `(index + c) % n`, for constants c and n > 1. */
static bool divides_index(const expr *e, int index) {
    if ((e->op != OP_FLOORDIV && e->op != OP_MOD) || e->type != TYPE_I64 ||
        e->args[1]->op != OP_CONST || e->args[1]->integer < 2) {
        return false;
    }
    const expr *x = e->args[0];
    bool is_shifted = (x->op == OP_ADD || x->op == OP_SUB) && x->args[1]->op == OP_CONST;
    return expr_is_index(is_shifted ? x->args[0] : x, index);
}

static bool find_divisor(const expr *e, void *context) {
    division *v = context;
    if (divides_index(e, v->index) && e->args[0]->op == OP_INDEX &&
        e->args[1]->integer > v->divisor) {
        v->divisor = e->args[1]->integer;
    }
    return true;
}

typedef struct {
    int index;
    bool found;
} weights;

/* The templates for products know panels of weights, and blocks of quantised ones, as they are. */
static bool find_blocked_weights(const expr *e, void *context) {
    weights *w = context;
    for (int d = 0; e->op == OP_LOAD && d < e->arg_count; d++) {
        w->found |= e->args[d]->op == OP_MOD && divides_index(e->args[d], w->index);
    }
    w->found |= e->op == OP_CAST && type_table[e->type].is_float &&
                !type_table[e->args[0]->type].is_float && expr_is_indirect(e->args[0]);
    return !w->found;
}

static bool reduction_allows(const division *v, const expr *e) {
    weights blocked = {v->index, false};
    expr_walk(e->args[0], find_blocked_weights, &blocked);
    return !blocked.found && !expr_keeps_index(e) &&
           !loops_use(e->loops, e->loop_count, OP_INDEX, v->index);
}

/* Test data for arrays of subscripts follows from how they are read, so those must stay as written.
 */
static bool load_allows(const division *v, const expr *e) {
    int cut = v->dimension[e->id];
    bool allows =
        cut == NONE || (expr_is_index(e->args[cut], v->index) && !(e->outside >> cut & 1U));
    for (int d = 0; d < e->arg_count; d++) {
        allows &= !expr_is_indirect(e->args[d]);
    }
    return allows;
}

static bool check_node(const expr *e, void *context) {
    division *v = context;
    v->failed |=
        (e->op == OP_REDUCE && !reduction_allows(v, e)) || (e->op == OP_LOAD && !load_allows(v, e));
    return !v->failed;
}

/* Also notes the dimension that is cut, and its new extent. */
static bool statement_allows(division *v, const statement *s) {
    const array *x = &v->kernel->arrays[s->array];
    int d = v->dimension[s->array] = statement_dimension(s, v->index);
    if (s->direction != DIRECTION_NONE || statement_scatters(v->arena, s, &(scatter){0}) ||
        loops_use(s->loops, s->loop_count, OP_INDEX, v->index)) {
        return false;
    }
    if (d == NONE) {
        return true;
    }
    v->quotient = exact_quotient(v->arena, x->extents[d], v->divisor);
    return v->quotient && loop_covers(statement_loop(s, d), x->extents[d]) && x->rank < MAX_RANK &&
           x->data.kind != DATA_FILE;
}

/* With `divisor * high + index + c` as the dividend, `high` leaves the division. */
static const expr *divide_anew(const division *v, const expr *e) {
    arena *a = v->arena;
    const expr *step = NULL;
    const expr *low = NULL;
    int64_t n = e->args[1]->op == OP_CONST ? e->args[1]->integer : 0;
    if (e->type != TYPE_I64 || n < 2 || v->divisor % n != 0 ||
        !expr_linear(a, e->args[0], v->high, &step, &low) || !expr_is_integer(step, v->divisor)) {
        return e;
    }
    const expr *divided = expr_binary(a, e->op, low, e->args[1]);
    if (!divides_index(divided, v->index)) {
        return e;
    }
    if (n == v->divisor && low->op == OP_INDEX) {
        divided = e->op == OP_MOD ? low : expr_i64(a, 0);
    }
    const expr *whole = expr_binary(a, OP_MUL, expr_i64(a, v->divisor / n), expr_index(a, v->high));
    return e->op == OP_MOD ? divided : expr_binary(a, OP_ADD, whole, divided);
}

static void insert_item(void *items, int place, int count, size_t item_bytes) {
    char *item = (char *)items + (place * item_bytes);
    memmove(item + item_bytes, item, (count - place) * item_bytes);
}

static const expr *divide_node(arena *a, const expr *e, void *context) {
    const division *v = context;
    if (expr_is_index(e, v->index)) {
        const expr *high = expr_binary(a, OP_MUL, expr_i64(a, v->divisor), expr_index(a, v->high));
        return expr_binary(a, OP_ADD, high, e);
    }
    if (e->op == OP_FLOORDIV || e->op == OP_MOD) {
        return divide_anew(v, e);
    }
    if (e->op != OP_LOAD || v->dimension[e->id] == NONE) {
        return e;
    }
    int d = v->dimension[e->id];
    const expr *subscripts[MAX_RANK];
    memcpy((void *)subscripts, (const void *)e->args, sizeof(expr *) * e->arg_count);
    insert_item((void *)subscripts, d, e->arg_count, sizeof(expr *));
    subscripts[d] = expr_index(a, v->high);
    subscripts[d + 1] = expr_index(a, v->index);
    unsigned before = (1U << d) - 1;
    return expr_load(a, e->type, e->id, subscripts, e->arg_count + 1,
                     (e->outside & before) | (e->outside & ~before) << 1);
}

static void divide_statement(const division *v, statement *s, array *x) {
    arena *a = v->arena;
    int d = v->dimension[s->array];
    int level = (int)(statement_loop(s, d) - s->loops);
    insert_item(s->loops, level, s->loop_count, sizeof(loop));
    insert_item(s->subscripts, d, s->loop_count++, sizeof(int));
    insert_item((void *)x->extents, d, x->rank, sizeof(expr *));
    insert_item((void *)x->strides, d, x->rank++, sizeof(expr *));
    s->subscripts[d] = s->loops[level].index = v->high;
    x->extents[d] = s->loops[level].end = v->quotient;
    x->extents[d + 1] = s->loops[level + 1].end = expr_i64(a, v->divisor);
    x->strides[d] = expr_binary(a, OP_MUL, x->extents[d + 1], x->strides[d]);
}

kernel *group_divide_index(arena *a, const kernel *k, int index, int64_t divisor) {
    division v = {
        a, k, index, k->index_count, divisor, .dimension = ARENA_NEW(a, int, k->array_count)};
    for (int i = 0; i < k->array_count; i++) {
        v.dimension[i] = NONE;
    }
    for (int i = 0; i < k->statement_count && !v.failed; i++) {
        v.failed = !statement_allows(&v, &k->statements[i]);
    }
    for (int i = 0; i < k->statement_count && v.quotient; i++) {
        statement_walk(&k->statements[i], check_node, &v);
    }
    if (v.failed || !v.quotient) {
        return NULL;
    }
    kernel *divided = kernel_rewrite(a, k, divide_node, &v);
    divided->index_names = NULL;
    divided->index_count = 0;
    for (int i = 0; i <= k->index_count; i++) {
        const char *name =
            i < v.high ? k->index_names[i] : arena_format(a, "%s_high", k->index_names[index]);
        ARENA_PUSH(a, divided->index_names, divided->index_count, name);
    }
    for (statement *s = divided->statements; s < divided->statements + k->statement_count; s++) {
        if (v.dimension[s->array] != NONE) {
            divide_statement(&v, s, &divided->arrays[s->array]);
        }
    }
    return divided;
}

kernel *group_divide(arena *a, kernel *k) {
    for (int index = k->index_count - 1; index >= 0; index--) {
        division v = {.index = index};
        for (int i = 0; i < k->statement_count; i++) {
            statement_walk(&k->statements[i], find_divisor, &v);
        }
        kernel *divided = v.divisor ? group_divide_index(a, k, index, v.divisor) : NULL;
        k = divided ? divided : k;
    }
    return k;
}
