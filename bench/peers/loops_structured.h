/* The structured formulas that plain loops can be fast on, in the manner of loops_rows.h. */
#pragma once

#include "bench/peers/loops_grids.h"

KERNEL loops_sharpen(extent H, extent W, input X, output Y) {
#pragma omp parallel for
    FOR (h, H) {
        const float *row = X + h * W * 3, *up = h > 0 ? row - W * 3 : row;
        const float *down = h < H - 1 ? row + W * 3 : row;
        float *out = Y + h * W * 3;
        for (int64_t j = 3; j < 3 * W - 3; j++) {
            out[j] = 5 * row[j] - (up[j] + down[j] + row[j - 3] + row[j + 3]);
        }
        FOR (c, 3) {
            int64_t j = 3 * W - 3 + c;
            out[c] = 4 * row[c] - (up[c] + down[c] + row[c + 3]);
            out[j] = 4 * row[j] - (up[j] + down[j] + row[j - 3]);
        }
    }
}

/* Blends two rows first, which needs no look-ups, and then picks from that one. */
KERNEL loops_resize(extent H, extent W, extent P, extent Q, input X, output Y) {
    int32_t left[Q];
    float across[Q];
    FOR (q, Q) {
        float x = ((float)q + 0.5F) * (float)W / (float)Q - 0.5F;
        left[q] = (int32_t)floorf(x) + 1;
        across[q] = x - floorf(x);
    }
#pragma omp parallel for
    FOR (p, P) {
        float y = ((float)p + 0.5F) * (float)H / (float)P - 0.5F, down = y - floorf(y);
        const float *upper = X + (y < 0 ? 0 : (int64_t)y) * W;
        const float *lower = X + smaller((int64_t)(y + 1), H - 1) * W;
        float line[W + 2];
        FOR (w, W) {
            line[w + 1] = upper[w] + down * (lower[w] - upper[w]);
        }
        line[0] = line[1];
        line[W + 1] = line[W];
        FOR (q, Q) {
            Y[p * Q + q] = line[left[q]] + across[q] * (line[left[q] + 1] - line[left[q]]);
        }
    }
}

KERNEL loops_momentum(extent N, float rate, input gradient, output velocity, output weight) {
#pragma omp parallel for
    FOR (i, N) {
        velocity[i] = 0.875F * velocity[i] + gradient[i] + 0.125F * weight[i];
        weight[i] -= rate * velocity[i];
    }
}

KERNEL loops_cosines(extent N, extent D, input X, input query, output y) {
    float length = 0;
    FOR (d, D) {
        length += query[d] * query[d];
    }
#pragma omp parallel for
    FOR (n, N) {
        float product = 0, squares = 0;
        FOR (d, D) {
            product += X[n * D + d] * query[d];
            squares += X[n * D + d] * X[n * D + d];
        }
        y[n] = product / sqrtf(squares * length);
    }
}
