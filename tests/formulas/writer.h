/* Writes random specs, by expanding the patterns of grammar.h. */
#pragma once

#include "base/random.h"
#include "base/text.h"
#include "tests/formulas/grammar.h"

/* The YAML of a small spec. Its one entry of `tune.shapes`, if any, is the shape to try. */
const char *random_spec(arena *a, rng *random, const family *kind);
