#include "tuner/timer/lock.h"
#include "tuner/timer/timer.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct {
    volatile int64_t calls;
    int turns;
    bool ran_unprepared;
} counter;

static const counter *last_prepared;

static void count_turn(void *context) {
    counter *c = context;
    c->turns++;
    last_prepared = c;
}

static void count_calls(void *context, int64_t calls) {
    counter *c = context;
    c->ran_unprepared |= c->turns > 0 && last_prepared != c;
    for (int64_t i = 0; i < calls; i++) {
        c->calls++;
    }
}

static void expect_ordered(timing t, int fewest_samples) {
    cr_expect(0 < t.best && t.best <= t.typical && t.typical <= t.median);
    cr_expect_geq(t.samples, fewest_samples);
}

Test(timer, no_time_at_all_still_gives_a_result) {
    counter c = {0};
    expect_ordered(time_one(&(timed){count_calls, NULL, .context = &c}, 0, INFINITY), 1);
    cr_expect_gt(c.calls, 0);
}

Test(timer, giving_up_ends_a_timing_that_has_no_other_limit) {
    counter c = {0};
    expect_ordered(time_one(&(timed){count_calls, count_turn, .context = &c}, INFINITY, 0), 1);
    cr_expect_gt(c.turns, 0);
}

Test(timer, interleaved_subjects_get_equal_turns_each_after_its_preparation) {
    counter c[2] = {0};
    timed subjects[] = {{count_calls, count_turn, .context = &c[0]},
                        {count_calls, count_turn, .context = &c[1]}};
    timing results[2];
    time_interleaved(subjects, 2, 0.002, results);
    cr_expect_geq(c[0].turns, 3);
    cr_expect_eq(c[0].turns, c[1].turns);
    for (int i = 0; i < 2; i++) {
        expect_ordered(results[i], 1);
        cr_expect_not(c[i].ran_unprepared);
    }
}

Test(timer, the_lock_keeps_others_out_and_can_be_taken_again) {
    for (int i = 0; i < 2; i++) {
        int lock = timing_lock();
        cr_assert_geq(lock, 0);
        char path[64];
        snprintf(path, sizeof path, "/proc/self/fd/%d", lock);
        int other = open(path, O_RDONLY);
        cr_assert_geq(other, 0);
        cr_expect_neq(flock(other, LOCK_EX | LOCK_NB), 0);
        close(other);
        timing_unlock(lock);
    }
}
