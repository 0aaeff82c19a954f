/* A program's man page, in roff. */
#pragma once

#include "cli/arguments/command.h"

const char *manual_page(arena *a, const command *program);
