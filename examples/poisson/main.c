/* usage: poisson N [cpu|opencl]
 * Solves a Poisson equation on the unit cube with N^3 inner points, and compares the result with
 * the known solution. That is a product of parabolas, for which the stencil is exact. */
#include "solver.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LARGEST = 4096, STEPS_A_POINT = 10, STEPS_A_LINE = 10 };

static const double TOLERANCE = 1e-10;

static double parabola(int64_t n, int64_t place) {
    double t = (double)(place + 1) / (double)(n + 1);
    return 4 * t * (1 - t);
}

static void fill_source(int64_t n, double *b) {
    double spacing = 1 / (double)(n + 1);
    for (int64_t i = 0; i < n * n * n; i++) {
        double u = parabola(n, i % n), v = parabola(n, i / n % n), w = parabola(n, i / n / n);
        b[i] = 8 * spacing * spacing * (u * v + v * w + w * u);
    }
}

static double largest_error(int64_t n, const double *x) {
    double largest = 0;
    for (int64_t i = 0; i < n * n * n; i++) {
        double exact = parabola(n, i % n) * parabola(n, i / n % n) * parabola(n, i / n / n);
        largest = fmax(largest, fabs(x[i] - exact));
    }
    return largest;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static const char *run(solver *s, int64_t n, problem *p) {
    problem first_step = *p; /* builds a device's programs, outside the timing */
    first_step.most_steps = 1;
    const char *why = s->solve(s, &first_step);
    double start = seconds();
    if (why || (why = s->solve(s, p))) {
        return why;
    }
    double elapsed = seconds() - start;
    for (int step = 0; step < p->steps; step += STEPS_A_LINE) {
        printf("step %d: residual %.9e\n", step, sqrt(p->squares[step]));
    }
    printf("%d steps of %.3g ms, residual %.3e, largest error %.3e\n", p->steps,
           1e3 * elapsed / p->steps, sqrt(p->squares[p->steps]), largest_error(n, p->x));
    return problem_is_solved(p) ? NULL : "it did not converge";
}

static solver *choose_solver(const char *name, int64_t n, const char **why) {
#ifdef POISSON_OPENCL
    if (strcmp(name, "opencl") == 0) {
        return device_solver(n, why);
    }
#endif
    *why = "the solvers are cpu and, if it is built with -DPOISSON_OPENCL=ON, opencl";
    return strcmp(name, "cpu") == 0 ? cpu_solver(n, why) : NULL;
}

int main(int argc, char **argv) {
    char *end = NULL;
    int64_t n = argc == 2 || argc == 3 ? strtoll(argv[1], &end, 10) : 0;
    if (n < 1 || n > LARGEST || *end) {
        fprintf(stderr, "usage: poisson N [cpu|opencl], with N from 1 to %d\n", LARGEST);
        return 2;
    }
    const char *why = "out of memory";
    double *b = malloc(sizeof(double) * n * n * n);
    problem p = {.b = b, .tolerance = TOLERANCE, .most_steps = STEPS_A_POINT * (int)n};
    p.x = malloc(sizeof(double) * n * n * n);
    p.squares = malloc(sizeof(double) * (p.most_steps + 1));
    solver *s = b && p.x && p.squares ? choose_solver(argc == 3 ? argv[2] : "cpu", n, &why) : NULL;
    if (s) {
        fill_source(n, b);
        why = run(s, n, &p);
        s->destroy(s);
    }
    if (why) {
        fprintf(stderr, "poisson: %s\n", why);
    }
    free(b);
    free(p.x);
    free(p.squares);
    return why ? 1 : 0;
}
