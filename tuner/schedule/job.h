/* A job is one variant in the making: a kernel under one shape rule for one target. */
#pragma once

#include "gen/package/package.h"
#include "gen/spec/spec.h"
#include "tuner/lock/lock.h"
#include "tuner/search/unit.h"

/* A plan, with a unit for each group. */
typedef struct {
    const plan *plan;
    unit **units;
    double plain_share; /* of the work, in groups that only the plain loops accept */
} route;

/* Seconds of a call with host pointers, transfers counted; both 0 if they were not measured. */
typedef struct {
    double on_cpu, on_device;
} host_call_times;

/* Which of an OpenCL job's calls with host pointers go to the device. */
typedef struct {
    bool is_known;
    const shape *from;            /* the least sizes, or NULL for no call */
    const host_call_times *times; /* for each timing shape, or NULL */
} offload;

typedef struct {
    const kernel *whole; /* as the spec has it */
    workload work;       /* the kernel is specialised for the rule */
    bool runs_here;
    bool is_last_resort; /* the portable variant that no target asked for, and is never searched */
    bool is_stand_in;    /* for the CPU beside a lone OpenCL target; it is not searched either */
    bool is_guest;       /* the library would give this machine another CPU target */
    int route_count;
    route *routes;

    const lock_entry *entry; /* in the lock that was read, stale or not; or NULL */
    const route *chosen;
    trial **picks; /* for each group of the chosen route */
    bool from_lock, is_timed, is_verified;
    const emulator *emulator; /* that verifies it, or NULL */
    offload offload;
    /* From shipping's checks at the first timing shape: for each group, then for the driver. */
    findings *findings;
} job;

/* All the jobs of a command, each kernel's in the order of dispatch. Equal groups share a unit. */
typedef struct {
    int job_count;
    job *jobs;
    int unit_count;
    unit **units;
    lock other_choices; /* all that a cluster chose, whether or not the library has it */
} roster;

/* Adds a job for each target and rule of the spec, and a portable one. Fails if a shape does not
 * fit in memory, or a device lacks the f64 that the spec needs. An OpenCL target comes first.
 * `threads` has a count for each target. */
bool roster_add(session *s, roster *r, const spec *wanted, const target *const *targets,
                const int *threads, int target_count);

/* Takes a route, with the present choice of each of its units. Fails if a unit has none left. */
bool job_choose(session *s, job *j, const route *way);

/* The route to take with nothing timed: the first with the least work in plain loops. */
const route *job_likeliest_route(const job *j);

/* The job's picks, once built, as a variant. */
variant job_variant(arena *a, const job *j);

/* "contraction rows=6 pack=b; plain" */
const char *job_picks_text(arena *a, const job *j);

/* The fault of one who made the job's picks: the user's if any template is, else copt's. */
fault job_blame(const job *j);

/* The job that compiles the kernel's driver. */
compile_job driver_job(const session *s, arena *a, const tuned_kernel *k);

/* The compiled driver, with each object that it calls once. `on_device` picks its test entry. */
program driver_program(arena *a, const tuned_kernel *k, object driver, bool on_device);

/* The job's picks behind a driver of their own. It has no objects if any did not compile in time.
 */
program job_program(session *s, const job *j, double deadline);

/* Whether its rule matches more than one shape. */
bool leaves_sizes_free(const workload *work);
