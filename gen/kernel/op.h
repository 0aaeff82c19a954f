/* The operations and reductions of checked expressions, in one table each.
 *
 * Every conversion is explicit: unless a line below says otherwise, the arguments have the result's
 * type, which is 32 or 64 bits wide. Integers wrap. docs/language.md gives the meanings. */
#pragma once

#include <stdbool.h>

typedef enum {
    OP_CONST,
    OP_SIZE,    /* i64: a run-time size */
    OP_INDEX,   /* i64: a loop index */
    OP_LOAD,    /* the array's type; the arguments are i64 subscripts, none for a scalar */
    OP_REDUCE,  /* one argument, the body */
    OP_CAST,    /* any type to any: saturates to an integer (NaN is 0); to bool it is x != 0 */
    OP_BITCAST, /* keeps the low bits, extending an integer by its own sign; floats go as bits */

    OP_NEG,
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV, /* floats only */
    OP_FLOORDIV,
    OP_MOD,
    OP_POW, /* of integers, a negative exponent gives 1 / x**n rounded toward zero, and 0 for 0 */
    OP_MIN,
    OP_MAX,
    OP_ABS,
    OP_SIGN,
    OP_BITAND,
    OP_BITOR,
    OP_BITXOR,
    OP_SHL,
    OP_SHR, /* integers only */

    /* Of an i64 seed and an i64 i, a u32 of that Philox stream: word i, word i & ~1, word i | 1. */
    OP_DRAW,
    OP_DRAW_EVEN,
    OP_DRAW_ODD,

    OP_LT,
    OP_LE,
    OP_GT,
    OP_GE,
    OP_EQ,
    OP_NE,    /* two arguments of one type give bool */
    OP_ISNAN, /* a float gives bool */
    OP_AND,
    OP_OR,
    OP_NOT,   /* bool */
    OP_WHERE, /* a bool, then two of the result's type */

    /* Floats only. */
    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,
    OP_SQRT,
    OP_RSQRT,
    OP_EXP,
    OP_EXPM1,
    OP_LOG,
    OP_LOG1P,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ATAN2,
    OP_TANH,
    OP_SIGMOID,
    OP_ERF,
    OP_COUNT
} op;

typedef struct {
    const char *name;   /* the enumerator in lower case: "floordiv" */
    const char *symbol; /* "//", or NULL if it is written as a call */
    int arity;          /* -1 for a load */
    bool gives_bool, draws, floats_only, integers_only;
    int cost; /* roughly, vector instructions; 0 for a leaf */
} op_info;

extern const op_info op_table[OP_COUNT];

/* The order in which an index runs, where that matters. */
typedef enum { DIRECTION_NONE, DIRECTION_FORWARD, DIRECTION_BACKWARD } direction;

/* The body has the result's type, except that argmin and argmax give i64. */
typedef enum {
    REDUCE_SUM,
    REDUCE_PROD,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_MEAN,
    REDUCE_VAR,
    REDUCE_ARGMIN,
    REDUCE_ARGMAX,
    REDUCE_ANY,
    REDUCE_ALL,
    /* A sum over one fresh index that runs from its start to `kept + 1`, where the body does not
     * use the kept index. Evaluating it as REDUCE_SUM is right; a running sum is faster. */
    REDUCE_CUMSUM,
    /* The real and the imaginary part of one result of a forward Fourier transform. */
    REDUCE_DFT_REAL,
    REDUCE_DFT_IMAG,
    REDUCE_COUNT
} reduction;

/* A transform's loops. The first runs from 0 to its length, a size expression. The second runs over
 * the parts of a term: two, and the body is then `where(part == 0, real, imaginary)`, or one if the
 * terms are real. The last runs once, and starts at the number of the result. */
enum { TRANSFORM_TERM, TRANSFORM_PART, TRANSFORM_FREQUENCY, TRANSFORM_LOOPS };

extern const char *const reduction_names[REDUCE_COUNT];
