#include "gen/plan/draft.h"

#include "gen/kernel/memo.h"
#include "gen/plan/transform.h"

#include <string.h>

enum {
    /* A sum this short, such as a dot product of coordinates, is element-wise work. */
    SHORT_SUM = 4,
    /* A costlier body with reuse on one side alone, such as a mass times a force, is pairwise. */
    MATRIX_VECTOR_COST = 8,
};

typedef struct {
    const draft *draft;
    stage *stage;
    memo reductions;
} survey;

static const expr *survey_node(const expr *e, scope around, void *context) {
    survey *v = context;
    stage *s = v->stage;
    if (e->op == OP_LOAD) {
        ARENA_PUSH(v->draft->arena, s->sites, s->site_count, (site){e, around});
    } else if (e->op == OP_REDUCE && around.depth <= s->statement.loop_count &&
               !memo_find(&v->reductions, e)) {
        memo_add(&v->reductions, (memo_entry){.key = e});
        s->reduction_count++;
        s->contracts |= draft_is_contraction(v->draft, e, around);
        s->scans |= e->reduction == REDUCE_CUMSUM;
        s->transform = !s->transform && expr_is_transform(e) ? e : s->transform;
        s->transform_parts += s->transform && transforms_match(s->transform, e);
    }
    return e;
}

void stage_survey(const draft *d, stage *s) {
    s->sites = NULL;
    s->transform = NULL;
    s->site_count = s->reduction_count = s->transform_parts = 0;
    s->contracts = s->scans = false;
    s->recurs = s->statement.direction != DIRECTION_NONE;
    survey v = {d, s, {.by_structure = true}};
    statement copy = s->statement;
    nest_rewrite_statement(d->arena, &copy, survey_node, &v);
    memo_free(&v.reductions);
    s->scatters = statement_scatters(d->arena, &s->statement, &(scatter){0});
}

scope stage_scope(arena *a, const stage *s) {
    return scope_enter(a, (scope){0}, s->statement.loops, s->statement.loop_count);
}

bool stage_reads(const stage *s, int array) {
    for (int i = 0; i < s->site_count; i++) {
        if (s->sites[i].load->id == array) {
            return true;
        }
    }
    return false;
}

bool reads_own_point(const expr *load, const stage *writer) {
    for (int d = 0; d < load->arg_count; d++) {
        if (!expr_is_index(load->args[d], writer->statement.subscripts[d])) {
            return false;
        }
    }
    return true;
}

/* Further off, the overlap of tiles would cost more than storing the array. */
enum { MAX_REACH = 32 };

bool reads_neighbour(const expr *load, const stage *reader) {
    bool fits = !load->outside && load->arg_count == reader->statement.loop_count;
    for (int d = 0; fits && d < load->arg_count; d++) {
        const expr *e = load->args[d];
        bool shifted = (e->op == OP_ADD || e->op == OP_SUB) && e->args[1]->op == OP_CONST;
        fits =
            expr_is_index(shifted ? e->args[0] : e, reader->statement.subscripts[d]) &&
            (!shifted || (e->args[1]->integer >= -MAX_REACH && e->args[1]->integer <= MAX_REACH));
    }
    return fits;
}

bool stages_conflict(const stage *x, const stage *y) {
    return stage_reads(x, y->statement.array) || stage_reads(y, x->statement.array);
}

bool draft_overwrites(const draft *d, int first, int end, const expr *e) {
    for (int i = first; i < end; i++) {
        /* A temporary is written before any read of it, so only outputs change. */
        int written = d->stages[i].statement.array;
        if (!draft_is_temporary(d, written) && expr_uses(e, OP_LOAD, written)) {
            return true;
        }
    }
    return false;
}

bool draft_is_temporary(const draft *d, int array) {
    return d->arrays[array].role == ROLE_TEMPORARY;
}

void draft_add_temporary(draft *d, statement *s, const char *name, const expr *const *extents) {
    array x = {.name = name,
               .type = s->value->type,
               .role = ROLE_TEMPORARY,
               .rank = s->loop_count,
               .alignment = type_table[s->value->type].bytes,
               .at = s->at};
    for (int i = 0; i < x.rank; i++) {
        x.extents[i] = extents[i];
        s->subscripts[i] = i;
    }
    array_set_dense_strides(d->arena, &x);
    s->array = d->array_count;
    ARENA_PUSH(d->arena, d->arrays, d->array_count, x);
}

void draft_insert(draft *d, int place, const stage *s) {
    stage added = *s;
    stage_survey(d, &added);
    ARENA_PUSH(d->arena, d->stages, d->stage_count, added);
    memmove(&d->stages[place + 1], &d->stages[place], sizeof(stage) * (d->stage_count - 1 - place));
    d->stages[place] = added;
}

void draft_remove(draft *d, int place) {
    d->stage_count--;
    memmove(&d->stages[place], &d->stages[place + 1], sizeof(stage) * (d->stage_count - place));
}

typedef struct {
    const draft *draft;
    scope around;
    memo counted;
    double total;
} costing;

static double terms_of(const draft *d, const expr *reduce, scope around) {
    scope inside = scope_enter(d->arena, around, reduce->loops, reduce->loop_count);
    return scope_trips(d->arena, inside, d->typical) / scope_trips(d->arena, around, d->typical);
}

static bool add_cost(const expr *e, void *context) {
    costing *c = context;
    if (memo_find(&c->counted, e) || expr_is_uniform(e)) {
        return false;
    }
    memo_add(&c->counted, (memo_entry){.key = e});
    if (e->op == OP_REDUCE) {
        scope inside = scope_enter(c->draft->arena, c->around, e->loops, e->loop_count);
        double term = 1 + draft_cost(c->draft, e->args[0], inside);
        c->total += terms_of(c->draft, e, c->around) * term;
        return false;
    }
    c->total += op_table[e->op].cost;
    return e->op != OP_LOAD;
}

double draft_cost(const draft *d, const expr *e, scope around) {
    costing c = {d, around, {.by_structure = true}, 0};
    expr_walk(e, add_cost, &c);
    memo_free(&c.counted);
    return c.total;
}

static bool is_reduction(const expr *e) {
    return e->op == OP_REDUCE;
}

static bool reads_shared_stream(const draft *d, const expr *e) {
    for (int i = 0; d->shared_streams && i < d->array_count; i++) {
        if (d->shared_streams[i] && expr_uses(e, OP_LOAD, i)) {
            return true;
        }
    }
    return false;
}

bool draft_is_contraction(const draft *d, const expr *e, scope around) {
    if (e->op != OP_REDUCE || e->reduction != REDUCE_SUM || e->args[0]->op != OP_MUL) {
        return false;
    }
    const expr *body = e->args[0];
    if (expr_contains(body, is_reduction) || terms_of(d, e, around) <= SHORT_SUM) {
        return false;
    }
    bool left_alone = false;
    bool right_alone = false;
    for (int level = 0; level < around.depth; level++) {
        bool left = expr_uses(body->args[0], OP_INDEX, level);
        bool right = expr_uses(body->args[1], OP_INDEX, level);
        left_alone |= left && !right;
        right_alone |= right && !left;
    }
    scope inside = scope_enter(d->arena, around, e->loops, e->loop_count);
    return (left_alone && right_alone) ||
           ((left_alone || right_alone) && draft_cost(d, body, inside) <= MATRIX_VECTOR_COST &&
            !reads_shared_stream(d, body));
}
