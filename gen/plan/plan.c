/* Runs the passes under each policy, and keeps the plans that differ. */
#include "gen/plan/passes.h"

enum { MAX_PLANS = 4, NO_SLOT = -1 };

/* The likeliest first. The last gives only the groups that the simplest templates take. */
static const policy policies[] = {
    {"fused", INLINE_CHEAP, FUSE_ATTENTION},  {"split", INLINE_CHEAP, FUSE_ROWS},
    {"recomputed", INLINE_MUCH, FUSE_ROWS},   {"chained", INLINE_CHEAP, FUSE_CHAINS},
    {"stored", INLINE_LITTLE, FUSE_SIBLINGS},
};

static bool group_uses(const group *g, int array) {
    for (int i = 0; i < kernel_argument_count(g->kernel); i++) {
        if (g->arrays[i] == array) {
            return true;
        }
    }
    return false;
}

/* Temporaries are numbered in the order of their birth, so the first free slot is a best one. */
static void assign_slots(arena *a, plan *p) {
    int *slots = ARENA_NEW(a, int, p->array_count);
    int *busy_until = ARENA_NEW(a, int, p->array_count);
    for (int i = 0; i < p->array_count; i++) {
        slots[i] = NO_SLOT;
        for (int g = 0; p->arrays[i].role == ROLE_TEMPORARY && g < p->group_count; g++) {
            if (!group_uses(&p->groups[g], i)) {
                continue;
            }
            if (slots[i] == NO_SLOT) {
                slots[i] = 0;
                while (slots[i] < p->slot_count && busy_until[slots[i]] >= g) {
                    slots[i]++;
                }
                p->slot_count += slots[i] == p->slot_count;
            }
            busy_until[slots[i]] = g;
        }
    }
    p->slots = slots;
}

static plan make_plan(const draft *lowered, const policy *chosen) {
    arena *a = lowered->arena;
    draft d = *lowered;
    d.stages = arena_copy(a, d.stages, sizeof(stage) * d.stage_count);
    bool fuses = chosen->fusing != FUSE_SIBLINGS;
    if (fuses) {
        draft_unroll_windows(&d);
    }
    if (chosen->fusing == FUSE_ATTENTION) {
        draft_find_streams(&d);
    }
    draft_inline(&d, chosen);
    if (fuses) {
        draft_sink_totals(&d);
    }
    cluster *clusters = NULL;
    int count = draft_cluster(&d, chosen, &clusters);

    int arguments = kernel_argument_count(d.kernel);
    array *arrays = arena_copy(a, d.arrays, sizeof(array) * d.array_count);
    group *groups = ARENA_NEW(a, group, MAX_PARTS * count);
    int *stored_as = ARENA_NEW(a, int, d.array_count);
    plan p = {chosen->name, arguments, arrays, .groups = groups};
    for (int c = 0; c < count; c++) {
        int *numbers = NULL;
        kernel *k = cluster_extract(&d, &clusters[c], &numbers);
        for (int i = 0; i < kernel_argument_count(k); i++) {
            int original = numbers[i];
            if (original >= arguments && !stored_as[original]) {
                stored_as[original] = p.array_count;
                arrays[p.array_count++] = d.arrays[original];
            }
            numbers[i] = original < arguments ? original : stored_as[original];
        }
        kernel *parts[MAX_PARTS];
        int part_count = group_split_phases(a, k, MAX_PARTS, parts);
        if (part_count == 1) {
            part_count = group_merge_channels(a, fuses ? group_divide(a, k) : k, parts);
        }
        for (int i = 0; i < part_count; i++) {
            kernel *flat = group_flatten(a, parts[i]);
            group_number_indices(a, flat);
            groups[p.group_count++] = (group){flat, numbers};
        }
    }
    assign_slots(a, &p);
    return p;
}

static bool plans_equal(const plan *x, const plan *y) {
    bool equal = x->group_count == y->group_count;
    for (int g = 0; equal && g < x->group_count; g++) {
        equal =
            digest_equal(kernel_digest(x->groups[g].kernel), kernel_digest(y->groups[g].kernel));
    }
    return equal;
}

int plan_kernel(arena *a, const kernel *k, const shape *typical, const plan **plans) {
    draft lowered = draft_lower(a, k, typical);
    draft_find_products(&lowered);
    draft_mark_ramps(&lowered);
    draft_share_terms(&lowered);
    plan *list = ARENA_NEW(a, plan, MAX_PLANS);
    int count = 0;
    for (int i = 0; i < COUNT_OF(policies) - 1 && count < MAX_PLANS - 1; i++) {
        list[count] = make_plan(&lowered, &policies[i]);
        bool known = false;
        for (int before = 0; before < count; before++) {
            known |= plans_equal(&list[before], &list[count]);
        }
        count += !known;
    }
    list[count] = make_plan(&lowered, &policies[COUNT_OF(policies) - 1]);
    *plans = list;
    return count + !plans_equal(&list[count - 1], &list[count]);
}

void plan_print(const plan *p, text *out) {
    text_format(out, "plan %s\n", p->name);
    for (int i = 0; i < p->array_count; i++) {
        if (p->slots[i] != NO_SLOT) {
            text_format(out, "%s is stored in slot %d\n", p->arrays[i].name, p->slots[i]);
        }
    }
    for (int g = 0; g < p->group_count; g++) {
        text_format(out, "group %d\n", g + 1);
        kernel_print(p->groups[g].kernel, out);
    }
}
