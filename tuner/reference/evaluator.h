/* The inside of the reference: nodes are evaluated for a batch of points at a time. */
#pragma once

#include "tuner/reference/buckets.h"
#include "tuner/reference/cache.h"
#include "tuner/reference/fourier.h"
#include "tuner/reference/graph.h"
#include "tuner/reference/reference.h"

enum { MAX_LANES = 256 };

/* A batch: the value of each index in each lane. */
typedef struct {
    int lanes;
    column *indices;
    uint64_t stamp; /* names the batch */
} frame;

typedef struct {
    column latest;
    uint64_t stamp; /* the batch that `latest` belongs to */
    bool is_constant;
    interval constant;
    cache cache;  /* a reduction's results, or a cumsum's folds at each full batch */
    cache sorted; /* of a scatter: its buckets, by the indices that its keys and ranges use */
} node_state;

typedef struct history history;

/* See whole.h. */
typedef struct {
    int64_t computed; /* elements, with repeats */
    bool is_costly;   /* as its latest batch was */
    interval *values;
} whole;

struct reference {
    arena *arena;
    const kernel *kernel;
    shape shape;
    const layout *layouts;
    void *const *data;
    graph graph;
    node_state *states;  /* by node */
    cache *stored;       /* by statement */
    history **histories; /* by statement, of recurrences */
    whole *wholes;       /* by statement */
    const whole *latest_whole;
    int open_reductions;
    size_t spare_bytes;
    int sorting_count;
    buckets **sortings;
    interval **blocks; /* a stack; whoever makes a batch puts `blocks_used` back after it */
    int block_count, blocks_used;
    fourier *fouriers; /* one for each length met */
    int fourier_count;
    cache spectra; /* rows of transforms, which lie in the arena below */
    arena *spectrum_arena;
    size_t spectrum_bytes;
    uint64_t stamps;
    double work;
    bool is_piece; /* it folds a part of another's reduction */
};

/* Room for MAX_LANES values. */
interval *evaluator_block(reference *r);

/* A table of indices, from the same stack. */
column *evaluator_indices(reference *r);
frame evaluator_frame(reference *r, column *indices, int lanes);

column evaluate_node(reference *r, const node *n, const frame *f);

/* The values of a loop's bounds in a frame of one lane. False if either is in doubt. */
bool evaluate_bounds(reference *r, const node_loop *l, column *indices, int64_t *start,
                     int64_t *end);

/* The elements that a statement defines, at subscripts within its array. */
void evaluate_statement(reference *r, int number, const column *subscripts, int lanes,
                        interval *out);

/* The same at up to MAX_LANES points. */
void evaluate_points(reference *r, int number, const coordinates *points, int lanes, interval *out);

/* The same from its formula alone, which for a recurrence is one step. */
void evaluate_formula(reference *r, int number, const column *subscripts, int lanes, interval *out);

/* These fill `lanes` lanes: the frame's, or one if all are alike. */
void evaluate_load(reference *r, const node *n, const column *subscripts, int lanes, interval *out);
void evaluate_reduction(reference *r, const node *n, const frame *f, int lanes, interval *out);
void evaluate_transform(reference *r, const node *n, const frame *f, int lanes, interval *out);

void spectra_release(reference *r);
