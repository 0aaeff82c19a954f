/* The language's integer arithmetic on constants, for folding and for evaluating sizes. Values are
 * worked out in 128 bits, where nothing overflows, and then fitted to their type. */
#include "gen/kernel/node.h"

#include <math.h>

typedef __int128 wide;

static int width_of(value_type type) {
    return 8 * type_table[type].bytes;
}

static wide widen(value_type type, int64_t value) {
    return type == TYPE_U64 ? (wide)(uint64_t)value : (wide)value;
}

static int64_t saturate(value_type type, wide value) {
    if (type == TYPE_BOOL) {
        return value != 0;
    }
    bool is_signed = type_table[type].is_signed;
    wide highest = ((wide)1 << (width_of(type) - is_signed)) - 1;
    wide lowest = is_signed ? -highest - 1 : 0;
    if (value < lowest) {
        return (int64_t)lowest;
    }
    return (int64_t)(value > highest ? highest : value);
}

int64_t constant_wrap(value_type type, int64_t value) {
    if (type == TYPE_BOOL) {
        return value != 0;
    }
    int spare = 64 - width_of(type);
    uint64_t raised = (uint64_t)value << spare;
    return type_table[type].is_signed ? (int64_t)raised >> spare : (int64_t)(raised >> spare);
}

int64_t constant_cast_integer(value_type to, value_type from, int64_t value) {
    return saturate(to, widen(from, value));
}

int64_t constant_cast_real(value_type to, double value) {
    if (to == TYPE_BOOL) {
        return value != 0;
    }
    return isnan(value) ? 0 : saturate(to, (wide)fmax(-0x1p64, fmin(value, 0x1p64)));
}

static wide floor_divide(wide x, wide y) {
    return y == 0 ? 0 : x / y - (x % y != 0 && (x < 0) != (y < 0));
}

/* Exact for i64 factors, and right in the low 64 bits for u64 ones. */
static wide multiply(wide x, wide y) {
    return (wide)((unsigned __int128)x * (unsigned __int128)y);
}

/* Right in the low 64 bits, and outside i64 if the true power is. */
static wide power(wide base, wide exponent) {
    if (exponent < 0) {
        if (base != 1 && base != -1) {
            return 0;
        }
        exponent = -exponent;
    }
    int64_t result = 1;
    bool overflow = false;
    for (int bit = 63; bit >= 0; bit--) {
        overflow |= __builtin_mul_overflow(result, result, &result);
        if ((exponent >> bit) & 1) {
            overflow |= __builtin_mul_overflow(result, (int64_t)base, &result);
        }
    }
    return result + ((wide)overflow << 64);
}

static bool compute(op o, int width, wide x, wide y, wide *result) {
    bool shifts_all_out = y < 0 || y >= width;
    // clang-format off
    switch (o) {
    case OP_NEG:      *result = -x; break;
    case OP_ADD:      *result = x + y; break;
    case OP_SUB:      *result = x - y; break;
    case OP_MUL:      *result = multiply(x, y); break;
    case OP_FLOORDIV: *result = floor_divide(x, y); break;
    case OP_MOD:      *result = y == 0 ? 0 : x - floor_divide(x, y) * y; break;
    case OP_POW:      *result = power(x, y); break;
    case OP_MIN:      *result = x < y ? x : y; break;
    case OP_MAX:      *result = x > y ? x : y; break;
    case OP_ABS:      *result = x < 0 ? -x : x; break;
    case OP_SIGN:     *result = (x > 0) - (x < 0); break;
    case OP_AND:
    case OP_BITAND:   *result = x & y; break;
    case OP_OR:
    case OP_BITOR:    *result = x | y; break;
    case OP_BITXOR:   *result = x ^ y; break;
    case OP_SHL:      *result = shifts_all_out ? 0 : multiply(x, (wide)1 << y); break;
    case OP_SHR:      *result = x >> (shifts_all_out ? 64 : y); break;
    case OP_LT:       *result = x < y; break;
    case OP_LE:       *result = x <= y; break;
    case OP_GT:       *result = x > y; break;
    case OP_GE:       *result = x >= y; break;
    case OP_EQ:       *result = x == y; break;
    case OP_NE:       *result = x != y; break;
    case OP_NOT:      *result = !x; break;
    default:          return false;
    }
    // clang-format on
    return true;
}

bool constant_apply(op o, value_type type, int64_t x, int64_t y, int64_t *result) {
    wide value;
    if (!compute(o, width_of(type), widen(type, x), widen(type, y), &value)) {
        return false;
    }
    *result = constant_wrap(type, (int64_t)value);
    return type != TYPE_I64 || *result == value;
}
