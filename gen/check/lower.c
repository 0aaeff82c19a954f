/* From the syntax of an expression to its typed graph: literals, names and array elements. */
#include "gen/check/complex.h"

#include <math.h>
#include <string.h>

static operand nothing(checker *c) {
    return weak_integer(c, 0);
}

static operand lower_integer(checker *c, const syntax *e) {
    if (e->integer > INT64_MAX) {
        return firm(expr_integer(c->arena, TYPE_U64, (int64_t)e->integer));
    }
    return weak_integer(c, (int64_t)e->integer);
}

static bool check_own_read(checker *c, const scope *s, const syntax *e,
                           const expr *const *subscripts) {
    for (int d = 0; d < e->arg_count; d++) {
        const expr *written = expr_index(c->arena, c->current->subscripts[d]);
        const binding *index =
            e->args[d]->kind == SYNTAX_NAME ? find_index(s, e->args[d]->name) : NULL;
        if (!expr_equal(index ? index->kept : subscripts[d], written)) {
            return diag_fail_at(
                c->diag, e->args[d]->at,
                "its own statement may read '%s' only at the element being "
                "written: copy the old values to a temporary first, or for a recurrence end "
                "the statement in 'forward' or 'backward'",
                e->name);
        }
        c->scans_itself |= !expr_equal(subscripts[d], written);
    }
    return true;
}

static operand lower_read(checker *c, const scope *s, const syntax *e, int number) {
    const array *x = &c->kernel->arrays[number];
    const array_notes *notes = &c->notes[number];
    bool own = c->current->array == number;
    bool recurs = own && c->current->direction != DIRECTION_NONE;
    if (own && c->is_untyped) {
        return nothing(c);
    }
    if (own && !recurs && x->role == ROLE_TEMPORARY) {
        diag_fail_at(c->diag, e->at,
                     "'%s' has no value yet in its own statement, unless that is a recurrence and "
                     "ends in 'forward' or 'backward'",
                     x->name);
    } else if (e->arg_count != x->rank) {
        diag_fail_at(c->diag, e->at, "'%s' takes %d subscript%s, not %d", x->name, x->rank,
                     x->rank == 1 ? "" : "s", e->arg_count);
    }
    const expr *subscripts[MAX_RANK] = {0};
    for (int d = 0; d < x->rank && !failed(c); d++) {
        subscripts[d] = expr_binary(
            c->arena, OP_SUB, lower_address(c, s, e->args[d], "a subscript"), notes->box[d].start);
    }
    /* A transform has read all its terms before it gives a result. */
    c->scans_itself |= own && s->in_transform;
    own &= !s->in_transform && !recurs;
    if (failed(c) || (own && !check_own_read(c, s, e, subscripts))) {
        return nothing(c);
    }
    /* A named size expression stays one, so that it can bound loops and extents. */
    if (x->rank == 0 && notes->formula) {
        return firm(notes->formula);
    }
    unsigned outside = recurs ? check_earlier_read(c, s, e, subscripts)
                       : own  ? 0
                              : check_read(c, s, e, number, subscripts);
    if (x->is_complex) {
        return complex_load(c, number, subscripts, outside);
    }
    return firm(expr_load(c->arena, x->type, number, subscripts, x->rank, outside));
}

static operand lower_name(checker *c, const scope *s, const syntax *e) {
    static const char *const constant_names[] = {"pi", "inf", "nan"};
    static const double constants[] = {M_PI, INFINITY, NAN};
    bool bare = e->kind == SYNTAX_NAME;
    for (const local *named = s->locals; named; named = named->outer) {
        if (strcmp(named->name, e->name) == 0) {
            return named->value;
        }
    }
    const binding *index = bare ? find_index(s, e->name) : NULL;
    if (index) {
        return firm(index->value);
    }
    int size = bare ? find_size(c, e->name) : -1;
    if (size >= 0 && size < c->known_sizes) {
        return firm(c->sizes[size]);
    }
    int number = s->in_formula ? find_array(c, e->name) : -1;
    if (number >= 0) {
        return lower_read(c, s, e, number);
    }
    int constant = bare ? name_position(e->name, constant_names, COUNT_OF(constants)) : -1;
    if (constant >= 0) {
        return weak_float(c, constants[constant], (float)constants[constant]);
    }
    fail_unknown_name(c, s, e);
    return nothing(c);
}

static operand lower_by_kind(checker *c, const scope *s, const syntax *e) {
    switch (e->kind) {
    case SYNTAX_INTEGER:
        return lower_integer(c, e);
    case SYNTAX_REAL:
        return weak_float(c, e->real, e->single);
    case SYNTAX_IMAGINARY:
        return complex_of(c, weak_integer(c, 0), weak_float(c, e->real, e->single));
    case SYNTAX_CALL:
        return lower_call(c, s, e);
    case SYNTAX_REDUCTION:
        return lower_reduction(c, s, e);
    case SYNTAX_OPERATOR:
        if (e->op == OP_NEG && e->args[0]->integer == (uint64_t)INT64_MIN) {
            return weak_integer(c, INT64_MIN);
        }
        if (e->op == OP_BITXOR && e->args[0]->kind == SYNTAX_INTEGER &&
            (e->args[0]->integer == 2 || e->args[0]->integer == 10)) {
            diag_warn_at(c->diag, e->at, "'^' is exclusive or; a power is '**'");
        }
        return lower_operation(c, s, e->op, e);
    default:
        return lower_name(c, s, e);
    }
}

operand lower_any(checker *c, const scope *s, const syntax *e) {
    operand result = failed(c) ? nothing(c) : lower_by_kind(c, s, e);
    if (result.value->weight > MAX_WEIGHT ||
        (result.imag && result.imag->value->weight > MAX_WEIGHT)) {
        diag_fail_at(c->diag, e->at,
                     "written out, this expression has more than %d operations: name its parts in "
                     "statements of their own",
                     MAX_WEIGHT);
    }
    return failed(c) ? nothing(c) : result;
}

operand lower(checker *c, const scope *s, const syntax *e) {
    operand result = lower_any(c, s, e);
    if (result.imag) {
        diag_fail_at(c->diag, e->at,
                     "this is complex, and only a real number may stand here: take real(z), "
                     "imag(z) or abs(z)");
    }
    return failed(c) ? nothing(c) : result;
}

const expr *lower_address(checker *c, const scope *s, const syntax *e, const char *what) {
    const expr *value = lower(c, s, e).value;
    if (type_table[value->type].is_float) {
        diag_fail_at(c->diag, e->at, "%s must be an integer, and this is a float: %s", what,
                     e->kind == SYNTAX_OPERATOR && e->op == OP_DIV ? "divide with '//'"
                     : s->in_formula                               ? "convert it with i64(...)"
                                                                   : "write a whole number");
    } else if (expr_has_transform(value)) {
        diag_fail_at(c->diag, e->at, "%s cannot hold a transform: give that its own statement",
                     what);
    } else if (value->weight > MAX_SIZE_WEIGHT) {
        diag_fail_at(c->diag, e->at, "written out, %s may have at most %d operations", what,
                     MAX_SIZE_WEIGHT);
    }
    return failed(c) ? expr_i64(c->arena, 0) : as_address(c, value);
}

const expr *lower_size(checker *c, const syntax *e, const char *what) {
    if (e->kind == SYNTAX_INTEGER && e->integer > INT64_MAX) {
        diag_fail_at(c->diag, e->at, "%s must fit in 63 bits", what);
    }
    const expr *value = lower_address(c, &(scope){0}, e, what);
    if (!is_size_expression(value)) {
        diag_fail_at(c->diag, e->at,
                     "%s may use only integer arithmetic: to divide and round up, write "
                     "(a + b - 1) // b",
                     what);
    }
    return value;
}
