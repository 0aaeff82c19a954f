#include "gen/expand/facts.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    arena *arena;
    int count;
    const char **taken;
} namer;

static bool is_taken(const namer *n, const char *name) {
    for (int i = 0; i < n->count; i++) {
        if (strcmp(n->taken[i], name) == 0) {
            return true;
        }
    }
    return false;
}

/* Keywords and predefined macros that end in `_` all begin with one, so a leading letter is safe.
 */
static const char *unique_name(namer *n, const char *wanted) {
    bool starts_well = isascii(wanted[0]) && isalpha(wanted[0]);
    char *stem = arena_format(n->arena, "%s%s", starts_well ? "" : "v", wanted);
    for (char *c = stem; *c; c++) {
        if (!isascii(*c) || !isalnum(*c)) {
            *c = '_';
        }
    }
    const char *name = arena_format(n->arena, "%s_", stem);
    for (int serial = 2; is_taken(n, name); serial++) {
        name = arena_format(n->arena, "%s%d_", stem, serial);
    }
    ARENA_PUSH(n->arena, n->taken, n->count, name);
    return name;
}

static void name_all(arena *a, const kernel *k, group_facts *facts) {
    namer n = {.arena = a};
    facts->size_names = ARENA_NEW(a, const char *, k->size_count);
    facts->array_names = ARENA_NEW(a, const char *, k->array_count);
    facts->index_names = ARENA_NEW(a, const char *, k->index_count);
    for (int i = 0; i < k->size_count; i++) {
        facts->size_names[i] = unique_name(&n, k->size_names[i]);
    }
    for (int i = 0; i < k->array_count; i++) {
        facts->array_names[i] = unique_name(&n, k->arrays[i].name);
    }
    for (int i = 0; i < k->index_count; i++) {
        facts->index_names[i] = unique_name(&n, k->index_names[i]);
    }
}

typedef struct {
    index_facts *indices;
    const shape *typical;
    const int64_t *scalars;
    int64_t *middles;
} loop_survey;

static void note_loops(loop_survey *survey, const loop *loops, int count, bool kept) {
    for (int i = 0; i < count; i++) {
        int64_t trips =
            loop_typical_extent(&loops[i], survey->typical, survey->scalars, survey->middles);
        survey->indices[loops[i].index] = (index_facts){&loops[i], kept, trips};
    }
}

static bool note_reduction(const expr *e, void *survey) {
    note_loops(survey, e->loops, e->loop_count, false);
    return true;
}

/* Whether each read of `array` has the bare `index` at `dimension`. */
typedef struct {
    int array, dimension, index;
    bool holds;
} alignment_check;

static bool check_alignment(const expr *e, void *context) {
    alignment_check *check = context;
    if (e->op == OP_LOAD && e->id == check->array) {
        check->holds &= expr_is_index(e->args[check->dimension], check->index);
    }
    return check->holds;
}

static bool keeps_apart(const kernel *k, const statement *writer, int index) {
    int dimension = statement_dimension(writer, index);
    alignment_check check = {writer->array, dimension, index, .holds = dimension >= 0};
    for (int i = 0; check.holds && i < k->statement_count; i++) {
        statement_walk(&k->statements[i], check_alignment, &check);
    }
    return check.holds;
}

static void find_outer(const kernel *k, group_facts *facts) {
    const statement *first = &k->statements[0];
    bool is_outer[MAX_RANK] = {false};
    for (int i = 0; i < first->loop_count; i++) {
        const loop *l = &first->loops[i];
        is_outer[i] = true;
        for (int before = 0; before < i; before++) {
            is_outer[i] &= is_outer[before] || !loop_uses(l, OP_INDEX, first->loops[before].index);
        }
        for (int s = 0; s < k->statement_count; s++) {
            is_outer[i] &= keeps_apart(k, &k->statements[s], l->index) &&
                           !loop_uses(l, OP_LOAD, k->statements[s].array);
        }
        if (is_outer[i]) {
            facts->outer[facts->outer_count++] = l->index;
        }
    }
}

group_facts facts_gather(arena *a, const kernel *k, const shape *typical) {
    group_facts facts = {.indices = ARENA_NEW(a, index_facts, k->index_count)};
    name_all(a, k, &facts);
    loop_survey survey = {facts.indices, typical, kernel_typical_scalars(a, k, typical),
                          ARENA_NEW(a, int64_t, k->index_count)};
    for (int i = 0; i < k->statement_count; i++) {
        const statement *s = &k->statements[i];
        note_loops(&survey, s->loops, s->loop_count, true);
        statement_walk(s, note_reduction, &survey);
    }
    if (k->statement_count > 0) {
        find_outer(k, &facts);
    }
    return facts;
}

const expr *value_step(arena *a, const expr *e, int index) {
    const expr *step = NULL;
    const expr *rest = NULL;
    return expr_linear(a, e, index, &step, &rest) && !expr_uses(step, OP_INDEX, -1) ? step : NULL;
}

const expr *address_step(arena *a, const kernel *k, const expr *load, int index) {
    const expr *total = expr_i64(a, 0);
    for (int d = 0; d < load->arg_count; d++) {
        const expr *step = value_step(a, load->args[d], index);
        if (!step) {
            return NULL;
        }
        if (!expr_is_integer(step, 0)) {
            const expr *stride = k->arrays[load->id].strides[d];
            total = expr_binary(a, OP_ADD, total, expr_binary(a, OP_MUL, step, stride));
        }
    }
    return total;
}
