/* Errors and warnings as values. A function that can fail takes a diag and returns false or NULL.
 */
#pragma once

#include "base/text.h"

/* The values are the command's exit statuses. */
typedef enum {
    FAULT_NONE = 0,
    FAULT_INPUT = 1,
    FAULT_USAGE = 2,
    FAULT_ENVIRONMENT = 3,
    FAULT_INTERNAL = 4,
} fault;

/* A user's file, as UTF-8. */
typedef struct {
    const char *path;
    const char *text;
} source;

/* Lines and columns count characters from 1. A zeroed position is nowhere. */
typedef struct {
    const source *source;
    int line, column;
} position;

/* The first failure stays; later ones are dropped. Both texts are whole lines, ready to print. */
typedef struct {
    fault fault;
    text error;
    text warnings;
} diag;

diag diag_new(arena *a);

/* "error: ...". Returns false. */
bool diag_fail(diag *d, fault kind, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* "file:line:column: error: ...", the line and a caret, as FAULT_INPUT. Returns false. */
bool diag_fail_at(diag *d, position at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void diag_warn_at(diag *d, position at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The failure's text with no leading "error: " and no last newline, to quote in another message. */
const char *diag_cause(const diag *d);
