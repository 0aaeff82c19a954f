/* A tree interpreter as symbolic regression packages have them: each node is one vectorised loop
 * over a block of rows that stays in the first-level cache. Columns are read in place, constants
 * stay scalars and fold, and the maths are glibc's vector routines. Build it with -Ofast -fopenmp.
 */
#include "examples/regression/trees.h"

#include <math.h>

enum { MOST_BLOCK = 2048, MOST_DEPTH = (MOST_NODES / 2) + 2 };

typedef struct {
    const float *rows; /* NULL for a constant */
    float constant;
} operand;

#define EACH_ROW(value)                                                                            \
    _Pragma("omp simd") for (int i = 0; i < count; i++) {                                          \
        out[i] = (value);                                                                          \
    }

#define UNARY(function)                                                                            \
    if (!x.rows) {                                                                                 \
        return (operand){NULL, function(x.constant)};                                              \
    }                                                                                              \
    EACH_ROW(function(x.rows[i]))                                                                  \
    return (operand){out, 0}

#define BINARY(operator)                                                                           \
    if (x.rows && y.rows) {                                                                        \
        EACH_ROW(x.rows[i] operator y.rows[i])                                                     \
    } else if (x.rows) {                                                                           \
        EACH_ROW(x.rows[i] operator y.constant)                                                    \
    } else if (y.rows) {                                                                           \
        EACH_ROW(x.constant operator y.rows[i])                                                    \
    } else {                                                                                       \
        return (operand){NULL, x.constant operator y.constant };                                   \
    }                                                                                              \
    return (operand){out, 0}

/* NOLINTNEXTLINE(readability-function-cognitive-complexity,readability-function-size) */
static operand apply(symbol s, operand x, operand y, float *out, int count) {
    switch (s) {
    case SIN:
        UNARY(sinf);
    case COS:
        UNARY(cosf);
    case EXP:
        UNARY(expf);
    case LOG:
        UNARY(logf);
    case SQRT:
        UNARY(sqrtf);
    case ADD:
        BINARY(+);
    case SUBTRACT:
        BINARY(-);
    case MULTIPLY:
        BINARY(*);
    default:
        BINARY(/);
    }
}

static float block_error(const tree *t, int64_t rows, const float *X, const float *y, int count) {
    _Alignas(64) float buffers[MOST_DEPTH * (MOST_BLOCK + 16)];
    const int64_t pitch = ((count + 15) & -16) + 16;
    operand stack[MOST_DEPTH] = {0};
    int depth = 0;
    for (int at = t->count - 1; at >= 0; at--) {
        const node *n = &t->nodes[at];
        if (n->symbol <= CONSTANT) {
            stack[depth++] =
                (operand){n->symbol == COLUMN ? X + ((int)n->value * rows) : NULL, n->value};
            continue;
        }
        operand left = stack[depth - 1];
        depth -= n->symbol >= ADD;
        stack[depth - 1] =
            apply(n->symbol, left, stack[depth - 1], buffers + ((depth - 1) * pitch), count);
    }
    float *out = buffers;
    if (!stack[0].rows) {
        EACH_ROW(stack[0].constant)
    }
    const float *guess = stack[0].rows ? stack[0].rows : out;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++) {
        sum += (guess[i] - y[i]) * (guess[i] - y[i]);
    }
    return sum;
}

/* The mean squared error. `block` is at most MOST_BLOCK. */
float tree_interpret(const tree *t, int64_t rows, const float *X, const float *y, int block) {
    double total = 0;
#pragma omp parallel for reduction(+ : total) schedule(static)
    for (int64_t first = 0; first < rows; first += block) {
        int count = rows - first < block ? (int)(rows - first) : block;
        total += block_error(t, rows, X + first, y + first, count);
    }
    return (float)(total / (double)rows);
}
