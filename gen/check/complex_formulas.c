/* The functions of complex numbers, written in the spec language itself. */
#include "gen/check/complex.h"

#include <math.h>
#include <string.h>

/* The arguments are z = a + bj and w = c + dj. The last line gives the result. `large` and `small`
 * are powers of two within which a square is a normal number, and `shrink` takes any other there.
 */
static const struct {
    const char *name, *text;
} formulas[] = {
    {"norm", "y = a * a + b * b"},
    {"abs", "m = max(abs(a), abs(b))\n"
            "s = where(m > large, shrink, where(m < small, grow, 1))\n"
            "t = where(m > large, grow, where(m < small, shrink, 1))\n"
            "y = where(abs(a) == inf or abs(b) == inf, inf, sqrt((a * s)**2 + (b * s)**2) * t)"},
    {"angle", "y = atan2(b, a)"},
    {"polar", "y = complex(a * cos(c), where(c == 0, 0, a * sin(c)))"},
    {"sign", "y = z / where(z == 0, 1, abs(z))"},
    /* Smith's method, which squares nothing and so keeps the whole range. */
    {"div", "flat = abs(c) >= abs(d)\n"
            "p = where(flat, c, d)\n"
            "q = where(flat, d, c)\n"
            "r = where(q == 0, q, q / p)\n"
            "u = where(flat, a, b)\n"
            "v = where(flat, b, a)\n"
            "y = complex(u + v * r, where(flat, v - u * r, u * r - v)) / (p + q * r)"},
    /* On the negative axis, the sign of a zero picks the side of the cut. */
    {"sqrt", "m = abs(z)\n"
             "t = sqrt((abs(a) + m) * 0.5)\n"
             "t = where(m > large, sqrt(abs(a) * 0.5 + m * 0.5), t)\n"
             "u = where(b == 0, 0, where(abs(b) == inf, inf, abs(b) / (2 * t)))\n"
             "v = where(a < 0, t, u)\n"
             "y = complex(where(a < 0, u, t), where(b < 0 or 1 / b < 0, -v, v))"},
    {"rsqrt", "y = 1 / sqrt(z)"},
    {"exp", "y = complex(exp(a) * cos(b), where(b == 0, b, exp(a) * sin(b)))"},
    {"turn", "y = complex(cos(b), sin(b))"},
    {"expm1", "y = complex(expm1(a) * cos(b) - 2 * sin(b * 0.5)**2, imag(exp(z)))"},
    {"log", "y = complex(log(abs(z)), atan2(b, a))"},
    {"log1p", "near = 0.5 * log1p(a * (2 + a) + b * b)\n"
              "y = complex(where(abs(z)**2 < 0.25, near, log(abs(1 + z))), atan2(b, 1 + a))"},
    {"pow", "y = where(z == 0 and (c > 0 or w == 0), where(w == 0, 1, 0), exp(w * log(z)))"},
    {"sin", "up = expm1(b)\n"
            "down = expm1(-b)\n"
            "y = complex(sin(a) * (1 + (up + down) * 0.5), cos(a) * ((up - down) * 0.5))"},
    {"cos", "up = expm1(b)\n"
            "down = expm1(-b)\n"
            "y = complex(cos(a) * (1 + (up + down) * 0.5), sin(a) * ((down - up) * 0.5))"},
    {"tanh", "y = complex(tanh(a), tan(b)) / complex(1, tanh(a) * tan(b))"},
    {"tan", "y = complex(tan(a), tanh(b)) / complex(1, -(tan(a) * tanh(b)))"},
};

static const char *text_of(const char *name) {
    for (int i = 0; i < COUNT_OF(formulas); i++) {
        if (strcmp(formulas[i].name, name) == 0) {
            return formulas[i].text;
        }
    }
    return NULL;
}

bool has_complex_formula(const char *name) {
    return text_of(name) != NULL;
}

static void define(checker *c, scope *s, const char *name, operand value) {
    s->locals = arena_copy(c->arena, &(local){name, value, s->locals}, sizeof(local));
}

static scope scope_of_arguments(checker *c, const operand *args, int count) {
    static const char *const names[2][3] = {{"z", "a", "b"}, {"w", "c", "d"}};
    scope s = {0};
    define(c, &s, "inf", weak_float(c, INFINITY, INFINITY));
    define(c, &s, "large", weak_float(c, 0x1p500, 0x1p60F));
    define(c, &s, "small", weak_float(c, 0x1p-400, 0x1p-40F));
    define(c, &s, "shrink", weak_float(c, 0x1p-600, 0x1p-90F));
    define(c, &s, "grow", weak_float(c, 0x1p600, 0x1p90F));
    for (int i = 0; i < count; i++) {
        operand re = complex_part(c, args[i], false);
        operand im = complex_part(c, args[i], true);
        define(c, &s, names[i][0], complex_of(c, re, im));
        define(c, &s, names[i][1], re);
        define(c, &s, names[i][2], im);
    }
    return s;
}

operand complex_formula(checker *c, const char *name, const operand *args, int count, position at) {
    bool imaginary = args->kind == WEAK_INTEGER && expr_is_integer(args->value, 0);
    const char *source = text_of(imaginary && strcmp(name, "exp") == 0 ? "turn" : name);
    size_t length = strlen(source);
    position *places = ARENA_NEW(c->arena, position, length + 1);
    for (size_t i = 0; i <= length; i++) {
        places[i] = at;
    }
    assignment_list lines = {0};
    parse_statements(c->arena, (snippet){source, places}, &lines, c->diag);
    scope s = scope_of_arguments(c, args, count);
    for (int i = 0; i < lines.count; i++) {
        define(c, &s, lines.items[i].target->name, lower_any(c, &s, lines.items[i].value));
    }
    return s.locals->value;
}

int complex_function_arity(const char *name) {
    static const char *const unary[] = {"real", "imag", "conj", "angle"};
    return strcmp(name, "complex") == 0 ? 2 : name_position(name, unary, COUNT_OF(unary)) >= 0;
}

operand lower_complex_function(checker *c, const scope *s, const syntax *call) {
    if (call->arg_count == 2) {
        operand re = lower(c, s, call->args[0]);
        return complex_of(c, re, lower(c, s, call->args[1]));
    }
    operand z = lower_any(c, s, call->args[0]);
    if (strcmp(call->name, "angle") == 0) {
        return complex_formula(c, "angle", &z, 1, call->at);
    }
    if (strcmp(call->name, "conj") == 0) {
        return z.imag ? complex_conjugate(c, z) : z;
    }
    bool imaginary = strcmp(call->name, "imag") == 0;
    return z.imag || imaginary ? complex_part(c, z, imaginary) : z;
}
