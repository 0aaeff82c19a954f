/* Size expressions as C for a driver, computing what expr_evaluate does, overflow included. */
#pragma once

#include "gen/kernel/kernel.h"
#include "gen/kernel/memo.h"

/* What the code below relies on; it goes once at the top of the driver. */
extern const char checked_prelude[];

/* Writes into the body of one C function, where sizes and scalars are the parameters that
 * signature.h names under NAMES_DRIVER. */
typedef struct {
    const kernel *kernel;
    text *out;
    memo defined;
} checked_scope;

checked_scope checked_open(const kernel *k, text *out);
void checked_close(checked_scope *scope);

/* Gives a number N, after defining what is still missing of `vN`, the value, and `overN`, which is
 * true if working it out overflowed. Nothing that it writes can trap. */
int checked_value(checked_scope *scope, const expr *e);
