/* Writes random specs, by expanding the patterns of grammar.h. */
#pragma once

#include "base/random.h"
#include "base/text.h"
#include "tests/formulas/grammar.h"

/* The YAML of a spec. Its one entry of `tune.shapes`, if any, is the shape to try, at which the
 * product of the sizes is at most `most_points`. */
const char *random_spec(arena *a, rng *random, const family *kind, double most_points);
