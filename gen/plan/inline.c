/* Decides, from the first temporary to the last, whether its readers compute it for themselves. */
#include "gen/plan/passes.h"
#include "gen/plan/transform.h"

enum {
    MAX_WEIGHT = 4096, /* of a value that results: templates may walk it as a tree */
    /* Costs, as draft_cost counts them. */
    CHEAP = 5,
    CHEAP_IN_STENCIL = 3,
    LIGHT_STENCIL = 18, /* all the evaluations that replace one; they hide behind the memory */
    AFFORDABLE = 400,   /* of all the evaluations that replace one */
    AFFORDABLE_IN_STENCIL = 100,
    AFFORDABLE_REPEATS = 32,
    TILE_ROWS = 4, /* a register tile holds so many, and computes once what they share */
};

typedef struct {
    const site *site;
    int reader;
} use;

typedef struct {
    draft *draft;
    const stage *producer;
    int place;
    int use_count;
    use *uses;
    const policy *policy;
    const int *passes; /* by array: the reductions that must end, one after another, before it */
} candidate;

static void find_uses(candidate *c) {
    const draft *d = c->draft;
    for (int reader = c->place + 1; reader < d->stage_count; reader++) {
        const stage *s = &d->stages[reader];
        for (int i = 0; i < s->site_count; i++) {
            if (s->sites[i].load->id == c->producer->statement.array) {
                ARENA_PUSH(d->arena, c->uses, c->use_count, (use){&s->sites[i], reader});
            }
        }
    }
}

/* By the producer's level, the subscript that stands for it. */
static const expr **subscripts_by_level(const candidate *c, const expr *load) {
    const expr **with = ARENA_NEW(c->draft->arena, const expr *, load->arg_count);
    for (int d = 0; d < load->arg_count; d++) {
        with[c->producer->statement.subscripts[d]] = load->args[d];
    }
    return with;
}

/* The producer's own reads are known to be in range only at the points that it writes. */
static bool reads_written_point(const candidate *c, const site *at) {
    arena *a = c->draft->arena;
    const statement *s = &c->producer->statement;
    const expr **with = subscripts_by_level(c, at->load);
    for (int d = 0; d < s->loop_count; d++) {
        const expr *subscript = at->load->args[d];
        loop l = s->loops[s->subscripts[d]];
        if (expr_is_indirect(subscript)) {
            return false;
        }
        if (loop_covers(&l, c->draft->arrays[s->array].extents[d])) {
            continue;
        }
        l.start = nest_move(a, l.start, with, l.index, at->around.depth);
        l.end = nest_move(a, l.end, with, l.index, at->around.depth);
        if (subscript->op != OP_INDEX || !loop_same_range(&l, &at->around.loops[subscript->id])) {
            return false;
        }
    }
    return !at->load->outside;
}

/* The trips of the reader's last loop, if they are so few that they share one evaluation of what a
 * reduction reads at `u`, as the coordinates of a force share a distance. Else 1. */
static int64_t shared_trips(const candidate *c, const use *u) {
    const stage *reader = &c->draft->stages[u->reader];
    int level = reader->statement.loop_count - 1;
    if (c->policy->inlining == INLINE_LITTLE || level < 1 || u->site->around.depth <= level + 1 ||
        reader->contracts || reader->recurs || expr_uses(u->site->load, OP_INDEX, level)) {
        return 1;
    }
    const loop *l = &reader->statement.loops[level];
    bool is_short = expr_is_integer(l->start, 0) && l->end->op == OP_CONST && l->end->integer > 0 &&
                    l->end->integer <= TILE_ROWS;
    return is_short ? l->end->integer : 1;
}

/* A reduction may not move under a loop that would repeat it, and a contraction only into an
 * epilogue. */
static bool suits_reduction(const candidate *c, const use *u) {
    const stage *reader = &c->draft->stages[u->reader];
    const site *at = u->site;
    if (c->producer->transform) {
        return u->reader == c->uses[0].reader &&
               transform_suits(c->draft, reader, at, c->uses[0].site);
    }
    bool suits =
        !reader->scans && !reader->scatters && at->around.depth >= reader->statement.loop_count;
    for (int level = 0; level < at->around.depth; level++) {
        bool is_shared = level == reader->statement.loop_count - 1 && shared_trips(c, u) > 1;
        suits &= is_shared || expr_uses(at->load, OP_INDEX, level);
    }
    if (c->producer->contracts) {
        suits &= at->around.depth == reader->statement.loop_count && u->reader == c->uses[0].reader;
        for (int d = 0; d < at->load->arg_count; d++) {
            suits &= at->load->args[d]->op == OP_INDEX;
        }
    }
    return suits;
}

/* Steps wait for one another, so reductions stay outside. So do the caller's old values. */
static bool suits_recurrence(const candidate *c, const stage *reader) {
    return c->producer->reduction_count == 0 && !stage_reads(c->producer, reader->statement.array);
}

static bool may_move(const candidate *c) {
    for (int i = 0; i < c->use_count; i++) {
        const use *u = &c->uses[i];
        const stage *reader = &c->draft->stages[u->reader];
        if (!reads_written_point(c, u->site) || (reader->recurs && !suits_recurrence(c, reader)) ||
            (c->producer->reduction_count > 0 && !suits_reduction(c, u))) {
            return false;
        }
    }
    int last = c->use_count > 0 ? c->uses[c->use_count - 1].reader : c->place;
    return !c->producer->scans && !c->producer->recurs && !c->producer->scatters &&
           !draft_overwrites(c->draft, c->place + 1, last, c->producer->statement.value);
}

static bool has_loops_between(const draft *d, int first, int last) {
    bool found = false;
    for (int i = first + 1; i < last; i++) {
        found |= d->stages[i].statement.loop_count > 0;
    }
    return found;
}

/* Whether two uses are likely to end up as one expression in one loop of sibling statements. */
static bool evaluated_together(const candidate *c, const use *x, const use *y) {
    const statement *first = &c->draft->stages[x->reader].statement;
    const statement *second = &c->draft->stages[y->reader].statement;
    bool in_reduction = x->site->around.depth > first->loop_count;
    if (first->loop_count == 0 && has_loops_between(c->draft, x->reader, y->reader)) {
        return false;
    }
    return expr_equal(x->site->load, y->site->load) && first->loop_count == second->loop_count &&
           scope_equal(x->site->around, y->site->around) &&
           (!in_reduction || c->passes[first->array] == c->passes[second->array]);
}

/* How inlining would change the work. */
typedef struct {
    double repeats;          /* evaluations for each element that is now computed */
    double beside_operands;  /* the same, outside the operands of contractions */
    bool is_operand, shifts; /* some use is one; some use has a computed subscript */
} demand;

/* The elements among which a scatter's term picks one; 1 for any other stage. */
static double keyed_points(const draft *d, const stage *s) {
    scatter found = {0};
    if (s->scatters) {
        statement_scatters(d->arena, &s->statement, &found);
    }
    double points = 1;
    for (int i = 0; i < found.key_count; i++) {
        points *= scope_trips_at(d->arena, statement_scope(&s->statement), found.keys[i].index,
                                 d->typical);
    }
    return points;
}

static demand measure_demand(const candidate *c) {
    const draft *d = c->draft;
    double points = scope_trips(d->arena, stage_scope(d->arena, c->producer), d->typical);
    demand total = {0};
    for (int i = 0; i < c->use_count; i++) {
        const use *u = &c->uses[i];
        const stage *reader = &d->stages[u->reader];
        bool counted = false;
        for (int before = 0; before < i && !counted; before++) {
            counted = evaluated_together(c, &c->uses[before], u);
        }
        scope around = u->site->around;
        bool in_reduction = around.depth > reader->statement.loop_count;
        around.depth -= reader->scans && in_reduction; /* a running sum takes each term once */
        double repeats = counted ? 0 : scope_trips(d->arena, around, d->typical) / points;
        repeats /= in_reduction ? keyed_points(d, reader) : 1;
        repeats /= points_served(d, reader, u->site) * (double)shared_trips(c, u);
        bool is_operand = reader->contracts && in_reduction;
        total.repeats += repeats;
        total.beside_operands += is_operand ? 0 : repeats;
        total.is_operand |= is_operand;
        for (int j = 0; j < u->site->load->arg_count; j++) {
            total.shifts |= u->site->load->args[j]->arg_count > 0;
        }
    }
    return total;
}

static double stage_cost(const draft *d, const stage *s) {
    return draft_cost(d, s->statement.value, stage_scope(d->arena, s));
}

/* Whether several readers are cheap stages under a stencil, as the products of two gradients are.
 * Storing the producer then lets them all be inlined, where each would have been stored. */
static bool feeds_cheap_stages(const candidate *c) {
    int fed = 0;
    for (int i = 0; i < c->use_count; i++) {
        int place = c->uses[i].reader;
        candidate next = {c->draft, &c->draft->stages[place], place, .policy = c->policy,
                          .passes = c->passes};
        if ((i == 0 || place != c->uses[i - 1].reader) &&
            draft_is_temporary(c->draft, next.producer->statement.array) &&
            stage_cost(c->draft, next.producer) <= CHEAP_IN_STENCIL) {
            find_uses(&next);
            fed += measure_demand(&next).shifts && may_move(&next);
        }
    }
    return fed > 1;
}

static bool pays(const candidate *c) {
    const draft *d = c->draft;
    const policy *p = c->policy;
    demand need = measure_demand(c);
    const expr *value = c->producer->statement.value;
    if (expr_is_uniform(value) || c->producer->transform) {
        return true;
    }
    if (need.repeats <= 1.001) {
        return p->inlining != INLINE_CHEAP || !feeds_cheap_stages(c);
    }
    if (c->producer->reduction_count > 0 &&
        (c->producer->contracts || need.is_operand || !need.shifts)) {
        return false;
    }
    if (p->inlining == INLINE_LITTLE && need.is_operand) {
        return false;
    }
    double cost = stage_cost(d, c->producer);
    if (cost <= (need.shifts ? CHEAP_IN_STENCIL : CHEAP) ||
        (need.shifts && p->inlining != INLINE_LITTLE && cost * need.repeats <= LIGHT_STENCIL)) {
        return true;
    }
    /* A contraction evaluates an operand as it packs it, far less often than it multiplies. */
    return p->inlining == INLINE_MUCH && need.beside_operands <= AFFORDABLE_REPEATS &&
           cost * (need.beside_operands + need.is_operand) <=
               (need.shifts ? AFFORDABLE_IN_STENCIL : AFFORDABLE);
}

typedef struct {
    const candidate *candidate;
    stage *reader;
} insertion;

static const expr *insert_producer(const expr *e, scope around, void *context) {
    const insertion *in = context;
    const stage *producer = in->candidate->producer;
    const statement *s = &producer->statement;
    if (e->op != OP_LOAD || e->id != s->array) {
        return e;
    }
    for (int to = around.depth, from = s->loop_count; to < NAMED_LEVELS && from < NAMED_LEVELS;
         to++, from++) {
        if (producer->names[from]) {
            in->reader->names[to] = producer->names[from];
        }
    }
    return nest_move(in->candidate->draft->arena, s->value, subscripts_by_level(in->candidate, e),
                     s->loop_count, around.depth);
}

static bool is_sound(const stage *s) {
    for (int i = 0; i < s->site_count; i++) {
        const expr *load = s->sites[i].load;
        if (load->id == s->statement.array && !s->recurs && !reads_own_point(load, s)) {
            return false;
        }
    }
    return s->statement.value->weight <= MAX_WEIGHT && !(s->contracts && s->reduction_count > 1) &&
           (!s->transform || s->transform_parts == s->reduction_count);
}

/* Changes every reader, or none. */
static bool rewrite_readers(const candidate *c) {
    draft *d = c->draft;
    stage *changed = ARENA_NEW(d->arena, stage, c->use_count);
    for (int i = 0; i < c->use_count; i++) {
        if (i > 0 && c->uses[i].reader == c->uses[i - 1].reader) {
            changed[i] = changed[i - 1];
            continue;
        }
        changed[i] = d->stages[c->uses[i].reader];
        insertion in = {c, &changed[i]};
        nest_rewrite_statement(d->arena, &changed[i].statement, insert_producer, &in);
        stage_survey(d, &changed[i]);
        if (!is_sound(&changed[i]) ||
            (d->stages[c->uses[i].reader].scatters && !changed[i].scatters)) {
            return false;
        }
    }
    for (int i = 0; i < c->use_count; i++) {
        d->stages[c->uses[i].reader] = changed[i];
    }
    return true;
}

static const int *count_passes(const draft *d) {
    int *passes = ARENA_NEW(d->arena, int, d->array_count);
    for (int i = 0; i < d->stage_count; i++) {
        const stage *s = &d->stages[i];
        int most = 0;
        for (int j = 0; j < s->site_count; j++) {
            int before = passes[s->sites[j].load->id];
            most = before > most ? before : most;
        }
        passes[s->statement.array] = most + (s->reduction_count > 0);
    }
    return passes;
}

void draft_inline(draft *d, const policy *p) {
    const int *passes = count_passes(d);
    for (int place = 0; place < d->stage_count; place++) {
        candidate c = {d, &d->stages[place], place, .policy = p, .passes = passes};
        if (draft_is_temporary(d, c.producer->statement.array)) {
            find_uses(&c);
            if (c.use_count == 0 || (may_move(&c) && pays(&c) && rewrite_readers(&c))) {
                draft_remove(d, place--);
            }
        }
    }
}
