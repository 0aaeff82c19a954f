/* Which jobs are verified under qemu: those that cannot run here, and that no machine has verified.
 */
#pragma once

#include "tuner/schedule/job.h"

/* Sets the `emulator` of each such job, or tells the user why it has none. */
void emulation_arrange(session *s, const roster *r, const char *runtime_folder);
