/* Sums whose terms a kernel may regroup, as `(a * b) * c` into `(a * c) * b`. The reference follows
 * the formula, so the two agree only on data whose partial products neither overflow nor underflow.
 */
#pragma once

#include "gen/kernel/kernel.h"

/* Whether some sum's term is a product with a divisor, or that of two operands with a further
 * factor. A temporary counts as its formula. */
bool kernel_may_regroup(const kernel *k);
