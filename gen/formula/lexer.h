/* Cuts the text of formulas, sizes and declarations into tokens that know their place. */
#pragma once

#include "base/diag.h"

/* One YAML scalar. Quoting and folding move text about, so each byte, and the NUL that ends them,
 * has its own place in the file. */
typedef struct {
    const char *text;
    const position *places;
} snippet;

typedef enum {
    TOKEN_END,
    TOKEN_NEWLINE, /* only outside brackets */
    TOKEN_NAME,    /* keywords too: the parser tells them by where they stand */
    TOKEN_INTEGER,
    TOKEN_REAL,
    TOKEN_IMAGINARY, /* with its `j` */
    TOKEN_SYMBOL,
} token_kind;

typedef struct {
    token_kind kind;
    const char *start;
    int length;
    position at;
} token;

typedef struct {
    snippet input;
    int offset;
    int open_brackets;
} lexer;

/* A fault is reported and gives TOKEN_END. */
token lexer_next(lexer *l, diag *d);

bool token_is(token t, const char *spelling);
bool is_identifier(const char *string);
