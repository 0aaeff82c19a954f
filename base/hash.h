/* Content hashes (XXH3, 128 bits) that are the same on every host. */
#pragma once

#include "base/text.h"

typedef struct {
    char hex[33];
} digest;

digest digest_of(const void *data, size_t size);
digest digest_of_string(const char *string);
bool digest_equal(digest a, digest b);

/* Folds `value` into the running hash `seed`, for tables in memory. */
uint64_t hash_mix(uint64_t seed, uint64_t value);
