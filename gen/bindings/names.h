/* The user's names, changed as little as another language needs. */
#pragma once

#include "gen/kernel/kernel.h"

typedef struct {
    const char *reserved; /* with a space before each, and a comma after */
    size_t longest;
    bool ignores_case;
} name_rules;

/* Distinct names that the rules allow, in the order of the wishes. A wish that needs no change is
 * met. Others get `_`, `_2`, `_3` and so on, and one that starts with `_` gets `arg` before it. */
const char **names_assign(arena *a, const name_rules *rules, const char *const *wishes, int count);

/* Those of a kernel's sizes, and then of its inputs and outputs. */
const char **names_of_parameters(arena *a, const name_rules *rules, const kernel *k);

/* For each kernel NAME and NAME_variant, and for each packed input of it NAME_pack_ARRAY and
 * NAME_pack_ARRAY_size. Adds them to a list that ARENA_PUSH grows. */
void names_add_functions(arena *a, const kernel *k, const char ***list, int *count);
