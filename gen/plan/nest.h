/* Expressions inside loop nests.
 *
 * While it plans, the planner numbers each index by its *level*: how many loops enclose its own.
 * Formulas that differ only in the names of their indices are then equal expressions. */
#pragma once

#include "gen/kernel/kernel.h"

/* The loops around an expression, outermost first. */
typedef struct {
    const loop *loops;
    int depth;
} scope;

scope scope_enter(arena *a, scope around, const loop *loops, int count);
bool scope_equal(scope x, scope y);

/* It points into `s`. */
scope statement_scope(const statement *s);

/* Whether every bound is a size expression. */
bool scope_is_sized(scope s);

/* How often the body of these loops is likely to run; at least 1. A run-time extent never counts
 * as tiny, since one plan serves all its values. */
double scope_trips(arena *a, scope s, const shape *typical);

/* The same for the loop at `level` alone. */
double scope_trips_at(arena *a, scope s, int level, const shape *typical);

bool loop_same_range(const loop *x, const loop *y);

/* Whether `l` runs over all of 0..extent. */
bool loop_covers(const loop *l, const expr *extent);

/* Whether `e` has one value for a whole call, given the values of scalars. */
bool expr_is_uniform(const expr *e);

/* Whether `e` reads an element of an array, or reduces. */
bool expr_is_indirect(const expr *e);

/* Whether `e` is a cumsum or a transform, which ties its reduced index to a kept one. */
bool expr_keeps_index(const expr *e);

/* As expr_rewrite, but `change` is told the (rewritten) loops around each node. */
typedef const expr *(*nest_change)(const expr *e, scope around, void *context);
const expr *nest_rewrite(arena *a, const expr *e, scope around, nest_change change, void *context);

/* Rewrites the bounds and the value of `s`. */
void nest_rewrite_statement(arena *a, statement *s, nest_change change, void *context);

/* Moves `e` from inside `from` loops to inside `to` others, with `with[level]` for each old index.
 */
const expr *nest_move(arena *a, const expr *e, const expr *const *with, int from, int to);

/* The indices of levels 0 to depth - 1. */
const expr **nest_indices(arena *a, int depth);

/* The reduction `e` over the same ranges, with `indices` in the place of its own. */
const expr *reduction_renumber(arena *a, const expr *e, const int *indices);
