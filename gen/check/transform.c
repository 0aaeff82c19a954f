/* `dft` and `idft`, as the pair of reductions that gen/kernel/op.h describes. */
#include "gen/check/complex.h"

#include <string.h>

bool is_transform_name(const char *name) {
    return strcmp(name, "dft") == 0 || strcmp(name, "idft") == 0;
}

static loop fresh_loop(checker *c, const char *name, const expr *start, int64_t trips) {
    kernel *k = c->kernel;
    loop l = {k->index_count, start,
              expr_binary(c->arena, OP_ADD, start, expr_i64(c->arena, trips))};
    ARENA_PUSH(c->arena, k->index_names, k->index_count, name);
    return l;
}

static bool check_length(checker *c, const syntax *call, const binding *kept, const loop *terms) {
    arena *a = c->arena;
    position at = call->clauses->at;
    if (!expr_is_integer(terms->start, 0) || !is_size_expression(terms->end)) {
        return diag_fail_at(c->diag, at,
                            "the range of '%s' runs from 0 to a size: to transform a part, shift "
                            "the subscript, as in %s(x[start + j] for j in 0..N)",
                            call->name, call->name);
    }
    if (!is_size_expression(kept->start) || !is_size_expression(kept->end)) {
        return true; /* check_surroundings refuses it */
    }
    const expr *within = expr_binary(a, OP_AND, expr_binary(a, OP_GE, kept->start, terms->start),
                                     expr_binary(a, OP_LE, kept->end, terms->end));
    const expr *holds =
        expr_binary(a, OP_OR, within, expr_binary(a, OP_LE, kept->end, kept->start));
    if (!prove(c->known, holds)) {
        const char *message =
            arena_format(a,
                         "'%s' has fewer results than '%s' asks for: to add zeros, give its input "
                         "pad(0) and its index a longer range",
                         call->name, kept->name);
        require(c, (requirement){holds, REFUSE_RANGE, message, at});
    }
    return !failed(c);
}

/* The planner must be able to give every transform a statement of its own. */
static void check_surroundings(checker *c, const scope *s, const syntax *call, const expr *e) {
    int rank = 1;
    for (const binding *b = s->indices; b; b = b->outer) {
        if (!expr_uses(e, OP_INDEX, b->index)) {
            continue;
        }
        rank++;
        if (!is_size_expression(b->start) || !is_size_expression(b->end)) {
            diag_fail_at(c->diag, call->at,
                         "'%s' depends on '%s', whose range is not one of sizes: transform in a "
                         "statement of its own, and take the part that is needed in the next",
                         call->name, b->name);
        }
    }
    if (rank > MAX_RANK) {
        diag_fail_at(c->diag, call->at, "'%s' may depend on at most %d indices", call->name,
                     MAX_RANK - 1);
    }
}

static operand forward(checker *c, const loop *terms, const binding *kept, operand z) {
    arena *a = c->arena;
    loop loops[TRANSFORM_LOOPS] = {
        [TRANSFORM_TERM] = *terms,
        [TRANSFORM_PART] = fresh_loop(c, "part", expr_i64(a, 0), z.imag ? 2 : 1),
    };
    loops[TRANSFORM_FREQUENCY] = fresh_loop(c, "frequency", kept->value, 1);
    operand body = complex_part(c, z, false);
    if (z.imag) {
        const expr *part = expr_index(a, loops[TRANSFORM_PART].index);
        operand is_real = firm(expr_binary(a, OP_EQ, part, expr_i64(a, 0)));
        body = apply_op(c, OP_WHERE, (operand[]){is_real, body, complex_part(c, z, true)},
                        (position){0});
    }
    return complex_of(c, apply_reduction(c, REDUCE_DFT_REAL, loops, TRANSFORM_LOOPS, body),
                      apply_reduction(c, REDUCE_DFT_IMAG, loops, TRANSFORM_LOOPS, body));
}

static operand exchange_parts(checker *c, operand z) {
    return complex_of(c, complex_part(c, z, true), complex_part(c, z, false));
}

/* Exchanging the parts before and after a transform reverses its direction. */
static operand inverse(checker *c, const loop *terms, const binding *kept, operand z, position at) {
    operand sums = z.imag ? exchange_parts(c, forward(c, terms, kept, exchange_parts(c, z)))
                          : complex_conjugate(c, forward(c, terms, kept, z));
    operand scale = apply_op(c, OP_DIV, (operand[]){weak_integer(c, 1), firm(terms->end)}, at);
    return apply_complex(c, OP_MUL, (operand[]){sums, scale}, at);
}

operand lower_transform(checker *c, const scope *s, const syntax *call) {
    const binding *kept = find_index(s, call->clauses->index);
    if (call->arg_count > 1) {
        diag_fail_at(c->diag, call->args[1]->at,
                     "'%s' takes no filter: write where(condition, value, 0)", call->name);
    } else if (call->clause_count > 1) {
        diag_fail_at(c->diag, call->clauses[1].at,
                     "'%s' takes one index: transform along each in a statement of its own",
                     call->name);
    } else if (!kept) {
        diag_fail_at(c->diag, call->clauses->at,
                     "'%s' keeps its index, so '%s' must stand on the left too", call->name,
                     call->clauses->index);
    } else if (s->depth + TRANSFORM_LOOPS > MAX_NESTED_INDICES) {
        diag_fail_at(c->diag, call->at, "at most %d indices may be in use at once",
                     MAX_NESTED_INDICES);
    }
    scope inner = *s;
    inner.in_transform = true;
    inner.depth += TRANSFORM_LOOPS - 1;
    loop terms;
    int number = 0;
    binder b = {.indices = call->clauses, .count = 1, .body = call->args[0], .target = -1};
    b.kept = kept;
    if (!kept || failed(c) || !bind_indices(c, &b, &inner, &terms, &number) ||
        !check_length(c, call, kept, &terms)) {
        return weak_integer(c, 0);
    }
    operand z = lower_any(c, &inner, call->args[0]);
    operand result = strcmp(call->name, "dft") == 0 ? forward(c, &terms, kept, z)
                                                    : inverse(c, &terms, kept, z, call->at);
    check_surroundings(c, s, call, result.value);
    return result;
}
