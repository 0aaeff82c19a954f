#include "tuner/report/accesses.h"

#include "gen/expand/facts.h"
#include "gen/kernel/complex.h"
#include "gen/kernel/scatter.h"
#include "tuner/reference/layout.h"

#include <math.h>

/* A shorter range fills no vector, and leads only if there is no longer one. */
enum { SHORT_RANGE = 4, MOST_LOADS = 256 };

typedef struct {
    arena *arena;
    const kernel *kernel;
    const shape *shape;
    group_facts facts;
    access_list list;

    /* Of the statement in hand. Its store comes first, as a load. */
    int load_count, index_count;
    const expr **loads;
    int *indices;
    int transform_term; /* the index of its Fourier transform's terms, or -1 */
} survey;

double array_bytes_at(const array *x, const shape *at) {
    layout l;
    return layout_of(x, &(bindings){.sizes = at->sizes}, &l) ? (double)layout_bytes(&l) : 0;
}

static bool reads_array(const expr *e) {
    return e->op == OP_LOAD && e->arg_count > 0;
}

/* Gives the number of their points. */
static double note_loops(survey *v, const loop *loops, int count) {
    double points = 1;
    for (const loop *l = loops + count - 1; count > 0; l--, count--) {
        ARENA_PUSH(v->arena, v->indices, v->index_count, l->index);
        v->list.has_ranges_from_data |=
            expr_contains(l->start, reads_array) || expr_contains(l->end, reads_array);
        points *= (double)v->facts.indices[l->index].typical;
    }
    return points;
}

static bool note_node(const expr *e, void *context) {
    survey *v = context;
    if (e->op == OP_LOAD && e->arg_count > 0 && v->load_count < MOST_LOADS) {
        ARENA_PUSH(v->arena, v->loads, v->load_count, e);
    } else if (e->op == OP_REDUCE) {
        double terms = note_loops(v, e->loops, e->loop_count);
        if (expr_is_transform(e)) {
            v->transform_term = e->loops[TRANSFORM_TERM].index;
        }
        bool adds =
            e->reduction == REDUCE_SUM || e->reduction == REDUCE_MEAN || e->reduction == REDUCE_VAR;
        if (adds && type_table[e->type].is_float) {
            v->list.longest_sum = fmax(v->list.longest_sum, terms);
        }
    }
    return true;
}

static access_facts classify(const survey *v, const expr *load, int index) {
    /* To the user, a transform's terms and its results have one index. */
    if (v->transform_term >= 0 && expr_uses(load, OP_INDEX, v->transform_term) &&
        !expr_uses(load, OP_INDEX, index)) {
        index = v->transform_term;
    }
    const array *x = &v->kernel->arrays[load->id];
    access_facts found = {.array = load->id, .leading_index = v->kernel->index_names[index]};
    const expr *step = address_step(v->arena, v->kernel, load, index);
    int64_t elements = 0;
    if (x->is_packed) {
        found.pattern = PATTERN_PACKED;
    } else if (!step || !expr_evaluate(step, &(bindings){.sizes = v->shape->sizes}, &elements)) {
        found.pattern = PATTERN_COMPUTED;
        for (int d = 0; d < load->arg_count; d++) {
            found.pattern =
                expr_contains(load->args[d], reads_array) ? PATTERN_INDIRECT : found.pattern;
        }
    } else if (elements == 0) {
        found.pattern = PATTERN_REPEATED;
    } else if (fabs((double)elements) * type_table[x->type].bytes > array_element_bytes(x)) {
        found.pattern = PATTERN_STRIDED;
        found.stride_bytes = (double)elements * type_table[x->type].bytes;
    }
    return found;
}

static double contiguous_bytes(const survey *v, int index) {
    double *by_array = ARENA_NEW(v->arena, double, v->kernel->array_count);
    double sum = 0;
    for (int i = 0; i < v->load_count; i++) {
        int id = v->loads[i]->id;
        if (by_array[id] == 0 && classify(v, v->loads[i], index).pattern == PATTERN_CONTIGUOUS) {
            by_array[id] = array_bytes_at(&v->kernel->arrays[id], v->shape);
            sum += by_array[id];
        }
    }
    return sum;
}

/* Of equals, the first: the innermost index on the left. */
static int leading_index(const survey *v) {
    int best = -1;
    double best_score = -1;
    for (int i = 0; i < v->index_count; i++) {
        bool is_short = v->facts.indices[v->indices[i]].typical < SHORT_RANGE;
        double bytes = contiguous_bytes(v, v->indices[i]);
        double score = is_short ? -1 / (2 + bytes) : bytes;
        if (score > best_score) {
            best = v->indices[i];
            best_score = score;
        }
    }
    return best;
}

static void add_access(survey *v, int first, const expr *load, access_facts found) {
    for (const access_facts *old = v->list.items + first; old < v->list.items + v->list.count;
         old++) {
        if (old->array == found.array && old->pattern == found.pattern &&
            old->stride_bytes == found.stride_bytes && old->is_write == found.is_write) {
            return;
        }
    }
    text written = text_new(v->arena);
    expr shown = *load; /* without the subscript that picks a complex number's part */
    shown.arg_count -= v->kernel->arrays[found.array].is_complex;
    expr_print(v->kernel, &shown, &written);
    found.text = written.data;
    ARENA_PUSH(v->arena, v->list.items, v->list.count, found);
    if (found.pattern == PATTERN_STRIDED) {
        v->list.strided_bytes += array_bytes_at(&v->kernel->arrays[found.array], v->shape);
    }
}

static void survey_statement(survey *v, const statement *s) {
    v->loads = NULL;
    v->indices = NULL;
    v->transform_term = -1;
    v->load_count = v->index_count = 0;
    ARENA_PUSH(v->arena, v->loads, v->load_count, statement_target(v->arena, v->kernel, s));
    note_loops(v, s->loops, s->loop_count);
    expr_walk(s->value, note_node, v);
    int index = leading_index(v);
    int first = v->list.count;
    scatter keys;
    bool scatters = statement_scatters(v->arena, s, &keys);
    for (int i = 0; i < v->load_count && index >= 0; i++) {
        const array *x = &v->kernel->arrays[v->loads[i]->id];
        if (x->role != ROLE_TEMPORARY && x->rank > x->is_complex) {
            access_facts found = classify(v, v->loads[i], index);
            found.is_write = i == 0;
            if (found.is_write && scatters && found.pattern == PATTERN_REPEATED) {
                found.pattern = PATTERN_INDIRECT;
            }
            add_access(v, first, v->loads[i], found);
        }
    }
}

access_list accesses_of(arena *a, const kernel *k, const shape *at) {
    survey v = {.arena = a, .kernel = k, .shape = at, .facts = facts_gather(a, k, at)};
    for (int i = 0; i < k->statement_count; i++) {
        survey_statement(&v, &k->statements[i]);
    }
    return v.list;
}
