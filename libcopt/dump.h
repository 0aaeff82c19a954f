/* One stage of every chosen variant as text, for `--emit`. */
#pragma once

#include "libcopt/generate.h"

/* NULL on failure. */
const char *dump_stage(session *s, const roster *r, emit_stage stage);
