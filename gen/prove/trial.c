/* Tries claims point by point at small sizes, to catch a bound that is too wide. */
#include "base/random.h"
#include "gen/prove/solver.h"

#include <stddef.h>

enum { TRIALS = 48, LARGEST_TRIAL_SIZE = 9, MAX_POINTS = 1 << 18 };

typedef struct {
    const expr *goal;
    loop *loops; /* innermost first */
    int loop_count;
    int64_t *indices;
    bindings values;
    int64_t points_left;
} trial;

static bool note_highest(const expr *e, void *context) {
    int *highest = context;
    if (e->op == OP_INDEX || e->op == OP_SIZE || e->op == OP_LOAD) {
        *highest = e->id > *highest ? e->id : *highest;
    }
    return true;
}

static bool is_needed(const trial *t, int index) {
    return expr_uses(t->goal, OP_INDEX, index) ||
           loops_use(t->loops, t->loop_count, OP_INDEX, index);
}

/* Undoes claim_loop for the loops that the goal depends on, innermost first. Leaving the others out
 * only adds points. */
static void collect_loops(arena *a, trial *t, const claim *given) {
    for (const claim *c = given; c && c->next; c = c->next) {
        const expr *end = c->test;
        if (end->op == OP_LT && end->args[0]->op == OP_INDEX && is_needed(t, end->args[0]->id)) {
            ARENA_PUSH(a, t->loops, t->loop_count,
                       (loop){end->args[0]->id, c->next->test->args[1], end->args[1]});
        }
    }
}

/* True also where that cannot be told. */
static bool meets_goal(trial *t, int loops_left) {
    int64_t start;
    int64_t end;
    if (--t->points_left < 0) {
        return true;
    }
    if (loops_left == 0) {
        return !expr_evaluate(t->goal, &t->values, &end) || end;
    }
    const loop *l = &t->loops[loops_left - 1];
    if (!expr_evaluate(l->start, &t->values, &start) || !expr_evaluate(l->end, &t->values, &end)) {
        return true;
    }
    for (t->indices[l->index] = start; t->indices[l->index] < end; t->indices[l->index]++) {
        if (meets_goal(t, loops_left - 1)) {
            return true;
        }
    }
    return false;
}

static bool is_possible_call(const trial *t, const claim *given) {
    for (const claim *c = given; c; c = c->next) {
        int64_t holds = 1;
        if (is_size_expression(c->test) &&
            (!expr_evaluate(c->test, &t->values, &holds) || !holds)) {
            return false;
        }
    }
    return true;
}

bool reach_is_loose(const claim *given, const expr *goal, const expr *never) {
    arena *a = arena_create();
    trial t = {.goal = goal, .points_left = MAX_POINTS};
    collect_loops(a, &t, given);
    int highest = 0;
    expr_walk(goal, note_highest, &highest);
    for (const claim *c = given; c; c = c->next) {
        expr_walk(c->test, note_highest, &highest);
    }
    int64_t *numbers = ARENA_NEW(a, int64_t, 2 * (highest + 1));
    t.indices = ARENA_NEW(a, int64_t, highest + 1);
    t.values = (bindings){numbers, numbers + highest + 1, t.indices};
    rng random = {1};
    bool loose = false;
    for (int round = 0; round < TRIALS && !loose && t.points_left > 0; round++) {
        for (int i = 0; i < 2 * (highest + 1); i++) {
            numbers[i] = 1 + rng_below(&random, LARGEST_TRIAL_SIZE);
        }
        int64_t accepted = 1;
        loose = is_possible_call(&t, given) && expr_evaluate(never, &t.values, &accepted) &&
                !accepted && !meets_goal(&t, t.loop_count);
    }
    arena_destroy(a);
    return loose;
}
