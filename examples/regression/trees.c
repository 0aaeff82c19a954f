#include "trees.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

float random_unit(uint64_t *state) {
    *state = (*state * 6364136223846793005ULL) + 1442695040888963407ULL;
    return (float)(*state >> 40) * 0x1p-24F;
}

static int random_below(uint64_t *state, int limit) {
    return (int)(random_unit(state) * (float)limit);
}

static void grow(tree *t, int size, uint64_t *state) {
    node *n = &t->nodes[t->count++];
    if (size == 1) {
        *n = random_below(state, 4) > 0
                 ? (node){COLUMN, (float)random_below(state, COLUMNS)}
                 : (node){CONSTANT, (float)(1 + random_below(state, 48)) / 16};
    } else if (size == 2 || random_below(state, 6) == 0) {
        n->symbol = (symbol)(SIN + random_below(state, ADD - SIN));
        grow(t, size - 1, state);
    } else {
        int left = 1 + random_below(state, size - 2);
        n->symbol = (symbol)(ADD + random_below(state, 4));
        grow(t, left, state);
        grow(t, size - 1 - left, state);
    }
}

tree tree_grow(uint64_t *state) {
    tree t = {0};
    grow(&t, 5 + random_below(state, MOST_NODES - 4), state);
    return t;
}

#define APPEND(text, ...) snprintf((text) + strlen(text), SPEC_BYTES - strlen(text), __VA_ARGS__)

/* Gives the node after the subtree. */
static const node *print(const node *n, char *text) {
    static const char *const names[] = {[SIN] = "sin", "cos", "exp", "log", "sqrt",
                                        "+",           "-",   "*",   "/"};
    if (n->symbol <= CONSTANT) {
        APPEND(text, n->symbol == COLUMN ? "X[%.0f, i]" : "%.4f", n->value);
        return n + 1;
    }
    APPEND(text, "%s(", n->symbol < ADD ? names[n->symbol] : "");
    const node *next = print(n + 1, text);
    if (n->symbol >= ADD) {
        APPEND(text, " %s ", names[n->symbol]);
        next = print(next, text);
    }
    APPEND(text, ")");
    return next;
}

void tree_print(const tree *t, char *text) {
    print(t->nodes, text);
}

void tree_spec(const tree *t, int64_t rows, char *text) {
    snprintf(text, SPEC_BYTES,
             "name: loss\n"
             "sizes: {N: any}\n"
             "inputs:\n  X: f32[%d, N]\n  y: f32[N]\n"
             "outputs:\n  error: f32\n"
             "tune:\n  shapes: [{N: %" PRId64 "}]\n  data:\n    X: uniform(0.5, 2.5)\n"
             "compute: error = mean((",
             COLUMNS, rows);
    tree_print(t, text);
    APPEND(text, " - y[i]) ** 2 for i)\n");
}

void data_fill(int64_t rows, float *X, float *y) {
    uint64_t state = 2;
    for (int64_t i = 0; i < COLUMNS * rows; i++) {
        X[i] = 0.5F + (2 * random_unit(&state));
    }
    for (int64_t i = 0; i < rows; i++) {
        y[i] = (X[i] * X[rows + i]) + cosf(X[(3 * rows) + i]);
    }
}
