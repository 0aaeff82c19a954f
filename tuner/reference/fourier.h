/* The discrete Fourier transform in double precision, in n log n time at any length. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct {
    double re, im;
} phasor;

typedef struct {
    int64_t length;
    int64_t
        padded; /* a power of two: the length itself, or room for a convolution of that length */
    phasor *roots, *chirp, *filter, *work;
} fourier;

/* The length is at least 1. */
fourier fourier_prepare(arena *a, int64_t length);

/* In place. */
void fourier_run(const fourier *f, phasor *values);
