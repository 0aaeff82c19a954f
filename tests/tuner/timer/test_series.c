#include "tuner/timer/series.h"

#include <criterion/criterion.h>
#include <math.h>

static series s;

static void start(void) {
    series_start(&s, 0.05);
}

TestSuite(series, .init = start);

/* Each reading of the clock adds 30 ns. */
static void sample(double seconds_a_call, int times) {
    for (int i = 0; i < times; i++) {
        series_add(&s, 30e-9 + seconds_a_call * (double)s.calls);
    }
}

Test(series, batches_grow_until_the_clock_no_longer_counts) {
    sample(20e-9, 6);
    cr_expect_geq(s.calls, 3500);
    cr_expect_leq(s.calls, 10000);
    cr_expect_float_eq(series_timing(&s).typical, 20e-9, 0.02e-9);
}

Test(series, a_cold_first_call_does_not_fix_the_batch) {
    sample(500e-6, 1);
    sample(20e-9, 6);
    cr_expect_float_eq(series_timing(&s).median, 20e-9, 0.02e-9);
    cr_expect_lt(s.samples[s.count - 1], 21e-9);
}

Test(series, a_subject_that_takes_no_time_still_gives_samples) {
    for (int i = 0; i < 10; i++) {
        series_add(&s, 0);
    }
    cr_expect_gt(s.count, 0);
}

Test(series, gives_the_best_the_lower_quartile_and_the_median) {
    const double seconds[] = {9, 3, 7, 1, 5, 8, 2, 6, 4};
    for (int i = 0; i < 9; i++) {
        series_add(&s, seconds[i]);
    }
    timing t = series_timing(&s);
    cr_expect(t.best == 1 && t.typical == 3 && t.median == 5 && t.samples == 9);
}

Test(series, three_like_long_calls_are_steady) {
    sample(0.030, 1);
    sample(0.025, 1);
    cr_expect_not(series_is_steady(&s));
    sample(0.0252, 1);
    cr_expect(series_is_steady(&s));
}

Test(series, short_calls_are_steady_only_after_some_milliseconds) {
    sample(1e-6, 20);
    cr_expect_not(series_is_steady(&s));
    sample(1e-6, 100);
    cr_expect(series_is_steady(&s));
}

Test(series, noise_is_not_steady_until_there_is_no_more_room) {
    sample(1e-3, 5);
    sample(1.2e-3, 20);
    cr_expect_not(series_is_steady(&s));
    sample(1.2e-3, 2 * MAX_SAMPLES);
    cr_expect(series_is_steady(&s));
    cr_expect_eq(s.count, MAX_SAMPLES);
}

Test(series, a_wide_miss_is_believed_sooner_than_a_narrow_one) {
    sample(0.1, 1);
    cr_expect(series_is_slower(&s, 0.025));
    cr_expect_not(series_is_slower(&s, 0.09));
    sample(0.1, 2);
    cr_expect(series_is_slower(&s, 0.09));
    cr_expect_not(series_is_slower(&s, 0.11));
    cr_expect_not(series_is_slower(&s, INFINITY));
}

Test(series, one_short_cold_call_proves_nothing) {
    sample(2e-3, 1);
    cr_expect_not(series_is_slower(&s, 1e-6));
}
