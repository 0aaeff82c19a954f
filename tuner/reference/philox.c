#include "tuner/reference/philox.h"

enum { ROUNDS = 10 };

philox_block philox(philox_block counter, uint64_t key) {
    for (uint32_t round = 0; round < ROUNDS; round++) {
        const uint32_t *w = counter.words;
        const uint64_t first = (uint64_t)0xD2511F53 * w[0];
        const uint64_t second = (uint64_t)0xCD9E8D57 * w[2];
        const uint32_t low_key = (uint32_t)key + (round * 0x9E3779B9);
        const uint32_t high_key = (uint32_t)(key >> 32) + (round * 0xBB67AE85);
        counter = (philox_block){{(uint32_t)(second >> 32) ^ w[1] ^ low_key, (uint32_t)second,
                                  (uint32_t)(first >> 32) ^ w[3] ^ high_key, (uint32_t)first}};
    }
    return counter;
}

interval philox_draw(op which, interval seed, interval place) {
    if (seed.first != seed.last || place.first != place.last) {
        return interval_anything(TYPE_U32);
    }
    const uint64_t block = (uint64_t)place.first / 4;
    const uint64_t own = (uint64_t)place.first % 4;
    const uint64_t word = which == OP_DRAW ? own : own - (own % 2) + (which == OP_DRAW_ODD);
    const philox_block counter = {{(uint32_t)block, (uint32_t)(block >> 32), 0, 0}};
    return interval_integer(philox(counter, (uint64_t)seed.first).words[word]);
}
