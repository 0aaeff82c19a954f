#include "tuner/verify/survey.h"

#include "tuner/verify/scalars.h"

typedef struct {
    interval range;
    array_set sources;
} estimate;

struct surveyor {
    const kernel *kernel;
    const shape *shape;
    const layout *layouts;
    graph graph;
    const interval *ranges;
    survey found;
    estimate *indices, *statements, *nodes;
    uint64_t *stamps, stamp; /* a node's estimate holds until a loop binds an index again */
};

surveyor *surveyor_create(arena *a, const kernel *k, const shape *s, const layout *layouts) {
    surveyor *made = ARENA_NEW(a, surveyor, 1);
    *made = (surveyor){.kernel = k, .shape = s, .layouts = layouts, .graph = graph_build(a, k)};
    made->indices = ARENA_NEW(a, estimate, k->index_count);
    made->statements = ARENA_NEW(a, estimate, k->statement_count);
    made->nodes = ARENA_NEW(a, estimate, made->graph.node_count);
    made->stamps = ARENA_NEW(a, uint64_t, made->graph.node_count);
    return made;
}

static estimate follow(surveyor *s, const node *n);

static void check_subscript(surveyor *s, estimate at, int64_t extent, bool may_leave) {
    s->found.steering |= at.sources;
    if (at.sources) {
        int *count = may_leave ? &s->found.overhangs : &s->found.faults;
        *count += (at.range.first < 0) + (at.range.last >= extent);
    }
}

/* False if the loops surely run no iteration. */
static bool enter_loops(surveyor *s, const node_loop *loops, int count, bool *may_be_empty) {
    for (const node_loop *l = loops; l < loops + count; l++) {
        const estimate start = follow(s, l->start);
        const estimate end = follow(s, l->end);
        const array_set sources = start.sources | end.sources;
        s->found.steering |= sources;
        s->found.bounding |= sources;
        s->found.enclosing |= start.sources & end.sources;
        *may_be_empty |= end.range.first <= start.range.last;
        if (end.range.last <= start.range.first) {
            return false;
        }
        s->indices[l->index] =
            (estimate){{.first = start.range.first, .last = end.range.last - 1}, sources};
        s->stamp++;
    }
    return true;
}

static void check_key(surveyor *s, const node_key *key) {
    const estimate at = follow(s, key->value);
    const interval wanted = s->indices[key->index].range;
    s->found.steering |= at.sources;
    s->found.keying |= at.sources;
    if (at.sources) {
        s->found.overhangs += (at.range.first < wanted.first) + (at.range.last > wanted.last);
    }
}

static estimate follow_reduction(surveyor *s, const node *n) {
    const expr *e = n->e;
    const bool is_search = e->reduction == REDUCE_ARGMIN || e->reduction == REDUCE_ARGMAX;
    bool may_be_empty = false;
    if (!enter_loops(s, n->loops, e->loop_count, &may_be_empty)) {
        return (estimate){is_search ? interval_integer(-1) : interval_anything(e->type), 0};
    }
    for (int i = 0; i < n->key_count; i++) {
        check_key(s, &n->keys[i]);
    }
    estimate places = s->indices[n->loops[0].index];
    const estimate terms = follow(s, n->args[0]);
    if (is_search) {
        places.range.first = may_be_empty && places.range.first > -1 ? -1 : places.range.first;
        return places;
    }
    if ((e->reduction == REDUCE_MIN || e->reduction == REDUCE_MAX) && !may_be_empty) {
        return terms;
    }
    if ((e->reduction != REDUCE_SUM && e->reduction != REDUCE_CUMSUM) || e->loop_count > 1) {
        return (estimate){interval_anything(e->type), terms.sources};
    }
    const interval count = {.first = 0, .last = places.range.last - places.range.first + 1};
    const interval factor = interval_cast(e->type, TYPE_I64, count);
    const operation product = {.op = OP_MUL, .type = e->type, .operand_type = e->type};
    estimate total = terms;
    interval_map(&product, (column[]){{.values = &terms.range}, {.values = &factor}}, 1,
                 &total.range);
    return total;
}

static estimate follow_load(surveyor *s, const node *n) {
    const expr *e = n->e;
    const array *x = &s->kernel->arrays[e->id];
    for (int d = 0; d < e->arg_count; d++) {
        check_subscript(s, follow(s, n->args[d]), s->layouts[e->id].extents[d],
                        e->outside >> d & 1);
    }
    estimate value = {s->ranges[e->id], array_is_integer_scalar(x) ? 0 : array_set_of(e->id)};
    value = n->writer >= 0 ? s->statements[n->writer] : value;
    if (e->outside && (x->boundary == BOUNDARY_PAD || x->boundary == BOUNDARY_NONE)) {
        value.range = interval_hull(e->type, value.range, array_outside_value(x));
    }
    return value;
}

static estimate follow_operation(surveyor *s, const node *n) {
    estimate args[3];
    column columns[3] = {{0}};
    estimate result = {0};
    for (int i = 0; i < n->e->arg_count; i++) {
        args[i] = follow(s, n->args[i]);
        columns[i].values = &args[i].range;
        result.sources |= args[i].sources;
    }
    interval_map(&n->operation, columns, 1, &result.range);
    return result;
}

static estimate follow(surveyor *s, const node *n) {
    switch (n->e->op) {
    case OP_CONST:
        return (estimate){interval_constant(n->e), 0};
    case OP_SIZE:
        return (estimate){interval_integer(s->shape->sizes[n->e->id]), 0};
    case OP_INDEX:
        return s->indices[n->e->id];
    default:
        break;
    }
    if (s->stamps[n->number] != s->stamp) {
        s->nodes[n->number] = n->e->op == OP_LOAD     ? follow_load(s, n)
                              : n->e->op == OP_REDUCE ? follow_reduction(s, n)
                                                      : follow_operation(s, n);
        s->stamps[n->number] = s->stamp;
    }
    return s->nodes[n->number];
}

survey surveyor_run(surveyor *s, const interval *ranges) {
    s->ranges = ranges;
    s->found = (survey){0};
    s->stamp++;
    for (int i = 0; i < s->kernel->statement_count; i++) {
        const statement *written = &s->kernel->statements[i];
        const definition *defined = &s->graph.definitions[i];
        bool may_be_empty = false;
        s->statements[i] = (estimate){ranges[written->array], 0};
        if (enter_loops(s, defined->loops, written->loop_count, &may_be_empty)) {
            for (int d = 0; d < written->loop_count; d++) {
                check_subscript(s, s->indices[written->subscripts[d]],
                                s->layouts[written->array].extents[d], false);
            }
            s->statements[i] = follow(s, defined->value);
        }
    }
    return s->found;
}
