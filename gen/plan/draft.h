/* A kernel while it is being planned: its statements, with indices numbered by level (nest.h), and
 * what the passes need to know of each. */
#pragma once

#include "gen/kernel/scatter.h"
#include "gen/plan/nest.h"

enum { NAMED_LEVELS = 16 };

/* One read of an array. */
typedef struct {
    const expr *load;
    scope around;
} site;

typedef struct {
    statement statement;
    const char *names[NAMED_LEVELS]; /* of the indices by level, where known */

    /* Set by stage_survey. */
    int site_count; /* those in loop bounds too */
    site *sites;
    int reduction_count;   /* distinct outermost ones */
    bool contracts;        /* one of them is a contraction */
    bool scans;            /* the value is a cumsum */
    bool recurs;           /* it is a recurrence */
    bool scatters;         /* the value is a scatter */
    const expr *transform; /* one of them that is a part of a Fourier transform */
    int transform_parts;   /* how many are parts of that one */
} stage;

typedef struct {
    arena *arena;
    const kernel *kernel;
    const shape *typical;
    int array_count; /* the kernel's, then the planner's own temporaries */
    array *arrays;
    int stage_count; /* they take effect in order */
    stage *stages;
    const bool *shared_streams; /* by array, from draft_find_streams; or NULL */
} draft;

/* Must follow every change to the statement. */
void stage_survey(const draft *d, stage *s);

scope stage_scope(arena *a, const stage *s);
bool stage_reads(const stage *s, int array);

/* Whether `load` reads just the element that `writer` writes at the same values of the levels. */
bool reads_own_point(const expr *load, const stage *writer);

/* Whether `load` is in range, and at a constant offset from the element that `reader` writes. */
bool reads_neighbour(const expr *load, const stage *reader);

/* Whether the order of the two matters. */
bool stages_conflict(const stage *x, const stage *y);

/* Whether one of the stages from `first` to before `end` writes an array that `e` reads. */
bool draft_overwrites(const draft *d, int first, int end, const expr *e);

bool draft_is_temporary(const draft *d, int array);

/* Adds a dense temporary, and sets `s` to write it in the order of its loops. */
void draft_add_temporary(draft *d, statement *s, const char *name, const expr *const *extents);

void draft_insert(draft *d, int place, const stage *s);
void draft_remove(draft *d, int place);

/* Roughly, the vector instructions of one evaluation. Addresses and uniform parts are free. */
double draft_cost(const draft *d, const expr *e, scope around);

/* Whether `e` is a sum of products in which an operand is reused, as in a matrix product or a
 * convolution. Only the contraction template is fast on those, and it takes one at a time. */
bool draft_is_contraction(const draft *d, const expr *e, scope around);
