/* The patterns from which random specs are written.
 *
 * Indices are single lower-case letters. Each runs over the size that is its capital, except that
 * `u` and `v` run over I and J. `r` and `s` are short, as a filter's are.
 *
 *   {a|b}      one of the choices; `\` makes the next character plain
 *   $F(ij)     a float expression of those indices; $I an integer, $B a bool, $V any of them.
 *              Without the brackets, of the indices of the expression around it
 *   $A(ij)     an element of a float array; $P with the indices in any order; $G of integers
 *   $L(ij)     a float array over some of those indices, perhaps read out of step; $M of integers
 *   $Y(ij)     starts the statement of a float output; $Z of any type; $T, $W of a float, an
 * integer temporary. A line break ends it $U         the caller's value of the element being
 * defined, or 1 in a temporary $E(ij)     declares an output that a later $Y(ij) defines, so that
 * old values can be read $D(x: t[N] words)   declares an input, and $O an output; the type `t`
 * stands for the spec's float type $R(ij)     "i in 0..I, j in 0..J"; $N(ij) "i, j"; $X(ij) "I, J"
 * $C         one of the indices at hand $S(1ij)    makes `1` stand for `ij` in later lists of
 * indices; $S(4text) makes $4 that text
 *
 * Lists of indices may hold choices, and `*` for the indices at hand. */
#pragma once

typedef struct {
    const char *name, *pattern;
} family;

extern const family families[];
extern const int family_count;

/* For $F, $I and $B: the expressions that nest, and those that end the nesting. */
typedef struct {
    const char *branches, *leaves;
} production;

extern const production float_production, integer_production, bool_production;
