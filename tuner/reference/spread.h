/* Folds a long range of terms in pieces on all cores. The result does not depend on their number.
 */
#pragma once

#include "tuner/reference/evaluator.h"
#include "tuner/reference/fold.h"

/* Adds the terms from `start` to `end` to `part`, with a reference of its own. False on doubt. */
typedef bool (*piece_folder)(const void *context, reference *own, int64_t start, int64_t end,
                             fold *part);

/* Goes on with `total`, which `fold_can_merge`. False if any piece is in doubt. */
bool spread_fold(reference *r, fold *total, int64_t start, int64_t end, piece_folder add,
                 const void *context);
