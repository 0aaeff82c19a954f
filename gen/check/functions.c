/* From the syntax of operators, calls and reductions to their typed graphs. */
#include "gen/check/complex.h"

#include <string.h>

enum { NAMED_REDUCTIONS = REDUCE_DFT_REAL };

static const op function_ops[] = {
    OP_WHERE, OP_MIN,   OP_MAX,  OP_ABS,   OP_SIGN,    OP_FLOOR, OP_CEIL,  OP_ROUND,
    OP_SQRT,  OP_RSQRT, OP_EXP,  OP_EXPM1, OP_LOG,     OP_LOG1P, OP_SIN,   OP_COS,
    OP_TAN,   OP_ATAN2, OP_TANH, OP_ERF,   OP_SIGMOID, OP_POW,   OP_ISNAN,
};

/* NumPy's and C's names that are too far from ours for a guess by spelling. */
static const struct {
    const char *name, *cure;
} foreign_functions[] = {
    {"maximum", "max(a, b)"},     {"conjugate", "conj(z)"},
    {"arg", "angle(z)"},          {"fft", "dft(x[j] for j)"},
    {"ifft", "idft(x[j] for j)"}, {"minimum", "min(a, b)"},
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
    operand args[3] = {lower_any(c, s, e->args[0])};
    if (o == OP_WHERE) {
        const expr *condition = see_through(c, cast_to(c, complex_truth(c, args[0]), TYPE_BOOL));
        scope first = branch_scope(c, s, condition);
        scope second = branch_scope(c, s, expr_unary(c->arena, OP_NOT, condition));
        args[1] = lower_any(c, &first, e->args[1]);
        args[2] = lower_any(c, &second, e->args[2]);
    } else if (e->arg_count == 2) {
        args[1] = lower_any(c, s, e->args[1]);
    }
    if (failed(c)) {
        return args[0];
    }
    if (args[0].imag || args[1].imag || args[2].imag) {
        return apply_complex(c, o, args, e->at);
    }
    operand result = apply_op(c, o, args, e->at);
    if (!s->locals) {
        warn_of_hazards(c, result.value, e->at);
    }
    return result;
}

static bool takes(checker *c, const syntax *call, int count) {
    if (call->arg_count == count) {
        return true;
    }
    bool reduces = name_position(call->name, reduction_names, NAMED_REDUCTIONS) >= 0;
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

static operand lower_cast(checker *c, const scope *s, const syntax *call, value_type type) {
    if (complex_type_named(call->name) != TYPE_COUNT) {
        return complex_cast(c, lower_any(c, s, call->args[0]), type);
    }
    operand x = type == TYPE_BOOL ? complex_truth(c, lower_any(c, s, call->args[0]))
                                  : lower(c, s, call->args[0]);
    return firm(cast_to(c, x, type));
}

static void fail_unknown_function(checker *c, const syntax *call) {
    if (find_array(c, call->name) >= 0) {
        diag_fail_at(c->diag, call->at, "subscripts go in square brackets: %s[...]", call->name);
    } else if (name_position(call->name, reduction_names, NAMED_REDUCTIONS) >= 0 ||
               is_transform_name(call->name)) {
        diag_fail_at(c->diag, call->at, "'%s' needs an index, as in %s(x[i] for i)", call->name,
                     call->name);
    }
    for (int i = 0; i < COUNT_OF(foreign_functions); i++) {
        if (strcmp(call->name, foreign_functions[i].name) == 0) {
            diag_fail_at(c->diag, call->at, "unknown function '%s': write %s", call->name,
                         foreign_functions[i].cure);
        }
    }
    static const char *const others[] = {"clip",  "bitcast", "real",    "imag",  "conj",
                                         "angle", "complex", "uniform", "normal"};
    const char *names[COUNT_OF(others) + COUNT_OF(function_ops) + TYPE_COUNT];
    memcpy(names, others, sizeof others);
    int count = COUNT_OF(others);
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
        return lower_cast(c, s, call, type);
    }
    int arity = complex_function_arity(call->name);
    if (arity > 0 && takes(c, call, arity)) {
        return lower_complex_function(c, s, call);
    }
    bool is_normal = strcmp(call->name, "normal") == 0;
    if ((is_normal || strcmp(call->name, "uniform") == 0) && takes(c, call, 2)) {
        return lower_random(c, s, call, is_normal);
    }
    fail_unknown_function(c, call);
    return weak_integer(c, 0);
}

static void fail_unknown_reduction(checker *c, const syntax *call) {
    const char *names[NAMED_REDUCTIONS + 2] = {"dft", "idft"};
    for (int i = 0; i < NAMED_REDUCTIONS; i++) {
        names[i + 2] = reduction_names[i];
    }
    diag_fail_at(c->diag, call->at, "unknown reduction '%s'%s", call->name,
                 suggestion(c->arena, call->name, names, COUNT_OF(names)));
}

operand lower_reduction(checker *c, const scope *s, const syntax *call) {
    if (is_transform_name(call->name)) {
        return lower_transform(c, s, call);
    }
    int kind = name_position(call->name, reduction_names, NAMED_REDUCTIONS);
    bool one_index = kind == REDUCE_ARGMIN || kind == REDUCE_ARGMAX || kind == REDUCE_CUMSUM;
    if (kind < 0) {
        fail_unknown_reduction(c, call);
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
    binder b = {call->clauses, call->clause_count, &parts, .target = -1};
    if (failed(c) || !(kind == REDUCE_CUMSUM ? bind_running_index(c, &inner, call->clauses, loops)
                                             : bind_indices(c, &b, &inner, loops, numbers))) {
        return weak_integer(c, 0);
    }
    const expr *test = call->arg_count > 1 ? lower_filter(c, &inner, call->args[1]) : NULL;
    operand body = lower_any(c, &inner, call->args[0]);
    if (body.imag) {
        return reduce_complex(c, &(folding){(reduction)kind, loops, b.count, test, call->at}, body);
    }
    operand result = apply_reduction(c, (reduction)kind, loops, b.count, body);
    warn_of_hazards(c, result.value, call->at);
    return test && !failed(c) ? apply_filter(c, result, test) : result;
}
