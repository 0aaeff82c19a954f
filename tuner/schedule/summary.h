/* What became of each variant, for people to read. */
#pragma once

#include "tuner/schedule/job.h"

/* A variant's speed at one shape. A figure that could not be measured is 0. */
typedef struct {
    const char *shape;
    double seconds, operations, bytes;
    bool memory_bound;
    int threads;           /* that it may use, and that `roofline_share` is for */
    double roofline_share; /* of the measured peak, or bandwidth if it is memory-bound */
    double speed_up;       /* over plain loops on one thread */
    bool speed_up_is_estimate;
    host_call_times host_call; /* of an OpenCL variant, which has no `speed_up` */
} speed;

typedef struct {
    const char *name; /* "matmul M=64 N=64 K=64 for znver3" */
    const char *plan_name;
    int group_count;
    const char **choices; /* for each group, "template name=value ..." */
    bool has_plain_group; /* one that only the plain loops accept */
    bool from_lock, is_timed, is_verified, is_last_resort;
    bool is_borrowed; /* timed on a machine that another target serves */
    bool is_emulated; /* verified by this command, under qemu */
    bool on_device;
    const char *offload; /* as offload_text gives it */
    int speed_count;     /* 0 unless this command, or the same one earlier, timed it */
    speed *speeds;
    const job *job;
} variant_summary;

variant_summary job_summary(session *s, const job *j);
