#include "libcopt/quick/stock.h"

#include <string.h>

static const stocked_symbol *find(const stock *s, const char *symbol) {
    for (int i = 0; i < s->symbol_count; i++) {
        if (strcmp(s->symbols[i].symbol, symbol) == 0) {
            return &s->symbols[i];
        }
    }
    return NULL;
}

int stock_missing(arena *a, const stock *s, const batch_import *imports, int count,
                  batch_import **missing) {
    int missing_count = 0;
    *missing = NULL;
    for (int i = 0; i < count; i++) {
        if (!find(s, imports[i].symbol)) {
            ARENA_PUSH(a, *missing, missing_count, imports[i]);
        }
    }
    return missing_count;
}

void stock_add(stock *s, object defining, const batch_import *imports, int count) {
    for (int i = 0; i < count; i++) {
        ARENA_PUSH(s->arena, s->symbols, s->symbol_count,
                   (stocked_symbol){arena_strdup(s->arena, imports[i].symbol), s->object_count});
    }
    bytes code = {arena_copy(s->arena, defining.code.data, defining.code.size), defining.code.size};
    ARENA_PUSH(s->arena, s->objects, s->object_count, (object){.code = code});
}

int stock_link(arena *a, const stock *s, object first, const batch_import *imports, int count,
               object **objects) {
    bool *is_taken = ARENA_NEW(a, bool, s->object_count);
    int taken = 0;
    *objects = NULL;
    ARENA_PUSH(a, *objects, taken, first);
    for (int i = 0; i < count; i++) {
        int number = find(s, imports[i].symbol)->object;
        if (!is_taken[number]) {
            is_taken[number] = true;
            ARENA_PUSH(a, *objects, taken, s->objects[number]);
        }
    }
    return taken;
}
