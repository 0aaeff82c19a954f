/* Values for a kernel's scalar integer and bool inputs that meet its requirements. */
#pragma once

#include "tuner/verify/files.h"

bool array_is_integer_scalar(const array *x);

/* Fills `scalars`, by array. Seed 0 gives the values for timing: `tune.data`'s where the shape
 * allows them, else those that give the most work. Any other seed gives a random valid choice.
 * `files` may be NULL. False if it finds none. */
bool scalars_choose(const kernel *k, const shape *s, const data_files *files, uint64_t seed,
                    int64_t *scalars);
