/* Keeps the list of requirements short, and states those of an array's layout. */
#include "gen/check/checker.h"
#include "gen/kernel/complex.h"

#include <stdlib.h>

/* Each bounds the work that one new requirement costs. */
enum { MAX_KNOWN = 16, MAX_COMPARED = 12, MAX_REQUIREMENTS = 1024 };

static bool is_constant(const expr *e) {
    return !expr_uses(e, OP_SIZE, -1) && !expr_uses(e, OP_LOAD, -1);
}

static bool implies(checker *c, const expr *x, const expr *y) {
    return prove(claim_add(c->arena, c->known, x), y);
}

/* Of two range requirements where one implies the other, keeps the stronger in `earlier`'s place.
 */
static bool absorb(checker *c, requirement *earlier, requirement r) {
    if (earlier->refusal != REFUSE_RANGE || r.refusal != REFUSE_RANGE) {
        return false;
    }
    if (implies(c, earlier->holds, r.holds)) {
        return true;
    }
    if (implies(c, r.holds, earlier->holds)) {
        *earlier = r;
        return true;
    }
    return false;
}

void require(checker *c, requirement r) {
    kernel *k = c->kernel;
    int64_t holds = 0;
    if (is_constant(r.holds)) {
        if (!expr_evaluate(r.holds, &(bindings){0}, &holds) || !holds) {
            diag_fail_at(c->diag, r.at, "%s", r.message);
        }
        return;
    }
    for (int i = 0; i < k->requirement_count; i++) {
        if (expr_equal(k->requirements[i].holds, r.holds)) {
            return;
        }
    }
    for (int i = k->requirement_count - 1; i >= 0 && i >= k->requirement_count - MAX_COMPARED;
         i--) {
        if (absorb(c, &k->requirements[i], r)) {
            return;
        }
    }
    if (k->requirement_count == MAX_REQUIREMENTS) {
        diag_fail_at(c->diag, r.at, "a spec may need at most %d checks of its sizes at each call",
                     MAX_REQUIREMENTS);
        return;
    }
    ARENA_PUSH(c->arena, k->requirements, k->requirement_count, r);
}

static const expr *compared(checker *c, const expr *x, op o, int64_t limit) {
    return expr_binary(c->arena, o, x, expr_i64(c->arena, limit));
}

void require_not_negative(checker *c, const expr *value, const char *what, position at) {
    const expr *test = compared(c, value, OP_GE, 0);
    /* The prover takes for granted what is asked here of an `any` size, once. */
    bool is_size = value->op == OP_SIZE;
    if (!is_size && !is_constant(value) && prove(c->known, test)) {
        return;
    }
    const char *message = arena_format(c->arena, "%s is negative%s", what,
                                       is_size || value->op == OP_CONST ? "" : ", or overflows");
    require(c, (requirement){test, REFUSE_SIZE, message, at});
    if (!is_size && !is_constant(value) && c->known_count < MAX_KNOWN) {
        c->known = claim_add(c->arena, c->known, test);
        c->known_count++;
    }
}

/* Whether `e` uses a 64-bit argument that no array's span keeps small. */
static bool uses_wild_argument(const checker *c, const expr *e) {
    const kernel *k = c->kernel;
    for (int size = 0; size < k->size_count; size++) {
        bool wild = expr_uses(e, OP_SIZE, size);
        for (int i = 0; wild && i < c->draft->array_count; i++) {
            for (int d = 0; d < k->arrays[i].rank; d++) {
                wild &= !expr_uses(k->arrays[i].extents[d], OP_SIZE, size);
            }
        }
        if (wild) {
            return true;
        }
    }
    for (int i = 0; i < c->draft->array_count; i++) {
        const array *x = &k->arrays[i];
        if (x->rank == 0 && type_table[x->type].bytes == 8 && expr_uses(e, OP_LOAD, i)) {
            return true;
        }
    }
    return false;
}

void require_no_wrap(checker *c, const scope *s, const expr *e, bool at_root, position at) {
    const int64_t limit = INT64_C(1) << 62;
    bool arithmetic = is_sum_or_product(e);
    if (arithmetic && at_root && origin_of(c, e) == 0 && uses_wild_argument(c, e)) {
        for (int above = 0; above < 2; above++) {
            const expr *far = above ? compared(c, e, OP_GT, limit) : compared(c, e, OP_LT, -limit);
            reach r = prove_reach(c->arena, s->running, far);
            if (!r.unbounded && origin_of(c, r.never) == 0) {
                require(c, (requirement){r.never, REFUSE_SIZE,
                                         "a subscript or range passes 62 bits", at});
            }
        }
    }
    bool ordered = e->op == OP_MIN || e->op == OP_MAX || e->op == OP_ABS || e->op == OP_FLOORDIV;
    for (int i = e->op == OP_WHERE;
         (arithmetic || ordered || e->op == OP_WHERE) && i < e->arg_count; i++) {
        require_no_wrap(c, s, e->args[i], !arithmetic, at);
    }
}

/* The test, or a constant if its answer is known. */
static const expr *decided(checker *c, const expr *test) {
    if (prove(c->known, test)) {
        return expr_integer(c->arena, TYPE_BOOL, 1);
    }
    bool never = prove(c->known, expr_unary(c->arena, OP_NOT, test));
    return never ? expr_integer(c->arena, TYPE_BOOL, 0) : test;
}

static const expr *any_empty(checker *c, const expr *const *extents, int count) {
    const expr *empty = expr_integer(c->arena, TYPE_BOOL, 0);
    for (int d = 0; d < count; d++) {
        empty = expr_binary(c->arena, OP_OR, empty, decided(c, compared(c, extents[d], OP_EQ, 0)));
    }
    return empty;
}

static bool is_dense(checker *c, const array *x, bool row_major) {
    const expr *stride = expr_i64(c->arena, 1);
    for (int i = 0; i < x->rank; i++) {
        int d = row_major ? x->rank - 1 - i : i;
        if (!expr_equal(x->strides[d], stride) &&
            !prove(NULL, expr_binary(c->arena, OP_EQ, x->strides[d], stride))) {
            return false;
        }
        stride = expr_binary(c->arena, OP_MUL, stride, x->extents[d]);
    }
    return true;
}

/* Constants last, the rest in an order that does not depend on the array. */
static int compare_extents(const void *left, const void *right) {
    const expr *x = *(const expr *const *)left;
    const expr *y = *(const expr *const *)right;
    if ((x->op == OP_CONST) != (y->op == OP_CONST)) {
        return x->op == OP_CONST ? 1 : -1;
    }
    return (x->hash > y->hash) - (x->hash < y->hash);
}

/* `count` elements fit in 63 bits of bytes. A product that overflows fails by itself. */
static const expr *fits(checker *c, const array *x, const expr *count) {
    return compared(c, count, OP_LE, INT64_MAX / array_element_bytes(x));
}

/* A zero among the first two factors keeps the product from overflowing; a later one would not. */
static const expr *dense_span_fits(checker *c, const array *x) {
    const expr *extents[MAX_RANK];
    const expr *count = expr_i64(c->arena, 1);
    for (int d = 0; d < x->rank; d++) {
        if (expr_is_integer(x->extents[d], 0)) {
            return expr_integer(c->arena, TYPE_BOOL, 1);
        }
        extents[d] = x->extents[d];
    }
    qsort((void *)extents, (size_t)x->rank, sizeof extents[0], compare_extents);
    for (int d = 0; d < x->rank; d++) {
        count = expr_binary(c->arena, OP_MUL, count, extents[d]);
    }
    return expr_binary(c->arena, OP_OR, any_empty(c, extents + 2, x->rank - 2), fits(c, x, count));
}

/* How far one subscript moves an address. */
static const expr *travel(checker *c, const array *x, int d) {
    return expr_binary(c->arena, OP_MUL, compared(c, x->extents[d], OP_SUB, 1), x->strides[d]);
}

static const expr *strided_span_fits(checker *c, const array *x) {
    const expr *count = expr_i64(c->arena, 1);
    for (int d = 0; d < x->rank; d++) {
        count = expr_binary(c->arena, OP_ADD, count, travel(c, x, d));
    }
    return expr_binary(c->arena, OP_OR, any_empty(c, x->extents, x->rank), fits(c, x, count));
}

/* Each stride must step over all that the strides up to its own size can reach. */
static const expr *never_overlaps(checker *c, const array *x) {
    arena *a = c->arena;
    const expr *apart = expr_integer(a, TYPE_BOOL, 1);
    for (int d = 0; d < x->rank; d++) {
        const expr *below = expr_i64(a, 0);
        for (int e = 0; e < x->rank; e++) {
            if (e != d) {
                const expr *smaller =
                    decided(c, expr_binary(a, OP_LE, x->strides[e], x->strides[d]));
                below = expr_binary(a, OP_ADD, below,
                                    expr_where(a, smaller, travel(c, x, e), expr_i64(a, 0)));
            }
        }
        const expr *steps_over = expr_binary(a, OP_OR, expr_binary(a, OP_GT, x->strides[d], below),
                                             compared(c, x->extents[d], OP_LE, 1));
        apart = expr_binary(a, OP_AND, apart, steps_over);
    }
    return decided(c, expr_binary(a, OP_OR, any_empty(c, x->extents, x->rank), apart));
}

void require_layout(checker *c, const array *x) {
    arena *a = c->arena;
    bool is_declared = x->role != ROLE_TEMPORARY;
    bool dense = !is_declared || is_dense(c, x, true) || is_dense(c, x, false);
    for (int d = 0; is_declared && d < x->rank; d++) {
        require_not_negative(c, x->extents[d], arena_format(a, "an extent of %s", x->name), x->at);
    }
    for (int d = 0; !dense && d < x->rank; d++) {
        require_not_negative(c, x->strides[d], arena_format(a, "a stride of %s", x->name), x->at);
    }
    require(c,
            (requirement){dense ? dense_span_fits(c, x) : strided_span_fits(c, x), REFUSE_SIZE,
                          arena_format(a, "%s spans more than 63 bits of bytes", x->name), x->at});
    if (!dense && x->role == ROLE_OUTPUT) {
        require(c,
                (requirement){never_overlaps(c, x), REFUSE_OVERLAP,
                              arena_format(a, "the strides of %s make it overlap itself", x->name),
                              x->at});
    }
}
