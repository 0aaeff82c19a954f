/* Turns at the cores that ranks of one host share, so that one's compiling cannot spoil another's
 * times. Timing goes first, so the ranks come to compile together and then time one by one. */
#pragma once

typedef enum { TURN_NONE, TURN_COMPILING, TURN_TIMING } turn;

/* Zeroed, it neither holds nor wants a turn. Asking for one gives up the one that is held. */
typedef struct {
    int host;
    turn held, wanted;
} turn_seat;

/* Grants a wanted turn if one can be, and gives that seat's place; else -1. */
int turns_grant(turn_seat *seats, int count);
