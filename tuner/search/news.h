/* Brings a search up to date with what the other ranks of its team have put in the store. */
#pragma once

#include "tuner/search/search.h"

/* Takes their trials and their best, and counts their progress as this search's own. */
void search_catch_up(session *s, search *h);

/* Compiles the fastest few trials, whichever rank timed them, so that they can meet in finals. */
bool search_build_finalists(session *s, const search *h, double deadline);
