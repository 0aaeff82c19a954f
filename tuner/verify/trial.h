/* One data set with its expected results. */
#pragma once

#include "tuner/verify/expectation.h"
#include "tuner/verify/stage.h"

/* The tables are by array. */
typedef struct {
    const setting *setting;
    const recipe *recipes;
    expectation *outputs;
    double work;    /* that the reference did */
    digest cleared; /* of the suspect elements that were last found to be right */
} trial;

/* Takes its data from what `s` has just loaded. False if memory runs out. Release `t` either way.
 */
bool trial_prepare(trial *t, arena *a, const stage *s, double budget);

/* Does nothing to a zeroed trial. */
void trial_release(trial *t);

/* Looks at the outputs after a call, and may reset them. NULL if they are right, else what is
 * wrong and where. */
const char *trial_judge(trial *t, arena *a, stage *s);
