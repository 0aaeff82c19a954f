/* The levels of a machine's memory, and the working set at which each one's bandwidth shows. */
#pragma once

#include "gen/compile/target.h"

enum { MAX_MEMORY_LEVELS = 4 };

typedef struct {
    const char *name; /* "L1", "L2", "L3" or "memory" */
    double capacity;  /* bytes that it holds for all the threads together; INFINITY for memory */
    double footprint; /* bytes that fit it with ease, and do not fit the level before */
    double bandwidth; /* bytes a second, read plus written; 0 until it is measured */
} memory_level;

/* From the nearest cache to memory. A device has only memory. */
typedef struct {
    int count;
    memory_level levels[MAX_MEMORY_LEVELS];
} memory_levels;

/* It times nothing: roofline_levels does. A cache that is too small to tell from the one before it
 * is left out. */
memory_levels machine_levels(const machine *m, const target *t, int threads);
