#include "base/hash.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

digest digest_of(const void *data, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(data, size);
    digest result;
    snprintf(result.hex, sizeof result.hex, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return result;
}

digest digest_of_string(const char *string) {
    return digest_of(string, strlen(string));
}

bool digest_equal(digest a, digest b) {
    return strncmp(a.hex, b.hex, sizeof a.hex) == 0;
}

uint64_t hash_mix(uint64_t seed, uint64_t value) {
    rng scrambled_seed = {seed};
    rng both = {rng_next(&scrambled_seed) ^ value};
    return rng_next(&both);
}
