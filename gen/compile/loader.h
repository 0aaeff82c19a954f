/* Links objects for this host into the running process, through LLVM's ORC. */
#pragma once

#include "gen/compile/compile.h"

typedef struct image image;

/* A symbol of this program that the objects may use. Those of libc need no naming. */
typedef struct {
    const char *name;
    void (*address)(void);
} import;

/* The objects may call each other, and may repeat. NULL, with FAULT_INTERNAL, if one is faulty. */
image *image_load(const object *objects, int object_count, const import *imports, int import_count,
                  diag *d);
void image_unload(image *loaded);

/* A function of the objects, hidden or not. Linking happens on first use, so this is also where a
 * missing symbol gives NULL. */
typedef void (*image_function)(void);
image_function image_find(image *loaded, const char *name, diag *d);
