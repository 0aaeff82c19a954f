/* Cuts a transposed convolution or an upsampling filter into its phases. In
 * `sum(x[(p - r) // 2] * w[r] for r if (p - r) % 2 == 0)`, the even results take the even taps and
 * the odd ones the others, so each half is a plain convolution. */
#include "gen/plan/passes.h"

enum { NONE = -1, LONGEST_PERIOD = 8 };

/* A filter that holds where `point_step * point + tap_step * tap + offset` is a multiple of the
 * period. */
typedef struct {
    arena *arena;
    const statement *statement;
    int point, tap;
    int64_t point_step, tap_step, offset, period;
    int64_t taps;
} sieve;

/* Takes `index` out of the sum `*e`, and gives its step if that is a constant; else 0. */
static int64_t take_step(arena *a, const expr **e, int index) {
    const expr *step = NULL;
    const expr *rest = NULL;
    if (!expr_linear(a, *e, index, &step, &rest) || step->op != OP_CONST) {
        return 0;
    }
    *e = rest;
    return step->integer;
}

static bool is_unit(int64_t step) {
    return step == 1 || step == -1;
}

static bool match_indices(sieve *v, const expr *sum, const loop *point, const loop *tap) {
    v->point_step = take_step(v->arena, &sum, point->index);
    v->tap_step = take_step(v->arena, &sum, tap->index);
    if (!is_unit(v->point_step) || !is_unit(v->tap_step) || sum->op != OP_CONST ||
        !expr_is_integer(tap->start, 0) || tap->end->op != OP_CONST) {
        return false;
    }
    v->point = point->index;
    v->tap = tap->index;
    v->taps = tap->end->integer;
    v->offset = sum->integer % v->period;
    return true;
}

static bool match_filter(sieve *v, const expr *reduce, const expr *test) {
    if (test->op == OP_AND) {
        return match_filter(v, reduce, test->args[0]) || match_filter(v, reduce, test->args[1]);
    }
    const expr *rest =
        test->op == OP_EQ && expr_is_integer(test->args[1], 0) ? test->args[0] : test;
    if (rest == test || rest->op != OP_MOD || rest->type != TYPE_I64 ||
        rest->args[1]->op != OP_CONST) {
        return false;
    }
    v->period = rest->args[1]->integer;
    for (int i = 0; v->period > 1 && v->period <= LONGEST_PERIOD && i < v->statement->loop_count;
         i++) {
        for (int j = 0; j < reduce->loop_count; j++) {
            if (match_indices(v, rest->args[0], &v->statement->loops[i], &reduce->loops[j])) {
                return true;
            }
        }
    }
    return false;
}

typedef struct {
    const expr *reduce;
    int count;
} census;

static bool count_reductions(const expr *e, void *context) {
    census *c = context;
    if (e->op == OP_REDUCE && !(c->reduce && expr_equal(e, c->reduce))) {
        c->reduce = e;
        c->count++;
    }
    return true;
}

/* The group must be one statement with one sum, whose filter has such a part. */
static bool find_sieve(arena *a, const kernel *k, sieve *v) {
    *v = (sieve){a, k->statements, .point = NONE};
    census c = {0};
    statement_walk(k->statements, count_reductions, &c);
    if (k->statement_count > 1 || c.count != 1 || c.reduce->reduction != REDUCE_SUM) {
        return false;
    }
    const expr *body = c.reduce->args[0];
    bool is_filtered = body->op == OP_WHERE && body->args[2]->op == OP_CONST &&
                       body->args[2]->real == 0 && body->args[2]->integer == 0;
    return is_filtered && !loops_use(c.reduce->loops, c.reduce->loop_count, OP_INDEX, -1) &&
           match_filter(v, c.reduce, body->args[0]);
}

typedef struct {
    const sieve *sieve;
    const kernel *kernel; /* in which the point runs over one period */
    int64_t point, first_tap;
} phase;

/* A quotient or remainder of whole periods and a constant needs no division. */
static const expr *fold_periods(arena *a, const phase *p, const expr *e) {
    const int64_t period = p->sieve->period;
    const expr *rest = e->args[0];
    const expr *whole = expr_i64(a, 0);
    for (int index = 0; index < p->kernel->index_count; index++) {
        int64_t step = take_step(a, &rest, index);
        if (step % period != 0) {
            return e;
        }
        whole =
            expr_binary(a, OP_ADD, whole,
                        expr_binary(a, OP_MUL, expr_i64(a, step / period), expr_index(a, index)));
    }
    if (rest->op != OP_CONST) {
        return e;
    }
    rest = expr_binary(a, e->op, rest, e->args[1]);
    return e->op == OP_MOD ? rest : expr_binary(a, OP_ADD, whole, rest);
}

static const expr *fix_phase(arena *a, const expr *e, void *context) {
    const phase *p = context;
    const sieve *v = p->sieve;
    if (expr_is_index(e, v->point)) {
        return expr_i64(a, p->point);
    }
    if (expr_is_index(e, v->tap)) {
        return expr_binary(a, OP_ADD, expr_binary(a, OP_MUL, expr_i64(a, v->period), e),
                           expr_i64(a, p->first_tap));
    }
    if (e->op == OP_LOAD && e->id == p->kernel->statements->array) {
        return statement_target(a, p->kernel, p->kernel->statements);
    }
    if (e->op == OP_REDUCE) {
        loop *loops = arena_copy(a, e->loops, sizeof(loop) * e->loop_count);
        for (loop *l = loops; l < loops + e->loop_count; l++) {
            if (l->index == v->tap) {
                l->end = expr_i64(a, ((v->taps - p->first_tap - 1) / v->period) + 1);
            }
        }
        return expr_rebuild(a, e, e->args, loops);
    }
    bool divides = (e->op == OP_FLOORDIV || e->op == OP_MOD) && e->type == TYPE_I64;
    return divides && expr_is_integer(e->args[1], v->period) ? fold_periods(a, p, e) : e;
}

static kernel *phase_of(const sieve *v, const kernel *divided, int64_t point) {
    int64_t tap = (-v->tap_step * ((v->point_step * point) + v->offset)) % v->period;
    phase p = {v, divided, point, tap < 0 ? tap + v->period : tap};
    kernel *k = kernel_rewrite(v->arena, divided, fix_phase, &p);
    statement *s = k->statements;
    for (loop *l = s->loops; l < s->loops + s->loop_count; l++) {
        if (l->index == v->point) {
            *l = (loop){v->point, expr_i64(v->arena, point), expr_i64(v->arena, point + 1)};
        }
    }
    return k;
}

int group_split_phases(arena *a, kernel *k, int most, kernel **parts) {
    sieve v;
    bool splits = find_sieve(a, k, &v) && v.period <= most && v.taps >= v.period;
    const kernel *divided = splits ? group_divide_index(a, k, v.point, v.period) : NULL;
    if (!divided) {
        parts[0] = k;
        return 1;
    }
    int count = 0;
    for (int64_t point = 0; point < v.period; point++) {
        count += group_split_phases(a, phase_of(&v, divided, point), most / (int)v.period,
                                    parts + count);
    }
    return count;
}
