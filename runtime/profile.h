/* Counts the calls of each kernel by shape, and adds them to the file COPT_PROFILE at the end.
 * gen/package/entry.c spells these declarations, and docs/profile.md gives the file's format. */
#pragma once

#include "runtime/linkage.h"
#include "runtime/public.h"

#include <stddef.h>

#define COPT_PROFILE_MAGIC "copt-profile "
#define COPT_PROFILE_VERSION "1"
#define COPT_PROFILE_HEADER COPT_PROFILE_MAGIC COPT_PROFILE_VERSION "\n"

/* Stands in a file for the sizes of the calls that came after COPT_MOST_SHAPES others. */
#define COPT_OTHER_SHAPES "other"
enum { COPT_MOST_SHAPES = 1 << 16 };

typedef struct {
    uint64_t key;      /* a hash of `names` */
    const char *names; /* the kernel's and then each size's, with a NUL after each */
    int size_count;
} copt_signature;

/* As with `copt_shared`, one copy's table serves the whole program, and it only grows at its end.
 * It is apart so that a kernel without threads links no pool. */
typedef struct {
    size_t size; /* of the table, in bytes */

    /* Not 0 while calls are to be counted. Drivers keep the address, and read it at each call. */
    const _Atomic int *(*setting)(void);
    int64_t (*now)(void); /* in nanoseconds */
    void (*count)(const copt_signature *kernel, const int64_t *sizes, int64_t start);

    void (*choose)(int on);
    int64_t (*read)(copt_counter *counters, int64_t capacity);
    void (*reset)(void);
} copt_profile_table;

extern const copt_profile_table copt_profiler;
