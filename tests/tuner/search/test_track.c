#include "tuner/search/track.h"

#include <criterion/criterion.h>

Test(track, programs_that_tie_with_the_best_in_separate_batches_get_times_of_their_own) {
    arena *a = arena_create();
    session s = {.arena = a, .store = store_open(NULL)};
    template_info info = {.name = "few"};
    offer o = {.info = &info};
    unit u = {0};
    const char *const names[] = {"n=1", "n=2", "n=3", "n=4"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        trial *one = unit_trial(&s, &u, &o, names[i]);
        one->key = digest_of_string(names[i]);
        one->seconds = 1e-6;
        u.best = u.trials[0];
        track_settle(&(track){&s, &u, a, 0}, &one, 1);
    }
    const stored_trial *rows = NULL;
    cr_assert_eq(store_trials(s.store, a, u.key, &rows), COUNT_OF(names));
    for (int i = 1; i < COUNT_OF(names); i++) {
        cr_expect(rows[i].seconds > rows[0].seconds && rows[i].seconds < 1.001e-6);
        for (int earlier = 1; earlier < i; earlier++) {
            cr_expect_neq(rows[i].seconds, rows[earlier].seconds);
        }
    }
    store_close(s.store);
    arena_destroy(a);
}
