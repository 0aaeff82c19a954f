/* A matrix product in BLAS's column-major terms, as the driver describes it to every peer. */
#pragma once

#include "bench/harness/harness.h"

typedef struct {
    bool f64, transpose_a, transpose_b;
    int m, n, k, lda, ldb;
    void *a, *b, *c;
} gemm_job;

static inline gemm_job gemm_job_of(const job *j) {
    /* A row-major product is the column-major one with its operands swapped. */
    int swap = (int)job_integer(j, "swap");
    gemm_job g = {.f64 = job_says(j, "type", "f64"),
                  .transpose_a = job_integer(j, "transpose_a"),
                  .transpose_b = job_integer(j, "transpose_b"),
                  .m = (int)job_integer(j, swap ? "N" : "M"),
                  .n = (int)job_integer(j, swap ? "M" : "N"),
                  .k = (int)job_integer(j, "K"),
                  .a = j->arrays[swap],
                  .b = j->arrays[1 - swap],
                  .c = j->arrays[j->array_count - 1]};
    g.lda = g.transpose_a ? g.k : g.m;
    g.ldb = g.transpose_b ? g.n : g.k;
    return g;
}
