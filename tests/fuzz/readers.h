/* Each reader of users' files as a function of any bytes, for libFuzzer and for replaying seeds. */
#pragma once

#include "base/diag.h"

typedef enum {
    READING_ACCEPTED,
    READING_REFUSED, /* as bad input, in a message that names the file */
    READING_BROKEN,  /* in any other way, or what was accepted is inconsistent */
} reading;

/* `reader` is the name of a folder in seeds/. The diag says why the input was not accepted. */
reading read_as(const char *reader, arena *a, bytes input, diag *d);
