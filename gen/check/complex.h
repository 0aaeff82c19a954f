/* Complex numbers, which the checker turns into pairs of reals.
 *
 * While formulas are checked, a complex array has the rank that was written, but its loads have one
 * more subscript and its statement one more loop, for the part. complex_widen_arrays ends that. */
#pragma once

#include "gen/check/checker.h"

/* complex.c */

operand complex_of(checker *c, operand re, operand im);

/* These take real operands too. Both parts come as floats of one type, which a cast names. */
operand complex_part(checker *c, operand z, bool imaginary);
operand complex_conjugate(checker *c, operand z);
operand complex_cast(checker *c, operand z, value_type type);

/* A real operand that is nonzero just where `x` is. */
operand complex_truth(checker *c, operand x);

/* A reduction but for its body. */
typedef struct {
    reduction kind;
    const loop *loops;
    int count;
    const expr *filter; /* or NULL */
    position at;
} folding;

/* As apply_op and apply_reduction, where an argument is complex. */
operand apply_complex(checker *c, op o, const operand *args, position at);
operand reduce_complex(checker *c, const folding *f, operand body);

/* complex_formulas.c */

/* Whether it is `real`, `imag`, `conj`, `angle` or `complex`, and if so its number of arguments. */
int complex_function_arity(const char *name);
operand lower_complex_function(checker *c, const scope *s, const syntax *call);

bool has_complex_formula(const char *name);
operand complex_formula(checker *c, const char *name, const operand *args, int count, position at);

/* complex_arrays.c */

/* The type of a part, if `name` is a complex type's; else TYPE_COUNT. */
value_type complex_type_named(const char *name);

/* Reports an array that has no room for the extent of its parts. */
bool complex_check_rank(checker *c, const array *x, position at);

void complex_set_pad(checker *c, array *x, const syntax *value);
operand complex_load(checker *c, int array_number, const expr *const *subscripts, unsigned outside);

/* Gives `s`, which writes a complex array, its value and its loop over the two parts. */
void complex_store(checker *c, statement *s, operand value);

void complex_widen_arrays(checker *c);

/* transform.c */

bool is_transform_name(const char *name);

/* `dft(... for j)` or `idft(... for j)`. */
operand lower_transform(checker *c, const scope *s, const syntax *call);
