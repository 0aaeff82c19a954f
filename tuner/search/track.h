/* Times a unit's trials, alone or interleaved, and keeps what that shows of the machine's swings.
 */
#pragma once

#include "tuner/search/unit.h"

/* Calls shorter than the first cost little to time again, beside compiling. Those longer than the
 * second are repeated only where the answer could change the best. */
static const double CHEAP_SECONDS = 1e-3;
static const double COSTLY_SECONDS = 0.03;

/* A time within this ratio of the least so far was taken on a calm machine. */
static const double CALM = 1.06;

/* How long each entrant is timed at each shape: whichever of the two is longer. */
typedef struct {
    double seconds;
    double calls;
} effort;

typedef struct {
    session *session;
    unit *unit;
    arena *scratch;
    double deadline;
} track;

double effort_seconds(effort e, double call_seconds);

/* The best's latest time at its slowest shape. */
double longest_call(const unit *u);

/* False after a fault that ends the command. */
bool track_is_open(const track *t);

problem track_problem(const track *t, int first_shape, int shape_count);

/* A row of seconds for each entrant, with a column for each shape; NULL if timing was cut short. A
 * lone entrant that is far behind the best is given up early. */
const double *track_time(track *t, trial *const *entrants, int count, effort e);

/* Takes a row as the best's latest times. */
void track_set_pace(track *t, const double *row);

/* A row that was timed at the present pace, on the scale of the unit's trials. */
double track_rescale(const track *t, const double *row);

/* Stores the trials, none of which may rank above the best without having beaten it. The last
 * bits of each one's seconds are taken from its program, so only copies of one program share a
 * time: that is how the search, the finals and other ranks know them. */
void track_settle(track *t, trial *const *trials, int count);
