/* Estimates of a call's work, for rooflines, budgets and the planner. */
#include "gen/kernel/kernel.h"
#include "gen/kernel/memo.h"
#include "gen/kernel/recurrence.h"
#include "gen/kernel/scatter.h"

#include <math.h>

/* The guess for a range that only the data settles, such as a sparse matrix's row. */
enum { DATA_DEPENDENT_EXTENT = 16 };

/* A larger expression is not tested for being one factor of a product. */
enum { MOST_OPERAND_WEIGHT = 64 };

/* What an operation of a recurrence counts for, among the entangled ones. */
enum { RECURRENCE_WEIGHT = 8 };

/* A range like `pos..pos + 1` has a length though its bounds have no value. */
static int64_t length_of(const loop *l, const bindings *values) {
    arena *a = arena_create();
    int64_t length;
    if (!expr_evaluate(expr_binary(a, OP_SUB, l->end, l->start), values, &length)) {
        length = DATA_DEPENDENT_EXTENT;
    }
    arena_destroy(a);
    return length;
}

int64_t loop_typical_extent(const loop *l, const shape *s, const int64_t *scalars,
                            int64_t *indices) {
    bindings values = {.sizes = s->sizes, .scalars = scalars, .indices = indices};
    int64_t start;
    int64_t end;
    int64_t extent;
    if (!expr_evaluate(l->start, &values, &start) || !expr_evaluate(l->end, &values, &end) ||
        __builtin_sub_overflow(end, start, &extent)) {
        start = 0;
        extent = length_of(l, &values);
    }
    extent = extent > 0 ? extent : 0;
    indices[l->index] = start + extent / 2;
    return extent;
}

typedef struct {
    arena *arena;
    const statement *statement;
    const shape *shape;
    const int64_t *scalars;
    int index_count;
    int64_t *indices;
    double *extents; /* by index */
    double *reads;   /* elements, by array; this and the next three are of one statement */
    double operations;
    double arithmetic; /* of all statements */
    double share;      /* of the points at which the node that is being counted is needed */
    double together;   /* points that cost no more than one of them */
    bool is_entangled;
    memo counted;
    int depth;
    loop *around; /* the loops around the node that is being counted, outermost first */
} estimator;

static void count_work(estimator *c, const expr *e, double times, bool in_address);

static void add_operations(estimator *c, double count) {
    c->operations += count;
    c->arithmetic += c->share * count;
}

/* How often the body of these loops runs. */
static double enter_loops(estimator *c, const loop *loops, int count, double times) {
    for (int i = 0; i < count; i++) {
        count_work(c, loops[i].start, times, true);
        count_work(c, loops[i].end, times, true);
        c->extents[loops[i].index] =
            (double)loop_typical_extent(&loops[i], c->shape, c->scalars, c->indices);
        times *= c->extents[loops[i].index];
        ARENA_PUSH(c->arena, c->around, c->depth, loops[i]);
    }
    return times;
}

static void entangle(estimator *c, double points) {
    c->together = fmax(c->together, points);
    c->is_entangled = true;
}

/* Each part takes half of the usual 5 n log2 n a row, however few results are kept. Gives how often
 * a term is computed. */
static double enter_transform(estimator *c, const expr *e) {
    enter_loops(c, e->loops, e->loop_count, 0);
    const double length = c->extents[e->loops[TRANSFORM_TERM].index];
    double terms = length;
    entangle(c, length);
    for (int index = 0; index < c->index_count; index++) {
        if (expr_uses(e->args[0], OP_INDEX, index) && index != e->loops[TRANSFORM_TERM].index &&
            index != e->loops[TRANSFORM_PART].index) {
            terms *= fmax(c->extents[index], 1);
        }
    }
    c->share = 1;
    add_operations(c, 1.25 * c->extents[e->loops[TRANSFORM_PART].index] * terms * log2(length + 1));
    return terms;
}

/* If `e` is a scatter, the elements among which each term picks one; else 1. */
static double keyed_points(const estimator *c, const expr *e) {
    const statement *s = c->statement;
    scatter found = {0};
    scatter_find(c->arena, e, s->loops, s->loop_count, &found);
    double points = 1;
    for (const loop *l = s->loops; l < s->loops + s->loop_count; l++) {
        if (scatter_key_of(&found, l->index)) {
            points *= fmax((double)loop_typical_extent(l, c->shape, c->scalars, c->indices), 1);
        }
    }
    return points;
}

/* The planner moves a reduction out of the loops that it does not depend on, unless it reads its
 * own recurrence, or lies in another whose range varies. */
static double hoisted_times(const estimator *c, const expr *reduce, double times) {
    const statement *s = c->statement;
    if (s->direction != DIRECTION_NONE && expr_uses(reduce, OP_LOAD, s->array)) {
        return times;
    }
    bool *is_kept = ARENA_NEW(c->arena, bool, c->depth);
    double points = 1;
    for (int level = c->depth - 1; level >= 0; level--) {
        const loop *l = &c->around[level];
        is_kept[level] = expr_uses(reduce, OP_INDEX, l->index);
        for (int inner = level + 1; inner < c->depth; inner++) {
            is_kept[level] |= is_kept[inner] && loop_uses(&c->around[inner], OP_INDEX, l->index);
        }
        if (is_kept[level] && level >= s->loop_count && loop_uses(l, OP_INDEX, -1)) {
            return times;
        }
        points *= is_kept[level] ? c->extents[l->index] : 1;
    }
    return fmin(points, times);
}

static bool tests_part(const estimator *c, const expr *e) {
    return e->op == OP_EQ && e->args[0]->op == OP_INDEX && e->args[1]->op == OP_CONST &&
           c->extents[e->args[0]->id] == 2;
}

/* As `where(part == 0, real, imaginary)`, which is how a complex value is written. */
static bool picks_part(const estimator *c, const expr *e) {
    return e->op == OP_WHERE && tests_part(c, e->args[0]);
}

/* The share of its evaluations that differ: a factor of a product is worked out once for all the
 * terms that have it. */
static double distinct_share(const estimator *c, const expr *e) {
    double share = 1;
    bool is_operand = c->depth > c->statement->loop_count && e->weight <= MOST_OPERAND_WEIGHT;
    for (int level = 0; is_operand && level < c->depth; level++) {
        int index = c->around[level].index;
        bool is_part = c->extents[index] <= 2; /* `share` has seen to complex parts */
        share /= is_part || expr_uses(e, OP_INDEX, index) ? 1 : c->extents[index];
    }
    return share;
}

static void count_work(estimator *c, const expr *e, double times, bool in_address) {
    if (memo_find(&c->counted, e)) {
        return;
    }
    memo_add(&c->counted, (memo_entry){.key = e});
    const int depth = c->depth;
    const double share = c->share;
    if (e->op == OP_LOAD) {
        c->reads[e->id] += times;
    } else if (expr_is_transform(e)) {
        times = enter_transform(c, e);
    } else if (e->op == OP_REDUCE) {
        const double unhoisted = times;
        times = hoisted_times(c, e, times);
        c->together = fmax(c->together, unhoisted / fmax(times, 1));
        c->share = times < unhoisted ? 1 : c->share;
        const double keyed = keyed_points(c, e);
        const double terms = enter_loops(c, e->loops, e->loop_count, times) / keyed;
        if (keyed > 1) {
            entangle(c, keyed);
        }
        times = e->reduction == REDUCE_CUMSUM ? times : terms;
        add_operations(c, times * (e->reduction == REDUCE_VAR ? 4 : 1));
    } else if (e->arg_count && !in_address && e->op != OP_CAST && e->op != OP_BITCAST) {
        c->share = picks_part(c, e) || tests_part(c, e) ? 0 : share * distinct_share(c, e);
        add_operations(c, times);
        c->share = e == c->statement->value && picks_part(c, e) ? share / 2 : share;
        c->is_entangled |= op_table[e->op].draws;
    }
    for (int i = 0; i < e->arg_count; i++) {
        count_work(c, e->args[i], times, in_address || e->op == OP_LOAD);
    }
    c->depth = depth;
    c->share = share;
}

static double size_value(const expr *e, const shape *s) {
    int64_t value;
    bindings values = {.sizes = s->sizes};
    return expr_evaluate(e, &values, &value) ? (double)value : DATA_DEPENDENT_EXTENT;
}

static void count_memory(const array *x, const shape *s, double reads, double writes,
                         kernel_cost *cost) {
    double elements = 1;
    double span = 1;
    for (int d = 0; d < x->rank; d++) {
        double extent = fmax(size_value(x->extents[d], s), 0);
        elements *= extent;
        span += (extent - 1) * fabs(size_value(x->strides[d], s));
    }
    if (elements == 0) {
        return;
    }
    double element_bytes = type_table[x->type].bytes;
    cost->footprint += span * element_bytes;
    if (x->role != ROLE_TEMPORARY) {
        cost->bytes += (fmin(reads, fmin(elements, span)) + writes) * element_bytes;
    }
}

/* Gives the statement's points. */
static double count_statement(estimator *c, const statement *s) {
    c->statement = s;
    c->depth = 0;
    c->operations = 0;
    c->together = 1;
    c->is_entangled = s->direction != DIRECTION_NONE;
    const double points = enter_loops(c, s->loops, s->loop_count, 1);
    count_work(c, s->value, points, false);
    memo_free(&c->counted);
    const unsigned coupled = s->direction != DIRECTION_NONE ? statement_coupled_dimensions(s) : 0;
    for (int d = 0; d < s->loop_count; d++) {
        c->together *= coupled >> d & 1U ? c->extents[s->subscripts[d]] : 1;
    }
    return points;
}

kernel_cost kernel_estimate(const kernel *k, const shape *s) {
    arena *a = arena_create();
    estimator c = {.arena = a, .shape = s, .share = 1, .counted = {.by_structure = true}};
    c.scalars = kernel_typical_scalars(a, k, s);
    c.indices = ARENA_NEW(a, int64_t, k->index_count);
    c.index_count = k->index_count;
    c.extents = ARENA_NEW(a, double, k->index_count);
    c.reads = ARENA_NEW(a, double, k->array_count);
    double *writes = ARENA_NEW(a, double, k->array_count);
    double *reads = ARENA_NEW(a, double, k->array_count);
    double *needed = ARENA_NEW(a, double, k->array_count); /* for one element of each output */
    kernel_cost cost = {0};
    for (int i = k->statement_count - 1; i >= 0; i--) {
        const statement *current = &k->statements[i];
        const double points = count_statement(&c, current);
        needed[current->array] += k->arrays[current->array].role == ROLE_OUTPUT;
        const double share = fmin(1, needed[current->array] * c.together / fmax(points, 1));
        const double weight = current->direction != DIRECTION_NONE ? RECURRENCE_WEIGHT : 1;
        cost.operations += c.operations;
        cost.entangled += c.is_entangled ? weight * share * c.operations : 0;
        writes[current->array] += points;
        for (int n = 0; n < k->array_count; n++) {
            reads[n] += c.reads[n];
            needed[n] += share * c.reads[n];
            c.reads[n] = 0;
        }
    }
    for (int i = 0; i < k->array_count; i++) {
        bool from_caller = k->arrays[i].role == ROLE_INPUT ||
                           (k->arrays[i].role == ROLE_OUTPUT && kernel_reads_old_values(k, i));
        count_memory(&k->arrays[i], s, from_caller ? reads[i] : 0, writes[i], &cost);
        cost.results += k->arrays[i].role == ROLE_OUTPUT ? writes[i] : 0;
    }
    cost.arithmetic = c.arithmetic;
    arena_destroy(a);
    return cost;
}
