/* A command line's table as text for people and for shells. `chosen` is the program itself or one
 * of its subcommands. */
#pragma once

#include "cli/arguments/command.h"

/* "copt-gen", or the program's name and the subcommand's. */
const char *command_title(arena *a, const command *program, const command *chosen);

/* All that `chosen` takes, `--help` and `--version` too, ending in a zeroed row. */
const option *command_options(arena *a, const command *program, const command *chosen);

/* The reply to `--help=FORMAT`, where an empty format is plain `--help`; or NULL. */
const char *describe(arena *a, const command *program, const command *chosen, const char *format,
                     diag *d);
