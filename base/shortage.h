/* How a program ends when the system runs short, in place of a signal that looks like a crash. */
#pragma once

#include <stdbool.h>

/* For a `main`. An abort for want of memory, be it an arena's or LLVM's, becomes the status
 * FAULT_ENVIRONMENT, with an error on stderr if `says_so`. A write past the limit on a file's size
 * fails as on a full disk. */
void shortage_handle(bool says_so);
