#include "gen/plan/device.h"

typedef struct {
    const plan *plan;
    const group *group;
} placed_group;

static bool is_resident_scalar(const placed_group *g, int number) {
    const array *x = &g->group->kernel->arrays[number];
    return x->role == ROLE_INPUT && x->rank == 0 &&
           g->plan->arrays[g->group->arrays[number]].role != ROLE_INPUT;
}

static const expr *add_subscript(arena *a, const expr *e, void *context) {
    if (e->op != OP_LOAD || !is_resident_scalar(context, e->id)) {
        return e;
    }
    const expr *zero = expr_i64(a, 0);
    return expr_load(a, e->type, e->id, &zero, 1, 0);
}

static const kernel *group_for_device(arena *a, placed_group g) {
    kernel *k = kernel_rewrite(a, g.group->kernel, add_subscript, &g);
    for (int i = 0; i < k->array_count; i++) {
        if (is_resident_scalar(&g, i)) {
            k->arrays[i].rank = 1;
            k->arrays[i].extents[0] = k->arrays[i].strides[0] = expr_i64(a, 1);
        }
    }
    return k;
}

const plan *plan_for_device(arena *a, const plan *p) {
    group *groups = ARENA_NEW(a, group, p->group_count);
    for (int i = 0; i < p->group_count; i++) {
        groups[i] =
            (group){group_for_device(a, (placed_group){p, &p->groups[i]}), p->groups[i].arrays};
    }
    plan *changed = arena_copy(a, p, sizeof *p);
    changed->groups = groups;
    return changed;
}
