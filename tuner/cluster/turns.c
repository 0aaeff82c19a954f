#include "tuner/cluster/turns.h"

#include <stdbool.h>

static bool stands_in_the_way(const turn_seat *other, const turn_seat *asker) {
    if (other->host != asker->host) {
        return false;
    }
    return asker->wanted == TURN_TIMING
               ? other->held != TURN_NONE
               : other->held == TURN_TIMING || other->wanted == TURN_TIMING;
}

int turns_grant(turn_seat *seats, int count) {
    for (int i = 0; i < count; i++) {
        bool is_free = seats[i].wanted != TURN_NONE;
        for (int other = 0; is_free && other < count; other++) {
            is_free = !stands_in_the_way(&seats[other], &seats[i]);
        }
        if (is_free) {
            seats[i] = (turn_seat){seats[i].host, seats[i].wanted, TURN_NONE};
            return i;
        }
    }
    return -1;
}
