/* What copt-gen prints: progress on stderr, and the summary on stdout. */
#pragma once

#include "libcopt/copt.h"
#include "libcopt/generate.h"

/* On a terminal, a status is one line that the next message overwrites. Elsewhere it is a plain
 * line every few seconds. */
typedef struct {
    bool is_terminal, has_open_line;
    double last_line; /* on clock_seconds() */
} console;

console console_open(void);

/* A copt_options' `progress`, whose context is the console. */
void console_tell(void *context, int kind, const char *message);

/* Wipes the status line. */
void console_clear(console *c);

void print_summary(arena *a, const generate_result *result);
