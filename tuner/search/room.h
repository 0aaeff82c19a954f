/* Holds the search to a template's `code_limit`, so that a library stays small whatever wins. */
#pragma once

#include "tuner/search/unit.h"

/* Drops the code of a built trial that is too large. False only for a fault of the command. */
bool room_enforce(session *s, trial *t, double deadline);
