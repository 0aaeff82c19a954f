/* Complex operands, as pairs of real ones. No later stage meets a complex type. */
#include "gen/check/complex.h"

#include <math.h>

static operand real_op(checker *c, op o, operand x, operand y) {
    return apply_op(c, o, (operand[]){x, y}, (position){0});
}

/* `x`, in the type in which it would meet `other`. */
static operand beside(checker *c, operand x, operand other) {
    operand always = firm(expr_integer(c->arena, TYPE_BOOL, 1));
    return apply_op(c, OP_WHERE, (operand[]){always, x, other}, (position){0});
}

/* A part that is the integer literal 0 is absent, as the real part of 1j is. It adds no work, and
 * makes no NaN of an infinity. */
static bool is_absent(operand part) {
    return part.kind == WEAK_INTEGER && expr_is_integer(part.value, 0);
}

static operand as_float(checker *c, operand x) {
    return beside(c, x, weak_float(c, 0, 0));
}

operand complex_of(checker *c, operand re, operand im) {
    re = is_absent(re) ? re : as_float(c, re);
    im = is_absent(im) ? im : as_float(c, im);
    re.imag = arena_copy(c->arena, &im, sizeof im);
    re.squared = re.factors = NULL;
    return re;
}

typedef struct {
    operand re, im;
} pair;

static pair parts_of(checker *c, operand z) {
    z = z.imag ? z : complex_of(c, z, weak_integer(c, 0));
    pair parts = {z, *z.imag};
    parts.re.imag = parts.re.factors = NULL;
    return parts;
}

operand complex_part(checker *c, operand z, bool imaginary) {
    pair p = parts_of(c, z);
    return as_float(c, imaginary ? beside(c, p.im, p.re) : beside(c, p.re, p.im));
}

static operand negated(checker *c, operand x) {
    return real_op(c, OP_NEG, x, x);
}

static operand add_parts(checker *c, op o, operand x, operand y) {
    if (is_absent(x) || is_absent(y)) {
        return is_absent(y) ? x : o == OP_SUB ? negated(c, y) : y;
    }
    return real_op(c, o, x, y);
}

static operand multiply_parts(checker *c, operand x, operand y) {
    return is_absent(x) ? x : is_absent(y) ? y : real_op(c, OP_MUL, x, y);
}

/* A product's four terms: the real part is the first less the second. */
static void product_terms(checker *c, operand z, operand w, operand *terms) {
    pair x = parts_of(c, z);
    pair y = parts_of(c, w);
    terms[0] = multiply_parts(c, x.re, y.re);
    terms[1] = multiply_parts(c, x.im, y.im);
    terms[2] = multiply_parts(c, x.re, y.im);
    terms[3] = multiply_parts(c, x.im, y.re);
}

static operand join_terms(checker *c, const operand *terms) {
    return complex_of(c, add_parts(c, OP_SUB, terms[0], terms[1]),
                      add_parts(c, OP_ADD, terms[2], terms[3]));
}

static operand multiply(checker *c, const operand *args) {
    operand terms[4];
    product_terms(c, args[0], args[1], terms);
    operand product = join_terms(c, terms);
    product.factors = arena_copy(c->arena, args, 2 * sizeof *args);
    return product;
}

operand complex_conjugate(checker *c, operand z) {
    pair p = parts_of(c, z);
    return complex_of(c, p.re, negated(c, p.im));
}

operand complex_truth(checker *c, operand x) {
    if (!x.imag) {
        return x;
    }
    pair p = parts_of(c, x);
    return real_op(c, OP_OR, p.re, p.im);
}

static operand by_parts(checker *c, op o, const operand *args) {
    pair x = parts_of(c, args[0]);
    pair y = parts_of(c, args[op_table[o].arity - 1]);
    if (o == OP_ADD || o == OP_SUB) {
        return complex_of(c, add_parts(c, o, x.re, y.re), add_parts(c, o, x.im, y.im));
    }
    operand re = real_op(c, o, x.re, y.re);
    operand im = real_op(c, o, x.im, y.im);
    if (op_table[o].gives_bool) {
        return real_op(c, o == OP_EQ ? OP_AND : OP_OR, re, im);
    }
    return complex_of(c, re, im);
}

static operand choose(checker *c, const operand *args, position at) {
    operand condition = complex_truth(c, args[0]);
    if (!args[1].imag && !args[2].imag) {
        return apply_op(c, OP_WHERE, (operand[]){condition, args[1], args[2]}, at);
    }
    pair x = parts_of(c, args[1]);
    pair y = parts_of(c, args[2]);
    return complex_of(c, apply_op(c, OP_WHERE, (operand[]){condition, x.re, y.re}, at),
                      apply_op(c, OP_WHERE, (operand[]){condition, x.im, y.im}, at));
}

static operand whole_power(checker *c, operand z, int exponent) {
    if (exponent == 1) {
        return z;
    }
    operand root = whole_power(c, z, exponent / 2);
    operand square = multiply(c, (operand[]){root, root});
    return exponent % 2 ? multiply(c, (operand[]){square, z}) : square;
}

/* A small whole exponent is multiplied out, which keeps 1j ** 2 exact. */
static operand power(checker *c, const operand *args, position at) {
    enum { MAX_MULTIPLIED = 16 };
    const expr *y = cast_to(c, args[1], TYPE_F64);
    if (args[1].imag || y->op != OP_CONST || y->real != floor(y->real) ||
        fabs(y->real) > MAX_MULTIPLIED) {
        return complex_formula(c, "pow", args, 2, at);
    }
    operand one = weak_integer(c, 1);
    if (y->real == 0) {
        return complex_of(c, beside(c, one, complex_part(c, args[0], false)), weak_integer(c, 0));
    }
    operand whole = whole_power(c, args[0], (int)fabs(y->real));
    return y->real > 0 ? whole : complex_formula(c, "div", (operand[]){one, whole}, 2, at);
}

static operand divide(checker *c, const operand *args, position at) {
    if (args[1].imag) {
        return complex_formula(c, "div", args, 2, at);
    }
    return complex_of(c, real_op(c, OP_DIV, complex_part(c, args[0], false), args[1]),
                      real_op(c, OP_DIV, complex_part(c, args[0], true), args[1]));
}

static operand magnitude(checker *c, const operand *args, position at) {
    operand result = complex_formula(c, "abs", args, 1, at);
    operand square = complex_formula(c, "norm", args, 1, at);
    result.squared = arena_copy(c->arena, &square, sizeof square);
    return result;
}

/* Reports that the function or operator `what` takes only reals. */
static operand complex_refuse(checker *c, const char *what, position at) {
    diag_fail_at(c->diag, at,
                 "'%s' has no meaning for complex numbers: take real(z), imag(z) or abs(z) first",
                 what);
    return weak_integer(c, 0);
}

operand apply_complex(checker *c, op o, const operand *args, position at) {
    const op_info *info = &op_table[o];
    switch (o) {
    case OP_NEG:
    case OP_ADD:
    case OP_SUB:
    case OP_EQ:
    case OP_NE:
    case OP_ISNAN:
    case OP_ROUND:
        return by_parts(c, o, args);
    case OP_AND:
    case OP_OR:
    case OP_NOT:
        return real_op(c, o, complex_truth(c, args[0]), complex_truth(c, args[info->arity - 1]));
    case OP_MUL:
        return multiply(c, args);
    case OP_DIV:
        return divide(c, args, at);
    case OP_POW:
        return power(c, args, at);
    case OP_ABS:
        return magnitude(c, args, at);
    case OP_WHERE:
        return choose(c, args, at);
    default:
        return has_complex_formula(info->name)
                   ? complex_formula(c, info->name, args, 1, at)
                   : complex_refuse(c, info->symbol ? info->symbol : info->name, at);
    }
}

/* Whether each factor has a kept index that the other lacks, as in a product of matrices. */
static bool is_matrix_product(const checker *c, const folding *f, const operand *factors) {
    bool alone[2] = {false, false};
    for (int index = 0; index < c->kernel->index_count; index++) {
        bool uses[2];
        for (int side = 0; side < 2; side++) {
            const operand *x = &factors[side];
            uses[side] = expr_uses(x->value, OP_INDEX, index) ||
                         (x->imag && expr_uses(x->imag->value, OP_INDEX, index));
        }
        bool kept = true;
        for (int l = 0; l < f->count; l++) {
            kept &= f->loops[l].index != index;
        }
        alone[uses[1]] |= kept && uses[0] != uses[1];
    }
    return alone[0] && alone[1];
}

static operand fold(checker *c, const folding *f, reduction kind, operand body) {
    operand whole = apply_reduction(c, kind, f->loops, f->count, body);
    return f->filter ? apply_filter(c, whole, f->filter) : whole;
}

/* Four real products of matrices, each of which the contraction templates take. */
static operand sum_of_products(checker *c, const folding *f, const operand *factors) {
    operand terms[4];
    product_terms(c, factors[0], factors[1], terms);
    for (int i = 0; i < COUNT_OF(terms); i++) {
        terms[i] = is_absent(terms[i]) ? terms[i] : fold(c, f, REDUCE_SUM, terms[i]);
    }
    return join_terms(c, terms);
}

/* In polar form and double precision, since no real reduction couples two values. */
static operand polar_product(checker *c, const folding *f, operand z) {
    value_type type = settle(c, complex_part(c, z, false))->type;
    operand wide = complex_cast(c, z, TYPE_F64);
    operand polar[] = {fold(c, f, REDUCE_PROD, complex_formula(c, "abs", &wide, 1, f->at)),
                       fold(c, f, REDUCE_SUM, complex_formula(c, "angle", &wide, 1, f->at))};
    return complex_cast(c, complex_formula(c, "polar", polar, 2, f->at), type);
}

operand reduce_complex(checker *c, const folding *f, operand body) {
    const reduction kind = f->kind;
    if (kind == REDUCE_ANY || kind == REDUCE_ALL) {
        return fold(c, f, kind, complex_truth(c, body));
    }
    if (kind == REDUCE_PROD) {
        return polar_product(c, f, body);
    }
    if (kind != REDUCE_SUM && kind != REDUCE_MEAN && kind != REDUCE_VAR && kind != REDUCE_CUMSUM) {
        return complex_refuse(c, reduction_names[kind], f->at);
    }
    if (kind == REDUCE_SUM && body.factors && is_matrix_product(c, f, body.factors)) {
        return sum_of_products(c, f, body.factors);
    }
    operand re = fold(c, f, kind, complex_part(c, body, false));
    operand im = fold(c, f, kind, complex_part(c, body, true));
    return kind == REDUCE_VAR ? real_op(c, OP_ADD, re, im) : complex_of(c, re, im);
}

operand complex_cast(checker *c, operand z, value_type type) {
    return complex_of(c, firm(cast_to(c, complex_part(c, z, false), type)),
                      firm(cast_to(c, complex_part(c, z, true), type)));
}
