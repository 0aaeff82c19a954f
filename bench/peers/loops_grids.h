/* The layout changes, stencils and convolutions, in the manner of loops_rows.h. */
#pragma once

#include "bench/peers/loops_rows.h"

#include <float.h>

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* In square tiles, so that both arrays use whole cache lines. */
KERNEL loops_transpose(extent M, extent N, input X, output Y) {
    enum { TILE = 8 };
#pragma omp parallel for
    for (int64_t n0 = 0; n0 < N; n0 += 2 * TILE) {
        for (int64_t m0 = 0; m0 < M; m0 += TILE) {
            FOR (n, smaller(2 * TILE, N - n0)) {
                FOR (m, smaller(TILE, M - m0)) {
                    Y[(n0 + n) * M + m0 + m] = X[(m0 + m) * N + n0 + n];
                }
            }
        }
    }
}

KERNEL loops_aos_to_soa(extent N, input points, output x, output y, output z) {
#pragma omp parallel for
    FOR (i, N) {
        x[i] = points[3 * i];
        y[i] = points[3 * i + 1];
        z[i] = points[3 * i + 2];
    }
}

KERNEL loops_nchw_to_nhwc(extent N, extent C, extent H, extent W, input X, output Y) {
    FOR (n, N) {
        loops_transpose(C, H * W, X + n * C * H * W, Y + n * C * H * W);
    }
}

KERNEL loops_stencil1d(extent N, extent R, input x, input taps, output y) {
#pragma omp parallel for
    FOR (i, N) {
        float sum = 0;
        FOR (r, R) {
            sum += x[i + r] * taps[r];
        }
        y[i] = sum;
    }
}

KERNEL loops_stencil2d(extent H, extent W, input U, output V) {
#pragma omp parallel for
    FOR (y, H) {
        const float *row = U + y * W, *up = y > 0 ? row - W : row;
        const float *down = y < H - 1 ? row + W : row;
        float *out = V + y * W;
        out[0] = 0.625F * row[0] + 0.125F * (up[0] + down[0] + row[1]);
        for (int64_t x = 1; x < W - 1; x++) {
            out[x] = 0.5F * row[x] + 0.125F * (up[x] + down[x] + row[x - 1] + row[x + 1]);
        }
        out[W - 1] = 0.625F * row[W - 1] + 0.125F * (up[W - 1] + down[W - 1] + row[W - 2]);
    }
}

KERNEL loops_stencil3d(extent D, extent H, extent W, input U, output V) {
    float zeros[W];
    FOR (x, W) {
        zeros[x] = 0;
    }
#pragma omp parallel for
    FOR (z, D) {
        FOR (y, H) {
            const float *row = U + (z * H + y) * W;
            const float *a = z > 0 ? row - H * W : zeros, *b = z < D - 1 ? row + H * W : zeros;
            const float *c = y > 0 ? row - W : zeros, *d = y < H - 1 ? row + W : zeros;
            float *out = V + (z * H + y) * W;
            out[0] = 6 * row[0] - (a[0] + b[0] + c[0] + d[0] + row[1]);
            for (int64_t x = 1; x < W - 1; x++) {
                out[x] = 6 * row[x] - (a[x] + b[x] + c[x] + d[x] + row[x - 1] + row[x + 1]);
            }
            out[W - 1] = 6 * row[W - 1] - (a[W - 1] + b[W - 1] + c[W - 1] + d[W - 1] + row[W - 2]);
        }
    }
}

static inline float box_sum(input corner, extent stride) {
    float sum = 0;
    FOR (r, 3) {
        sum += corner[r * stride] + corner[r * stride + 1] + corner[r * stride + 2];
    }
    return sum;
}

KERNEL loops_blur(extent H, extent W, input image, output blurred) {
#pragma omp parallel for
    FOR (y, H) {
        FOR (x, W) {
            blurred[y * W + x] = box_sum(image + y * (W + 2) + x, W + 2) * (1.0F / 9);
        }
    }
}

/* In strips of rows, so that the products of the gradients stay in the cache. */
KERNEL loops_harris(extent H, extent W, input image, output response) {
    enum { STRIP = 16 };
#pragma omp parallel for
    for (int64_t top = 0; top < H; top += STRIP) {
        int64_t rows = smaller(STRIP, H - top), stride = W + 2;
        float xx[(STRIP + 2) * stride], yy[(STRIP + 2) * stride], xy[(STRIP + 2) * stride];
        FOR (y, rows + 2) {
            const float *a = image + (top + y) * (W + 4), *b = a + W + 4, *c = b + W + 4;
            FOR (x, stride) {
                float gx = a[x + 2] - a[x] + 2 * (b[x + 2] - b[x]) + c[x + 2] - c[x];
                float gy = c[x] - a[x] + 2 * (c[x + 1] - a[x + 1]) + c[x + 2] - a[x + 2];
                xx[y * stride + x] = gx * gx;
                yy[y * stride + x] = gy * gy;
                xy[y * stride + x] = gx * gy;
            }
        }
        FOR (y, rows) {
            FOR (x, W) {
                float sxx = box_sum(xx + y * stride + x, stride);
                float syy = box_sum(yy + y * stride + x, stride);
                float sxy = box_sum(xy + y * stride + x, stride);
                response[(top + y) * W + x] =
                    sxx * syy - sxy * sxy - 0.04F * (sxx + syy) * (sxx + syy);
            }
        }
    }
}

#define WINDOW_SIZES extent R, extent S, extent STRIDE, extent PAD, extent P, extent Q

/* The taps `tap` of output place `place` that fall inside an image `length` long. */
#define FOR_INSIDE(tap, taps, place, length)                                                       \
    for (int64_t tap = -smaller(0, STRIDE * (place) - PAD);                                        \
         tap < smaller(taps, (length) + PAD - STRIDE * (place)); tap++)

static inline void fill(output values, extent count, float value) {
    FOR (i, count) {
        values[i] = value;
    }
}

KERNEL loops_conv2d_nchw(extent N, extent C, extent H, extent W, extent K, WINDOW_SIZES, input X,
                         input filters, output Y) {
#pragma omp parallel for
    FOR (row, N * K * P) {
        int64_t n = row / P / K, k = row / P % K, p = row % P;
        fill(Y + row * Q, Q, 0);
        FOR (c, C) {
            FOR_INSIDE (r, R, p, H) {
                const float *line = X + ((n * C + c) * H + STRIDE * p + r - PAD) * W;
                FOR (s, S) {
                    float weight = filters[((k * C + c) * R + r) * S + s];
                    int64_t first = s < PAD ? (PAD - s + STRIDE - 1) / STRIDE : 0;
                    int64_t end = smaller(Q, (W - 1 + PAD - s) / STRIDE + 1);
                    for (int64_t q = first; q < end; q++) {
                        Y[row * Q + q] += line[STRIDE * q + s - PAD] * weight;
                    }
                }
            }
        }
    }
}

/* Each pixel under the window of output pixel `pixel`, in a channels-last image X. */
#define FOR_WINDOW(pixel)                                                                          \
    FOR_INSIDE (r, R, (pixel) / Q % P, H)                                                          \
        FOR_INSIDE (s, S, (pixel) % Q, W)
#define WINDOW_PIXEL(pixel)                                                                        \
    (X + (((pixel) / Q / P * H + STRIDE * ((pixel) / Q % P) + r - PAD) * W +                       \
          STRIDE * ((pixel) % Q) + s - PAD) *                                                      \
             C)

KERNEL loops_conv2d_nhwc(extent N, extent C, extent H, extent W, extent K, WINDOW_SIZES, input X,
                         input filters, output Y) {
#pragma omp parallel for
    FOR (pixel, N * P * Q) {
        fill(Y + pixel * K, K, 0);
        FOR_WINDOW (pixel) {
            const float *channels = WINDOW_PIXEL(pixel);
            FOR (c, C) {
                FOR (k, K) {
                    Y[pixel * K + k] += channels[c] * filters[((r * S + s) * C + c) * K + k];
                }
            }
        }
    }
}

KERNEL loops_depthwise(extent N, extent C, extent H, extent W, WINDOW_SIZES, input X, input filters,
                       output Y) {
#pragma omp parallel for
    FOR (pixel, N * P * Q) {
        fill(Y + pixel * C, C, 0);
        FOR_WINDOW (pixel) {
            const float *channels = WINDOW_PIXEL(pixel);
            FOR (c, C) {
                Y[pixel * C + c] += channels[c] * filters[(r * S + s) * C + c];
            }
        }
    }
}

KERNEL loops_max_pool(extent N, extent C, extent H, extent W, WINDOW_SIZES, input X, output Y) {
#pragma omp parallel for
    FOR (pixel, N * P * Q) {
        fill(Y + pixel * C, C, -FLT_MAX);
        FOR_WINDOW (pixel) {
            const float *channels = WINDOW_PIXEL(pixel);
            FOR (c, C) {
                Y[pixel * C + c] = channels[c] > Y[pixel * C + c] ? channels[c] : Y[pixel * C + c];
            }
        }
    }
}
