/* From a cluster to a kernel of its own. */
#include "gen/kernel/complex.h"
#include "gen/plan/passes.h"

/* Loops with equal keys get one index. */
typedef struct {
    int family; /* of statements that share their loops; SHARED for an outer loop */
    int level;  /* or which outer loop */
    loop range;
} index_key;

enum { SHARED = -1, UNUSED = -1 };

typedef struct {
    const draft *draft;
    const cluster *cluster;
    kernel *kernel;
    int *numbers;   /* by the draft's array, the group's */
    int *originals; /* the other way */
    int key_count;
    index_key *keys;
    int member, family;
} extractor;

static const stage *member(const extractor *x, int m) {
    return &x->draft->stages[x->cluster->members[m]];
}

static array_role role_in_group(const extractor *x, int array) {
    const cluster *c = x->cluster;
    for (int m = 0; m < c->count; m++) {
        if (member(x, m)->statement.array == array) {
            bool stays = c->kind != CLUSTER_MAP && c->kind != CLUSTER_TALLY &&
                         draft_is_temporary(x->draft, array) &&
                         !cluster_exports(x->draft, c, array);
            return stays ? ROLE_TEMPORARY : ROLE_OUTPUT;
        }
    }
    return ROLE_INPUT;
}

static void add_array(extractor *x, int original, array_role role) {
    if (x->numbers[original] == UNUSED && role_in_group(x, original) == role) {
        kernel *k = x->kernel;
        x->numbers[original] = k->array_count;
        x->originals[k->array_count] = original;
        k->arrays[k->array_count] = x->draft->arrays[original];
        k->arrays[k->array_count].is_complex &= is_passed_by_value(&x->draft->arrays[original]);
        k->arrays[k->array_count++].role = role;
    }
}

static void add_arrays(extractor *x, array_role role) {
    for (int m = 0; m < x->cluster->count; m++) {
        const stage *s = member(x, m);
        for (int i = 0; i < s->site_count; i++) {
            add_array(x, s->sites[i].load->id, role);
        }
        add_array(x, s->statement.array, role);
    }
    /* Extents and requirements may use these. */
    for (int i = 0; role == ROLE_INPUT && i < x->draft->array_count; i++) {
        const array *given = &x->draft->arrays[i];
        if (given->role == ROLE_INPUT && given->rank == 0 && !type_table[given->type].is_float) {
            add_array(x, i, role);
        }
    }
}

static const expr *renumber_array(arena *a, const expr *e, void *context) {
    const int *numbers = context;
    return e->op == OP_LOAD
               ? expr_load(a, e->type, numbers[e->id], e->args, e->arg_count, e->outside)
               : e;
}

static int outer_place(const cluster *c, int m, int level) {
    for (int o = 0; o < c->outer_count; o++) {
        if (c->outer[o][m] == level) {
            return o;
        }
    }
    return UNUSED;
}

static int index_for(extractor *x, int level, const loop *range) {
    int outer = outer_place(x->cluster, x->member, level);
    index_key key = {outer == UNUSED ? x->family : SHARED, outer == UNUSED ? level : outer, *range};
    for (int i = 0; i < x->key_count; i++) {
        const index_key *known = &x->keys[i];
        if (known->family == key.family && known->level == key.level &&
            loop_same_range(&known->range, range)) {
            return i;
        }
    }
    const char *name = level < NAMED_LEVELS ? member(x, x->member)->names[level] : NULL;
    ARENA_PUSH(x->draft->arena, x->keys, x->key_count, key);
    ARENA_PUSH(x->draft->arena, x->kernel->index_names, x->kernel->index_count, name ? name : "r");
    return x->key_count - 1;
}

static const expr *assign_indices(const expr *e, scope around, void *context) {
    extractor *x = context;
    arena *a = x->draft->arena;
    if (e->op == OP_INDEX) {
        return expr_index(a, index_for(x, e->id, &around.loops[e->id]));
    }
    if (e->op != OP_REDUCE) {
        return e;
    }
    int *indices = ARENA_NEW(a, int, e->loop_count);
    for (int i = 0; i < e->loop_count; i++) {
        indices[i] = index_for(x, around.depth + i, &e->loops[i]);
    }
    return reduction_renumber(a, e, indices);
}

/* Neighbours that could run in one loop share it. */
static bool joins_family(const extractor *x) {
    const cluster *c = x->cluster;
    const stage *s = member(x, x->member);
    const statement *first = &member(x, x->family)->statement;
    if (c->kind == CLUSTER_MAP) {
        return true;
    }
    if (c->kind == CLUSTER_TALLY) {
        return first->loop_count == s->statement.loop_count;
    }
    bool joins = scope_equal(statement_scope(first), statement_scope(&s->statement));
    for (int o = 0; o < c->outer_count; o++) {
        joins &= c->outer[o][x->member] == c->outer[o][x->family];
    }
    for (int m = x->family; m < x->member; m++) {
        joins &= !stages_conflict(s, member(x, m)) && !s->contracts && !member(x, m)->contracts;
    }
    return joins;
}

static statement extract_statement(extractor *x) {
    const cluster *c = x->cluster;
    statement s = member(x, x->member)->statement;
    nest_rewrite_statement(x->draft->arena, &s, assign_indices, x);
    for (int level = 0; level < s.loop_count; level++) {
        s.loops[level].index = index_for(x, level, &s.loops[level]);
    }
    statement result = s;
    result.array = x->numbers[s.array];
    int leading = c->kind == CLUSTER_ROWS ? c->outer_count : 0;
    for (int level = 0, next = leading; level < s.loop_count; level++) {
        int outer = leading ? outer_place(c, x->member, level) : UNUSED;
        result.loops[outer == UNUSED ? next++ : outer] = s.loops[level];
    }
    for (int d = 0; d < s.loop_count; d++) {
        result.subscripts[d] = s.loops[s.subscripts[d]].index;
    }
    return result;
}

kernel *cluster_extract(const draft *d, const cluster *c, int **arguments) {
    arena *a = d->arena;
    kernel k = *d->kernel;
    k.array_count = k.index_count = k.statement_count = 0;
    k.arrays = ARENA_NEW(a, array, d->array_count);
    k.index_names = NULL;
    k.statements = ARENA_NEW(a, statement, c->count);
    extractor x = {d, c, &k, .numbers = ARENA_NEW(a, int, d->array_count),
                   .originals = ARENA_NEW(a, int, d->array_count)};
    for (int i = 0; i < d->array_count; i++) {
        x.numbers[i] = UNUSED;
    }
    add_arrays(&x, ROLE_INPUT);
    add_arrays(&x, ROLE_OUTPUT);
    add_arrays(&x, ROLE_TEMPORARY);
    for (; x.member < c->count; x.member++) {
        x.family = joins_family(&x) ? x.family : x.member;
        k.statements[k.statement_count++] = extract_statement(&x);
    }
    *arguments = x.originals;
    return kernel_rewrite(a, &k, renumber_array, x.numbers);
}

typedef struct {
    arena *arena;
    int *numbers; /* by old index, the new one plus 1 */
    const char **old_names;
    kernel *kernel;
} numbering;

static int number_of(numbering *n, int index) {
    if (!n->numbers[index]) {
        kernel *k = n->kernel;
        ARENA_PUSH(n->arena, k->index_names, k->index_count, n->old_names[index]);
        n->numbers[index] = k->index_count;
    }
    return n->numbers[index] - 1;
}

static const expr *number_node(const expr *e, scope around, void *context) {
    numbering *n = context;
    if (e->op != OP_INDEX && e->op != OP_REDUCE) {
        return e;
    }
    for (int level = 0; level < around.depth; level++) {
        number_of(n, around.loops[level].index);
    }
    int *indices = ARENA_NEW(n->arena, int, e->loop_count);
    for (int i = 0; i < e->loop_count; i++) {
        indices[i] = number_of(n, e->loops[i].index);
    }
    return e->op == OP_INDEX ? expr_index(n->arena, number_of(n, e->id))
                             : reduction_renumber(n->arena, e, indices);
}

void group_number_indices(arena *a, kernel *k) {
    numbering n = {a, ARENA_NEW(a, int, k->index_count), k->index_names, k};
    k->index_names = NULL;
    k->index_count = 0;
    for (int i = 0; i < k->statement_count; i++) {
        statement *s = &k->statements[i];
        nest_rewrite_statement(a, s, number_node, &n);
        for (int j = 0; j < s->loop_count; j++) {
            s->loops[j].index = number_of(&n, s->loops[j].index);
        }
        for (int d = 0; d < s->loop_count; d++) {
            s->subscripts[d] = number_of(&n, s->subscripts[d]);
        }
    }
}
