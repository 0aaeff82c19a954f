#include "tuner/search/family.h"

#include <inttypes.h>

typedef struct {
    arena *arena;
    const shape *typical;
    int64_t *indices;
    uint64_t hash;
    int extent_count;
    double *extents;
} survey;

static void add_loops(survey *v, const loop *loops, int count) {
    for (int i = 0; i < count; i++) {
        int64_t extent = loop_typical_extent(&loops[i], v->typical, NULL, v->indices);
        ARENA_PUSH(v->arena, v->extents, v->extent_count, (double)extent);
    }
}

static bool add_node(const expr *e, void *context) {
    survey *v = context;
    if (e->op == OP_CONST || e->op == OP_SIZE) {
        return false;
    }
    v->hash = hash_mix(hash_mix(v->hash, e->op), e->type);
    if (e->op == OP_INDEX || e->op == OP_LOAD) {
        v->hash = hash_mix(v->hash, (uint64_t)e->id);
    } else if (e->op == OP_REDUCE) {
        v->hash = hash_mix(v->hash, e->reduction);
        add_loops(v, e->loops, e->loop_count);
    }
    return true;
}

family family_of(const session *s, const workload *work) {
    const kernel *k = work->kernel;
    survey v = {.arena = s->arena,
                .typical = work->shapes,
                .indices = ARENA_NEW(s->arena, int64_t, k->index_count)};
    for (int i = 0; i < k->array_count; i++) {
        const array *x = &k->arrays[i];
        v.hash = hash_mix(v.hash, x->rank > 0 && expr_is_integer(x->strides[x->rank - 1], 1));
    }
    for (int i = 0; i < k->statement_count; i++) {
        add_loops(&v, k->statements[i].loops, k->statements[i].loop_count);
        expr_walk(k->statements[i].value, add_node, &v);
    }
    digest key = session_key("family %" PRIx64 " %s %d", v.hash, work->target->name, work->threads);
    return (family){key, {v.extent_count, v.extents}};
}
