#include "tuner/reference/fold.h"

#include "tuner/reference/integer.h"
#include "tuner/reference/real.h"

static const op step_table[REDUCE_COUNT] = {
    [REDUCE_SUM] = OP_ADD,    [REDUCE_PROD] = OP_MUL,   [REDUCE_MIN] = OP_MIN,
    [REDUCE_MAX] = OP_MAX,    [REDUCE_MEAN] = OP_ADD,   [REDUCE_VAR] = OP_ADD,
    [REDUCE_ARGMIN] = OP_MIN, [REDUCE_ARGMAX] = OP_MAX, [REDUCE_ANY] = OP_OR,
    [REDUCE_ALL] = OP_AND,    [REDUCE_CUMSUM] = OP_ADD,
};

static bool is_search(const fold *f) {
    return f->kind == REDUCE_ARGMIN || f->kind == REDUCE_ARGMAX;
}

static bool is_real(const fold *f, op step) {
    return type_table[f->type].is_float && step_table[f->kind] == step;
}

fold fold_start(reduction kind, value_type term_type) {
    fold f = {.kind = kind, .type = term_type, .value = interval_integer(0)};
    const op step = step_table[kind];
    const interval all = interval_anything(term_type);
    if (step == OP_MIN || step == OP_MAX) {
        f.value = interval_integer(step == OP_MIN ? all.last : all.first);
    } else if (is_real(&f, OP_MUL)) {
        f.value = interval_real(1);
        f.growth = f.decay = 1;
    } else if (step == OP_MUL || step == OP_AND) {
        f.value = interval_integer(1);
    }
    return f;
}

static interval apply(op o, value_type type, const interval *x, const interval *y) {
    const operation step = {.op = o, .type = type, .operand_type = type};
    const column args[] = {{.values = x}, {.values = y}};
    interval result;
    interval_map(&step, args, 1, &result);
    return result;
}

static void multiply(fold *f, interval term) {
    const double most = fmax(-term.low, term.high);
    f->growth *= isfinite(most) ? fmax(most, 1) : 1;
    f->decay *= most > 0 ? fmin(most, 1) : 1;
    f->value = real_multiply(real_format_of(f->type), f->value, term);
}

static void search_step(fold *f, interval term, int64_t place) {
    search *s = &f->search;
    if (s->surely_nan) {
        return;
    }
    if (term.maybe_nan) {
        s->nan_places.first = s->maybe_nan ? s->nan_places.first : place;
        s->nan_places.last = place;
        s->maybe_nan = true;
        s->surely_nan = real_is_nan(term);
        term.maybe_nan = false;
    }
    const interval wins =
        apply(f->kind == REDUCE_ARGMAX ? OP_GT : OP_LT, f->type, &term, &f->value);
    if (wins.last || !s->has_number) {
        s->places.first = wins.first || !s->has_number ? place : s->places.first;
        s->places.last = place;
        s->has_number = true;
        f->value = apply(step_table[f->kind], f->type, &f->value, &term);
    }
}

/* Most terms of a long minimum or maximum surely lose to one before them. */
static bool surely_loses(const fold *f, const interval *term) {
    return !term->maybe_nan &&
           (is_real(f, OP_MAX) ? term->high < f->value.low
                               : is_real(f, OP_MIN) && term->low > f->value.high);
}

void fold_add(fold *f, column terms, column places, int lanes) {
    const op step = step_table[f->kind];
    f->count += lanes;
    if (is_real(f, OP_ADD)) {
        real_sum_add(&f->sum, terms, lanes);
        return;
    }
    for (int i = 0; i < lanes; i++) {
        if (surely_loses(f, lane_of(terms, i))) {
            continue;
        }
        const interval term = *lane_of(terms, i);
        if (is_search(f)) {
            search_step(f, term, lane_of(places, i)->first);
        } else if (!type_table[f->type].is_float) {
            f->value = integer_apply(step, f->type, f->value, term);
        } else if (step == OP_MUL) {
            multiply(f, term);
        } else {
            f->value = real_extreme(step == OP_MAX, f->value, term);
        }
    }
}

bool fold_can_merge(const fold *f) {
    return !is_search(f) && !is_real(f, OP_MUL);
}

/* Terms far below an earlier one keep their tighter bound. */
fold fold_after(const fold *f) {
    fold later = fold_start(f->kind, f->type);
    later.sum.peak = f->sum.peak;
    return later;
}

void fold_merge(fold *f, const fold *later) {
    const int64_t count = f->count + later->count;
    if (is_real(f, OP_ADD)) {
        real_sum_merge(&f->sum, &later->sum);
    } else {
        const column result = {.values = &later->value};
        fold_add(f, result, result, 1);
    }
    f->count = count;
}

static interval search_result(const search *s) {
    if (s->surely_nan) {
        return s->nan_places;
    }
    if (s->maybe_nan) {
        return integer_hull(TYPE_I64, s->places, s->nan_places);
    }
    return s->has_number ? s->places : interval_integer(-1);
}

/* In some order of the factors, a partial product may overflow or underflow. */
static interval product_result(const fold *f) {
    const real_format *format = real_format_of(f->type);
    const bool underflows = f->decay < 2 * format->normal;
    if (f->growth > format->largest / 2 || (underflows && !real_is_finite(f->value))) {
        return real_anything();
    }
    const double lost = 4 * format->normal * f->growth;
    return underflows ? real_hull(f->value, (interval){.low = -lost, .high = lost}) : f->value;
}

interval fold_result(const fold *f, const numerics *rules) {
    if (is_search(f)) {
        return search_result(&f->search);
    }
    if (!is_real(f, OP_ADD)) {
        return is_real(f, OP_MUL) ? product_result(f) : f->value;
    }
    const interval sum = real_sum_result(&f->sum, f->type, rules);
    if (f->kind != REDUCE_MEAN && f->kind != REDUCE_VAR) {
        return sum;
    }
    return real_divide(real_format_of(f->type), sum, interval_real((double)f->count));
}
