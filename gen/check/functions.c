/* From the syntax of operators, calls and reductions to their typed graphs. */
#include "gen/check/checker.h"

#include <string.h>

static const op function_ops[] = {
    OP_WHERE, OP_MIN,   OP_MAX,  OP_ABS,   OP_SIGN,    OP_FLOOR, OP_CEIL,  OP_ROUND,
    OP_SQRT,  OP_RSQRT, OP_EXP,  OP_EXPM1, OP_LOG,     OP_LOG1P, OP_SIN,   OP_COS,
    OP_TAN,   OP_ATAN2, OP_TANH, OP_ERF,   OP_SIGMOID, OP_POW,   OP_ISNAN,
};

static const char *const later_functions[] = {"real",   "imag", "conj", "uniform",
                                              "normal", "dft",  "idft"};

/* NumPy's and C's names that are too far from ours for a guess by spelling. */
static const struct {
    const char *name, *cure;
} foreign_functions[] = {
    {"maximum", "max(a, b)"},     {"minimum", "min(a, b)"},
    {"relu", "max(x, 0)"},        {"clamp", "clip(x, a, b)"},
    {"power", "pow(x, y)"},       {"arctan2", "atan2(y, x)"},
    {"atan", "atan2(x, 1)"},      {"ln", "log(x)"},
    {"log2", "log(x) / log(2)"},  {"log10", "log(x) / log(10)"},
    {"exp2", "2 ** x"},           {"square", "x ** 2"},
    {"select", "where(c, a, b)"}, {"float", "f32(x) or f64(x)"},
    {"int", "i32(x) or i64(x)"},  {"range", "a range as start..end"},
};

scope branch_scope(checker *c, const scope *s, const expr *condition) {
    scope branch = *s;
    branch.in_branch = true;
    branch.chosen = claim_add(c->arena, s->chosen, condition);
    return branch;
}

operand lower_operation(checker *c, const scope *s, op o, const syntax *e) {
    operand args[3] = {lower(c, s, e->args[0])};
    if (o == OP_WHERE) {
        const expr *condition = see_through(c, cast_to(c, args[0], TYPE_BOOL));
        scope first = branch_scope(c, s, condition);
        scope second = branch_scope(c, s, expr_unary(c->arena, OP_NOT, condition));
        args[1] = lower(c, &first, e->args[1]);
        args[2] = lower(c, &second, e->args[2]);
    } else if (e->arg_count == 2) {
        args[1] = lower(c, s, e->args[1]);
    }
    if (failed(c)) {
        return args[0];
    }
    operand result = apply_op(c, o, args, e->at);
    warn_of_hazards(c, result.value, e->at);
    return result;
}

static bool takes(checker *c, const syntax *call, int count) {
    if (call->arg_count == count) {
        return true;
    }
    bool reduces = name_position(call->name, reduction_names, REDUCE_COUNT) >= 0;
    return diag_fail_at(c->diag, call->at, "'%s' takes %d argument%s, not %d%s", call->name, count,
                        count == 1 ? "" : "s", call->arg_count,
                        reduces ? "; as a reduction it needs 'for' and an index" : "");
}

static operand lower_clip(checker *c, const scope *s, const syntax *call) {
    operand x = lower(c, s, call->args[0]);
    operand low = lower(c, s, call->args[1]);
    operand high = lower(c, s, call->args[2]);
    operand raised = apply_op(c, OP_MAX, (operand[]){x, low}, call->at);
    return apply_op(c, OP_MIN, (operand[]){raised, high}, call->at);
}

static operand lower_bitcast(checker *c, const scope *s, const syntax *call) {
    const syntax *word = call->args[0];
    value_type type = TYPE_BOOL;
    if (word->kind != SYNTAX_NAME || (find_type(c, word, &type) && type == TYPE_BOOL)) {
        diag_fail_at(c->diag, word->at,
                     "'bitcast' takes an integer or float type first, as in "
                     "bitcast(i32, x)");
    }
    operand x = lower(c, s, call->args[1]);
    return failed(c) ? x : firm(expr_convert(c->arena, OP_BITCAST, type, settle(c, x)));
}

static bool is_later(checker *c, const syntax *call) {
    return name_position(call->name, later_functions, COUNT_OF(later_functions)) >= 0 &&
           !diag_fail_at(c->diag, call->at, "'%s' is not supported yet in formulas", call->name);
}

static void fail_unknown_function(checker *c, const syntax *call) {
    if (find_array(c, call->name) >= 0) {
        diag_fail_at(c->diag, call->at, "subscripts go in square brackets: %s[...]", call->name);
    } else if (name_position(call->name, reduction_names, REDUCE_COUNT) >= 0) {
        diag_fail_at(c->diag, call->at, "'%s' needs an index, as in %s(x[i] for i)", call->name,
                     call->name);
    }
    for (int i = 0; i < COUNT_OF(foreign_functions); i++) {
        if (strcmp(call->name, foreign_functions[i].name) == 0) {
            diag_fail_at(c->diag, call->at, "unknown function '%s': write %s", call->name,
                         foreign_functions[i].cure);
        }
    }
    const char *names[COUNT_OF(function_ops) + TYPE_COUNT + 2] = {"clip", "bitcast"};
    int count = 2;
    for (int i = 0; i < COUNT_OF(function_ops); i++) {
        names[count++] = op_table[function_ops[i]].name;
    }
    for (int i = 0; i < TYPE_COUNT; i++) {
        names[count++] = type_table[i].name;
    }
    diag_fail_at(c->diag, call->at, "unknown function '%s'%s", call->name,
                 suggestion(c->arena, call->name, names, count));
}

operand lower_call(checker *c, const scope *s, const syntax *call) {
    for (int i = 0; i < COUNT_OF(function_ops); i++) {
        const op_info *info = &op_table[function_ops[i]];
        if (strcmp(call->name, info->name) == 0 && takes(c, call, info->arity)) {
            return lower_operation(c, s, function_ops[i], call);
        }
    }
    if (strcmp(call->name, "clip") == 0 && takes(c, call, 3)) {
        return lower_clip(c, s, call);
    }
    if (strcmp(call->name, "bitcast") == 0 && takes(c, call, 2)) {
        return lower_bitcast(c, s, call);
    }
    value_type type;
    if (is_type_name(call->name) && find_type(c, call, &type) && takes(c, call, 1)) {
        return firm(cast_to(c, lower(c, s, call->args[0]), type));
    }
    if (!is_later(c, call)) {
        fail_unknown_function(c, call);
    }
    return weak_integer(c, 0);
}

operand lower_reduction(checker *c, const scope *s, const syntax *call) {
    int kind = name_position(call->name, reduction_names, REDUCE_COUNT);
    bool one_index = kind == REDUCE_ARGMIN || kind == REDUCE_ARGMAX || kind == REDUCE_CUMSUM;
    if (kind < 0 && !is_later(c, call)) {
        diag_fail_at(c->diag, call->at, "unknown reduction '%s'%s", call->name,
                     suggestion(c->arena, call->name, reduction_names, REDUCE_COUNT));
    } else if (!s->in_formula) {
        diag_fail_at(c->diag, call->at, "a reduction may stand only in 'compute'");
    } else if (one_index && call->clause_count > 1) {
        diag_fail_at(c->diag, call->clauses[1].at, "'%s' takes one index", call->name);
    } else if (s->depth + call->clause_count > MAX_NESTED_INDICES) {
        diag_fail_at(c->diag, call->at, "at most %d indices may be in use at once",
                     MAX_NESTED_INDICES);
    }
    scope inner = *s;
    loop loops[MAX_NESTED_INDICES];
    int numbers[MAX_NESTED_INDICES];
    syntax parts = {.kind = SYNTAX_OPERATOR, .arg_count = call->arg_count, .args = call->args};
    binder b = {call->clauses, call->clause_count, &parts, -1};
    if (failed(c) || !(kind == REDUCE_CUMSUM ? bind_running_index(c, &inner, call->clauses, loops)
                                             : bind_indices(c, &b, &inner, loops, numbers))) {
        return weak_integer(c, 0);
    }
    const expr *test = call->arg_count > 1 ? lower_filter(c, &inner, call->args[1]) : NULL;
    operand result =
        apply_reduction(c, (reduction)kind, loops, b.count, lower(c, &inner, call->args[0]));
    warn_of_hazards(c, result.value, call->at);
    return test && !failed(c) ? apply_filter(c, result, test) : result;
}
