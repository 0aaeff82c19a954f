/* `uniform` and `normal`, as arithmetic on the words of a Philox stream. docs/language.md gives the
 * same formulas. */
#include "gen/check/checker.h"

#include <math.h>

typedef struct {
    checker *checker;
    const expr *seed, *place;
    value_type type;
} draw;

static const expr *stream_word(const draw *d, op which) {
    return expr_binary(d->checker->arena, which, d->seed, d->place);
}

static const expr *with_bits(const draw *d, op o, const expr *x, int64_t constant) {
    return expr_binary(d->checker->arena, o, x, expr_integer(d->checker->arena, x->type, constant));
}

/* Signed words convert in one instruction on every target. */
static const expr *scaled(const draw *d, const expr *word, bool is_signed, double factor) {
    arena *a = d->checker->arena;
    word = is_signed ? expr_convert(a, OP_BITCAST, TYPE_I32, word) : word;
    return expr_binary(a, OP_MUL, expr_convert(a, OP_CAST, d->type, word),
                       expr_real(a, d->type, factor));
}

/* An f32 drops the bits that could round it up to 1. */
static const expr *uniform(const draw *d) {
    const expr *word = stream_word(d, OP_DRAW);
    return d->type == TYPE_F32 ? scaled(d, with_bits(d, OP_SHR, word, 8), true, 0x1p-24)
                               : scaled(d, word, false, 0x1p-32);
}

/* Box and Muller's. The odd draw of a pair is a quarter turn behind, which gives the sine. */
static const expr *normal(const draw *d) {
    arena *a = d->checker->arena;
    const expr *first = with_bits(d, OP_SHR, stream_word(d, OP_DRAW_EVEN), 1);
    const expr *share = scaled(d, with_bits(d, OP_BITOR, first, 1), true, 0x1p-31);
    const expr *square = expr_binary(a, OP_MUL, expr_real(a, d->type, 2),
                                     expr_unary(a, OP_ABS, expr_unary(a, OP_LOG, share)));
    const expr *odd = with_bits(d, OP_BITAND, expr_convert(a, OP_BITCAST, TYPE_U32, d->place), 1);
    const expr *turn =
        expr_binary(a, OP_SUB, stream_word(d, OP_DRAW_ODD), with_bits(d, OP_SHL, odd, 30));
    return expr_binary(a, OP_MUL, expr_unary(a, OP_SQRT, square),
                       expr_unary(a, OP_COS, scaled(d, turn, true, M_PI * 0x1p-31)));
}

static const expr *lower_whole_number(checker *c, const scope *s, const syntax *call, int which) {
    const expr *value = lower(c, s, call->args[which]).value;
    if (type_table[value->type].is_float) {
        diag_fail_at(c->diag, call->args[which]->at,
                     "'%s' takes a seed and the number of a draw, both integers, and this is a "
                     "float: for another range, scale the result",
                     call->name);
    }
    if (failed(c) || value->type == TYPE_U64) {
        return expr_convert(c->arena, OP_BITCAST, TYPE_I64, value);
    }
    return as_address(c, value);
}

operand lower_random(checker *c, const scope *s, const syntax *call, bool is_normal) {
    draw d = {.checker = c, .seed = lower_whole_number(c, s, call, 0), .type = TYPE_F64};
    d.place = lower_whole_number(c, s, call, 1);
    operand result = {.kind = WEAK_FLOAT, .value = (is_normal ? normal : uniform)(&d)};
    d.type = TYPE_F32;
    result.single = (is_normal ? normal : uniform)(&d);
    return result;
}
