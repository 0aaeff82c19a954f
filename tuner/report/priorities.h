/* Each variant's changes, explored if that was asked for, and ranked by gain. */
#pragma once

#include "tuner/report/study.h"

/* Adds "priorities" to the variant of each study. Exploring shares the time that is left among all
 * their changes, the most promising first. */
void add_priorities(const study *studies, fact *const *variants, int count);
