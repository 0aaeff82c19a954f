/* The constructors of operations, which simplify as they build. */
#include "gen/kernel/half.h"
#include "gen/kernel/node.h"

static const expr *operation(arena *a, op o, value_type type, const expr *const *args) {
    return node_make(a,
                     (expr){.op = o, .type = type, .arg_count = op_table[o].arity, .args = args});
}

static value_type result_type(op o, const expr *x) {
    return op_table[o].gives_bool ? TYPE_BOOL : x->type;
}

static const expr *fold_constants(arena *a, op o, const expr *x, const expr *y) {
    int64_t value;
    if (x->op == OP_CONST && y->op == OP_CONST &&
        constant_apply(o, x->type, x->integer, y->integer, &value)) {
        return expr_integer(a, result_type(o, x), value);
    }
    return NULL;
}

static const expr *normalised(arena *a, const expr *e) {
    bool is_sum = e->op == OP_NEG || e->op == OP_ADD || e->op == OP_SUB || e->op == OP_MUL;
    const expr *normal = is_sum && e->type == TYPE_I64 ? sum_normalise(a, e) : NULL;
    return normal ? normal : e;
}

const expr *expr_unary(arena *a, op o, const expr *x) {
    const expr *folded = NULL;
    if (!type_table[x->type].is_float) {
        folded = o == OP_NOT && x->op == OP_NOT ? x->args[0] : fold_constants(a, o, x, x);
    } else if (o == OP_NEG && x->op == OP_CONST) {
        folded = expr_real(a, x->type, -x->real);
    }
    return folded ? folded : normalised(a, operation(a, o, result_type(o, x), &x));
}

/* The integer or bool `x o constant`, where that is one of the two, or 0. */
static const expr *fold_identity(arena *a, op o, const expr *x, const expr *constant) {
    bool zero = expr_is_integer(constant, 0);
    bool one = expr_is_integer(constant, 1);
    if (!zero && !one) {
        return NULL;
    }
    switch (o) {
    case OP_ADD:
    case OP_SUB:
    case OP_BITOR:
    case OP_BITXOR:
    case OP_SHL:
    case OP_SHR:
        return zero ? x : NULL;
    case OP_MUL:
    case OP_FLOORDIV:
    case OP_AND:
        return one ? x : constant;
    case OP_OR:
        return zero ? x : constant;
    case OP_POW:
        return one ? x : NULL;
    case OP_MOD:
        return expr_integer(a, x->type, 0);
    default:
        return NULL;
    }
}

/* The integer or bool `x o x`. */
static const expr *fold_twins(arena *a, op o, const expr *x) {
    switch (o) {
    case OP_MIN:
    case OP_MAX:
    case OP_AND:
    case OP_OR:
    case OP_BITAND:
    case OP_BITOR:
        return x;
    case OP_SUB:
    case OP_LT:
    case OP_GT:
    case OP_NE:
        return expr_integer(a, result_type(o, x), 0);
    case OP_LE:
    case OP_GE:
    case OP_EQ:
        return expr_integer(a, TYPE_BOOL, 1);
    default:
        return NULL;
    }
}

static const expr *fold_integers(arena *a, op o, const expr *x, const expr *y) {
    bool commutes =
        o == OP_ADD || o == OP_MUL || o == OP_AND || o == OP_OR || o == OP_BITOR || o == OP_BITXOR;
    const expr *folded = fold_constants(a, o, x, y);
    if (!folded) {
        folded = fold_identity(a, o, x, y);
    }
    if (!folded && commutes) {
        folded = fold_identity(a, o, y, x);
    }
    return !folded && expr_equal(x, y) ? fold_twins(a, o, x) : folded;
}

const expr *expr_binary(arena *a, op o, const expr *x, const expr *y) {
    const expr *args[] = {x, y};
    if (op_table[o].draws) {
        return operation(a, o, TYPE_U32, args);
    }
    const expr *folded = type_table[x->type].is_float ? NULL : fold_integers(a, o, x, y);
    return folded ? folded : normalised(a, operation(a, o, result_type(o, x), args));
}

const expr *expr_where(arena *a, const expr *condition, const expr *x, const expr *y) {
    if (condition->op == OP_CONST) {
        return condition->integer ? x : y;
    }
    const expr *args[] = {condition, x, y};
    return operation(a, OP_WHERE, x->type, args);
}

static const expr *cast_constant(arena *a, value_type type, const expr *x) {
    if (type_table[x->type].is_float) {
        return expr_real(a, type, x->real);
    }
    if (!type_table[type].is_float) {
        return expr_integer(a, type, constant_cast_integer(type, x->type, x->integer));
    }
    if (x->type == TYPE_U64) {
        return expr_real(a, type, float_nearest(type, (uint64_t)x->integer));
    }
    return expr_integer(a, type, x->integer);
}

const expr *expr_convert(arena *a, op cast_or_bitcast, value_type type, const expr *x) {
    if (type == x->type) {
        return x;
    }
    if (x->op == OP_CONST && cast_or_bitcast == OP_CAST) {
        return cast_constant(a, type, x);
    }
    /* A float constant is held as a double, which would not keep every NaN's bits. */
    bool of_integers = !type_table[type].is_float && !type_table[x->type].is_float;
    if (x->op == OP_CONST && of_integers && type != TYPE_BOOL) {
        return expr_integer(a, type, x->integer);
    }
    return operation(a, cast_or_bitcast, type, &x);
}

const expr *expr_rebuild(arena *a, const expr *model, const expr *const *args, const loop *loops) {
    switch (model->op) {
    case OP_CONST:
    case OP_SIZE:
    case OP_INDEX:
        return node_make(a, *model);
    case OP_LOAD:
        return expr_load(a, model->type, model->id, args, model->arg_count, model->outside);
    case OP_REDUCE:
        return expr_reduce(a, model->reduction, loops, model->loop_count, args[0]);
    case OP_CAST:
    case OP_BITCAST:
        return expr_convert(a, model->op, model->type, args[0]);
    case OP_WHERE:
        return expr_where(a, args[0], args[1], args[2]);
    default:
        return model->arg_count == 1 ? expr_unary(a, model->op, args[0])
                                     : expr_binary(a, model->op, args[0], args[1]);
    }
}
