/* A temporary folder that is a test's working directory. Each test is a process of its own. */
#pragma once

#include "base/text.h"

/* A suite's `.init` and `.fini`. */
void workspace_enter(void);
void workspace_leave(void);

/* Lives until workspace_leave. */
arena *workspace_arena(void);

/* Makes the file's folder too. */
void workspace_write(const char *path, const char *content);

/* The content is followed by a NUL. */
bytes workspace_read(const char *path);
