/* Calls the library that `copt-gen specs/matmul.yaml` writes, and checks its answers. */
#include "matmul.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds_now(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Small whole numbers, so that every order of summation gives exactly the same answer. */
static void fill(float *values, int64_t count, uint32_t seed) {
    for (int64_t i = 0; i < count; i++) {
        seed = seed * 1664525U + 1013904223U;
        values[i] = (float)(seed >> 29) - 4;
    }
}

static bool is_product(int64_t M, int64_t N, int64_t K, const float *A, const float *B,
                       const float *C) {
    float *row = calloc((size_t)N, sizeof *row);
    bool same = row != NULL;
    for (int64_t m = 0; same && m < M; m++) {
        for (int64_t k = 0; k < K; k++) {
            for (int64_t n = 0; n < N; n++) {
                row[n] += A[m * K + k] * B[k * N + n];
            }
        }
        for (int64_t n = 0; n < N; n++) {
            same = same && C[m * N + n] == row[n];
            row[n] = 0;
        }
    }
    free(row);
    return same;
}

static double gigaflops(int64_t M, int64_t N, int64_t K, const float *A, const float *B, float *C) {
    double start = seconds_now();
    double calls = 0;
    while (seconds_now() - start < 0.2) {
        matmul(M, N, K, A, B, C);
        calls++;
    }
    return 2e-9 * (double)(M * N * K) * calls / (seconds_now() - start);
}

static bool multiply(int64_t M, int64_t N, int64_t K, float *A, float *B, float *C) {
    fill(A, M * K, 1);
    fill(B, K * N, 2);
    int status = matmul(M, N, K, A, B, C);
    if (status != 0) {
        fprintf(stderr, "matmul: %s\n", copt_strerror(status));
        return false;
    }
    bool right = is_product(M, N, K, A, B, C);
    printf("%d x %d x %d: %s, %.1f GFLOP/s\n  %s\n", (int)M, (int)N, (int)K,
           right ? "right" : "WRONG", gigaflops(M, N, K, A, B, C), matmul_variant(M, N, K));
    return right;
}

static bool try_shape(int64_t M, int64_t N, int64_t K) {
    float *A = calloc((size_t)(M * K), sizeof *A);
    float *B = calloc((size_t)(K * N), sizeof *B);
    float *C = calloc((size_t)(M * N), sizeof *C);
    bool right = A && B && C && multiply(M, N, K, A, B, C);
    free(A);
    free(B);
    free(C);
    return right;
}

int main(void) {
    bool right = try_shape(1024, 1024, 1024) && try_shape(64, 64, 64) && try_shape(123, 457, 89);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
