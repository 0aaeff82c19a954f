#include "base/random.h"

uint64_t rng_next(rng *r) {
    r->state += 0x9e3779b97f4a7c15U;
    uint64_t z = r->state;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

int64_t rng_below(rng *r, int64_t limit) {
    return (int64_t)(((unsigned __int128)rng_next(r) * (uint64_t)limit) >> 64);
}

double rng_unit(rng *r) {
    return (double)(rng_next(r) >> 11) * 0x1p-53;
}
