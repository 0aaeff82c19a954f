/* Facts as text for HTML and SVG. */
#pragma once

#include "base/fact.h"

/* Safe between tags and in a quoted attribute. */
const char *escaped(arena *a, const char *string);

/* `format` is "" or one of formats.c's names: "time", "bytes", "percent" and so on. */
const char *number_text(arena *a, double value, const char *format);
