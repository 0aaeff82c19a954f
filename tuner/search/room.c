#include "tuner/search/room.h"

/* Some formulas need much code at any parameters, as the first guess shows. */
static const double BEYOND_FIRST_GUESS = 1.25;

bool room_enforce(session *s, trial *t, double deadline) {
    size_t size = t->object.code.size;
    size_t limit = t->offer->info->code_limit;
    if (limit == 0 || size <= limit) {
        return true;
    }
    const space *offered = t->offer->space;
    trial *guess =
        unit_trial(s, t->unit, t->offer, point_text(s->arena, offered, &offered->guesses[0]));
    if (!trials_build(s, &guess, 1, deadline)) {
        return false;
    }
    if ((double)size > BEYOND_FIRST_GUESS * (double)guess->object.code.size) {
        t->object = (object){0};
        /* If time ran out before the guess was built, a later run decides. */
        if (guess->object.code.data || trial_failed(guess)) {
            trial_fail(s, t, (verdict){OUTCOME_UNFIT, "its code is too large"});
        }
    }
    return true;
}
