/* Turns a file as editors save it into the one form that the rest of the front end reads. */
#pragma once

#include "base/diag.h"

/* UTF-8 with "\n" line ends and no byte-order mark, from UTF-8, UTF-16 or Latin-1 with any line
 * ends. Control characters are refused. */
const source *source_decode(arena *a, const char *path, bytes content, diag *d);

/* The number of bytes in the UTF-8 character that starts at `s`. */
int character_length(const char *s);
