/* Links objects for this host into the running process, through LLVM's ORC. */
#pragma once

#include "gen/compile/compile.h"

typedef struct image image;

/* The address of a symbol of this program that objects may use, or NULL. libc's need none. A
 * hidden one may only be called, since the objects may lie too far off to take its address. */
typedef const void *(*symbol_resolver)(const char *name);

/* The objects may call each other, and may repeat. NULL, with FAULT_INTERNAL, if one is faulty.
 * `resolve` may be NULL. */
image *image_load(const object *objects, int count, symbol_resolver resolve, diag *d);
void image_unload(image *loaded);

/* Where all its code and data lie. */
bytes image_memory(const image *loaded);

/* A function of the objects, hidden or not. Linking happens on first use, so this is also where a
 * missing symbol gives NULL. */
typedef void (*image_function)(void);
image_function image_find(image *loaded, const char *name, diag *d);
