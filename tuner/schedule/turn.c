#include "tuner/schedule/turn.h"

#include "base/clock.h"
#include "tuner/timer/lock.h"

#include <time.h>

void turn_take(session *s) {
    if (s->has_turn) {
        return;
    }
    double start = clock_seconds();
    for (int tries = 0; !session_cancelled(s); tries++) {
        s->has_turn = search_lock_try(&s->turn);
        if (s->has_turn) {
            break;
        }
        if (tries == 0) {
            session_tell(s, MESSAGE_NOTE, "waiting for another tuning on this host to end");
        }
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    }
    s->deadline += clock_seconds() - start;
}

void turn_leave(session *s) {
    if (s->has_turn) {
        timing_unlock(s->turn);
        s->has_turn = false;
    }
}
