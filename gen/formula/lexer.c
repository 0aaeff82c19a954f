#include "gen/formula/lexer.h"

#include <string.h>

enum { MAX_TOKEN_LENGTH = 1024 };

/* Longer symbols come before their prefixes. */
static const char *const symbols[] = {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "..",
                                      "+",  "-",  "*",  "/",  "%",  "<",  ">",  "&",  "|",
                                      "^",  "=",  "(",  ")",  "[",  "]",  ","};

/* What people bring from other languages, and what to write here. */
static const struct {
    const char *spelling, *cure;
} strangers[] = {
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"!", "write 'not'"},
    {"~", "write 'not x' for a condition, or 'x ^ -1' for bits"},
    {"+=", "write 'y[i] = y[i] + ...', or sum(... for k)"},
    {"-=", "write 'y[i] = y[i] - ...'"},
    {"*=", "write 'y[i] = y[i] * ...'"},
    {";", "put one statement on each line, with nothing after it"},
    {"?", "write where(condition, a, b)"},
    {":", "write a range as 'start..end'"},
    {"@", "write a product of matrices as sum(A[m, k] * B[k, n] for k)"},
    {"\\", "a line goes on while a bracket is open"},
    {"\xC2\xA0", "it is a no-break space; type a plain one"},
    {"\xE2\x88\x92", "type a plain '-'"},
    {"\xE2\x80\x93", "type a plain '-'"},
    {"\xC3\x97", "write '*'"},
};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static int word_length(const char *s) {
    int n = 0;
    while (is_letter(s[n]) || is_digit(s[n])) {
        n++;
    }
    return n;
}

bool is_identifier(const char *string) {
    return is_letter(string[0]) && string[word_length(string)] == '\0';
}

bool token_is(token t, const char *spelling) {
    return (size_t)t.length == strlen(spelling) && starts_with(t.start, spelling);
}

/* The end of the digits from s[n] on, which single underscores may part. */
static int skip_digits(const char *s, int n, const char *digits) {
    while (s[n] && strchr(digits, s[n])) {
        n += s[n + 1] == '_' && s[n + 2] && strchr(digits, s[n + 2]) ? 2 : 1;
    }
    return n;
}

static int number_length(const char *s, token_kind *kind) {
    static const char decimal[] = "0123456789";
    *kind = TOKEN_INTEGER;
    if (starts_with(s, "0x") || starts_with(s, "0X")) {
        int end = skip_digits(s, 2, "0123456789abcdefABCDEF");
        return end > 2 ? end : 1;
    }
    int n = skip_digits(s, 0, decimal);
    if (s[n] == '.' && s[n + 1] != '.') {
        *kind = TOKEN_REAL;
        n = skip_digits(s, n + 1, decimal);
    }
    if (s[n] == 'e' || s[n] == 'E') {
        int digits = n + (s[n + 1] == '+' || s[n + 1] == '-' ? 2 : 1);
        if (is_digit(s[digits])) {
            *kind = TOKEN_REAL;
            n = skip_digits(s, digits, decimal);
        }
    }
    return n;
}

/* A comment ends with its line in the file, even where YAML has folded that into the next. */
static void skip_comment(lexer *l) {
    int line = l->input.places[l->offset].line;
    while (l->input.text[l->offset] && l->input.text[l->offset] != '\n' &&
           l->input.places[l->offset].line == line) {
        l->offset++;
    }
}

static void skip_blanks(lexer *l) {
    for (;;) {
        char c = l->input.text[l->offset];
        if (c == '#') {
            skip_comment(l);
        } else if (c == ' ' || c == '\t' || c == '\r' || (c == '\n' && l->open_brackets > 0)) {
            l->offset++;
        } else {
            return;
        }
    }
}

static bool scan_symbol(token *t, diag *d) {
    t->kind = TOKEN_SYMBOL;
    for (int i = 0; i < COUNT_OF(strangers); i++) {
        if (starts_with(t->start, strangers[i].spelling) && !starts_with(t->start, "!=")) {
            return diag_fail_at(d, t->at, "unexpected '%s': %s", strangers[i].spelling,
                                strangers[i].cure);
        }
    }
    for (int i = 0; i < COUNT_OF(symbols); i++) {
        if (starts_with(t->start, symbols[i])) {
            t->length = (int)strlen(symbols[i]);
            return true;
        }
    }
    int length = 1;
    while ((t->start[length] & 0xC0) == 0x80) {
        length++;
    }
    return diag_fail_at(d, t->at, "unexpected character '%.*s'%s", length, t->start,
                        length > 1 ? ": names and operators are ASCII" : "");
}

static bool scan(token *t, diag *d) {
    const char *s = t->start;
    if (s[0] == '\n') {
        t->kind = TOKEN_NEWLINE;
        t->length = 1;
    } else if (is_letter(s[0])) {
        t->kind = TOKEN_NAME;
        t->length = word_length(s);
    } else if (is_digit(s[0]) || (s[0] == '.' && is_digit(s[1]))) {
        t->length = number_length(s, &t->kind);
        int tail = word_length(s + t->length);
        if (tail == 1 && strchr("jJ", s[t->length]) && !strchr("xX", s[1])) {
            t->kind = TOKEN_IMAGINARY;
            t->length++;
        } else if (tail > 0) {
            return diag_fail_at(
                d, t->at,
                "'%.*s' is not a number: numbers take no suffix but 'j', and a product "
                "needs '*'",
                t->length + tail, s);
        }
    } else if (s[0] != '\0') {
        return scan_symbol(t, d);
    }
    return t->length <= MAX_TOKEN_LENGTH ||
           diag_fail_at(d, t->at, "a name or number may have at most %d characters",
                        MAX_TOKEN_LENGTH);
}

token lexer_next(lexer *l, diag *d) {
    skip_blanks(l);
    token t = {.start = l->input.text + l->offset, .at = l->input.places[l->offset]};
    if (!scan(&t, d)) {
        return (token){.kind = TOKEN_END, .start = t.start, .at = t.at};
    }
    l->offset += t.length;
    if (token_is(t, "(") || token_is(t, "[")) {
        l->open_brackets++;
    } else if (token_is(t, ")") || token_is(t, "]")) {
        l->open_brackets--;
    }
    return t;
}
