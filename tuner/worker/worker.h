/* Candidates are compiled and run in spawned `copt-worker` processes, so that a crash or a hang
 * costs one candidate. A worker that dies is started again, and its messages are self-contained. */
#pragma once

#include "gen/compile/compile.h"
#include "tuner/emulate/emulator.h"
#include "tuner/timer/timer.h"
#include "tuner/verify/verify.h"
#include "tuner/worker/findings.h"

typedef enum {
    OUTCOME_OK,
    OUTCOME_UNCOMPILABLE,
    OUTCOME_WRONG,
    OUTCOME_CRASHED,
    OUTCOME_HUNG,
    OUTCOME_UNFIT,     /* its work-group or its code is too large, which is no one's fault */
    OUTCOME_ABANDONED, /* the deadline came first, which says nothing of the candidate */
} outcome;

typedef struct {
    outcome outcome;
    const char *detail; /* unless OUTCOME_OK */
} verdict;

/* One worker that runs code, and up to `compilers` (8 at most, for their memory; 16 for the slow
 * builds of an OpenCL driver) that compile it, each started on first use. */
typedef struct crew crew;

crew *crew_create(const char *worker_program, int compilers);

/* For many small tasks in turn: one worker, started at once, that both compiles and runs, so that
 * it opens a device once. It keeps a clang waiting. */
crew *crew_create_resident(const char *worker_program);

void crew_destroy(crew *c);

/* While this gives true, whatever has a finite deadline is abandoned as if it had passed. */
void crew_set_cancel(crew *c, bool (*cancelled)(void *context), void *context);

/* Deadlines are on clock_seconds(), and may be INFINITY. These functions return false only for a
 * fault that is not the candidate's. */

/* Compiles the jobs on all compilers at once. An OpenCL group is built by its driver too. */
bool crew_compile(crew *c, arena *a, const compile_job *jobs, int count, double deadline,
                  object *objects, verdict *verdicts, diag *d);

/* Code to run: a group's object, or a driver followed by the objects that it calls, in which case
 * the first object's `entry` is the driver's test entry. */
typedef struct {
    int object_count;
    const object *objects;
    bool is_driver;
} program;

/* The worker keeps the data of recent problems, within a cap on memory. */
typedef struct {
    const kernel *kernel;
    int shape_count;
    const shape *shapes;
    int threads;
} problem;

/* Verifies at every shape. A call counts as hung after `patience` seconds; 0 derives a generous
 * limit from the kernel's cost. A thorough check also tries other thread counts. */
bool crew_verify(crew *c, arena *a, const problem *p, const program *code, check_depth depth,
                 double patience, double deadline, verdict *result, diag *d);

/* The same with no deadline, and under `tools` unless that is NULL. `found` is NULL, or gets the
 * encoded findings at the last shape. */
bool crew_examine(crew *c, arena *a, const problem *p, const program *code, const emulator *tools,
                  check_depth depth, verdict *result, bytes *found, diag *d);

/* Times `count` programs, interleaved if several, for about `seconds` a shape. The result for
 * program i at shape s is timings[i * shape_count + s]. `give_up` is NULL, or for each shape as in
 * time_one. */
bool crew_time(crew *c, arena *a, const problem *p, const program *codes, int count, double seconds,
               const double *give_up, double deadline, timing *timings, verdict *result, diag *d);

/* Times one program at the first shape, on arrays that lie `skew` bytes past a multiple of 64
 * unless their alignment forbids it. Gives its typical seconds, or 0 if anything failed. */
double crew_time_skewed(crew *c, const problem *p, const program *code, int skew, double seconds,
                        double deadline);
