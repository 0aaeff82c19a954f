/* The element-wise, reducing and pairwise kernels as a C programmer would write them. Each takes
 * its sizes, which are constants where it is inlined, and then its arrays. */
#pragma once

#include <math.h>
#include <stdint.h>

#define KERNEL static inline __attribute__((always_inline)) void
#define FOR(i, count) for (int64_t i = 0; (i) < (count); (i)++)

typedef int64_t extent;
typedef const float *restrict input;
typedef float *restrict output;

KERNEL loops_saxpy(extent N, float a, input x, output y) {
#pragma omp parallel for
    FOR (i, N) {
        y[i] += a * x[i];
    }
}

/* (1 + tanh(u)) / 2 as a sigmoid, because libm has a vector exp that the compiler knows. */
KERNEL loops_gelu(extent M, extent N, input X, input bias, output Y) {
#pragma omp parallel for
    FOR (m, M) {
        FOR (n, N) {
            float h = X[m * N + n] + bias[n];
            Y[m * N + n] = h / (1 + expf(-1.5957691F * (h + 0.044715F * h * h * h)));
        }
    }
}

KERNEL loops_sum(extent N, input x, output total) {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    FOR (i, N) {
        sum += x[i];
    }
    *total = sum;
}

KERNEL loops_column_sum(extent M, extent N, input X, output totals) {
    FOR (n, N) {
        totals[n] = 0;
    }
#pragma omp parallel for reduction(+ : totals[ : N])
    FOR (m, M) {
        FOR (n, N) {
            totals[n] += X[m * N + n];
        }
    }
}

KERNEL loops_argmax(extent M, extent N, input X, int32_t *restrict place) {
#pragma omp parallel for
    FOR (m, M) {
        float top = X[m * N];
        int32_t best = 0;
        FOR (n, N) {
            if (X[m * N + n] > top) {
                top = X[m * N + n];
                best = (int32_t)n;
            }
        }
        place[m] = best;
    }
}

KERNEL loops_cumsum(extent M, extent N, input X, output Y) {
#pragma omp parallel for
    FOR (m, M) {
        float sum = 0;
        FOR (n, N) {
            sum += X[m * N + n];
            Y[m * N + n] = sum;
        }
    }
}

static inline float row_mean(extent N, input x) {
    float sum = 0;
    FOR (n, N) {
        sum += x[n];
    }
    return sum / (float)N;
}

static inline float row_mean_square(extent N, input x, float centre) {
    float sum = 0;
    FOR (n, N) {
        sum += (x[n] - centre) * (x[n] - centre);
    }
    return sum / (float)N;
}

static inline float row_max(extent N, input x) {
    float top = x[0];
    FOR (n, N) {
        top = x[n] > top ? x[n] : top;
    }
    return top;
}

static inline void row_softmax(extent N, input x, output y) {
    float top = row_max(N, x), total = 0;
    FOR (n, N) {
        y[n] = expf(x[n] - top);
        total += y[n];
    }
    FOR (n, N) {
        y[n] /= total;
    }
}

KERNEL loops_variance(extent M, extent N, input X, output spread) {
#pragma omp parallel for
    FOR (m, M) {
        spread[m] = row_mean_square(N, X + m * N, row_mean(N, X + m * N));
    }
}

KERNEL loops_softmax(extent M, extent N, input X, output Y) {
#pragma omp parallel for
    FOR (m, M) {
        row_softmax(N, X + m * N, Y + m * N);
    }
}

KERNEL loops_layer_norm(extent M, extent N, input X, input gain, input bias, output Y) {
#pragma omp parallel for
    FOR (m, M) {
        float centre = row_mean(N, X + m * N);
        float scale = 1 / sqrtf(row_mean_square(N, X + m * N, centre) + 1e-5F);
        FOR (n, N) {
            Y[m * N + n] = (X[m * N + n] - centre) * scale * gain[n] + bias[n];
        }
    }
}

KERNEL loops_rms_norm(extent M, extent N, input X, input gain, output Y) {
#pragma omp parallel for
    FOR (m, M) {
        float scale = 1 / sqrtf(row_mean_square(N, X + m * N, 0) + 1e-5F);
        FOR (n, N) {
            Y[m * N + n] = X[m * N + n] * scale * gain[n];
        }
    }
}

KERNEL loops_log_sum_exp(extent M, extent N, input X, output y) {
#pragma omp parallel for
    FOR (m, M) {
        float top = row_max(N, X + m * N), total = 0;
        FOR (n, N) {
            total += expf(X[m * N + n] - top);
        }
        y[m] = top + logf(total);
    }
}

static inline float squared_distance(extent D, input a, input b) {
    float sum = 0;
    FOR (d, D) {
        sum += (a[d] - b[d]) * (a[d] - b[d]);
    }
    return sum;
}

KERNEL loops_distances(extent M, extent N, extent D, input A, input B, output distance) {
#pragma omp parallel for
    FOR (i, M) {
        FOR (j, N) {
            distance[i * N + j] = sqrtf(squared_distance(D, A + i * D, B + j * D));
        }
    }
}

KERNEL loops_nearest_centroid(extent N, extent K, extent D, input points, input centroids,
                              int32_t *restrict label) {
#pragma omp parallel for
    FOR (i, N) {
        float least = 0;
        int32_t best = 0;
        FOR (c, K) {
            float distance = squared_distance(D, points + i * D, centroids + c * D);
            if (c == 0 || distance < least) {
                least = distance;
                best = (int32_t)c;
            }
        }
        label[i] = best;
    }
}

KERNEL loops_nbody(extent N, input x, input y, input z, input mass, output ax, output ay,
                   output az) {
#pragma omp parallel for
    FOR (i, N) {
        float sx = 0, sy = 0, sz = 0;
        FOR (j, N) {
            float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01F);
            float pull = mass[j] * inverse * inverse * inverse;
            sx += dx * pull;
            sy += dy * pull;
            sz += dz * pull;
        }
        ax[i] = sx;
        ay[i] = sy;
        az[i] = sz;
    }
}

KERNEL loops_min_plus(extent M, extent N, extent K, input A, input B, output C) {
#pragma omp parallel for
    FOR (m, M) {
        FOR (n, N) {
            C[m * N + n] = A[m * K] + B[n];
        }
        FOR (k, K) {
            FOR (n, N) {
                float path = A[m * K + k] + B[k * N + n];
                C[m * N + n] = path < C[m * N + n] ? path : C[m * N + n];
            }
        }
    }
}

KERNEL loops_attention(extent H, extent T, extent D, input Q, input K, input V, output Y) {
#pragma omp parallel for
    FOR (row, H * T) {
        int64_t head = row / T * T * D;
        float scores[T], weights[T];
        FOR (j, T) {
            float sum = 0;
            FOR (d, D) {
                sum += Q[row * D + d] * K[head + j * D + d];
            }
            scores[j] = sum / sqrtf((float)D);
        }
        row_softmax(T, scores, weights);
        FOR (d, D) {
            Y[row * D + d] = 0;
        }
        FOR (j, T) {
            FOR (d, D) {
                Y[row * D + d] += weights[j] * V[head + j * D + d];
            }
        }
    }
}

KERNEL loops_matvec_i8(extent N, extent B, const int8_t *W, input scale, input x, output y) {
#pragma omp parallel for
    FOR (n, N) {
        float total = 0;
        FOR (b, B) {
            FOR (j, 32) {
                total += (float)W[(n * B + b) * 32 + j] * scale[n * B + b] * x[b * 32 + j];
            }
        }
        y[n] = total;
    }
}

KERNEL loops_matvec_q4(extent N, extent B, const uint8_t *W, input scale, input x, output y) {
#pragma omp parallel for
    FOR (n, N) {
        float total = 0;
        FOR (b, B) {
            FOR (j, 16) {
                int pair = W[(n * B + b) * 16 + j];
                total += scale[n * B + b] * ((float)((pair & 15) - 8) * x[b * 32 + 2 * j] +
                                             (float)((pair >> 4) - 8) * x[b * 32 + 2 * j + 1]);
            }
        }
        y[n] = total;
    }
}
