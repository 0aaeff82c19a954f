/* Checks `tune.shapes` and `tune.data`. */
#include "gen/check/checker.h"
#include "gen/kernel/uses.h"

#include <math.h>
#include <string.h>

static double lower_number(checker *c, const syntax *e) {
    bool is_call = e->kind == SYNTAX_CALL;
    bool is_stranger = e->kind == SYNTAX_NAME && find_size(c, e->name) < 0 &&
                       strcmp(e->name, "inf") != 0 && strcmp(e->name, "nan") != 0 &&
                       strcmp(e->name, "pi") != 0;
    const expr *value =
        is_call || is_stranger ? NULL : cast_to(c, lower(c, &(scope){0}, e), TYPE_F64);
    if (value && value->op == OP_CONST) {
        return value->real;
    }
    const char *uniform = "uniform";
    bool close = is_call && strcmp(e->name, uniform) != 0 && nearest_name(e->name, &uniform, 1);
    diag_fail_at(c->diag, e->at, "expected a number, uniform(low, high) or a .npy or .mtx file%s",
                 close ? "; did you mean 'uniform'?" : "");
    return 0;
}

static data_rule rule_for(checker *c, const draft_data *data) {
    data_rule rule = {.kind = DATA_FILE, .path = data->path, .at = data->at};
    rule.part = data->is_matrix ? MATRIX_VALUES : MATRIX_NONE;
    const syntax *e = data->value;
    if (e && e->kind == SYNTAX_CALL && strcmp(e->name, "uniform") == 0 && e->arg_count == 2) {
        rule.kind = DATA_UNIFORM;
        rule.low = lower_number(c, e->args[0]);
        rule.high = lower_number(c, e->args[1]);
        if (!isfinite(rule.low) || !isfinite(rule.high) || rule.low > rule.high) {
            diag_fail_at(c->diag, e->at, "'uniform' takes two finite numbers, the lower first");
        }
    } else if (e) {
        rule.kind = DATA_CONSTANT;
        rule.low = rule.high = lower_number(c, e);
    }
    return rule;
}

static bool takes_data(const kernel *k, int number) {
    return k->arrays[number].role == ROLE_INPUT ||
           (k->arrays[number].role == ROLE_OUTPUT && kernel_reads_old_values(k, number));
}

static bool fail_unknown_input(checker *c, const draft_data *data) {
    const char **names = NULL;
    int count = 0;
    for (int i = 0; i < c->draft->array_count; i++) {
        if (takes_data(c->kernel, i)) {
            ARENA_PUSH(c->arena, names, count, c->kernel->arrays[i].name);
        }
    }
    return diag_fail_at(c->diag, data->name_at, "'%s' is not an input%s", data->input,
                        suggestion(c->arena, data->input, names, count));
}

bool check_data(checker *c) {
    for (int i = 0; i < c->draft->data_count && !failed(c); i++) {
        const draft_data *data = &c->draft->data[i];
        int number = find_array(c, data->input);
        if (number < 0 || !takes_data(c->kernel, number)) {
            return fail_unknown_input(c, data);
        }
        c->kernel->arrays[number].data = rule_for(c, data);
    }
    return !failed(c) && assign_matrix_parts(c);
}

static int64_t lower_count(checker *c, const syntax *e) {
    const expr *value = lower_size(c, e, "a size");
    if (value->op != OP_CONST || value->integer < 0) {
        diag_fail_at(c->diag, e->at,
                     "a shape's size is a whole number from 0 up, or a range of them");
        return 0;
    }
    return value->integer;
}

static bool fail_unknown_size(checker *c, const clause *entry) {
    const char *cure =
        strchr(entry->index, '=')
            ? "; write 'M: 4'"
            : suggestion(c->arena, entry->index, c->kernel->size_names, c->kernel->size_count);
    return diag_fail_at(c->diag, entry->at, "unknown size '%s'%s", entry->index, cure);
}

/* Binds one size in the rule, and marks it in `given`. */
static bool apply_entry(checker *c, const clause *entry, shape_rule *rule, bool *given) {
    int number = find_size(c, entry->index);
    if (number < 0) {
        return fail_unknown_size(c, entry);
    }
    const draft_size *size = &c->draft->sizes[number];
    bool is_free =
        !entry->end && entry->start->kind == SYNTAX_NAME && strcmp(entry->start->name, "any") == 0;
    int64_t low = is_free ? 0 : lower_count(c, entry->start);
    int64_t high = entry->end ? lower_count(c, entry->end) : (is_free ? INT64_MAX : low);
    if (high < low) {
        return diag_fail_at(c->diag, entry->start->at,
                            "this range is empty: put the lower end first");
    }
    const expr *value = c->sizes[number];
    if (!size->value) {
        rule->low.sizes[value->id] = low;
        rule->high.sizes[value->id] = high;
        given[value->id] = true;
    } else if (!size->is_set && (low != high || !expr_is_integer(value, low))) {
        diag_fail_at(c->diag, entry->at,
                     "'%s' is not 'any' under 'sizes', so no shape can change it", entry->index);
    }
    return !failed(c);
}

/* A size that --set made `any` keeps the spec's own number in each shape. */
static bool fill_missing(checker *c, shape_rule *rule, const bool *given, const bool *needed) {
    for (int i = 0; i < c->draft->size_count; i++) {
        const draft_size *size = &c->draft->sizes[i];
        int id = c->sizes[i]->id;
        if (size->value || given[id]) {
            continue;
        }
        if (size->written && size->written->kind == SYNTAX_INTEGER) {
            rule->low.sizes[id] = rule->high.sizes[id] = lower_count(c, size->written);
        } else if (!size->written && needed[id]) {
            return diag_fail_at(c->diag, rule->at,
                                "this shape gives no value for '%s': add a number or a range",
                                size->name);
        }
    }
    return !failed(c);
}

static bool breaks(checker *c, const shape_rule *rule, const expr *holds) {
    arena *a = c->arena;
    const claim *within = NULL;
    bool fixed = !expr_uses(holds, OP_LOAD, -1);
    for (int i = 0; i < c->kernel->size_count; i++) {
        fixed &= rule->low.sizes[i] == rule->high.sizes[i] || !expr_uses(holds, OP_SIZE, i);
    }
    if (fixed) {
        int64_t result = 0;
        return !expr_evaluate(holds, &(bindings){.sizes = rule->low.sizes}, &result) || !result;
    }
    for (int i = 0; i < c->kernel->size_count; i++) {
        const expr *size = expr_size(a, i);
        within = claim_add(a, within, expr_binary(a, OP_GE, size, expr_i64(a, rule->low.sizes[i])));
        if (rule->high.sizes[i] < INT64_MAX) {
            within =
                claim_add(a, within, expr_binary(a, OP_LE, size, expr_i64(a, rule->high.sizes[i])));
        }
    }
    return prove(within, expr_unary(a, OP_NOT, holds));
}

static bool check_rule(checker *c, const shape_rule *rule) {
    for (int i = 0; i < c->kernel->requirement_count; i++) {
        const requirement *r = &c->kernel->requirements[i];
        if (breaks(c, rule, r->holds)) {
            return diag_fail_at(c->diag, rule->at, "with %s, %s (line %d)",
                                shape_rule_text(c->arena, c->kernel, rule), r->message, r->at.line);
        }
    }
    return true;
}

static const shape_rule *covering_rule(const kernel *k, const shape_rule *rules, int count,
                                       const shape_rule *rule) {
    for (int r = 0; r < count; r++) {
        bool covers = true;
        for (int i = 0; i < k->size_count; i++) {
            covers &= rules[r].low.sizes[i] <= rule->low.sizes[i] &&
                      rules[r].high.sizes[i] >= rule->high.sizes[i];
        }
        if (covers) {
            return &rules[r];
        }
    }
    return NULL;
}

bool check_shapes(checker *c, const shape_rule **rules, int *rule_count) {
    shape_rule *list = ARENA_NEW(c->arena, shape_rule, c->draft->shape_count);
    bool needed[MAX_SIZES] = {0};
    for (int i = 0; c->draft->shape_count > 0 && i < c->kernel->size_count; i++) {
        needed[i] = kernel_size_shapes_work(c->kernel, i);
    }
    bool any_set = false;
    for (int i = 0; i < c->draft->size_count; i++) {
        any_set |= c->draft->sizes[i].is_set;
    }
    *rules = list;
    *rule_count = 0;
    for (int s = 0; s < c->draft->shape_count; s++) {
        const draft_shape *written = &c->draft->shapes[s];
        shape_rule rule = shape_rule_general();
        rule.at = written->at;
        bool given[MAX_SIZES] = {0};
        for (int i = 0; i < written->count && !failed(c); i++) {
            apply_entry(c, &written->sizes[i], &rule, given);
        }
        if (failed(c) || !fill_missing(c, &rule, given, needed) || !check_rule(c, &rule)) {
            return false;
        }
        const shape_rule *earlier = covering_rule(c->kernel, list, *rule_count, &rule);
        if (earlier && !any_set) {
            diag_warn_at(c->diag, rule.at,
                         "this shape is left out: the one on line %d comes first and covers it",
                         earlier->at.line);
        } else if (!earlier && c->kernel->size_count > 0) {
            list[(*rule_count)++] = rule;
        }
    }
    return true;
}
