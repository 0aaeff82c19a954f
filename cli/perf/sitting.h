/* What `run` and `compare` have in common: opening a study, and going through its cases. */
#pragma once

#include "cli/perf/table.h"
#include "tuner/perf/study.h"

/* With the library of the last operand, and no baseline yet. */
bool sitting_open(arena *a, const options *o, study *s, diag *d);

/* Adds a record of the case's kernel, shape and caches to `rows`, and has `fill` complete it. On a
 * terminal, it shows which case is under way. */
bool sitting_go_through(study *s, const case_list *cases, fact *rows,
                        bool (*fill)(study *s, const perf_case *c, fact *row, diag *d), diag *d);
