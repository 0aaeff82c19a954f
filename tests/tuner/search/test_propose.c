/* The proposer on a made-up space, whose times are a formula. */
#include "tuner/search/propose.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

enum { PARAMETERS = 10, VALUES = 6, TRIALS = 60, BATCH = 4, SEEDS = 10 };

static bool fits_registers(void *context, const point *p) {
    (void)context;
    return (p->at[0] + 1) * (p->at[1] + 1) <= 12;
}

/* Two parameters matter jointly, three alone, and five not at all. The least time is 1. */
static double true_seconds(const point *p) {
    double tile = 12.0 / ((p->at[0] + 1) * (p->at[1] + 1));
    return pow(tile, 0.4) * (1 + (0.04 * abs(p->at[2] - 4))) * (1 + (0.03 * abs(p->at[3] - 1))) *
           (p->at[4] == 3 ? 1 : 1.08);
}

static space make_space(arena *a, int parameter_count, int value_count) {
    parameter *parameters = ARENA_NEW(a, parameter, parameter_count);
    for (int i = 0; i < parameter_count; i++) {
        parameters[i].value_count = value_count;
    }
    return (space){.parameter_count = parameter_count, .parameters = parameters};
}

static double search_by_proposals(arena *a, uint64_t seed) {
    space s = make_space(a, PARAMETERS, VALUES);
    rng random = {seed};
    relevance learnt = {0};
    observation seen[TRIALS + BATCH] = {{.at = {{1, 1}}}};
    double best = seen[0].seconds = true_seconds(&seen[0].at);
    for (int count = 1; count < TRIALS;) {
        landscape l = {&s, fits_registers, NULL, count, seen, &learnt};
        point points[BATCH];
        cr_assert_eq(propose(a, &l, &random, BATCH, points), BATCH);
        for (int i = 0; i < BATCH; i++) {
            cr_assert(fits_registers(NULL, &points[i]));
            double noise = 1 + (0.02 * rng_unit(&random));
            seen[count++] = (observation){points[i], true_seconds(&points[i]) * noise};
            best = fmin(best, true_seconds(&points[i]));
        }
    }
    return best;
}

/* Fewer than one allowed point in 200 is within 2%. */
Test(propose, comes_within_2_percent_on_average_in_60_noisy_trials) {
    double sum = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        arena *a = arena_create();
        sum += search_by_proposals(a, seed);
        arena_destroy(a);
    }
    cr_expect_leq(sum / SEEDS, 1.02);
}

Test(propose, gives_each_point_once_and_then_nothing) {
    arena *a = arena_create();
    space s = make_space(a, 2, 3);
    rng random = {1};
    relevance learnt = {0};
    observation seen[16] = {{.at = {{0}}, .seconds = 1}};
    landscape l = {&s, fits_registers, NULL, 1, seen, &learnt};
    for (point next; l.seen_count < COUNT_OF(seen) && propose(a, &l, &random, 1, &next) == 1;) {
        for (int i = 0; i < l.seen_count; i++) {
            cr_assert_neq(memcmp(&seen[i].at, &next, sizeof next), 0);
        }
        seen[l.seen_count++] = (observation){next, next.at[0] == 2 ? INFINITY : 1};
    }
    cr_expect_eq(l.seen_count, 9);
    arena_destroy(a);
}

Test(propose, has_nothing_for_a_space_without_parameters) {
    arena *a = arena_create();
    space s = {0};
    observation seen = {.at = {{0}}, .seconds = 1};
    landscape l = {&s, fits_registers, NULL, 1, &seen, &(relevance){.log_noise = 0}};
    cr_expect_eq(propose(a, &l, &(rng){1}, 1, &(point){{0}}), 0);
    arena_destroy(a);
}

Test(surrogate, learns_which_parameters_matter) {
    arena *a = arena_create();
    space s = make_space(a, PARAMETERS, VALUES);
    rng random = {7};
    observation seen[120] = {0};
    for (int i = 0; i < COUNT_OF(seen); i++) {
        for (int n = 0; n < PARAMETERS; n++) {
            seen[i].at.at[n] = (uint8_t)rng_below(&random, VALUES);
        }
        seen[i].seconds = 1 + (0.2 * seen[i].at.at[3]);
    }
    relevance learnt = {0};
    for (int fit = 0; fit < 4; fit++) {
        surrogate_fit(a, &s, seen, COUNT_OF(seen), &learnt);
    }
    for (int n = 0; n < PARAMETERS; n++) {
        cr_expect(n == 3 || learnt.log_weights[n] < learnt.log_weights[3] - 1);
    }
    arena_destroy(a);
}
