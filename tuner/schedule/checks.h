/* Runs many verifications at once. Nothing is timed meanwhile, so they may share the cores. */
#pragma once

#include "tuner/search/session.h"

typedef struct {
    problem problem;
    program code;
    check_depth depth;
    void *owner;              /* the caller's */
    verdict verdict;          /* the result, in the session's arena */
    const emulator *emulator; /* NULL for code that runs here */
    findings *findings;       /* NULL, or where to leave those of a check that passes */
} check;

/* There is no deadline. What has passed before, by the store, is not run again. A driver is
 * abandoned once an earlier check on the same data has failed. */
bool checks_run(session *s, check *checks, int count);
