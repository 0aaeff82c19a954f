/* One thread's share of the quick tier: from the texts of some specs to verified kernels. */
#pragma once

#include "gen/expand/template.h"
#include "libcopt/api/handle.h"
#include "libcopt/quick/stock.h"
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

/* Its worker ends with the thread that opened it. */
typedef struct {
    stock stock;
    bool is_stock_tried; /* on many rows, since it last grew */
    crew *crew;
    template_set *templates; /* NULL if they did not load, which then fails every order */
    diag trouble;            /* why not */
    int spec_count;          /* that it has been given */
} mill;

/* For the settings' tools and target. It keeps nothing of the settings. */
void mill_open(mill *m, const mill_settings *settings);
void mill_close(mill *m);

/* Compiles the orders as one batch. Their warnings go into `notes`. */
void mill_run(mill *m, const mill_settings *settings, order *orders, int count, arena *notes);
