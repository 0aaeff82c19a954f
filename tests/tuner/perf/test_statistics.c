#include "base/random.h"
#include "tuner/perf/statistics.h"

#include <criterion/criterion.h>
#include <math.h>

static void count_down(double *values, int count) {
    for (int i = 0; i < count; i++) {
        values[i] = count - i;
    }
}

Test(statistics, the_spread_of_the_numbers_to_200_is_as_by_hand) {
    double values[200];
    count_down(values, 200);
    spread s = spread_of(values, 200);
    cr_expect(s.minimum == 1 && s.mean == 100.5 && s.p95 == 190 && s.p99 == 198);
    cr_expect_float_eq(s.deviation, sqrt(200 * 201 / 12.0), 1e-9);
    cr_expect_eq(median(values, 200), 100.5);
    s = spread_of(values, 1);
    cr_expect(s.deviation == 0 && s.p99 == 1);
}

/* 2 P(Binomial(24, 1/2) <= 6) is 0.023, and with 7 it is 0.064. */
Test(statistics, the_range_of_a_median_has_the_ranks_of_the_sign_test) {
    double values[24];
    count_down(values, 24);
    estimate e = median_estimate(values, 24, 0.05);
    cr_expect(e.low == 7 && e.middle == 12.5 && e.high == 18);
}

Test(statistics, the_values_needed_are_just_enough_for_a_finite_range) {
    double values[64];
    for (int cases = 1; cases < 3000; cases *= 3) {
        double risk = 0.05 / cases;
        count_down(values, 64);
        cr_expect(isfinite(median_estimate(values, values_needed(risk), risk).high));
        cr_expect(isinf(median_estimate(values, values_needed(risk) - 1, risk).high));
    }
}

/* A fifth of the rounds are disturbed, up to threefold either way. */
static change judge_noisy_rounds(rng *r, double truth) {
    double ratios[24];
    for (int i = 0; i < 24; i++) {
        double width = rng_below(r, 5) == 0 ? log(3) : 0.04;
        ratios[i] = truth * exp(width * ((2 * rng_unit(r)) - 1));
    }
    return change_of(median_estimate(ratios, 24, 0.05), truth == 1 ? 0 : 0.05);
}

Test(statistics, heavy_noise_seldom_raises_an_alarm_or_hides_a_slow_down) {
    rng r = {7};
    int false_alarms = 0;
    int caught = 0;
    for (int i = 0; i < 2000; i++) {
        false_alarms += judge_noisy_rounds(&r, 1) == CHANGE_SLOWER;
        caught += judge_noisy_rounds(&r, 1.1) == CHANGE_SLOWER;
    }
    cr_expect_leq(false_alarms, 50);
    cr_expect_geq(caught, 1900);
}

Test(statistics, a_change_must_be_both_significant_and_past_the_threshold) {
    cr_expect_eq(change_of((estimate){1.01, 1.06, 1.2}, 0.05), CHANGE_SLOWER);
    cr_expect_eq(change_of((estimate){1.02, 1.03, 1.04}, 0.05), CHANGE_SAME);
    cr_expect_eq(change_of((estimate){0.9, 1.5, 2}, 0.05), CHANGE_UNSURE);
    cr_expect_eq(change_of((estimate){0.8, 0.9, 0.99}, 0.05), CHANGE_FASTER);
    cr_expect_not(change_is_settled((estimate){1.01, 1.06, 1.2}, 0.05));
    cr_expect(change_is_settled((estimate){1.06, 1.1, 1.2}, 0.05));
}
