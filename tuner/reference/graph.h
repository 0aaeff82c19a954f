/* A kernel's statements as a graph in which equal expressions are one node, and each read knows
 * the statement that it sees. */
#pragma once

#include "gen/kernel/kernel.h"
#include "tuner/reference/interval.h"

typedef struct node node;

typedef struct {
    int index;
    const node *start, *end;
} node_loop;

typedef struct {
    int index;
    const node *value;
} node_key;

struct node {
    const expr *e;
    int number;
    const node **args;
    node_loop *loops;
    int key_count; /* of a scatter: a term counts only where each index equals its key */
    node_key *keys;
    operation operation;
    int writer; /* OP_LOAD: the statement whose result it reads, or -1 for the caller's values */
    int free_count; /* the indices that its value depends on */
    int *free;
    const node *next; /* with the same low bits of hash */
};

typedef struct {
    const node *value; /* where the statement does not write an output, the caller's value */
    node_loop loops[MAX_RANK];
    bool is_whole; /* it writes every element at every shape */
} definition;

typedef struct {
    int node_count;
    const node **nodes;      /* each after its arguments */
    definition *definitions; /* by statement */
} graph;

graph graph_build(arena *a, const kernel *k);
bool node_uses(const node *n, int index);

/* The last statement before number `before` that writes the array, or -1. */
int kernel_writer(const kernel *k, int array_number, int before);
