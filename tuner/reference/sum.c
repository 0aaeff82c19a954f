#include "tuner/reference/sum.h"

#include "tuner/reference/real.h"

/* Roundings allowed beyond one for each term: for a scale or divisor taken out of the sum, and for
 * the rescaling of an online softmax. */
static const double SPARE_ROUNDINGS = 24;

/* Roundings allowed in merging the lanes and threads of a wide or compensated sum. */
static const double MERGE_ROUNDINGS = 64;

static const double FAINT_SHARE = 0x1p-24;

enum { FEWEST_PAIRED = 64 };

/* Notes what is not finite in a term, and gives the rest. */
static interval finite_part(real_sum *s, interval term) {
    s->maybe_nan |= term.maybe_nan;
    s->surely_nan |= real_is_nan(term);
    s->maybe_infinite[0] |= term.low == -INFINITY;
    s->maybe_infinite[1] |= term.high == INFINITY;
    s->surely_infinite[0] |= term.high == -INFINITY;
    s->surely_infinite[1] |= term.low == INFINITY;
    s->has_finite |= term.low < term.high || isfinite(term.low);
    const double low = isfinite(term.low) ? term.low : term.high;
    const double high = isfinite(term.high) ? term.high : term.low;
    return isfinite(low) ? (interval){.low = low, .high = high} : interval_real(0);
}

static inline void add_exactly(real_sum *s, double value) {
    const double head = s->head + value;
    const double taken = head - s->head;
    s->tail += (s->head - (head - taken)) + (value - taken);
    s->head = head;
}

/* It has no branch, since zeros may lie anywhere among the terms. */
static inline void add_finite(real_sum *s, double low, double high) {
    add_exactly(s, low);
    s->width += high - low;
    s->positive += (fabs(high) + high) / 2;
    s->negative += (fabs(low) - low) / 2;
    /* Adding 1.5 * 2^52 rounds to a whole number. */
    s->has_fraction |= fabs((low + 0x1.8p52) - 0x1.8p52 - high) + (high - low) > 0;
    const double size = high > -low ? high : -low;
    s->peak = size > s->peak ? size : s->peak;
    const int64_t is_strong = size > s->peak * FAINT_SHARE;
    s->strong_count += is_strong;
    s->faint += size * (double)(1 - is_strong);
    s->faint_count += (size > 0) - is_strong;
}

typedef double pair __attribute__((vector_size(16)));
typedef int64_t pair_mask __attribute__((vector_size(16)));

static inline pair pair_where(pair_mask holds, pair x) {
    return (pair)(holds & (pair_mask)x);
}

/* As add_finite, for two terms at a time. False, with nothing added, unless all are finite and none
 * is above the peak, which is how nearly every batch of a long sum is. */
static bool add_pairs(real_sum *s, const interval *terms, int count) {
    pair head = {0}, tail = {0}, width = {0}, positive = {0}, negative = {0}, faint = {0};
    pair_mask is_usual = {-1, -1}, has_fraction = {0}, strong_count = {0}, zero_count = {0};
    const double peak = s->peak, weakest = peak * FAINT_SHARE;
    bool maybe_nan = false;
    for (const interval *t = terms; t < terms + count; t += 2) {
        const pair low = {t[0].low, t[1].low}, high = {t[0].high, t[1].high};
        const pair sum = head + low, taken = sum - head;
        tail += (head - (sum - taken)) + (low - taken);
        head = sum;
        width += high - low;
        positive += pair_where(high > 0, high);
        negative -= pair_where(low < 0, low);
        has_fraction |= (low + 0x1.8p52) - 0x1.8p52 != high;
        const pair size = pair_where(high > -low, high) - pair_where(high <= -low, low);
        strong_count -= size > weakest;
        zero_count -= size == 0;
        faint += pair_where(size <= weakest, size);
        is_usual &= size <= peak;
        maybe_nan |= t[0].maybe_nan | t[1].maybe_nan;
    }
    if (maybe_nan || !is_usual[0] || !is_usual[1]) {
        return false;
    }
    for (int i = 0; i < 2; i++) {
        real_sum_merge(s, &(real_sum){.head = head[i],
                                      .tail = tail[i],
                                      .width = width[i],
                                      .positive = positive[i],
                                      .negative = negative[i],
                                      .faint = faint[i],
                                      .faint_count = (count / 2) - strong_count[i] - zero_count[i],
                                      .strong_count = strong_count[i],
                                      .has_fraction = has_fraction[i] || width[i] > 0});
    }
    return true;
}

void real_sum_add(real_sum *s, column terms, int lanes) {
    const int paired = s->has_finite && terms.step && lanes >= FEWEST_PAIRED ? lanes & ~1 : 0;
    for (int i = paired && add_pairs(s, terms.values, paired) ? paired : 0; i < lanes;) {
        real_sum local = *s; /* so that it stays in registers */
        for (; i < lanes && real_is_finite(*lane_of(terms, i)); i++) {
            add_finite(&local, lane_of(terms, i)->low, lane_of(terms, i)->high);
            local.has_finite = true;
        }
        *s = local;
        if (i < lanes) {
            const interval rest = finite_part(s, *lane_of(terms, i++));
            add_finite(s, rest.low, rest.high);
        }
    }
}

void real_sum_merge(real_sum *s, const real_sum *other) {
    add_exactly(s, other->head);
    s->tail += other->tail;
    s->width += other->width;
    s->positive += other->positive;
    s->negative += other->negative;
    s->peak = fmax(s->peak, other->peak);
    s->faint += other->faint;
    s->faint_count += other->faint_count;
    s->strong_count += other->strong_count;
    s->has_finite |= other->has_finite;
    s->has_fraction |= other->has_fraction;
    s->maybe_nan |= other->maybe_nan;
    s->surely_nan |= other->surely_nan;
    for (int sign = 0; sign < 2; sign++) {
        s->maybe_infinite[sign] |= other->maybe_infinite[sign];
        s->surely_infinite[sign] |= other->surely_infinite[sign];
    }
}

/* An addition errs by at most a rounding of the largest partial sum, and by at most its smaller
 * operand. So zeros cost nothing, and faint terms no more than their own size. */
static double rounding_error(const real_sum *s, const real_format *f, const numerics *rules) {
    const double reach = fmax(s->positive, s->negative);
    if (!s->has_fraction && reach <= f->integers) {
        return 0;
    }
    const double count = (double)(s->strong_count + s->faint_count);
    double depth = (double)s->strong_count;
    if (rules->accumulate == ACCUMULATE_COMPENSATED) {
        depth = fmin(depth, MERGE_ROUNDINGS + (count * count * f->unit));
    } else if (rules->accumulate == ACCUMULATE_F64 && f->is_single) {
        depth = fmin(depth, MERGE_ROUNDINGS);
    }
    const double faint_drift = (double)s->faint_count * f->unit;
    return (depth * f->unit * reach * (1 + (depth * f->unit))) +
           (SPARE_ROUNDINGS * f->unit * (s->positive + s->negative)) +
           fmin(faint_drift * reach, s->faint * (1 + (2 * faint_drift))) + (count * f->tiny);
}

interval real_sum_result(const real_sum *s, value_type type, const numerics *rules) {
    const real_format *f = real_format_of(type);
    if (s->surely_nan || (s->surely_infinite[0] && s->surely_infinite[1])) {
        /* If an infinite factor made every term so, taking it out of the sum leaves no NaN. */
        const bool scaled = !s->has_finite && (s->surely_infinite[0] || s->surely_infinite[1]);
        return scaled ? real_anything() : interval_real(NAN);
    }
    const double error = rounding_error(s, f, rules);
    const double low = s->head + s->tail;
    if (!isfinite(low + s->width + error)) {
        return real_anything();
    }
    const bool falls = s->maybe_infinite[0] || s->negative + error > f->largest;
    const bool rises = s->maybe_infinite[1] || s->positive + error > f->largest;
    interval result = {.low = fmin(low - error, f->largest),
                       .high = fmax(low + s->width + error, -f->largest),
                       .maybe_nan = s->maybe_nan || (falls && rises)};
    result.low = s->negative == 0 && result.low < 0 ? 0 : result.low;
    result.high = s->positive == 0 && result.high > 0 ? 0 : result.high;
    result.low = falls ? -INFINITY : result.low;
    result.high = rises ? INFINITY : result.high;
    result.low = s->surely_infinite[1] ? INFINITY : result.low;
    result.high = s->surely_infinite[0] ? -INFINITY : result.high;
    return real_holds_zero(result) ? real_hull(result, real_zero_of_either_sign()) : result;
}
