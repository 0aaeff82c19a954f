/* Calls the public functions of a kernel whose signature is known only at run time, through code
 * that is compiled for it. A call then costs what it costs in the user's program. */
#pragma once

#include "gen/compile/loader.h"
#include "gen/kernel/kernel.h"

typedef struct {
    image *image;
    image_function entry;
} caller;

bool caller_open(arena *a, const kernel *k, const char *clang, const target *host, caller *c,
                 diag *d);
void caller_close(caller *c);

/* A library's function and its arguments; scalars are given by address. */
typedef struct {
    void *function;
    const int64_t *sizes;
    void *const *arrays;
} bound_call;

/* Calls NAME `count` times, and gives the last status. */
int caller_run(const caller *c, const bound_call *call, int64_t count);

/* NAME_variant, NAME_pack_ARRAY_size and NAME_pack_ARRAY. */
const char *caller_variant(const caller *c, const bound_call *call);
size_t caller_packed_size(const caller *c, const bound_call *call, int input);
int caller_pack(const caller *c, const bound_call *call, int input, void *packed);
