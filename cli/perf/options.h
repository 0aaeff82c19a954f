/* copt-perf's command line. */
#pragma once

#include "cli/arguments/command.h"
#include "tuner/perf/cases.h"

typedef enum { OUTPUT_TABLE, OUTPUT_JSON, OUTPUT_CSV, OUTPUT_BUDGET } output_format;

/* The exit status for a slow-down, after those of base/diag.h. */
enum { STATUS_SLOWER = 5 };

typedef struct {
    command_line line;
    selection wanted;
    output_format format;
    double seconds;
    double threshold; /* in percent */
    double days;      /* negative if not given */
} options;

bool options_parse(arena *a, char *const *arguments, options *o, diag *d);
