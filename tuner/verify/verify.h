/* The verifier: runs code between guard pages and compares what it wrote with the reference. */
#pragma once

#include "tuner/verify/error.h"

/* Runs the code under test once on the kernel's inputs and outputs (scalars by address). A result
 * other than 0 is a refusal. */
typedef int (*subject)(void *context, const int64_t *sizes, void *const *arrays);

typedef enum {
    CHECK_QUICK,    /* before a candidate is ranked: about two runs */
    CHECK_THOROUGH, /* before it ships: every kind of data, probe and placement */
} check_depth;

/* Data and expected results for one kernel at one shape, made on first use and kept for the next
 * candidate. */
typedef struct verifier verifier;

/* Fails with FAULT_INPUT if a data file is faulty or no data gives a check that could fail, and
 * with FAULT_ENVIRONMENT if the arrays do not fit in memory. `k` must outlive it. */
verifier *verifier_create(const kernel *k, const shape *s, diag *d);
void verifier_destroy(verifier *v);

/* NULL if the code is right, else what was wrong and where. A stray access raises a signal, so this
 * runs in a worker. */
const char *verifier_check(verifier *v, arena *a, check_depth depth, subject run, void *context);

/* Makes the next check also measure the errors on typical data, into `errors`, which has room for
 * each output. */
void verifier_measure_next(verifier *v, output_error *errors);

/* Whether the last check failed for want of memory, which says nothing of the code. */
bool verifier_lacked_memory(const verifier *v);

/* Ordinary buffers, aligned to 64 bytes and filled with valid data, for timing; NULL if memory
 * runs out. Large ones are shared with the checks, so ask again after each check. */
void *const *verifier_timing_arrays(verifier *v);

/* Puts back the outputs that the kernel also reads, so that repeated runs stay finite. */
void verifier_restore(verifier *v);

/* Whether the arrays are so large that a check costs many calls. Those for timing then lie between
 * guard pages too, and code that has not been checked may run on them. */
bool verifier_guards_timing(const kernel *k, const shape *s);

/* About how much memory a verifier holds once it has been used for checks and timing. */
double verifier_estimate_bytes(const kernel *k, const shape *s);

/* About how long a first check of fast code takes, with the making of its data. */
double verifier_estimate_seconds(const kernel *k, const shape *s, check_depth depth);
