/* Reads and checks all that a request names, before any slow work starts. */
#pragma once

#include "libcopt/generate.h"
#include "tuner/lock/lock.h"

typedef struct {
    const char *name; /* of the library */
    int spec_count;
    const spec **specs;
    bool cpu_is_implied; /* an OpenCL target, which comes first, was the only one given */
    int target_count;
    const target **targets;
    lock lock;
} inputs;

bool inputs_read(arena *a, const generate_request *request, inputs *result, diag *d);

/* Replaces the targets by the named ones, which may repeat. */
bool inputs_retarget(arena *a, inputs *in, const string_list *names, diag *d);
