/* What a verification learns besides its verdict, from the call on typical data. */
#pragma once

#include "runtime/call.h"
#include "tuner/verify/error.h"

typedef struct {
    const char *kernel;
    int64_t global[3], work_group[3];
    int64_t local_bytes; /* of a work-group, as the driver tells of the built kernel */
} launch_facts;

typedef struct {
    bool is_known;
    int error_count;
    output_error *errors;  /* for each output, in order */
    int64_t scratch_bytes; /* of a group that runs here; else negative */
    int launch_count;      /* of an OpenCL group */
    launch_facts *launches;
} findings;

/* Adds what the group would launch for this call on that device. Nothing is enqueued. */
void findings_add_launches(arena *a, findings *f, int device_index, copt_entry entry,
                           copt_call call);

/* A damaged or empty message gives findings that are not known. */
bytes findings_encode(arena *a, const findings *f);
findings findings_decode(arena *a, bytes message);
