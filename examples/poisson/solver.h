/* Conjugate gradients for A x = b, where A is the negated seven-point Laplacian on a cube of n^3
 * points, with zeros all around it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const double *b;
    double tolerance; /* of the residual's norm, over that of b */
    int most_steps;

    double *x;
    double *squares; /* the residual's squared norm, at the start and after each step */
    int steps;
} problem;

/* It owns the work arrays for one size, and may solve any number of problems. */
typedef struct solver {
    const char *(*solve)(struct solver *s, problem *p); /* NULL, or what went wrong */
    void (*destroy)(struct solver *s);
} solver;

/* These give NULL and set `why` if they fail. */
solver *cpu_solver(int64_t n, const char **why);
solver *device_solver(int64_t n, const char **why);

static inline bool problem_is_solved(const problem *p) {
    return p->squares[p->steps] <= p->tolerance * p->tolerance * p->squares[0];
}
