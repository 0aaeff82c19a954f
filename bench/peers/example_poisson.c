/* examples/poisson as a contestant. The arrays are b, x and the residuals' squared norms. */
#include "bench/harness/harness.h"
#include "examples/poisson/solver.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    solver *solver;
    problem problem;
} subject;

#ifdef POISSON_OPENCL
#define MAKE_SOLVER device_solver
#else
#define MAKE_SOLVER cpu_solver
#endif

static void run(void *context, int64_t calls) {
    subject *s = context;
    for (int64_t i = 0; i < calls; i++) {
        const char *why = s->solver->solve(s->solver, &s->problem);
        if (why) {
            fprintf(stderr, "%s\n", why);
            exit(EXIT_FAILURE);
        }
    }
}

bool contestant_run(const job *j) {
    const char *why = NULL;
    int steps = (int)(j->bytes[2] / sizeof(double)) - 1;
    subject s = {
        MAKE_SOLVER(job_integer(j, "n"), &why),
        {.b = j->arrays[0], .most_steps = steps, .x = j->arrays[1], .squares = j->arrays[2]},
    };
    if (!s.solver) {
        fprintf(stderr, "%s\n", why);
        return false;
    }
    run(&s, 1); /* touches the work arrays */
    harness_serve(run, &s);
    return true;
}
