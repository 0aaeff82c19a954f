#include "gen/prove/polynomial.h"

#include <stdlib.h>

enum { MAX_TERMS = 48 };

static bool same_product(const term *x, const term *y) {
    if (x->degree != y->degree) {
        return false;
    }
    for (int i = 0; i < x->degree; i++) {
        if (x->atoms[i]->hash != y->atoms[i]->hash || !expr_equal(x->atoms[i], y->atoms[i])) {
            return false;
        }
    }
    return true;
}

int64_t polynomial_coefficient(polynomial p, const term *t) {
    for (int i = 0; i < p.count; i++) {
        if (same_product(&p.terms[i], t)) {
            return p.terms[i].coefficient;
        }
    }
    return 0;
}

/* INT64_MIN counts as an overflow, so that every number here can be negated. */
static bool weighted_sum(int64_t j, int64_t x, int64_t k, int64_t y, int64_t *sum) {
    return !__builtin_mul_overflow(j, x, &x) && !__builtin_mul_overflow(k, y, &y) &&
           !__builtin_add_overflow(x, y, sum) && *sum != INT64_MIN;
}

bool polynomial_combine(arena *a, int64_t j, polynomial p, int64_t k, polynomial q,
                        polynomial *result) {
    term *terms = ARENA_NEW(a, term, p.count + q.count);
    polynomial sum = {.terms = terms};
    for (int i = 0; i < p.count + q.count; i++) {
        term t = i < p.count ? p.terms[i] : q.terms[i - p.count];
        int64_t in_p = polynomial_coefficient(p, &t);
        if (i >= p.count && in_p != 0) {
            continue;
        }
        if (!weighted_sum(j, in_p, k, polynomial_coefficient(q, &t), &t.coefficient)) {
            return false;
        }
        if (t.coefficient != 0) {
            terms[sum.count++] = t;
        }
    }
    if (sum.count > MAX_TERMS || !weighted_sum(j, p.constant, k, q.constant, &sum.constant)) {
        return false;
    }
    *result = sum;
    return true;
}

static polynomial of_term(arena *a, term t) {
    return (polynomial){.count = 1, .terms = arena_copy(a, &t, sizeof t)};
}

static polynomial of_atom(arena *a, const expr *atom) {
    return of_term(a, (term){.degree = 1, .atoms = {atom}, .coefficient = 1});
}

static term times_atoms(term t, const term *other) {
    for (int i = 0; i < other->degree; i++) {
        int place = t.degree++;
        for (; place > 0 && t.atoms[place - 1]->hash > other->atoms[i]->hash; place--) {
            t.atoms[place] = t.atoms[place - 1];
        }
        t.atoms[place] = other->atoms[i];
    }
    return t;
}

static bool multiply(arena *a, polynomial p, polynomial q, polynomial *result) {
    if (p.count * q.count > MAX_TERMS ||
        !polynomial_combine(a, q.constant, p, 0, (polynomial){0}, result)) {
        return false;
    }
    q.constant = 0;
    bool ok = polynomial_combine(a, 1, *result, p.constant, q, result);
    for (int i = 0; ok && i < p.count * q.count; i++) {
        const term *x = &p.terms[i / q.count];
        const term *y = &q.terms[i % q.count];
        ok = x->degree + y->degree <= MAX_DEGREE &&
             polynomial_combine(a, 1, *result, y->coefficient, of_term(a, times_atoms(*x, y)),
                                result);
    }
    return ok;
}

static bool is_constant_in(const expr *e, int64_t low, int64_t high) {
    return e->op == OP_CONST && e->integer >= low && e->integer <= high;
}

/* The i64 cast of an operation that cannot wrap, as that operation on casts; else NULL. */
static const expr *cast_inward(arena *a, const expr *x) {
    bool exact = x->op == OP_MIN || x->op == OP_MAX || x->op == OP_WHERE || x->op == OP_MOD ||
                 x->op == OP_BITAND;
    if (!exact || (x->type != TYPE_I32 && x->type != TYPE_U32)) {
        return NULL;
    }
    const expr *args[3] = {x->args[0]};
    for (int i = x->arg_count - 2; i < x->arg_count; i++) {
        args[i] = expr_convert(a, OP_CAST, TYPE_I64, x->args[i]);
    }
    return expr_rebuild(a, x, args, NULL);
}

/* The same value by operations that the prover has rules for, or NULL. */
static const expr *respelt(arena *a, const expr *e) {
    if (e->arg_count == 0) {
        return NULL;
    }
    const expr *x = e->args[0];
    if (e->op == OP_ABS) {
        return expr_binary(a, OP_MAX, x, expr_unary(a, OP_NEG, x));
    }
    if (e->op == OP_CAST) {
        return x->type == TYPE_BOOL ? expr_where(a, x, expr_i64(a, 1), expr_i64(a, 0))
                                    : cast_inward(a, x);
    }
    if ((e->op == OP_SHL || e->op == OP_SHR) && is_constant_in(e->args[1], 0, 62)) {
        const expr *power = expr_i64(a, INT64_C(1) << e->args[1]->integer);
        return expr_binary(a, e->op == OP_SHL ? OP_MUL : OP_FLOORDIV, x, power);
    }
    for (int side = 0; e->op == OP_BITAND && side < 2; side++) {
        int64_t mask = e->args[side]->integer;
        if (is_constant_in(e->args[side], 0, INT64_MAX - 1) && (mask & (mask + 1)) == 0) {
            return expr_binary(a, OP_MOD, e->args[1 - side], expr_i64(a, mask + 1));
        }
    }
    return NULL;
}

static bool of_arithmetic(arena *a, const expr *e, polynomial *result) {
    polynomial p = polynomial_of(a, e->args[0]);
    if (e->op == OP_NEG) {
        return polynomial_combine(a, -1, p, 0, (polynomial){0}, result);
    }
    polynomial q = polynomial_of(a, e->args[1]);
    return e->op == OP_MUL ? multiply(a, p, q, result)
                           : polynomial_combine(a, 1, p, e->op == OP_ADD ? 1 : -1, q, result);
}

polynomial polynomial_of(arena *a, const expr *e) {
    if (e->op == OP_CONST && e->integer != INT64_MIN) {
        return (polynomial){.constant = e->integer};
    }
    if (e->op == OP_ADD || e->op == OP_SUB || e->op == OP_MUL || e->op == OP_NEG) {
        polynomial result;
        return of_arithmetic(a, e, &result) ? result : of_atom(a, e);
    }
    if (e->op == OP_FLOORDIV || e->op == OP_MOD) {
        const expr *tidy = expr_binary(a, e->op, polynomial_simplify(a, e->args[0]),
                                       polynomial_simplify(a, e->args[1]));
        return tidy->op == e->op ? of_atom(a, tidy) : polynomial_of(a, tidy);
    }
    const expr *other = respelt(a, e);
    return other ? polynomial_of(a, other) : of_atom(a, e);
}

static const expr *product_of(arena *a, const term *t, int64_t factor) {
    const expr *product = t->atoms[0];
    for (int i = 1; i < t->degree; i++) {
        product = expr_binary(a, OP_MUL, product, t->atoms[i]);
    }
    return expr_binary(a, OP_MUL, product, expr_i64(a, factor));
}

/* The terms of one sign, without it. */
static const expr *side_of(arena *a, polynomial p, int64_t sign) {
    const expr *sum = expr_i64(a, p.constant * sign > 0 ? p.constant * sign : 0);
    for (int i = 0; i < p.count; i++) {
        int64_t factor = p.terms[i].coefficient * sign;
        if (factor > 0) {
            sum = expr_binary(a, OP_ADD, sum, product_of(a, &p.terms[i], factor));
        }
    }
    return sum;
}

const expr *polynomial_expr(arena *a, polynomial p) {
    return expr_binary(a, OP_SUB, side_of(a, p, 1), side_of(a, p, -1));
}

const expr *polynomial_simplify(arena *a, const expr *e) {
    return polynomial_expr(a, polynomial_of(a, e));
}

const expr *polynomial_test(arena *a, polynomial p) {
    bool strict = p.constant == -1;
    p.constant += strict;
    const expr *greater = side_of(a, p, 1);
    const expr *lesser = side_of(a, p, -1);
    if (greater->op == OP_CONST) {
        return expr_binary(a, strict ? OP_LT : OP_LE, lesser, greater);
    }
    return expr_binary(a, strict ? OP_GT : OP_GE, greater, lesser);
}

polynomial polynomial_tighten(arena *a, polynomial p) {
    int64_t divisor = 0;
    for (int i = 0; i < p.count; i++) {
        for (int64_t rest = llabs(p.terms[i].coefficient); rest != 0;) {
            int64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
    }
    if (divisor <= 1) {
        return p;
    }
    term *terms = arena_copy(a, p.terms, sizeof(term) * (size_t)p.count);
    for (int i = 0; i < p.count; i++) {
        terms[i].coefficient /= divisor;
    }
    return (polynomial){(p.constant / divisor) - (p.constant % divisor < 0), p.count, terms};
}

bool polynomial_parallel(polynomial p, polynomial q) {
    for (int i = 0; p.count == q.count && i < p.count; i++) {
        if (polynomial_coefficient(q, &p.terms[i]) != p.terms[i].coefficient) {
            return false;
        }
    }
    return p.count == q.count;
}
