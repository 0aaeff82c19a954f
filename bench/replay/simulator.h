/* A recorded space and a noisy machine, in place of the templates, the workers and the clock.
 *
 * The linker sends the tuner's calls of those to the `simulated_` functions (see CMakeLists.txt),
 * so the scheduler, the search and the timer run as they ship. */
#pragma once

#include "base/random.h"
#include "tuner/search/roofline.h"

#include <stdio.h>

/* Seconds of a call. */
typedef struct {
    double calm, busy;
} recorded_program;

typedef struct {
    space space; /* it may have no guess */
    int program_count;
    recorded_program *programs;
    int point_count; /* those that are valid */
    point *points;
    int *program_at; /* for every point in row-major order, or -1 */
} recording;

/* Reads numbers, each list after its length: every parameter's count of values; the guesses; each
 * program's two times; each valid point with its program. False if they are not of that form. */
bool recording_read(arena *a, FILE *in, recording *r);

/* -1 for a point that is not valid. */
int recording_program(const recording *r, const point *p);

/* It stands for both the `crew` and the `expansion`. */
typedef struct {
    const recording *recording;
    const space *space;
    rng random;
    bool is_busy;
    double next_change; /* of `is_busy` */
    double goal;        /* seconds */
    int trials;         /* compiled, up to the first that is as fast as `goal` */
    bool has_met_goal;
} simulator;

/* Sets the clock back. Only one simulator runs at a time. */
void simulator_start(simulator *m);

double simulated_clock_seconds(void);
bool simulated_space_allows(expansion *x, const space *s, const point *p);
const char *simulated_template_emit(arena *a, expansion *x, const template_info *t,
                                    const char *parameters, diag *d);
bool simulated_crew_compile(crew *c, arena *a, const compile_job *jobs, int count, double deadline,
                            object *objects, verdict *verdicts, diag *d);
bool simulated_crew_verify(crew *c, arena *a, const problem *p, const program *code,
                           check_depth depth, double patience, double deadline, verdict *result,
                           diag *d);
bool simulated_crew_time(crew *c, arena *a, const problem *p, const program *codes, int count,
                         double seconds, const double *give_up, double deadline, timing *timings,
                         verdict *result, diag *d);

/* No roof is known, so none ends a search. */
roofline simulated_roofline_of(session *s, const roofline_query *query);
