/* The checked kernel: what the front end gives, and every later stage takes.
 *
 * A group of a plan is a kernel too, so one reference and one verifier serve both. */
#pragma once

#include "base/hash.h"
#include "base/wire.h"
#include "gen/kernel/expr.h"

enum { MAX_RANK = 8, MAX_SIZES = 32 };

typedef enum { ROLE_INPUT, ROLE_OUTPUT, ROLE_TEMPORARY } array_role;
typedef enum {
    BOUNDARY_NONE,
    BOUNDARY_PAD,
    BOUNDARY_CLAMP,
    BOUNDARY_WRAP,
    BOUNDARY_MIRROR
} boundary;

/* What an array takes from a Matrix Market file. Entries are in the order of their rows. */
typedef enum {
    MATRIX_NONE, /* there is no such file */
    MATRIX_VALUES,
    MATRIX_ROW_STARTS,
    MATRIX_ROWS,
    MATRIX_COLUMNS,
    MATRIX_DENSE,
} matrix_part;

/* What `tune.data` says of an input. DATA_RISING is the planner's word on a temporary of
 * subscripts. */
typedef struct {
    enum { DATA_DEFAULT, DATA_UNIFORM, DATA_CONSTANT, DATA_RISING, DATA_FILE } kind;
    double low, high; /* a constant is `low` */
    const char *path;
    matrix_part part;
    position at;
} data_rule;

/* Subscripts start at 0 in every array: the checker shifts a temporary that was given a range. */
typedef struct {
    const char *name;
    value_type type;
    array_role role;
    int rank;
    const expr *extents[MAX_RANK]; /* size expressions, as the strides are */
    const expr *strides[MAX_RANK]; /* in elements; filled in for dense arrays too */
    boundary boundary;
    const expr *pad; /* a constant of the array's type, under BOUNDARY_PAD */
    int alignment;   /* in bytes, at least the element's */
    bool is_packed;  /* see packing.h; no group has such an array */
    bool is_complex; /* see complex.h; in a group, only a scalar input still is */
    data_rule data;
    position at;
} array;

/* array[subscripts] = value, for each point of the loops. There is one loop for each dimension, in
 * the order of the dimensions unless a range needs another. `value` has the array's type. */
typedef struct {
    int array;
    int subscripts[MAX_RANK]; /* the index of each dimension */
    int loop_count;
    loop loops[MAX_RANK];
    const expr *value;

    /* In a recurrence the index of dimension `ordered` runs in this direction, and `value` may read
     * the array at its earlier steps. Only loops that its range uses come before its own. */
    direction direction;
    int ordered;
    position at;
} statement;

typedef enum {
    REFUSE_SIZE,    /* a negative size or extent, or a span past 63 bits */
    REFUSE_OVERLAP, /* strides that make an output overlap itself */
    REFUSE_RANGE,   /* a read or write outside an array */
} refusal;

/* A call is refused unless the bool size expression `holds` evaluates, without overflow, to true.
 * Checked in order, so each may rely on those before it. */
typedef struct {
    const expr *holds;
    refusal refusal;
    const char *message; /* "x[i + 1] reads past the end of x" */
    position at;
} requirement;

typedef struct {
    enum { ACCUMULATE_DEFAULT, ACCUMULATE_F64, ACCUMULATE_COMPENSATED } accumulate;
    bool deterministic;
    enum { MULTIPLY_EXACT, MULTIPLY_TF32, MULTIPLY_BF16 } multiply;
} numerics;

/* The words for each enumeration's values. */
extern const char *const role_names[], *const boundary_names[];
extern const char *const accumulate_names[], *const multiply_names[];

/* A place where a formula overflows or cancels though an equal one would not. */
typedef struct {
    const char *message;
    position at;
} hazard;

/* Fixed and derived sizes are folded into the expressions; only the `any` sizes remain. */
typedef struct {
    const char *name;
    int size_count;
    const char **size_names;
    int array_count; /* inputs, then outputs, each in the spec's order, then temporaries */
    array *arrays;
    int index_count; /* names may repeat; an index's range is in the loop that binds it */
    const char **index_names;
    int statement_count; /* they take effect in order */
    statement *statements;
    int requirement_count;
    requirement *requirements;
    numerics numerics;
    position at;
    int hazard_count; /* that the checker warned of; like positions, they are not encoded */
    hazard *hazards;
} kernel;

/* A value for each `any` size. */
typedef struct {
    int64_t sizes[MAX_SIZES];
} shape;

/* The calls that one variant serves: low <= size <= high. A size that it leaves free has 0 and
 * INT64_MAX. */
typedef struct {
    shape low, high;
    position at;
} shape_rule;

shape_rule shape_rule_general(void);

/* Row-major strides for the extents of `x`. */
void array_set_dense_strides(arena *a, array *x);

/* Column-major strides for the extents of `x`. */
void array_set_column_major(arena *a, array *x);

/* Size expressions: whether no extent is 0, and the bytes from the first element past the last. */
const expr *array_has_elements(arena *a, const array *x);
const expr *array_span_bytes(arena *a, const array *x);

/* The dimension that `index` runs along, or -1; and the loop that runs along `dimension`. */
int statement_dimension(const statement *s, int index);
const loop *statement_loop(const statement *s, int dimension);

/* The element that `s` writes, as a load. */
const expr *statement_target(arena *a, const kernel *k, const statement *s);

/* Whether its loops plainly run over every element of its array. */
bool statement_fills_array(const kernel *k, const statement *s);

/* As expr_walk and expr_uses, over the bounds and then the value. */
void statement_walk(const statement *s, bool (*visit)(const expr *e, void *context), void *context);
bool statement_uses(const statement *s, op leaf, int id);

/* The number of inputs and outputs, which is the length of a call's table of arrays. */
int kernel_argument_count(const kernel *k);

/* Whether the kernel reads the values that the caller left in an output. */
bool kernel_reads_old_values(const kernel *k, int output);

/* A deep copy with every expression, wherever it stands, passed through expr_rewrite. */
kernel *kernel_rewrite(arena *a, const kernel *k,
                       const expr *(*change)(arena *a, const expr *e, void *context),
                       void *context);

/* A copy that may be changed; it shares only the expressions. */
kernel *kernel_copy(arena *a, const kernel *k);

/* Folds in each size that the rule fixes, and drops requirements that became true. Sizes keep
 * their numbers. */
kernel *kernel_specialise(arena *a, const kernel *k, const shape_rule *rule);

/* The first requirement that these values break, or NULL. With `scalars` NULL, those that use a
 * scalar input are passed over. */
const requirement *kernel_refusal(const kernel *k, const shape *s, const int64_t *scalars);

/* An estimate of one call's work. A multiply-add is two operations, and any function one. */
typedef struct {
    double operations;
    /* The same for rates and roofs: each part of a complex value once, picking it free, and work on
     * one operand of a product once for each of its elements. */
    double arithmetic;
    double bytes;     /* inputs read once, outputs written once */
    double footprint; /* bytes that all arrays span, temporaries too */
    double results;   /* elements of outputs that are written */
    /* The operations of recurrences, scatters, transforms and random draws that it takes to know
     * even one element of each output. A recurrence's count several times, as its steps wait. */
    double entangled;
} kernel_cost;

kernel_cost kernel_estimate(const kernel *k, const shape *s);

/* For `bindings`: the tuning data's value of each scalar input that ends a range, or else its
 * largest, as when a kernel is timed. NULL if there is no such input, or nothing limits one. */
const int64_t *kernel_typical_scalars(arena *a, const kernel *k, const shape *s);

/* A typical trip count for a loop whose bounds may use outer indices or data. `indices` has a
 * value for each index of the kernel; this loop's entry is set to the middle of its range.
 * `scalars` may be NULL. */
int64_t loop_typical_extent(const loop *l, const shape *s, const int64_t *scalars,
                            int64_t *indices);

/* The whole kernel but its positions, for another process. Decoding gives NULL for damaged input.
 */
void kernel_encode(const kernel *k, text *out);
kernel *kernel_decode(arena *a, wire_reader *in);

/* Of what the kernel computes: names, positions and requirements do not count. */
digest kernel_digest(const kernel *k);

/* As formulas, for messages and dumps. */
void expr_print(const kernel *k, const expr *e, text *out);
void array_print(const kernel *k, const array *x, text *out); /* "f32[M, K] clamp" */
void statement_print(const kernel *k, const statement *s, text *out);
void kernel_print(const kernel *k, text *out);

/* "M=4 N=1..64": the sizes that the rule binds, or "general" if none. The one shape of a
 * kernel with no `any` size is "fixed". */
const char *shape_rule_text(arena *a, const kernel *k, const shape_rule *rule);
const char *shape_text(arena *a, const kernel *k, const shape *s);
