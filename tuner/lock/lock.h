/* The lock: a library's choices as a short YAML file, meant for version control.
 * docs/shipping.md gives the format. */
#pragma once

#include "base/diag.h"

enum { LOCK_VERSION = 1, LOCK_HASH_DIGITS = 12, LOCK_MAX_THREADS = 512 };

typedef struct {
    const char *template_name;
    const char *hash;       /* of the template's text and the group */
    const char *parameters; /* "name=value name=value", all plain words */
} lock_group;

/* The first four fields name an entry, and no two entries share them. */
typedef struct {
    const char *kernel_name, *shape_name, *target_name;
    int threads;
    const char *hash; /* of the kernel */
    const char *plan_name;
    bool is_timed, is_verified;
    const char *offload; /* of an OpenCL target: "never", "always" or least sizes; else NULL */
    int group_count;
    const lock_group *groups;
    position at;
    int revision;     /* how many times an earlier choice of this name was replaced */
    bool is_borrowed; /* timed on a machine that another of the library's targets serves */
} lock_entry;

/* A zeroed lock is empty. */
typedef struct {
    int entry_count;
    lock_entry *entries;
} lock;

/* A missing or empty file is an empty lock. A damaged, foreign or newer one is FAULT_INPUT. */
bool lock_read(arena *a, const char *path, lock *result, diag *d);
bool lock_parse(arena *a, const source *file, lock *result, diag *d);

/* The entry with the same name as `name`, or NULL. */
const lock_entry *lock_find(const lock *l, const lock_entry *name);

/* Adds the entry, or replaces the one of its name. */
void lock_put(arena *a, lock *l, const lock_entry *entry);

/* Sorted, so that the text does not depend on the order in which entries were put. */
const char *lock_text(arena *a, const lock *l);
