/* NAME.perf, the file beside a library that tells copt-perf how to call it. It holds the specs as
 * they were written, so a later copt can read it as it reads any spec. docs/perf.md has the format.
 */
#pragma once

#include "tuner/schedule/job.h"

#define DESCRIPTION_SUFFIX ".perf"

/* `folder` is the one that the file goes to; data files are named relative to it. */
const char *description_text(arena *a, const library *l, const roster *r,
                             const size_setting *settings, int setting_count, const char *folder);

typedef struct {
    int count;
    shape *items;
} shape_list;

/* Adds the shape unless the list has it. */
void shape_list_add(arena *a, shape_list *list, const kernel *k, const shape *s);

typedef struct {
    const kernel *kernel;
    int threads;       /* tuned for */
    shape_list shapes; /* at which its variants are timed */
} described_kernel;

typedef struct {
    const char *triple;
    int kernel_count;
    described_kernel *kernels;
} description;

bool description_read(arena *a, const char *path, description *result, diag *d);

/* NULL if there is no kernel of that name. */
const described_kernel *description_find(const description *all, const char *name);
