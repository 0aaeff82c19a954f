/* Formulas as they were written: trees of names and operators, with no types yet. */
#pragma once

#include "gen/formula/lexer.h"
#include "gen/kernel/op.h"

enum {
    MAX_NESTING = 100,     /* brackets and prefix operators inside one another */
    MAX_HEIGHT = 2000,     /* operations from an expression's root to a leaf */
    MAX_WEIGHT = 100000,   /* nodes of one expression, written out */
    MAX_STATEMENTS = 1000, /* of one spec */
};

typedef struct syntax syntax;

/* `for index`, or `for index in start..end`. */
typedef struct {
    const char *index;
    const syntax *start, *end; /* NULL with no given range */
    direction direction;
    position at;
} clause;

typedef enum {
    SYNTAX_INTEGER,
    SYNTAX_REAL,
    SYNTAX_IMAGINARY,
    SYNTAX_NAME,
    SYNTAX_ELEMENT,   /* name[args] */
    SYNTAX_CALL,      /* name(args) */
    SYNTAX_REDUCTION, /* name(args[0] clauses), or name(args[0] clauses if args[1]) */
    SYNTAX_OPERATOR,  /* one or two args; a < b < c is already a < b and b < c */
} syntax_kind;

struct syntax {
    syntax_kind kind;
    const char *name;
    op op;
    uint64_t integer;
    double real; /* each rounded once from the digits */
    float single;
    int arg_count, clause_count;
    const syntax **args;
    clause *clauses;
    bytes spelling; /* of an element, for messages */
    int height, weight;
    position at;
};

/* target = value clauses. The target is a name or an element. */
typedef struct {
    const syntax *target, *value;
    int clause_count;
    clause *clauses;
} assignment;

typedef struct {
    int count;
    assignment *items;
} assignment_list;

/* `f32[M, K] colmajor pad(0)`: a name or an element, then names and calls. */
typedef struct {
    const syntax *type;
    int word_count;
    const syntax **words;
} declaration;

/* Each takes the whole snippet. */
const syntax *parse_expression(arena *a, snippet input, diag *d);
bool parse_declaration(arena *a, snippet input, declaration *result, diag *d);

/* `value` or `start..end`; the former leaves `end` NULL. */
bool parse_range(arena *a, snippet input, clause *result, diag *d);

/* Appends to `list`. */
bool parse_statements(arena *a, snippet input, assignment_list *list, diag *d);
