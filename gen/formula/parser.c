/* Recursive descent with Python's precedence. After a fault the parser sees only the end of the
 * text, so every rule unwinds by itself and only the entry points check. */
#include "gen/formula/syntax.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    arena *arena;
    diag *diag;
    lexer lexer;
    token next, last;
    int nesting;
} parser;

typedef enum {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARE,
    LEVEL_BITOR,
    LEVEL_BITXOR,
    LEVEL_BITAND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
    LEVEL_POWER,
} level;

typedef struct {
    const char *spelling;
    op op;
    level level;
} infix;

static const infix infixes[] = {
    {"or", OP_OR, LEVEL_OR},        {"and", OP_AND, LEVEL_AND},
    {"<", OP_LT, LEVEL_COMPARE},    {"<=", OP_LE, LEVEL_COMPARE},
    {">", OP_GT, LEVEL_COMPARE},    {">=", OP_GE, LEVEL_COMPARE},
    {"==", OP_EQ, LEVEL_COMPARE},   {"!=", OP_NE, LEVEL_COMPARE},
    {"|", OP_BITOR, LEVEL_BITOR},   {"^", OP_BITXOR, LEVEL_BITXOR},
    {"&", OP_BITAND, LEVEL_BITAND}, {"<<", OP_SHL, LEVEL_SHIFT},
    {">>", OP_SHR, LEVEL_SHIFT},    {"+", OP_ADD, LEVEL_SUM},
    {"-", OP_SUB, LEVEL_SUM},       {"*", OP_MUL, LEVEL_PRODUCT},
    {"/", OP_DIV, LEVEL_PRODUCT},   {"//", OP_FLOORDIV, LEVEL_PRODUCT},
    {"%", OP_MOD, LEVEL_PRODUCT},   {"**", OP_POW, LEVEL_POWER},
};

static const syntax *expression(parser *p, level lowest);

static bool failed(const parser *p) {
    return p->diag->fault != FAULT_NONE;
}

static token advance(parser *p) {
    p->last = p->next;
    p->next = failed(p) ? (token){.start = p->last.start} : lexer_next(&p->lexer, p->diag);
    return p->last;
}

static bool sees(const parser *p, const char *spelling) {
    return !failed(p) && token_is(p->next, spelling);
}

static bool accept(parser *p, const char *spelling) {
    bool found = sees(p, spelling);
    if (found) {
        advance(p);
    }
    return found;
}

static void fail_expecting(parser *p, const char *wanted) {
    token t = p->next;
    if (t.kind == TOKEN_END || t.kind == TOKEN_NEWLINE) {
        position after = p->last.start ? p->last.at : t.at;
        after.column += p->last.length;
        diag_fail_at(p->diag, after, "expected %s before the end of the line%s", wanted,
                     t.kind == TOKEN_NEWLINE ? " (a line goes on only while a bracket is open)"
                                             : "");
        return;
    }
    const char *cure = "";
    if (sees(p, "if")) {
        cure = ": write a choice as where(condition, a, b)";
    } else if (sees(p, "[") && token_is(p->last, "]")) {
        cure = ": write all subscripts in one bracket, as in A[i, j]";
    } else if (p->last.kind == TOKEN_INTEGER &&
               (t.kind == TOKEN_INTEGER || (sees(p, ",") && isdigit((unsigned char)t.start[1])))) {
        cure = ": write a fraction with a point, as in 0.5, and thousands as 1024 or 1_024";
    }
    diag_fail_at(p->diag, t.at, "expected %s, found '%.*s'%s", wanted, t.length, t.start, cure);
}

static void expect(parser *p, const char *spelling) {
    if (!accept(p, spelling)) {
        fail_expecting(p, arena_format(p->arena, "'%s'", spelling));
    }
}

static void close_bracket(parser *p, token opening, const char *closing) {
    if (p->next.kind == TOKEN_END || (sees(p, "=") && p->next.at.line > opening.at.line)) {
        diag_fail_at(p->diag, opening.at, "this '%c' is never closed", opening.start[0]);
    } else if (p->next.at.line > p->last.at.line && p->next.kind == TOKEN_NAME) {
        diag_fail_at(p->diag, opening.at, "this '%c' is still open at '%.*s' on line %d",
                     opening.start[0], p->next.length, p->next.start, p->next.at.line);
    }
    expect(p, closing);
}

static syntax *new_node(parser *p, syntax_kind kind, position at) {
    syntax *node = ARENA_NEW(p->arena, syntax, 1);
    *node = (syntax){.kind = kind, .name = "", .at = at, .height = 1, .weight = 1};
    return node;
}

static void count_child(parser *p, syntax *node, const syntax *child) {
    if (failed(p)) {
        return;
    }
    node->weight += child->weight;
    if (child->height >= node->height) {
        node->height = child->height + 1;
    }
    if (node->height > MAX_HEIGHT || node->weight > MAX_WEIGHT) {
        diag_fail_at(p->diag, node->at,
                     "this expression is too long (at most %d operations in a chain, and %d in "
                     "all): name its parts in statements of their own",
                     MAX_HEIGHT, MAX_WEIGHT);
    }
}

static void add_arg(parser *p, syntax *node, const syntax *arg) {
    ARENA_PUSH(p->arena, node->args, node->arg_count, arg);
    count_child(p, node, arg);
}

static const syntax *operation(parser *p, op o, position at, const syntax *x, const syntax *y) {
    syntax *node = new_node(p, SYNTAX_OPERATOR, at);
    node->op = o;
    add_arg(p, node, x);
    if (y) {
        add_arg(p, node, y);
    }
    return node;
}

static const char *digits_of(parser *p, token t) {
    char *digits = ARENA_NEW(p->arena, char, t.length + 1);
    for (int from = 0, to = 0; from < t.length; from++) {
        if (t.start[from] != '_') {
            digits[to++] = t.start[from];
        }
    }
    return digits;
}

static const syntax *integer_literal(parser *p, token t) {
    syntax *node = new_node(p, SYNTAX_INTEGER, t.at);
    const char *digits = digits_of(p, t);
    errno = 0;
    node->integer = strtoull(digits, NULL, strpbrk(digits, "xX") ? 16 : 10);
    if (errno == ERANGE) {
        diag_fail_at(p->diag, t.at, "%s does not fit in 64 bits; for a float, write %s.0", digits,
                     digits);
    }
    return node;
}

static const syntax *real_literal(parser *p, token t) {
    syntax *node = new_node(p, t.kind == TOKEN_REAL ? SYNTAX_REAL : SYNTAX_IMAGINARY, t.at);
    const char *digits = digits_of(p, t);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        diag_fail(p->diag, FAULT_ENVIRONMENT, "cannot open the C locale to read numbers");
        return node;
    }
    node->real = strtod_l(digits, NULL, plain);
    node->single = strtof_l(digits, NULL, plain);
    freelocale(plain);
    return node;
}

static clause one_clause(parser *p) {
    if (p->next.kind != TOKEN_NAME) {
        fail_expecting(p, "the name of an index");
    }
    token name = advance(p);
    clause result = {.index = arena_strndup(p->arena, name.start, (size_t)name.length),
                     .at = name.at};
    if (accept(p, "in")) {
        result.start = expression(p, LEVEL_OR);
        if (!accept(p, "..")) {
            fail_expecting(p, "'..' (a range is start..end)");
        }
        result.end = expression(p, LEVEL_OR);
    }
    return result;
}

/* `for i, j in a..b for k`, if any. */
static int clause_list(parser *p, clause **clauses) {
    int count = 0;
    while (accept(p, "for") || (count > 0 && accept(p, ","))) {
        ARENA_PUSH(p->arena, *clauses, count, one_clause(p));
        if (sees(p, "forward") || sees(p, "backward")) {
            (*clauses)[count - 1].direction =
                token_is(advance(p), "forward") ? DIRECTION_FORWARD : DIRECTION_BACKWARD;
        }
    }
    return count;
}

static void reduction_tail(parser *p, syntax *node) {
    node->kind = SYNTAX_REDUCTION;
    node->clause_count = clause_list(p, &node->clauses);
    for (int i = 0; i < node->clause_count; i++) {
        if (node->clauses[i].direction != DIRECTION_NONE) {
            diag_fail_at(p->diag, node->clauses[i].at,
                         "a reduction has no order: 'forward' and 'backward' end a statement");
        }
        if (node->clauses[i].start) {
            count_child(p, node, node->clauses[i].start);
            count_child(p, node, node->clauses[i].end);
        }
    }
    const syntax *filter = NULL;
    while (!failed(p) && sees(p, "if")) {
        const position at = advance(p).at;
        const syntax *test = expression(p, LEVEL_OR);
        filter = filter ? operation(p, OP_AND, at, filter, test) : test;
    }
    if (filter) {
        add_arg(p, node, filter);
    }
    if (sees(p, "for")) {
        diag_fail_at(p->diag, p->next.at, "a filter comes last: move this 'for' before the 'if'");
    }
}

static void arguments(parser *p, syntax *node, const char *closing) {
    token opening = advance(p);
    while (!failed(p) && !sees(p, closing)) {
        add_arg(p, node, expression(p, LEVEL_OR));
        if (!accept(p, ",")) {
            break;
        }
    }
    if (node->kind == SYNTAX_CALL && node->arg_count == 1 && sees(p, "for")) {
        reduction_tail(p, node);
    }
    close_bracket(p, opening, closing);
}

/* A name, with its subscripts or arguments if it has any. */
static const syntax *named(parser *p, const char *wanted) {
    if (p->next.kind != TOKEN_NAME) {
        fail_expecting(p, wanted);
    }
    token name = advance(p);
    syntax *node = new_node(p, SYNTAX_NAME, name.at);
    node->name = arena_strndup(p->arena, name.start, (size_t)name.length);
    if (sees(p, "[")) {
        node->kind = SYNTAX_ELEMENT;
        arguments(p, node, "]");
    } else if (sees(p, "(")) {
        node->kind = SYNTAX_CALL;
        arguments(p, node, ")");
    } else if (token_is(name, "for") && p->next.kind == TOKEN_NAME) {
        diag_fail_at(p->diag, name.at, "expected %s, found 'for'", wanted);
    }
    node->spelling = (bytes){name.start, (size_t)(p->last.start + p->last.length - name.start)};
    return node;
}

static const syntax *operand(parser *p, level lowest) {
    token t = p->next;
    if (accept(p, "-")) {
        return operation(p, OP_NEG, t.at, expression(p, LEVEL_SIGN), NULL);
    }
    if (accept(p, "+")) {
        return expression(p, LEVEL_SIGN);
    }
    if (sees(p, "not") && t.start[t.length] != '[') {
        if (lowest > LEVEL_NOT) {
            diag_fail_at(p->diag, t.at, "'not' needs brackets here: (not ...)");
        }
        advance(p);
        return operation(p, OP_NOT, t.at, expression(p, LEVEL_NOT), NULL);
    }
    if (accept(p, "(")) {
        const syntax *inner = expression(p, LEVEL_OR);
        close_bracket(p, t, ")");
        return inner;
    }
    if (t.kind == TOKEN_INTEGER) {
        return integer_literal(p, advance(p));
    }
    bool is_number = t.kind == TOKEN_REAL || t.kind == TOKEN_IMAGINARY;
    return is_number ? real_literal(p, advance(p)) : named(p, "a value");
}

static const infix *next_infix(const parser *p, level lowest) {
    for (int i = 0; i < COUNT_OF(infixes); i++) {
        if (infixes[i].level >= lowest && sees(p, infixes[i].spelling)) {
            return &infixes[i];
        }
    }
    return NULL;
}

static const syntax *expression(parser *p, level lowest) {
    if (p->nesting >= MAX_NESTING) {
        diag_fail_at(p->diag, p->next.at, "expressions may nest at most %d deep", MAX_NESTING);
        return new_node(p, SYNTAX_NAME, p->next.at);
    }
    p->nesting++;
    const syntax *left = operand(p, lowest);
    const syntax *compared = NULL; /* the right side of the comparison just before */
    for (const infix *in = next_infix(p, lowest); in; in = next_infix(p, lowest)) {
        position at = advance(p).at;
        const syntax *right = expression(p, in->op == OP_POW ? LEVEL_SIGN : in->level + 1);
        if (compared && in->level == LEVEL_COMPARE) {
            left = operation(p, OP_AND, at, left, operation(p, in->op, at, compared, right));
        } else {
            left = operation(p, in->op, at, left, right);
        }
        compared = in->level == LEVEL_COMPARE ? right : NULL;
    }
    p->nesting--;
    return left;
}

static void skip_newlines(parser *p) {
    while (!failed(p) && p->next.kind == TOKEN_NEWLINE) {
        advance(p);
    }
}

static parser begin(arena *a, snippet input, diag *d) {
    parser p = {.arena = a, .diag = d, .lexer = {.input = input}};
    p.next = lexer_next(&p.lexer, d);
    skip_newlines(&p);
    return p;
}

static bool finish(parser *p) {
    skip_newlines(p);
    if (p->next.kind != TOKEN_END) {
        fail_expecting(p, "an operator or the end of the line");
    }
    return !failed(p);
}

const syntax *parse_expression(arena *a, snippet input, diag *d) {
    parser p = begin(a, input, d);
    const syntax *result = expression(&p, LEVEL_OR);
    return finish(&p) ? result : NULL;
}

bool parse_range(arena *a, snippet input, clause *result, diag *d) {
    parser p = begin(a, input, d);
    result->start = expression(&p, LEVEL_OR);
    result->end = accept(&p, "..") ? expression(&p, LEVEL_OR) : NULL;
    return finish(&p);
}

bool parse_declaration(arena *a, snippet input, declaration *result, diag *d) {
    parser p = begin(a, input, d);
    *result = (declaration){.type = named(&p, "a type such as f32[N]")};
    for (skip_newlines(&p); !failed(&p) && p.next.kind != TOKEN_END; skip_newlines(&p)) {
        ARENA_PUSH(a, result->words, result->word_count, named(&p, "a word such as 'colmajor'"));
    }
    return !failed(&p);
}

static assignment one_statement(parser *p) {
    assignment result = {.target = named(p, "a statement such as y[i] = ...")};
    if (result.target->kind != SYNTAX_NAME && result.target->kind != SYNTAX_ELEMENT) {
        diag_fail_at(p->diag, result.target->at, "subscripts go in square brackets: %s[...]",
                     result.target->name);
    }
    expect(p, "=");
    result.value = expression(p, LEVEL_OR);
    result.clause_count = clause_list(p, &result.clauses);
    /* A scalar without '|' loses its line breaks, but a name on a later line can only start a new
     * statement. */
    bool folded = p->next.kind == TOKEN_NAME && p->next.at.line > p->last.at.line;
    if (!folded && p->next.kind != TOKEN_NEWLINE) {
        finish(p);
    }
    return result;
}

bool parse_statements(arena *a, snippet input, assignment_list *list, diag *d) {
    parser p = begin(a, input, d);
    for (; !failed(&p) && p.next.kind != TOKEN_END; skip_newlines(&p)) {
        if (list->count == MAX_STATEMENTS) {
            return diag_fail_at(d, p.next.at, "a spec may have at most %d statements",
                                MAX_STATEMENTS);
        }
        ARENA_PUSH(a, list->items, list->count, one_statement(&p));
    }
    return !failed(&p);
}
