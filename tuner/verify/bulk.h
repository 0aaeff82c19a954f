/* Passes over whole arrays, on all cores where they are large. */
#pragma once

#include "base/hash.h"
#include "tuner/verify/recipe.h"

/* recipe_make, for every offset. */
void bulk_make(const recipe *r, const layout *l, void *out);

digest bulk_digest(const void *data, size_t size);
