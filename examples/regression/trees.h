/* Random expression trees over columns of data, as symbolic regression breeds them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { COLUMNS = 5, MOST_NODES = 31, SPEC_BYTES = 2048 };

typedef enum { COLUMN, CONSTANT, SIN, COS, EXP, LOG, SQRT, ADD, SUBTRACT, MULTIPLY, DIVIDE } symbol;

typedef struct {
    symbol symbol;
    float value; /* a constant, or a column's number */
} node;

/* The nodes are in prefix order. */
typedef struct {
    int count;
    node nodes[MOST_NODES];
} tree;

/* From 0 up to 1. `state` is the seed, and moves on. */
float random_unit(uint64_t *state);

/* Of 5 to MOST_NODES nodes. */
tree tree_grow(uint64_t *state);

/* Appends the tree as a formula of row `i` to `text`, which has SPEC_BYTES. */
void tree_print(const tree *t, char *text);

/* The spec of the tree's mean squared error over N rows: loss(N, X, y, &error). It is tuned for
 * `rows`, on data like that of `data_fill`. */
void tree_spec(const tree *t, int64_t rows, char *text);

/* Fills X[COLUMNS][rows], and y[rows] by the law that is to be found. */
void data_fill(int64_t rows, float *X, float *y);
