/* What the files of this folder share.
 *
 * After a fault, functions go on giving harmless values, and callers stop at `failed`. */
#pragma once

#include "gen/check/check.h"
#include "gen/prove/prove.h"

enum { MAX_ARRAYS = 256, MAX_NESTED_INDICES = 24, MAX_SIZE_WEIGHT = 1000 };

/* Where a value comes from, besides sizes, indices and scalar integer inputs. */
enum {
    FROM_DATA = 1,    /* the caller's arrays or floats */
    FROM_COMPUTED = 2 /* floats, reductions or stored results, which no promise covers */
};

typedef struct {
    const expr *start, *end;
} span;

/* What is known of an array beyond the kernel's own record. */
typedef struct {
    const statement *definition; /* NULL until its statement is done */
    span box[MAX_RANK];          /* its subscripts as formulas write them */
    unsigned origin;
    const expr *imaginary_pad;
    const expr *formula; /* a temporary's value, if that is a short one of sizes and indices */
} array_notes;

typedef struct {
    arena *arena;
    diag *diag;
    const draft *draft;
    kernel *kernel;
    int known_sizes;    /* how many of the draft's sizes have values yet */
    const expr **sizes; /* by the draft's sizes */
    array_notes *notes; /* by array */
    const claim *known; /* of sizes, by the requirements so far */
    int known_count;
    value_type default_float;
    const statement *current; /* the statement being checked, if any */
    bool scans_itself;        /* that statement reads its own output at other elements */
    bool is_untyped;          /* it is a recurrence into a temporary whose type is not known yet */
} checker;

typedef struct binding {
    const char *name;
    const expr *value; /* as formulas see it */
    int index;
    const expr *start, *end; /* of `value` */
    const expr *shift;       /* `value` less the index */
    const expr *kept;        /* `value`, or under a cumsum the index that it runs up to */
    const struct binding *outer;
} binding;

/* A value whose type may still depend on what it meets. */
typedef struct operand {
    enum { FIRM, WEAK_INTEGER, WEAK_FLOAT } kind;
    const expr *value;  /* as i64 or f64 if weak; a weak integer is literals and `where`s */
    const expr *single; /* a weak float as f32 */
    /* If set, the value is complex and the members above are its real part: see complex.h. */
    const struct operand *imag;
    const struct operand *factors; /* the two of a complex product */
    const struct operand *squared; /* of a complex number's magnitude: the same without the root */
} operand;

/* A name in one of the built-in formulas. */
typedef struct local {
    const char *name;
    operand value;
    const struct local *outer;
} local;

/* The surroundings of an expression. */
typedef struct {
    const binding *indices;
    const claim *running; /* true at every point of the loops */
    const claim *chosen;  /* true too where this branch is the chosen one */
    const local *locals;
    bool in_branch;
    bool in_transform;
    bool in_formula; /* arrays may be read */
    int depth;
} scope;

bool failed(const checker *c);

/* names.c */

/* Each gives -1 or NULL if there is none. */
int find_size(const checker *c, const char *name);
int find_array(const checker *c, const char *name);
const binding *find_index(const scope *s, const char *name);

/* Reports an unknown word as an error, and gives false. */
bool find_type(checker *c, const syntax *word, value_type *type);
bool is_type_name(const char *name);

/* Reports a name or element that means nothing here. */
void fail_unknown_name(checker *c, const scope *s, const syntax *name);

/* reserved.c */

bool check_kernel_name(checker *c);

/* declare.c */

bool declare_sizes(checker *c);
bool declare_arrays(checker *c);

/* typing.c */

operand firm(const expr *value);
operand weak_integer(checker *c, int64_t value);
operand weak_float(checker *c, double value, float single);

/* The value where it meets nothing. */
const expr *settle(checker *c, operand x);

/* A cast that the user wrote, and what storing does. */
const expr *cast_to(checker *c, operand x, value_type type);
const expr *store_as(checker *c, operand x, value_type type);

bool is_sum_or_product(const expr *e);

/* An integer as an i64 subscript or bound. Its outer sums and products are done in 64 bits. */
const expr *as_address(checker *c, const expr *e);

/* Any operation of op_table, with its arguments converted as the language says. */
operand apply_op(checker *c, op o, const operand *args, position at);
operand apply_reduction(checker *c, reduction kind, const loop *loops, int count, operand body);

/* lower.c */

/* The first refuses a complex value. */
operand lower(checker *c, const scope *s, const syntax *e);
operand lower_any(checker *c, const scope *s, const syntax *e);

/* An i64. `what` names it in messages: "a subscript". */
const expr *lower_address(checker *c, const scope *s, const syntax *e, const char *what);

/* A size expression outside the formulas. */
const expr *lower_size(checker *c, const syntax *e, const char *what);

/* functions.c */

operand lower_call(checker *c, const scope *s, const syntax *call);
operand lower_reduction(checker *c, const scope *s, const syntax *call);

/* An operator or function of op_table, whose arguments are yet to be lowered. */
operand lower_operation(checker *c, const scope *s, op o, const syntax *e);

/* `s` within a branch that counts only where `condition` holds. */
scope branch_scope(checker *c, const scope *s, const expr *condition);

/* filter.c */

/* Gives the filter as a bool, and narrows `s` to where it holds. */
const expr *lower_filter(checker *c, scope *s, const syntax *filter);

/* The reduction `whole`, over just the terms that pass the test. */
operand apply_filter(checker *c, operand whole, const expr *test);

/* random.c */

/* `uniform(seed, i)` or `normal(seed, i)`. */
operand lower_random(checker *c, const scope *s, const syntax *call, bool is_normal);

/* recurrence.c */

/* Which of the indices on the left ends in `forward` or `backward`, or -1. */
int find_ordered_index(checker *c, const clause *indices, int count);

/* As check_read, for a recurrence's read of its own array. */
unsigned check_earlier_read(checker *c, const scope *s, const syntax *element,
                            const expr *const *subscripts);

/* Gives its type to the temporary that the present recurrence defines. */
void infer_recurrent_type(checker *c, const scope *s, const syntax *value);

/* One that reads no earlier step becomes an ordinary statement. */
void finish_recurrence(statement *s);

/* ranges.c */

/* Indices to be bound, and where their ranges may come from. */
typedef struct {
    const clause *indices; /* in the order written, with any given ranges */
    int count;
    const syntax *body;
    int target; /* the array that the indices subscript on the left, or -1 in a reduction */
    const binding *kept; /* of a transform: the index of the same name outside it */
    int first;           /* the index to bind first, after any that its range uses */
} binder;

/* Adds the indices to `s`. Fills in `loops`, outermost first, and for each of the binder's indices
 * its number in `numbers`. A temporary as target gets its box. */
bool bind_indices(checker *c, const binder *b, scope *s, loop *loops, int *numbers);

/* Binds the index of a cumsum, which runs from the start of the one it keeps up to that one. */
bool bind_running_index(checker *c, scope *s, const clause *written, loop *result);

/* statements.c */

bool check_statements(checker *c);

/* bounds.c */

/* `e`, with short integer temporaries replaced by their formulas. */
const expr *see_through(checker *c, const expr *e);
unsigned origin_of(const checker *c, const expr *e);

/* Adds what an access needs to the requirements. A read gives its `outside` bits. */
unsigned check_read(checker *c, const scope *s, const syntax *element, int array_number,
                    const expr *const *subscripts);
void check_write(checker *c, const scope *s, const syntax *element, const statement *writing);

/* requirements.c */

/* Drops one that is known to hold, and reports one that cannot. */
void require(checker *c, requirement r);
void require_not_negative(checker *c, const expr *value, const char *what, position at);

/* That sums and products in the i64 `e` do not wrap, which proofs about it take for granted. A
 * subscript passes false for `at_root`, since the check of its range sees to the outermost. */
void require_no_wrap(checker *c, const scope *s, const expr *e, bool at_root, position at);

/* That the extents, strides and span of an array are sound. */
void require_layout(checker *c, const array *x);

/* tuning.c */

bool check_data(checker *c);
bool check_shapes(checker *c, const shape_rule **rules, int *rule_count);

/* matrix.c */

/* Settles the part of each array that `tune.data` gives a Matrix Market file. */
bool assign_matrix_parts(checker *c);

/* hazards.c */

/* Warns if the operation at the root of `e` completes a formula that loses accuracy or range. */
void warn_of_hazards(checker *c, const expr *e, position at);
