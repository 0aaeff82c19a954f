/* The typing rules: which type an operation computes in, and the conversions that lead there. */
#include "gen/check/checker.h"

#include "gen/kernel/half.h"

operand firm(const expr *value) {
    return (operand){.kind = FIRM, .value = value};
}

operand weak_integer(checker *c, int64_t value) {
    return (operand){.kind = WEAK_INTEGER, .value = expr_i64(c->arena, value)};
}

operand weak_float(checker *c, double value, float single) {
    return (operand){.kind = WEAK_FLOAT,
                     .value = expr_real(c->arena, TYPE_F64, value),
                     .single = expr_real(c->arena, TYPE_F32, single)};
}

static bool is_float(value_type type) {
    return type_table[type].is_float;
}

const expr *settle(checker *c, operand x) {
    return x.kind == WEAK_FLOAT && c->default_float == TYPE_F32 ? x.single : x.value;
}

static const expr *convert_literals(checker *c, const expr *e, op how, value_type type) {
    if (e->op != OP_WHERE) {
        return expr_convert(c->arena, how, type, e);
    }
    return expr_where(c->arena, e->args[0], convert_literals(c, e->args[1], how, type),
                      convert_literals(c, e->args[2], how, type));
}

static bool literals_fit(const expr *e, value_type type) {
    if (e->op == OP_WHERE) {
        return literals_fit(e->args[1], type) && literals_fit(e->args[2], type);
    }
    if (type_table[type].is_signed) {
        return type == TYPE_I64 || (e->integer >= INT32_MIN && e->integer <= INT32_MAX);
    }
    return e->integer >= 0 && (type == TYPE_U64 || e->integer <= UINT32_MAX);
}

const expr *cast_to(checker *c, operand x, value_type type) {
    if (x.kind == WEAK_FLOAT && is_float(type) && !type_is_half(type)) {
        return type == TYPE_F32 ? x.single : x.value;
    }
    if (x.kind == WEAK_INTEGER && type_table[type].bytes >= 4) {
        return convert_literals(c, x.value, OP_CAST, type);
    }
    return expr_convert(c->arena, OP_CAST, type, x.value->op == OP_CONST ? x.value : settle(c, x));
}

const expr *store_as(checker *c, operand x, value_type type) {
    bool computed = x.kind == WEAK_FLOAT && x.value->op != OP_CONST;
    return cast_to(c, computed ? firm(settle(c, x)) : x, type);
}

/* The 32- or 64-bit type that a value computes in by itself. */
static value_type working_type(value_type type) {
    return type_table[type].bytes < 4 ? TYPE_I32 : type;
}

/* Into the type that an operation computes in. Unlike a cast, this wraps. */
static const expr *promote(checker *c, operand x, value_type type) {
    if (is_float(type) || type_table[type].is_signed || !type_table[x.value->type].is_signed) {
        return cast_to(c, x, type);
    }
    if (x.kind == WEAK_INTEGER) {
        return convert_literals(c, x.value, OP_BITCAST, type);
    }
    return expr_convert(c->arena, OP_BITCAST, type, cast_to(c, x, working_type(x.value->type)));
}

static int integer_rank(value_type type) {
    return (2 * type_table[type].bytes) + !type_table[type].is_signed;
}

static value_type wider_integer(value_type x, value_type y) {
    return integer_rank(x) >= integer_rank(y) ? x : y;
}

static value_type common_integer(const operand *xs, int count) {
    value_type type = TYPE_I32;
    bool meets_firm = false;
    for (int i = 0; i < count; i++) {
        if (xs[i].kind == FIRM) {
            type = wider_integer(type, working_type(xs[i].value->type));
            meets_firm = true;
        }
    }
    for (int i = 0; i < count; i++) {
        if (xs[i].kind == WEAK_INTEGER && !(meets_firm && literals_fit(xs[i].value, type))) {
            type = wider_integer(type, TYPE_I64);
        }
    }
    return type;
}

/* TYPE_COUNT stands for a float whose width is still open. */
static value_type common_type(const operand *xs, int count, bool needs_float) {
    value_type type = TYPE_COUNT;
    for (int i = 0; i < count; i++) {
        value_type own = xs[i].value->type;
        needs_float |= is_float(own);
        if (xs[i].kind == FIRM && is_float(own) && type != TYPE_F64) {
            type = type_is_half(own) ? TYPE_F32 : own;
        }
    }
    return needs_float ? type : common_integer(xs, count);
}

/* `model` over the operands in one type. A `where` keeps the model's condition. */
static const expr *build_in(checker *c, const expr *model, const operand *xs, int count,
                            value_type type) {
    const expr *args[3] = {model->op == OP_WHERE ? model->args[0] : NULL};
    for (int i = 0; i < count; i++) {
        args[i + (model->op == OP_WHERE)] = promote(c, xs[i], type);
    }
    return expr_rebuild(c->arena, model, args, model->loops);
}

static operand build(checker *c, const expr *model, const operand *xs, int count,
                     bool needs_float) {
    value_type type = common_type(xs, count, needs_float);
    if (type != TYPE_COUNT) {
        return firm(build_in(c, model, xs, count, type));
    }
    operand both = {.kind = WEAK_FLOAT,
                    .value = build_in(c, model, xs, count, TYPE_F64),
                    .single = build_in(c, model, xs, count, TYPE_F32)};
    return is_float(both.value->type) ? both : firm(settle(c, both));
}

static bool may_be_negative(operand x) {
    return x.kind == WEAK_INTEGER ? !literals_fit(x.value, TYPE_U64)
                                  : type_table[x.value->type].is_signed;
}

/* Integers compare by value, so a negative one must not wrap into an unsigned type. */
static operand compare(checker *c, const expr *model, const operand *xs) {
    value_type type = common_type(xs, 2, false);
    int signed_side = may_be_negative(xs[0]) ? 0 : 1;
    if ((type != TYPE_U32 && type != TYPE_U64) || !may_be_negative(xs[signed_side])) {
        return build(c, model, xs, 2, false);
    }
    if (type == TYPE_U32) {
        return firm(build_in(c, model, xs, 2, TYPE_I64));
    }
    op o = model->op;
    bool if_negative =
        o == OP_NE || (signed_side == 0 ? o == OP_LT || o == OP_LE : o == OP_GT || o == OP_GE);
    const expr *sign = expr_binary(c->arena, if_negative ? OP_LT : OP_GE,
                                   cast_to(c, xs[signed_side], TYPE_I64), expr_i64(c->arena, 0));
    return firm(expr_binary(c->arena, if_negative ? OP_OR : OP_AND, sign,
                            build_in(c, model, xs, 2, TYPE_U64)));
}

static operand logical(checker *c, op o, const operand *xs) {
    const expr *x = cast_to(c, xs[0], TYPE_BOOL);
    return firm(o == OP_NOT ? expr_unary(c->arena, o, x)
                            : expr_binary(c->arena, o, x, cast_to(c, xs[1], TYPE_BOOL)));
}

static bool is_literal(operand x) {
    return x.kind != FIRM && x.value->op == OP_CONST;
}

/* x**2, x**3 and x**4 as products; otherwise the exponent is 0. */
static int small_exponent(operand y) {
    double value = y.kind == WEAK_FLOAT ? y.value->real : (double)y.value->integer;
    return is_literal(y) && (value == 2 || value == 3 || value == 4) ? (int)value : 0;
}

static operand small_power(checker *c, const operand *xs, position at) {
    operand x = xs[0];
    if (xs[1].kind == WEAK_FLOAT && !is_float(x.value->type)) {
        x = (operand){.kind = WEAK_FLOAT,
                      .value = cast_to(c, x, TYPE_F64),
                      .single = cast_to(c, x, TYPE_F32)};
    }
    int exponent = small_exponent(xs[1]);
    operand square = x.squared ? *x.squared : apply_op(c, OP_MUL, (operand[]){x, x}, at);
    return exponent == 2 ? square
                         : apply_op(c, OP_MUL, (operand[]){square, exponent == 3 ? x : square}, at);
}

static operand choose(checker *c, const operand *args) {
    const expr *condition = cast_to(c, args[0], TYPE_BOOL);
    operand result = build(c, &(expr){.op = OP_WHERE, .args = &condition}, args + 1, 2, false);
    if (args[1].kind == WEAK_INTEGER && args[2].kind == WEAK_INTEGER) {
        result.kind = WEAK_INTEGER;
    }
    return result;
}

/* Arithmetic on integer literals alone gives a literal. */
static operand of_literals(checker *c, op o, const operand *args, operand result, position at) {
    if (o == OP_POW && args[1].value->integer < 0) {
        diag_fail_at(c->diag, at, "an integer to a negative power is 0: write the base as a float");
    } else if (result.value->op != OP_CONST) {
        diag_fail_at(c->diag, at, "this number does not fit in 64 bits: write it as a float");
    } else {
        result.kind = WEAK_INTEGER;
    }
    return result;
}

static operand arithmetic(checker *c, op o, const operand *args, position at) {
    const op_info *info = &op_table[o];
    const operand *last = &args[info->arity - 1];
    bool floats = is_float(args->value->type) || is_float(last->value->type);
    if (floats && info->integers_only) {
        diag_fail_at(c->diag, at, "'%s' takes integers, not floats%s", info->symbol,
                     o == OP_BITXOR ? ": a power is '**'"
                                    : ": join conditions with 'and' and 'or'");
        return args[0];
    }
    if (!floats && o == OP_ISNAN) {
        return firm(expr_integer(c->arena, TYPE_BOOL, 0));
    }
    if (!floats && (o == OP_FLOOR || o == OP_CEIL || o == OP_ROUND)) {
        return args[0];
    }
    expr model = {.op = o, .arg_count = info->arity};
    operand result = build(c, &model, args, info->arity, info->floats_only);
    bool literals =
        !floats && !is_float(result.value->type) && is_literal(*args) && is_literal(*last);
    return literals ? of_literals(c, o, args, result, at) : result;
}

operand apply_op(checker *c, op o, const operand *args, position at) {
    if ((o == OP_BITAND || o == OP_BITOR) && args[0].value->type == TYPE_BOOL &&
        args[1].value->type == TYPE_BOOL) {
        o = o == OP_BITAND ? OP_AND : OP_OR;
    }
    if (o == OP_AND || o == OP_OR || o == OP_NOT) {
        return logical(c, o, args);
    }
    if (o >= OP_LT && o <= OP_NE) {
        return compare(c, &(expr){.op = o, .arg_count = 2}, args);
    }
    if (o == OP_POW && small_exponent(args[1])) {
        return small_power(c, args, at);
    }
    return o == OP_WHERE ? choose(c, args) : arithmetic(c, o, args, at);
}

operand apply_reduction(checker *c, reduction kind, const loop *loops, int count, operand body) {
    if (kind == REDUCE_ANY || kind == REDUCE_ALL) {
        return firm(expr_reduce(c->arena, kind, loops, count, cast_to(c, body, TYPE_BOOL)));
    }
    expr model = {.op = OP_REDUCE, .reduction = kind, .loop_count = count, .loops = loops};
    return build(c, &model, &body, 1, kind == REDUCE_MEAN || kind == REDUCE_VAR);
}

bool is_sum_or_product(const expr *e) {
    return e->op == OP_ADD || e->op == OP_SUB || e->op == OP_MUL || e->op == OP_NEG;
}

/* Whether a conversion between integers is one that promotion adds, which loses nothing. */
static bool only_widens(const expr *e) {
    if ((e->op != OP_CAST && e->op != OP_BITCAST) || is_float(e->args[0]->type)) {
        return false;
    }
    const type_info *from = &type_table[e->args[0]->type];
    const type_info *to = &type_table[e->type];
    return e->op == OP_CAST ? from->bytes < to->bytes && (to->is_signed || !from->is_signed)
                            : e->type == TYPE_U64 && from->is_signed;
}

/* u32 arithmetic is left to wrap: hashes rely on that. */
const expr *as_address(checker *c, const expr *e) {
    if (only_widens(e)) {
        return as_address(c, e->args[0]);
    }
    if (!is_sum_or_product(e) || e->type == TYPE_U32) {
        return expr_convert(c->arena, OP_CAST, TYPE_I64, e);
    }
    const expr *args[2] = {0};
    for (int i = 0; i < e->arg_count; i++) {
        const expr *x = e->args[i];
        args[i] = x->op == OP_CONST ? expr_i64(c->arena, x->integer) : as_address(c, x);
    }
    return expr_rebuild(c->arena, e, args, NULL);
}
