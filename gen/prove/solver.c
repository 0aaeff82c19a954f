/* Fourier-Motzkin elimination, with each product of atoms as one unknown. */
#include "gen/prove/solver.h"

#include <stdlib.h>

enum { FUEL = 300000, MAX_FACTS = 160, MAX_ATOMS = 64 };

solver solver_open(void) {
    return (solver){arena_create(), FUEL};
}

void solver_close(solver *s) {
    arena_destroy(s->arena);
}

const expr *solver_keep(arena *a, const expr *e) {
    const expr **args = ARENA_NEW(a, const expr *, e->arg_count);
    loop *loops = ARENA_NEW(a, loop, e->loop_count);
    for (int i = 0; i < e->arg_count; i++) {
        args[i] = solver_keep(a, e->args[i]);
    }
    for (int i = 0; i < e->loop_count; i++) {
        const loop *l = &e->loops[i];
        loops[i] = (loop){l->index, solver_keep(a, l->start), solver_keep(a, l->end)};
    }
    return expr_rebuild(a, e, args, loops);
}

bool solver_spend(solver *s, int64_t amount) {
    s->fuel = amount < s->fuel ? s->fuel - amount : 0;
    return s->fuel > 0;
}

const fact *fact_add(solver *s, const fact *others, polynomial value, bool is_goal) {
    value = polynomial_tighten(s->arena, value);
    solver_spend(s, value.count + 1);
    if (value.count == 0 && value.constant >= 0) {
        return others;
    }
    for (const fact *f = others; f; f = f->next) {
        if (f->value.constant <= value.constant && polynomial_parallel(f->value, value)) {
            return others;
        }
    }
    return arena_copy(s->arena, &(fact){value, is_goal, others}, sizeof(fact));
}

/* How many facts eliminating `t` makes. Integers lose nothing if one side's coefficients are all 1,
 * so the other kind is left for last. */
static int elimination_cost(const fact *facts, const term *t) {
    int counts[2] = {0, 0};
    bool scaled[2] = {false, false};
    for (const fact *f = facts; f; f = f->next) {
        int64_t coefficient = polynomial_coefficient(f->value, t);
        counts[coefficient > 0] += coefficient != 0;
        scaled[coefficient > 0] |= llabs(coefficient) > 1;
    }
    return (counts[0] * counts[1]) + (scaled[0] && scaled[1] ? MAX_FACTS : 0);
}

static const term *cheapest_unknown(solver *s, const fact *facts) {
    const term *best = NULL;
    int best_cost = 0;
    for (const fact *f = facts; f; f = f->next) {
        for (int i = 0; i < f->value.count && solver_spend(s, 1); i++) {
            int cost = elimination_cost(facts, &f->value.terms[i]);
            if (cost <= 1) {
                return &f->value.terms[i];
            }
            if (!best || cost < best_cost) {
                best = &f->value.terms[i];
                best_cost = cost;
            }
        }
    }
    return best;
}

static const fact *eliminate(solver *s, const fact *facts, const term *t) {
    const fact *result = NULL;
    for (const fact *f = facts; f; f = f->next) {
        int64_t up = polynomial_coefficient(f->value, t);
        if (up == 0) {
            result = arena_copy(s->arena, &(fact){f->value, f->is_goal, result}, sizeof(fact));
        }
    }
    for (const fact *f = facts; f; f = f->next) {
        int64_t up = polynomial_coefficient(f->value, t);
        for (const fact *g = facts; g && up > 0 && s->fuel > 0; g = g->next) {
            int64_t down = -polynomial_coefficient(g->value, t);
            polynomial sum;
            if (down > 0 && polynomial_combine(s->arena, down, f->value, up, g->value, &sum)) {
                result = fact_add(s, result, sum, false);
            }
        }
    }
    return result;
}

static bool linear_contradiction(solver *s, const fact *facts) {
    for (;;) {
        int count = 0;
        for (const fact *f = facts; f; f = f->next, count++) {
            if (f->value.count == 0) {
                return true;
            }
        }
        bool affordable = count <= MAX_FACTS && solver_spend(s, count);
        const term *t = affordable ? cheapest_unknown(s, facts) : NULL;
        if (!t) {
            return false;
        }
        facts = eliminate(s, facts, t);
    }
}

/* Facts, and what is known of the atoms in them. */
typedef struct {
    solver *solver;
    const fact *facts;
    int atom_count;
    const expr *atoms[MAX_ATOMS];
} theory;

static void describe_terms(theory *t, polynomial p);

static const expr *number(const theory *t, int64_t value) {
    return expr_i64(t->solver->arena, value);
}

/* x - y - gap */
static polynomial excess(const theory *t, const expr *x, const expr *y, int gap) {
    arena *a = t->solver->arena;
    solver_spend(t->solver, x->weight + y->weight);
    return polynomial_of(a, expr_binary(a, OP_SUB, expr_binary(a, OP_SUB, x, y), number(t, gap)));
}

/* States x >= y + gap. */
static void assume(theory *t, const expr *x, const expr *y, int gap) {
    polynomial p = excess(t, x, y, gap);
    t->facts = fact_add(t->solver, t->facts, p, false);
    describe_terms(t, p);
}

static bool at_least(theory *t, const expr *x, int limit) {
    if (x->op == OP_CONST) {
        return x->integer >= limit;
    }
    polynomial below = excess(t, number(t, limit), x, 1);
    describe_terms(t, below);
    return linear_contradiction(t->solver, fact_add(t->solver, t->facts, below, false));
}

static void describe_division(theory *t, const expr *atom) {
    arena *a = t->solver->arena;
    const expr *x = atom->args[0];
    const expr *divisor = atom->args[1];
    const expr *zero = number(t, 0);
    if (at_least(t, divisor, 1)) {
        const expr *quotient = expr_binary(a, OP_FLOORDIV, x, divisor);
        const expr *rest = expr_binary(a, OP_SUB, x, expr_binary(a, OP_MUL, divisor, quotient));
        if (atom->op == OP_MOD) {
            assume(t, atom, rest, 0);
            assume(t, rest, atom, 0);
            rest = atom;
        }
        assume(t, rest, zero, 0);
        assume(t, divisor, rest, 1);
    }
    if (divisor->op == OP_CONST || !at_least(t, divisor, 0)) {
        return;
    }
    bool positive = at_least(t, x, 0);
    if (positive || atom->op == OP_MOD) {
        assume(t, atom, zero, 0);
    }
    if (positive) {
        assume(t, x, atom, 0);
    }
}

static void describe_cast(theory *t, const expr *atom) {
    const type_info *from = &type_table[atom->args[0]->type];
    if (!from->is_float && !from->is_signed) {
        assume(t, atom, number(t, 0), 0);
        if (from->bytes <= 2) {
            assume(t, number(t, 1 << (8 * from->bytes)), atom, 1);
        }
    }
}

static void describe_atom(theory *t, const expr *atom) {
    for (int i = 0; i < t->atom_count; i++) {
        if (expr_equal(t->atoms[i], atom)) {
            return;
        }
    }
    if (atom->op == OP_INDEX || t->atom_count == MAX_ATOMS || t->solver->fuel == 0) {
        return;
    }
    t->atoms[t->atom_count++] = atom;
    if (atom->op == OP_SIZE) {
        assume(t, atom, number(t, 0), 0);
    } else if (atom->op == OP_FLOORDIV || atom->op == OP_MOD) {
        describe_division(t, atom);
    } else if (atom->op == OP_CAST) {
        describe_cast(t, atom);
    } else if (atom->op == OP_SIGN) {
        assume(t, atom, number(t, -1), 0);
        assume(t, number(t, 1), atom, 0);
    }
    for (int side = 0; atom->op == OP_BITAND && side < 2; side++) {
        if (at_least(t, atom->args[side], 0)) {
            assume(t, atom, number(t, 0), 0);
            assume(t, atom->args[side], atom, 0);
        }
    }
}

static void describe_terms(theory *t, polynomial p) {
    for (int i = 0; i < p.count; i++) {
        for (int j = 0; j < p.terms[i].degree; j++) {
            describe_atom(t, p.terms[i].atoms[j]);
        }
    }
}

/* A product of factors that are not negative is not negative, nor below a factor if the others are
 * all positive. */
static void describe_product(theory *t, term product) {
    const expr *maybe_zero = NULL;
    int zero_count = 0;
    for (int i = 0; i < product.degree; i++) {
        if (!at_least(t, product.atoms[i], 1)) {
            if (!at_least(t, product.atoms[i], 0)) {
                return;
            }
            maybe_zero = product.atoms[i];
            zero_count++;
        }
    }
    product.coefficient = 1;
    const expr *whole = polynomial_expr(t->solver->arena, (polynomial){0, 1, &product});
    assume(t, whole, zero_count == 1 ? maybe_zero : number(t, 0), 0);
    for (int i = 0; zero_count == 0 && i < product.degree; i++) {
        assume(t, whole, product.atoms[i], 0);
    }
}

bool facts_contradict(solver *s, const fact *facts) {
    theory t = {.solver = s, .facts = facts};
    for (const fact *f = facts; f; f = f->next) {
        describe_terms(&t, f->value);
    }
    if (linear_contradiction(s, t.facts)) {
        return true;
    }
    const fact *linear = t.facts;
    for (const fact *f = facts; f; f = f->next) {
        for (int i = 0; i < f->value.count; i++) {
            if (f->value.terms[i].degree > 1) {
                describe_product(&t, f->value.terms[i]);
            }
        }
    }
    return t.facts != linear && linear_contradiction(s, t.facts);
}
