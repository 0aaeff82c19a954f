/* Follows ranges of input values through a kernel, to see where they may lead its subscripts. */
#pragma once

#include "tuner/reference/graph.h"
#include "tuner/reference/layout.h"

/* Arrays, as bit `number % 64`. */
typedef uint64_t array_set;

static inline array_set array_set_of(int number) {
    return (array_set)1 << (number % 64);
}

/* Only subscripts and bounds that depend on data count: requirements cover the rest. */
typedef struct {
    int faults;          /* subscripts that may leave an array where that is not allowed */
    int overhangs;       /* and those that may where it is */
    array_set steering;  /* the arrays that reach a subscript or a bound */
    array_set keying;    /* a scatter's key, which counts as a subscript that may leave */
    array_set bounding;  /* a bound */
    array_set enclosing; /* both bounds of one loop, as row pointers do */
} survey;

typedef struct surveyor surveyor;

/* `layouts` is by array. */
surveyor *surveyor_create(arena *a, const kernel *k, const shape *s, const layout *layouts);

/* `ranges` holds the caller's values of each input and output. */
survey surveyor_run(surveyor *s, const interval *ranges);
