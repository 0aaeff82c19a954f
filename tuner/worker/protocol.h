/* What a crew and its workers say to each other: one request, then one reply. */
#pragma once

#include "tuner/worker/worker.h"

typedef enum { REQUEST_COMPILE, REQUEST_VERIFY, REQUEST_TIME } request_kind;

typedef struct {
    request_kind kind;
    double patience; /* CPU seconds for a compilation, or for a call on each of its threads */
    compile_job job;
    bool has_device;  /* the crew finds the target's, so the worker must too */
    bool keeps_clang; /* waiting for the next compilation */

    /* These two stay encoded, since a worker most often has them already. */
    bytes kernel, programs;
    emulator emulator; /* zeroed for code that runs here */
    shape shape;
    int threads;
    check_depth depth;
    bool wants_findings;
    double seconds, give_up;
    int skew; /* bytes past a multiple of 64 at which arrays are timed */
} request;

typedef struct {
    fault fault; /* one that is not the candidate's; the verdict's detail then tells it */
    verdict verdict;
    bool is_last; /* the worker ends after this reply */
    object object;
    int timing_count;
    timing *timings;
    bytes findings; /* encoded, if they were wanted */
} reply;

/* Decoding is false for a damaged message, or one from another version of copt. What it gives may
 * point into the message. */
bytes request_encode(arena *a, const request *r);
bool request_decode(arena *a, bytes message, request *r);
bytes reply_encode(arena *a, const reply *r);
bool reply_decode(arena *a, bytes message, reply *r);

bytes programs_encode(arena *a, const program *programs, int count);

/* Gives the count, which is 0 for a damaged message. */
int programs_decode(arena *a, bytes message, const program **programs);
