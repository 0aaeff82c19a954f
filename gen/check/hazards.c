/* Warns of formulas that overflow or cancel where an equal one would not.
 *
 * The patterns match shapes alone and pass over subscripts, which is what lets them look through
 * temporaries. Each look has a budget, and one that runs out finds no hazard. */
#include "gen/check/checker.h"

enum { LOOK_BUDGET = 256 };

typedef struct {
    const checker *checker;
    int budget;
} look;

static bool is_float(const expr *e) {
    return type_table[e->type].is_float;
}

/* Past casts between floats, and into the statement that defined an array. */
static const expr *peel(look *l, const expr *e) {
    while (--l->budget > 0) {
        const statement *defined = e->op == OP_LOAD ? l->checker->notes[e->id].definition : NULL;
        if (defined && defined->direction == DIRECTION_NONE) {
            e = defined->value;
        } else if (e->op == OP_CAST && is_float(e->args[0])) {
            e = e->args[0];
        } else {
            return e;
        }
    }
    static const expr opaque = {.op = OP_SIZE, .type = TYPE_I64};
    return &opaque;
}

static bool is_number(look *l, const expr *e, double value) {
    e = peel(l, e);
    return e->op == OP_CONST && is_float(e) && e->real == value;
}

static bool is_sum(const expr *e) {
    return e->op == OP_REDUCE && (e->reduction == REDUCE_SUM || e->reduction == REDUCE_MEAN ||
                                  e->reduction == REDUCE_CUMSUM);
}

static bool is_square(const expr *e) {
    return e->op == OP_MUL && expr_equal(e->args[0], e->args[1]);
}

/* Whether `e`, or a factor of its numerator, passes the test. */
static bool has_factor(look *l, const expr *e, bool (*test)(look *l, const expr *e)) {
    e = peel(l, e);
    if (test(l, e)) {
        return true;
    }
    if (e->op == OP_WHERE) {
        return has_factor(l, e->args[1], test) || has_factor(l, e->args[2], test);
    }
    return ((e->op == OP_MUL || e->op == OP_DIV || e->op == OP_NEG) &&
            has_factor(l, e->args[0], test)) ||
           (e->op == OP_MUL && has_factor(l, e->args[1], test));
}

static bool reaches_extreme(look *l, const expr *e) {
    e = peel(l, e);
    bool found = e->op == OP_MAX || e->op == OP_MIN ||
                 (e->op == OP_REDUCE && (e->reduction == REDUCE_MAX || e->reduction == REDUCE_MIN));
    for (int i = 0; !found && e->op != OP_LOAD && i < e->arg_count; i++) {
        found = reaches_extreme(l, e->args[i]);
    }
    return found;
}

/* A square, a norm or a distance. */
static bool is_magnitude(look *l, const expr *e) {
    if (is_square(e) || e->op == OP_ABS || e->op == OP_SQRT || e->op == OP_EXP) {
        return true;
    }
    if (e->op == OP_MUL) {
        /* -d * d and -0.5 * d * d multiply from the left. */
        const expr *left = e->args[0];
        for (int i = 0; (left->op == OP_MUL || left->op == OP_NEG) && i < left->arg_count; i++) {
            if (expr_equal(left->args[i], e->args[1])) {
                return true;
            }
        }
    }
    if (e->op == OP_ADD) {
        return has_factor(l, e->args[0], is_magnitude) && has_factor(l, e->args[1], is_magnitude);
    }
    return is_sum(e) && has_factor(l, e->args[0], is_magnitude);
}

/* Whether the minus signs written in a product are odd in number. */
static bool is_negated(look *l, const expr *e) {
    e = peel(l, e);
    if (e->op == OP_MUL || e->op == OP_DIV) {
        return is_negated(l, e->args[0]) != is_negated(l, e->args[1]);
    }
    if (e->op == OP_NEG || is_sum(e)) {
        return is_negated(l, e->args[0]) != (e->op == OP_NEG);
    }
    if (e->op == OP_ADD) {
        return is_negated(l, e->args[0]) && is_negated(l, e->args[1]);
    }
    return e->op == OP_CONST && e->real < 0;
}

/* Whether an exponent shows some care: an extreme taken off or applied, a bounded function, or a
 * negated magnitude. */
static bool is_tame(look *l, const expr *e);

static bool is_bounded(look *l, const expr *e) {
    if (e->op == OP_SUB || e->op == OP_ADD) {
        const expr *x = e->args[0];
        const expr *y = e->args[1];
        return reaches_extreme(l, e) || is_tame(l, x) ||
               (e->op == OP_ADD ? is_tame(l, y) : has_factor(l, y, is_magnitude));
    }
    return e->op == OP_TANH || e->op == OP_SIGMOID || e->op == OP_SIN || e->op == OP_COS ||
           e->op == OP_ERF || e->op == OP_MIN || e->op == OP_LOG;
}

static bool is_tame(look *l, const expr *e) {
    e = peel(l, e);
    if (e->op == OP_WHERE) {
        return is_tame(l, e->args[1]) || is_tame(l, e->args[2]);
    }
    return has_factor(l, e, is_bounded) || (is_negated(l, e) && has_factor(l, e, is_magnitude));
}

static bool is_wild_exp(look *l, const expr *e) {
    return e->op == OP_EXP && expr_uses(e, OP_LOAD, -1) && !is_tame(l, e->args[0]);
}

static bool adds_wild_exp(look *l, const expr *e) {
    e = peel(l, e);
    return e->op == OP_ADD &&
           (has_factor(l, e->args[0], is_wild_exp) || has_factor(l, e->args[1], is_wild_exp));
}

static const char *exp_hazard(look *l, const expr *e) {
    bool summed = is_sum(e) && has_factor(l, e->args[0], is_wild_exp);
    bool normalised =
        e->op == OP_DIV && has_factor(l, e->args[0], is_wild_exp) && adds_wild_exp(l, e->args[1]);
    if (!summed && !normalised) {
        return NULL;
    }
    return "exp overflows here if its argument is large: take the maximum off first, as in "
           "m = max(x[i] for i) and then exp(x[i] - m)";
}

static const char *log_hazard(look *l, const expr *e) {
    const expr *sum = e->op == OP_LOG ? peel(l, e->args[0]) : e;
    if (sum == e || (sum->op != OP_ADD && sum->op != OP_SUB) || !is_float(sum)) {
        return NULL;
    }
    int one = is_number(l, sum->args[0], 1) ? 0 : 1;
    if (!is_number(l, sum->args[one], 1) || (sum->op == OP_SUB && one == 1) ||
        peel(l, sum->args[1 - one])->op == OP_CAST) {
        return NULL;
    }
    return sum->op == OP_ADD ? "log(1 + x) loses the digits of a small x: write log1p(x)"
                             : "log(1 - x) loses the digits of a small x: write log1p(-x)";
}

static const char *expm1_hazard(look *l, const expr *e) {
    for (int side = 0; (e->op == OP_SUB || e->op == OP_ADD) && side < 2; side++) {
        if (is_number(l, e->args[1 - side], e->op == OP_SUB ? 1 : -1) &&
            peel(l, e->args[side])->op == OP_EXP) {
            return e->op == OP_SUB && side == 1
                       ? "1 - exp(x) loses its digits for a small x: write -expm1(x)"
                       : "exp(x) - 1 loses its digits for a small x: write expm1(x)";
        }
    }
    return NULL;
}

static bool is_plain_square(look *l, const expr *e) {
    (void)l;
    return is_square(e) && is_float(e);
}

static bool is_sum_of_squares(look *l, const expr *e) {
    return is_sum(e) && has_factor(l, e->args[0], is_plain_square);
}

static bool is_any_sum(look *l, const expr *e) {
    (void)l;
    return is_sum(e);
}

static bool is_square_of_sum(look *l, const expr *e) {
    return e->op == OP_MUL && has_factor(l, e->args[0], is_any_sum) &&
           has_factor(l, e->args[1], is_any_sum);
}

/* |a|^2 + |b|^2 - 2 a.b, with the subtraction last or in the middle. */
static bool is_expanded_distance(look *l, const expr *e) {
    const expr *left = peel(l, e->args[0]);
    bool last = e->op == OP_SUB && left->op == OP_ADD;
    if (!last && !(e->op == OP_ADD && left->op == OP_SUB)) {
        return false;
    }
    const expr *second = last ? left->args[1] : e->args[1];
    const expr *cross = last ? e->args[1] : left->args[1];
    return has_factor(l, left->args[0], is_sum_of_squares) &&
           has_factor(l, second, is_sum_of_squares) && has_factor(l, cross, is_any_sum);
}

static const char *squares_hazard(look *l, const expr *e) {
    if (e->op != OP_SUB && e->op != OP_ADD) {
        return NULL;
    }
    if (is_expanded_distance(l, e)) {
        return "this difference of sums of squares cancels for near points: write "
               "sum((a[k] - b[k])**2 for k)";
    }
    /* A product of sums on the left makes a determinant, which has no better form. */
    if (e->op != OP_SUB || !has_factor(l, e->args[0], is_sum_of_squares) ||
        has_factor(l, e->args[0], is_square_of_sum)) {
        return NULL;
    }
    if (has_factor(l, e->args[1], is_sum_of_squares)) {
        return "this difference of sums of squares cancels when they are close: write "
               "sum((a[i] - b[i]) * (a[i] + b[i]) for i)";
    }
    if (has_factor(l, e->args[1], is_square_of_sum)) {
        return "this difference of sums of squares cancels when the mean is large beside the "
               "spread: write var(x[i] for i), or take the mean off before squaring";
    }
    return NULL;
}

void warn_of_hazards(checker *c, const expr *e, position at) {
    static const char *(*const hazards[])(look *, const expr *) = {exp_hazard, log_hazard,
                                                                   expm1_hazard, squares_hazard};
    for (int i = 0; is_float(e) && i < COUNT_OF(hazards); i++) {
        look l = {c, LOOK_BUDGET};
        const char *message = hazards[i](&l, e);
        if (message && l.budget > 0) {
            diag_warn_at(c->diag, at, "%s", message);
            ARENA_PUSH(c->arena, c->kernel->hazards, c->kernel->hazard_count,
                       (hazard){message, at});
        }
    }
}
