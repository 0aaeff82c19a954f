/* A crew, and a small kernel whose candidates are written by hand. */
#pragma once

#include "tests/support/specs.h"
#include "tuner/worker/worker.h"

#include <criterion/criterion.h>

typedef struct {
    arena *arena;
    diag diag;
    crew *crew;
    problem problem; /* y[i] = x[i] + 1 for N of 0 and 67, on two threads */
} worker_fixture;

extern worker_fixture fixture;

void fixture_set_up(void);
void fixture_tear_down(void);

/* `body` is that of the entry, and sees `call`, `n`, `x` and `y`. `helpers` come before it. */
compile_job job_of(const char *helpers, const char *body);
program program_of(const char *helpers, const char *body);

#define RIGHT_BODY "for (long i = 0; i < n; i++) y[i] = x[i] + 1;"

verdict verified(program code, check_depth depth, double patience);

/* `words` is NULL for OUTCOME_OK. */
void expect_verdict(verdict v, outcome expected, const char *words);
