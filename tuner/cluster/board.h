/* Hands tasks to the ranks of a team as they come free. A task is one batch of a unit's search, or
 * its finals. Each rank says how urgent it finds each task. */
#pragma once

#include "base/hash.h"
#include "base/wire.h"

typedef struct {
    int team, team_size; /* the team is named by any number */
    bool has_news;       /* the rank's last task gave results that the others should see */
    bool once;           /* each task is for one rank only */
    int count;
    const digest *tasks;
    const double *urgencies; /* 0 for a task that the rank would not work on */
} wish_list;

void wishes_encode(text *out, const wish_list *wishes);

typedef struct board board;

board *board_create(arena *a, int rank_count);

/* Ends the rank's last task, and keeps its encoded wish_list until board_next answers it. */
void board_ask(board *b, int rank, wire_reader *wishes);

/* Gives a waiting rank that can be answered, or -1. `place` is that of its most urgent task,
 * allowing for the ranks that are on it already; else of one with news for it. It is -1 for all of
 * a team once none has either, and for everyone if `stopping`. */
int board_next(board *b, bool stopping, int *place);
