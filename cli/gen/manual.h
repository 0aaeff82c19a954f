/* The prose of copt-gen's man page. */
#pragma once

#include "cli/arguments/command.h"

extern const help_entry GEN_MANUAL[];
