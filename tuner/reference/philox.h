/* Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
 */
#pragma once

#include "tuner/reference/interval.h"

typedef struct {
    uint32_t words[4];
} philox_block;

philox_block philox(philox_block counter, uint64_t key);

/* OP_DRAW, OP_DRAW_EVEN or OP_DRAW_ODD. */
interval philox_draw(op which, interval seed, interval place);
