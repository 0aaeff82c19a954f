/* Interval arithmetic with symbolic ends, one index at a time. */
#include "gen/prove/solver.h"

#include <stddef.h>

enum { MAX_BOUND_WEIGHT = 1000 };

typedef struct {
    solver *solver;
    const fact *facts;
    int index;
    interval range;
} sweep;

static const interval unknown = {NULL, NULL, false};

static interval values_of(const sweep *w, const expr *e);

static const expr *number(const sweep *w, int64_t value) {
    return expr_i64(w->solver->arena, value);
}

static const expr *apply(const sweep *w, op o, const expr *x, const expr *y) {
    return expr_binary(w->solver->arena, o, x, y);
}

static bool always(const sweep *w, const expr *x, op comparison, int64_t limit) {
    arena *a = w->solver->arena;
    const expr *fails = expr_unary(a, OP_NOT, apply(w, comparison, x, number(w, limit)));
    return refute(w->solver, w->facts, claim_add(a, NULL, fails));
}

static interval hull(const sweep *w, interval x, interval y) {
    return (interval){apply(w, OP_MIN, x.low, y.low), apply(w, OP_MAX, x.high, y.high), false};
}

/* `x * y` or `x // y` for a fixed y, which rise or fall with x as the sign of y says. */
static interval scaled(const sweep *w, op o, interval x, const expr *y) {
    interval rising = {apply(w, o, x.low, y), apply(w, o, x.high, y), x.exact};
    interval falling = {rising.high, rising.low, x.exact};
    if (always(w, y, OP_GE, 0)) {
        return rising;
    }
    return always(w, y, OP_LE, 0) ? falling : hull(w, rising, falling);
}

static bool is_natural(const sweep *w, interval x) {
    return x.low && always(w, x.low, OP_GE, 0);
}

static interval product(const sweep *w, interval x, interval y) {
    if (x.low == x.high || y.low == y.high) {
        return y.low == y.high ? scaled(w, OP_MUL, x, y.low) : scaled(w, OP_MUL, y, x.low);
    }
    if (is_natural(w, x) && is_natural(w, y)) {
        return (interval){apply(w, OP_MUL, x.low, y.low), apply(w, OP_MUL, x.high, y.high), false};
    }
    return hull(w, scaled(w, OP_MUL, x, y.low), scaled(w, OP_MUL, x, y.high));
}

static interval quotient(const sweep *w, interval x, interval y) {
    if (y.low == y.high) {
        return scaled(w, OP_FLOORDIV, x, y.low);
    }
    if (always(w, y.low, OP_GE, 1)) {
        return hull(w, scaled(w, OP_FLOORDIV, x, y.low), scaled(w, OP_FLOORDIV, x, y.high));
    }
    return is_natural(w, x) && is_natural(w, y) ? (interval){number(w, 0), x.high, false} : unknown;
}

static interval remainder_of(const sweep *w, interval x, interval y) {
    const expr *zero = number(w, 0);
    interval result = {zero, apply(w, OP_SUB, y.high, number(w, 1)), false};
    if (!always(w, y.high, OP_GE, 1)) {
        result.high = apply(w, OP_MAX, result.high, zero);
    }
    if (!is_natural(w, y)) {
        result.low = apply(w, OP_MIN, apply(w, OP_ADD, y.low, number(w, 1)), zero);
    } else if (is_natural(w, x)) {
        result.high = apply(w, OP_MIN, result.high, x.high);
    }
    return result;
}

/* `|` and `^` with a constant change no bit above its highest. */
static interval bitwise(const sweep *w, op o, interval x, interval y) {
    if (!is_natural(w, x) || !is_natural(w, y)) {
        return unknown;
    }
    if (o == OP_BITAND) {
        return (interval){number(w, 0), apply(w, OP_MIN, x.high, y.high), false};
    }
    interval small = x.high->op == OP_CONST ? x : y;
    interval other = x.high->op == OP_CONST ? y : x;
    if (other.high->op == OP_CONST && other.high->integer < small.high->integer) {
        return bitwise(w, o, y, x);
    }
    const expr *high = apply(w, OP_ADD, x.high, y.high);
    if (small.high->op == OP_CONST && small.high->integer > 0 && small.high->integer < INT32_MAX) {
        int bits = 64 - __builtin_clzll((uint64_t)small.high->integer);
        const expr *block = number(w, INT64_C(1) << bits);
        const expr *base = apply(w, OP_MUL, apply(w, OP_FLOORDIV, other.high, block), block);
        high = apply(w, OP_ADD, base, apply(w, OP_SUB, block, number(w, 1)));
    }
    return (interval){number(w, 0), high, false};
}

static interval shifted_right(const sweep *w, interval x, interval y) {
    if (!is_natural(w, x)) {
        return unknown;
    }
    const expr *high = is_natural(w, y) ? apply(w, OP_SHR, x.high, y.low) : x.high;
    return (interval){number(w, 0), high, false};
}

static interval combined(const sweep *w, op o, interval x, interval y) {
    bool exact = x.exact && y.exact && (x.low == x.high || y.low == y.high);
    switch (o) {
    case OP_ADD:
    case OP_MIN:
    case OP_MAX:
        return (interval){apply(w, o, x.low, y.low), apply(w, o, x.high, y.high), exact};
    case OP_SUB:
        return (interval){apply(w, o, x.low, y.high), apply(w, o, x.high, y.low), exact};
    case OP_WHERE:
        return hull(w, x, y);
    case OP_MUL:
        return product(w, x, y);
    case OP_FLOORDIV:
        return quotient(w, x, y);
    case OP_BITAND:
    case OP_BITOR:
    case OP_BITXOR:
        return bitwise(w, o, x, y);
    case OP_SHR:
        return shifted_right(w, x, y);
    default:
        return unknown;
    }
}

static interval of_operation(const sweep *w, const expr *e) {
    if (e->op == OP_NEG) {
        interval x = values_of(w, e->args[0]);
        return x.low ? scaled(w, OP_MUL, x, number(w, -1)) : unknown;
    }
    if (e->op == OP_LOAD || e->arg_count < 2) {
        return unknown;
    }
    interval x = values_of(w, e->args[e->arg_count - 2]);
    interval y = values_of(w, e->args[e->arg_count - 1]);
    if (e->op == OP_MOD && y.low) {
        return remainder_of(w, x, y);
    }
    return x.low && y.low ? combined(w, e->op, x, y) : unknown;
}

static interval values_of(const sweep *w, const expr *e) {
    if (!solver_spend(w->solver, e->weight)) {
        return unknown;
    }
    if (!expr_uses(e, OP_INDEX, w->index)) {
        return (interval){e, e, true};
    }
    const expr *step;
    const expr *rest;
    interval result;
    if (expr_linear(w->solver->arena, e, w->index, &step, &rest)) {
        result =
            combined(w, OP_ADD, scaled(w, OP_MUL, w->range, step), (interval){rest, rest, true});
    } else {
        result = of_operation(w, e);
    }
    return result.low && result.low->weight + result.high->weight <= MAX_BOUND_WEIGHT ? result
                                                                                      : unknown;
}

interval interval_of(solver *s, const fact *facts, const expr *e, int index, interval range) {
    arena *a = s->arena;
    if (expr_is_integer(polynomial_simplify(a, expr_binary(a, OP_SUB, range.high, range.low)), 0)) {
        const expr **with = ARENA_NEW(a, const expr *, index + 1);
        with[index] = range.low;
        const expr *value = expr_substitute(a, e, with, index + 1);
        return (interval){value, value, true};
    }
    return values_of(&(sweep){s, facts, index, range}, e);
}

/* Keeps only the inequalities among the claims: they are enough to tell signs. */
static const fact *plain_facts(solver *s, const claim *given) {
    const fact *facts = NULL;
    for (const claim *c = given; c; c = c->next) {
        const expr *test = c->test;
        if ((test->op == OP_GE || test->op == OP_LT) && test->args[0]->type == TYPE_I64) {
            int less = test->op == OP_LT;
            const expr *gap = expr_binary(s->arena, OP_SUB, test->args[less], test->args[1 - less]);
            gap = expr_binary(s->arena, OP_SUB, gap, expr_i64(s->arena, less));
            facts = fact_add(s, facts, polynomial_of(s->arena, gap), false);
        }
    }
    return facts;
}

const expr *prove_extreme(arena *a, const claim *given, const loop *loops, int loop_count,
                          const expr *e, bool upper) {
    solver s = solver_open();
    const fact *facts = plain_facts(&s, given);
    for (int i = loop_count - 1; e && i >= 0; i--) {
        const expr *last = expr_binary(s.arena, OP_SUB, loops[i].end, expr_i64(s.arena, 1));
        interval values = interval_of(&s, facts, polynomial_simplify(s.arena, e), loops[i].index,
                                      (interval){loops[i].start, last, true});
        e = upper ? values.high : values.low;
    }
    e = e && is_size_expression(e) ? solver_keep(a, polynomial_simplify(s.arena, e)) : NULL;
    solver_close(&s);
    return e;
}
