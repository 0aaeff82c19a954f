/* The words that a generated header cannot use as names. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Whether `name` is a keyword of C or C++, or a type that prototypes name. */
bool is_c_keyword(arena *a, const char *name);
