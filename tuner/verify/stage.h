/* One copy of a kernel's inputs and outputs, each between guard pages. */
#pragma once

#include "base/hash.h"
#include "tuner/verify/dataset.h"
#include "tuner/verify/guard.h"

typedef enum {
    PLACE_UPPER,     /* each array ends at a guard page */
    PLACE_UNALIGNED, /* starts one step of its alignment after one */
    PLACE_LOWER,     /* starts at one */
    PLACE_TIMING,    /* is aligned to a cache line, and is never NULL */
} placement;

/* Zeroed but for `kernel`, it holds nothing. The tables are by array. */
typedef struct {
    const kernel *kernel;
    guarded *mappings;
    void **arrays;
    digest *digests; /* of the inputs as they were made */
    const setting *setting;
    const recipe *recipes; /* what the inputs hold, or NULL */
    placement placement;
} stage;

stage stage_new(arena *a, const kernel *k);
void stage_release(stage *s);

/* Sets the inputs, unless they are in place already, and the outputs. The gaps of a float input
 * get NaN. False if the memory cannot be had. */
bool stage_load(stage *s, const setting *at, const recipe *recipes, placement where);

/* NULL if the inputs and the bytes around each array are as they were loaded, else what is not. */
const char *stage_damage(stage *s, arena *a);
