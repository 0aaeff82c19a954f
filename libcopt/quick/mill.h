/* One thread's share of the quick tier: from the texts of some specs to verified kernels. */
#pragma once

#include "gen/expand/template.h"
#include "libcopt/api/handle.h"
#include "libcopt/toolchain.h"
#include "tuner/worker/worker.h"

/* What all threads share, and only read. */
typedef struct {
    toolchain tools;
    const target *target;
    int threads;
    bool (*cancelled)(void *context);
    void *context;
} mill_settings;

/* One spec, and what became of it. */
typedef struct {
    const char *text;
    copt_kernel *result; /* NULL if the spec is left to the ordinary pipeline, or was cancelled */
    const char *warnings;
} order;

/* Its workers end with the thread that first used it. */
typedef struct {
    const mill_settings *settings;
    template_set *templates;
    crew *crew;
} mill;

/* Close it whatever this gives. */
bool mill_open(mill *m, const mill_settings *settings, diag *d);
void mill_close(mill *m);

/* Compiles the orders as one batch. Their warnings go into `notes`. */
void mill_run(mill *m, order *orders, int count, arena *notes);
