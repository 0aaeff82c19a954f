/* Scripts that complete a program's subcommands, options and values, one for each shell. */
#pragma once

#include "cli/arguments/command.h"

const char *completion_for_bash(arena *a, const command *program);
const char *completion_for_zsh(arena *a, const command *program);
const char *completion_for_fish(arena *a, const command *program);
