#include "gradients.h"
#include "solver.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    STAGGER = 168, /* elements, so that equal subscripts do not meet in one set of a cache */
};

typedef struct {
    solver base;
    int64_t n;
    double *memory, *r, *p;
} cpu;

static const char *solve(solver *s, problem *given) {
    cpu *c = (cpu *)s;
    given->steps = 0;
    int status = start(c->n * c->n * c->n, given->b, given->x, c->r, c->p, given->squares);
    while (status == 0 && given->steps < given->most_steps && !problem_is_solved(given)) {
        double squares = given->squares[given->steps];
        status = iterate(c->n, given->x, c->r, c->p, &squares);
        given->squares[++given->steps] = squares;
    }
    return status == 0 ? NULL : copt_strerror(status);
}

static void destroy(solver *s) {
    free(((cpu *)s)->memory);
    free(s);
}

solver *cpu_solver(int64_t n, const char **why) {
    size_t length = (n * n * n + 7) / 8 * 8 + STAGGER;
    size_t bytes = (2 * length * sizeof(double) / HUGE_PAGE_BYTES + 1) * HUGE_PAGE_BYTES;
    double *memory = aligned_alloc(HUGE_PAGE_BYTES, bytes);
    cpu *c = memory ? malloc(sizeof *c) : NULL;
    if (!c) {
        free(memory);
        *why = "out of memory";
        return NULL;
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    *c = (cpu){{solve, destroy}, n, memory, memory + STAGGER, memory + STAGGER + length};
    return &c->base;
}
