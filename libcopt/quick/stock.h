/* The objects that a mill has compiled for its batches to link with. */
#pragma once

#include "libcopt/quick/batch.h"

typedef struct {
    const char *symbol;
    int object; /* which defines it */
} stocked_symbol;

/* It starts zeroed but for the arena, which holds all of it. */
typedef struct {
    arena *arena;
    int object_count, symbol_count;
    object *objects;
    stocked_symbol *symbols;
} stock;

/* Gives those of the imports that no object defines yet, and their count. */
int stock_missing(arena *a, const stock *s, const batch_import *imports, int count,
                  batch_import **missing);

/* Copies an object that defines these imports. */
void stock_add(stock *s, object defining, const batch_import *imports, int count);

/* Gives `first` and then the objects that define the imports, none of which may be missing, and
 * the count of them all. */
int stock_link(arena *a, const stock *s, object first, const batch_import *imports, int count,
               object **objects);
