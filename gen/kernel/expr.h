/* Typed, immutable expression graphs: values, subscripts, extents and ranges alike.
 *
 * A *size expression* uses only integer and bool operations on constants, sizes and scalar integer
 * inputs, so it has one value for a whole call. */
#pragma once

#include "base/diag.h"
#include "gen/kernel/op.h"
#include "gen/kernel/type.h"

typedef struct expr expr;

/* `index` runs from `start` up to but not including `end`, and not at all if end <= start. The
 * bounds are i64, and may use the loops around and before this one, and integer arrays. */
typedef struct {
    int index;
    const expr *start, *end;
} loop;

struct expr {
    op op;
    value_type type;
    int id;          /* which size, index or array */
    int64_t integer; /* an integer or bool constant; a u64 as its bits */
    double real;     /* a float constant, already rounded to its type */
    int arg_count;
    const expr *const *args;

    /* OP_LOAD: bit d is set if subscript d may leave the array. The read then follows the array's
     * boundary word. With none (the unchosen side of a `where`), it gives 0 and touches nothing. */
    unsigned outside;

    /* OP_REDUCE, outermost loop first. */
    reduction reduction;
    int loop_count;
    const loop *loops;

    uint64_t hash;  /* of the structure; set by the constructors */
    int64_t weight; /* nodes if written out as a tree, saturating; set by the constructors */
};

/* Constants take any type. An integer wraps to it; a real is cast to it. */
const expr *expr_integer(arena *a, value_type type, int64_t value);
const expr *expr_real(arena *a, value_type type, double value);
const expr *expr_i64(arena *a, int64_t value);
const expr *expr_size(arena *a, int size);
const expr *expr_index(arena *a, int index);
const expr *expr_load(arena *a, value_type type, int array, const expr *const *subscripts, int rank,
                      unsigned outside);
const expr *expr_reduce(arena *a, reduction kind, const loop *loops, int loop_count,
                        const expr *body);

/* These infer the result's type. They fold integer and bool constants (except where i64 arithmetic
 * overflows, so that a size check still sees it), casts of constants, and identities such as
 * x + 0, x * 1 and (x + 1) - 1 on integers. An i64 sum becomes ordered multiples of distinct
 * terms, then a constant. They never change what a float expression gives. */
const expr *expr_unary(arena *a, op o, const expr *x);
const expr *expr_binary(arena *a, op o, const expr *x, const expr *y);
const expr *expr_where(arena *a, const expr *condition, const expr *x, const expr *y);
const expr *expr_convert(arena *a, op cast_or_bitcast, value_type type, const expr *x);

/* A copy of `model` over other arguments and loops, folded again. */
const expr *expr_rebuild(arena *a, const expr *model, const expr *const *args, const loop *loops);

/* Whether rebuilding left only a size, index, load or reduction from among the new arguments, as
 * (i + 1) - 1 does. A rewrite has met that part already, and must not change it again. */
bool expr_folded_to_part(const expr *model, const expr *rebuilt);

bool expr_equal(const expr *x, const expr *y);
bool expr_is_integer(const expr *e, int64_t value);
bool expr_is_index(const expr *e, int index);

/* Whether `e` has one value for a whole call, found without floats or arrays. Of loads, only those
 * with no subscripts count, which the caller must keep to inputs. */
bool is_size_expression(const expr *e);

/* Whether `e` is a part of a Fourier transform, and whether one occurs in it. */
bool expr_is_transform(const expr *e);
bool expr_has_transform(const expr *e);

/* Visits `e` and, while `visit` returns true for a node, its loop bounds and arguments. A large
 * node that is shared is visited only the first time that it is met. */
void expr_walk(const expr *e, bool (*visit)(const expr *e, void *context), void *context);

/* Whether a node with this op (OP_SIZE, OP_INDEX or OP_LOAD) and id occurs; any id if -1. */
bool expr_uses(const expr *e, op leaf, int id);
bool loop_uses(const loop *l, op leaf, int id); /* in its bounds */
bool loops_use(const loop *loops, int count, op leaf, int id);

/* Whether `test` holds for some node. */
bool expr_contains(const expr *e, bool (*test)(const expr *e));

/* Rebuilds from the leaves up, passing each rebuilt node through `change`, a shared one once. */
const expr *expr_rewrite(arena *a, const expr *e,
                         const expr *(*change)(arena *a, const expr *e, void *context),
                         void *context);

/* Puts `with[i]` for each index i < count whose entry is not NULL, all at once. */
const expr *expr_substitute(arena *a, const expr *e, const expr *const *with, int count);

/* Splits an i64 expression as `step * index + rest`, where neither part uses the index. False if it
 * is not of that form. */
bool expr_linear(arena *a, const expr *e, int index, const expr **step, const expr **rest);

/* Values for the leaves; a table may be NULL if no such leaf occurs. */
typedef struct {
    const int64_t *sizes;
    const int64_t *scalars; /* by array */
    const int64_t *indices;
} bindings;

/* Evaluates integer and bool operations over `values`. False if i64 arithmetic overflows, or the
 * expression reads an array, reduces or uses floats. `and`, `or` and `where` are lazy. */
bool expr_evaluate(const expr *e, const bindings *values, int64_t *result);
