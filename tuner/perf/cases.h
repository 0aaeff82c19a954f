/* Which calls to measure: a kernel at a shape, from the libraries' descriptions or a budget file.
 */
#pragma once

#include "tuner/perf/specimen.h"

typedef struct {
    const char *name;
    int64_t value;
} size_choice;

/* What the user asked for. */
typedef struct {
    int kernel_count; /* with none, every kernel */
    const char **kernels;
    int size_count;
    size_choice *sizes;
    int threads; /* 0 for each library's own count */
    bool is_cold;
} selection;

typedef struct {
    const kernel *kernel;
    shape shape;
    int threads;
    bool is_cold;
    double limit; /* seconds a call, if a budget file gives it */
} perf_case;

typedef struct {
    int count;
    perf_case *items;
} case_list;

/* The selected kernels, at those of their described shapes that have the chosen sizes; if none has,
 * at the first one changed to have them. With a `baseline`, the kernels that both have, at the
 * shapes of either; they must take the same arguments. It fails if there is nothing to measure. */
bool cases_choose(arena *a, const selection *wanted, const specimen *library,
                  const specimen *baseline, case_list *cases, diag *d);

/* Fails, as FAULT_USAGE, for a selected kernel or size that the library lacks. */
bool selection_check(arena *a, const selection *wanted, const specimen *library, diag *d);

bool selection_has_kernel(const selection *wanted, const char *name);
bool selection_has_shape(const selection *wanted, const kernel *k, const shape *s);
