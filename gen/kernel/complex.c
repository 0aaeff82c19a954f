#include "gen/kernel/complex.h"

/* Undoes a doubling, which has gone into the constant of each term. */
static const expr *halved(arena *a, const expr *e) {
    switch (e->op) {
    case OP_CONST:
        return expr_i64(a, e->integer / 2);
    case OP_NEG:
        return expr_unary(a, OP_NEG, halved(a, e->args[0]));
    case OP_ADD:
    case OP_SUB:
        return expr_binary(a, e->op, halved(a, e->args[0]), halved(a, e->args[1]));
    default:
        for (int side = 0; e->op == OP_MUL && side < 2; side++) {
            if (e->args[side]->op == OP_CONST) {
                return expr_binary(a, OP_MUL, e->args[1 - side], halved(a, e->args[side]));
            }
        }
        return expr_binary(a, OP_FLOORDIV, e, expr_i64(a, 2));
    }
}

array array_as_declared(arena *a, const array *x) {
    array declared = *x;
    declared.rank -= x->is_complex;
    for (int d = 0; x->is_complex && d < declared.rank; d++) {
        declared.strides[d] = halved(a, x->strides[d]);
    }
    return declared;
}

const char *array_type_name(const array *x) {
    if (!x->is_complex) {
        return type_table[x->type].name;
    }
    return x->type == TYPE_F32 ? "c64" : "c128";
}

int array_element_bytes(const array *x) {
    return type_table[x->type].bytes * (x->is_complex ? 2 : 1);
}

bool is_passed_by_value(const array *x) {
    return x->role == ROLE_INPUT && x->rank == (x->is_complex ? 1 : 0);
}
