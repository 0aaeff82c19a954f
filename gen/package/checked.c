#include "gen/package/checked.h"

#include "gen/package/signature.h"

#include <inttypes.h>
#include <math.h>

const char checked_prelude[] =
    "#define LOWEST (-__INT64_MAX__ - 1)\n"
    "#define OVERFLOWS(op, x, y) __builtin_##op##_overflow(x, y, &(int64_t){0})\n"
    "#define MINUS_ONE(y) (y < 0 && y == -1)\n"
    "#define ROUNDS_DOWN(x, y) (x % y != 0 && (x < 0) != (y < 0))\n"
    "#define ALL_OUT(x, y) ((uint64_t)y >= 8 * sizeof x)\n"
    "INLINE int64_t copt_power(int64_t x, __int128 y, bool *over) {\n"
    "    int64_t result = y >= 0 || x == 1 || x == -1;\n"
    "    for (uint64_t n = y < 0 ? -y : y, bit = 1ULL << 63; bit; bit >>= 1) {\n"
    "        *over |= __builtin_mul_overflow(result, result, &result);\n"
    "        *over |= __builtin_mul_overflow(result, n & bit ? x : 1, &result);\n"
    "    }\n"
    "    return result;\n"
    "}\n"
    "INLINE bool copt_power_overflows(int64_t x, int64_t y) {\n"
    "    bool over = 0;\n"
    "    copt_power(x, y, &over);\n"
    "    return over;\n"
    "}\n";

/* `$0`, `$1` and `$2` stand for the arguments' values, and `@0`, `@1` and `@2` for their overflow
 * flags. `overflows` applies to i64 only. Without `inherits`, any argument's overflow counts. */
typedef struct {
    const char *value, *overflows, *inherits;
} spelling;

static const spelling spellings[OP_COUNT] = {
    [OP_BITCAST] = {.value = "$0"},
    [OP_NEG] = {.value = "-$0", .overflows = "$0 == LOWEST"},
    [OP_ADD] = {.value = "$0 + $1", .overflows = "OVERFLOWS(add, $0, $1)"},
    [OP_SUB] = {.value = "$0 - $1", .overflows = "OVERFLOWS(sub, $0, $1)"},
    [OP_MUL] = {.value = "$0 * $1", .overflows = "OVERFLOWS(mul, $0, $1)"},
    [OP_FLOORDIV] = {.value = "$1 == 0 ? 0 : MINUS_ONE($1) ? -$0 : $0 / $1 - ROUNDS_DOWN($0, $1)",
                     .overflows = "($0 == LOWEST && $1 == -1)"},
    [OP_MOD] = {.value = "$1 == 0 || MINUS_ONE($1) ? 0 : $0 % $1 + ROUNDS_DOWN($0, $1) * $1"},
    [OP_POW] = {.value = "copt_power($0, $1, &(bool){0})",
                .overflows = "copt_power_overflows($0, $1)"},
    [OP_MIN] = {.value = "$0 < $1 ? $0 : $1"},
    [OP_MAX] = {.value = "$0 > $1 ? $0 : $1"},
    [OP_ABS] = {.value = "$0 < 0 ? -$0 : $0", .overflows = "$0 == LOWEST"},
    [OP_SIGN] = {.value = "($0 > 0) - ($0 < 0)"},
    [OP_BITAND] = {.value = "$0 & $1"},
    [OP_BITOR] = {.value = "$0 | $1"},
    [OP_BITXOR] = {.value = "$0 ^ $1"},
    [OP_SHL] = {.value = "ALL_OUT($0, $1) ? 0 : $0 << $1",
                .overflows = "(!ALL_OUT($0, $1) && $0 << $1 >> $1 != $0)"},
    [OP_SHR] = {.value = "ALL_OUT($0, $1) ? -($0 < 0) : $0 >> $1"},
    [OP_LT] = {.value = "$0 < $1"},
    [OP_LE] = {.value = "$0 <= $1"},
    [OP_GT] = {.value = "$0 > $1"},
    [OP_GE] = {.value = "$0 >= $1"},
    [OP_EQ] = {.value = "$0 == $1"},
    [OP_NE] = {.value = "$0 != $1"},
    [OP_AND] = {.value = "$0 && $1", .inherits = "@0 || ($0 && @1)"},
    [OP_OR] = {.value = "$0 || $1", .inherits = "@0 || (!$0 && @1)"},
    [OP_NOT] = {.value = "!$0"},
    [OP_WHERE] = {.value = "$0 ? $1 : $2", .inherits = "@0 || ($0 ? @1 : @2)"},
};

checked_scope checked_open(const kernel *k, text *out) {
    return (checked_scope){k, out, {.by_structure = true}};
}

void checked_close(checked_scope *scope) {
    memo_free(&scope->defined);
}

static const char *literal(arena *a, const expr *constant) {
    if (constant->type == TYPE_U64) {
        return arena_format(a, "%" PRIu64 "ULL", (uint64_t)constant->integer);
    }
    return constant->integer == INT64_MIN ? "LOWEST"
                                          : arena_format(a, "%" PRId64, constant->integer);
}

static const char *saturating_cast(arena *a, value_type type) {
    const char *low = literal(a, expr_real(a, type, -INFINITY));
    const char *high = literal(a, expr_real(a, type, INFINITY));
    return arena_format(a, "(__int128)$0 < %s ? %s : (__int128)$0 > %s ? %s : (__int128)$0", low,
                        low, high, high);
}

/* The value is NULL for what no size expression holds. */
static spelling spelling_of(const checked_scope *scope, const expr *e) {
    arena *a = scope->out->arena;
    const kernel *k = scope->kernel;
    if (type_table[e->type].is_float) {
        return (spelling){0};
    }
    switch (e->op) {
    case OP_CONST:
        return (spelling){.value = literal(a, e)};
    case OP_SIZE:
        return (spelling){.value = parameter_name(a, k, k->size_names[e->id], NAMES_DRIVER)};
    case OP_LOAD:
        if (!is_passed_by_value(&k->arrays[e->id])) {
            return (spelling){0};
        }
        return (spelling){.value = parameter_name(a, k, k->arrays[e->id].name, NAMES_DRIVER)};
    case OP_CAST:
        return (spelling){.value = e->type == TYPE_BOOL ? "$0 != 0" : saturating_cast(a, e->type)};
    case OP_BITCAST:
        return e->type == TYPE_BOOL ? (spelling){.value = "$0 & 1"} : spellings[OP_BITCAST];
    default:
        return spellings[e->op];
    }
}

static void expand(text *out, const char *pattern, const int *arguments) {
    for (const char *c = pattern; *c; c++) {
        if (*c == '$' || *c == '@') {
            text_format(out, "%s%d", *c == '$' ? "v" : "over", arguments[c[1] - '0']);
            c++;
        } else {
            text_add_bytes(out, c, 1);
        }
    }
}

int checked_value(checked_scope *scope, const expr *e) {
    static const char *const inherited[] = {"0", "@0", "@0 || @1"};
    const memo_entry *known = memo_find(&scope->defined, e);
    if (known) {
        return (int)known->number;
    }
    spelling s = spelling_of(scope, e);
    int arguments[3] = {0};
    if (!s.value) {
        s = (spelling){.value = "0", .inherits = "1"};
    } else {
        for (int i = 0; i < e->arg_count; i++) {
            arguments[i] = checked_value(scope, e->args[i]);
        }
    }
    int number = (int)scope->defined.count;
    text_format(scope->out, "    const %s v%d = ", type_table[e->type].c_name, number);
    expand(scope->out, s.value, arguments);
    text_format(scope->out, "; const bool over%d = ", number);
    expand(scope->out, s.inherits ? s.inherits : inherited[e->arg_count], arguments);
    if (s.overflows && e->type == TYPE_I64) {
        text_add(scope->out, " || ");
        expand(scope->out, s.overflows, arguments);
    }
    text_add(scope->out, ";\n");
    memo_add(&scope->defined, (memo_entry){.key = e, .number = number});
    return number;
}
