/* Radix 2, and Bluestein's convolution for other lengths. */
#include "tuner/reference/fourier.h"

#include <math.h>

/* exp(-2 pi i turns / period) */
static phasor root(int64_t turns, int64_t period) {
    const long double angle = -2 * M_PIl * (long double)turns / (long double)period;
    const double head = (double)angle;
    const double tail = (double)(angle - head);
    return (phasor){cos(head) - (tail * sin(head)), sin(head) + (tail * cos(head))};
}

static phasor times(phasor x, phasor y) {
    return (phasor){(x.re * y.re) - (x.im * y.im), (x.re * y.im) + (x.im * y.re)};
}

static phasor conjugate(phasor x) {
    return (phasor){x.re, -x.im};
}

static void reverse_bits(phasor *x, int64_t n) {
    for (int64_t i = 1, mirror = 0; i < n; i++) {
        int64_t bit = n / 2;
        for (; mirror & bit; bit /= 2) {
            mirror ^= bit;
        }
        mirror |= bit;
        if (i < mirror) {
            const phasor kept = x[i];
            x[i] = x[mirror];
            x[mirror] = kept;
        }
    }
}

/* The roots of each pass lie together, from roots[half] on. */
static void run_padded(const fourier *f, phasor *x) {
    reverse_bits(x, f->padded);
    for (int64_t half = 1; half < f->padded; half *= 2) {
        for (phasor *low = x; low < x + f->padded; low += 2 * half) {
            for (int64_t k = 0; k < half; k++) {
                const phasor turned = times(low[half + k], f->roots[half + k]);
                low[half + k] = (phasor){low[k].re - turned.re, low[k].im - turned.im};
                low[k] = (phasor){low[k].re + turned.re, low[k].im + turned.im};
            }
        }
    }
}

static void prepare_convolution(arena *a, fourier *f) {
    f->chirp = ARENA_NEW(a, phasor, f->length);
    f->filter = ARENA_NEW(a, phasor, f->padded);
    f->work = ARENA_NEW(a, phasor, f->padded);
    const double scale = 1 / (double)f->padded;
    for (int64_t j = 0, square = 0; j < f->length; j++) {
        f->chirp[j] = root(square, 2 * f->length);
        f->filter[j] = (phasor){f->chirp[j].re * scale, -f->chirp[j].im * scale};
        f->filter[(f->padded - j) % f->padded] = f->filter[j];
        square = (square + (2 * j) + 1) % (2 * f->length);
    }
    run_padded(f, f->filter);
}

fourier fourier_prepare(arena *a, int64_t length) {
    fourier f = {.length = length, .padded = 1};
    while (f.padded != length && f.padded < (2 * length) - 1) {
        f.padded *= 2;
    }
    f.roots = ARENA_NEW(a, phasor, f.padded);
    for (int64_t half = 1; half < f.padded; half *= 2) {
        for (int64_t k = 0; k < half; k++) {
            f.roots[half + k] = k % 2 || half == 1 ? root(k, 2 * half) : f.roots[(half + k) / 2];
        }
    }
    if (f.padded != length) {
        prepare_convolution(a, &f);
    }
    return f;
}

void fourier_run(const fourier *f, phasor *values) {
    if (f->padded == f->length) {
        run_padded(f, values);
        return;
    }
    for (int64_t j = 0; j < f->padded; j++) {
        f->work[j] = j < f->length ? times(values[j], f->chirp[j]) : (phasor){0, 0};
    }
    run_padded(f, f->work);
    for (int64_t j = 0; j < f->padded; j++) {
        f->work[j] = conjugate(times(f->work[j], f->filter[j]));
    }
    run_padded(f, f->work);
    for (int64_t k = 0; k < f->length; k++) {
        values[k] = times(conjugate(f->work[k]), f->chirp[k]);
    }
}
