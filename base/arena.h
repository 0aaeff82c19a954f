/* An arena owns everything that one compilation allocates, and frees it at once. */
#pragma once

#include <stddef.h>

typedef struct arena arena;

arena *arena_create(void);
void arena_destroy(arena *a);

/* Zeroed memory, aligned for any type. It never returns NULL: arenas hold small things, and the
 * process aborts if even those cannot be had. Arrays of user data are mapped and checked apart. */
void *arena_alloc(arena *a, size_t bytes);
void *arena_copy(arena *a, const void *from, size_t bytes);
char *arena_strndup(arena *a, const char *from, size_t length);
char *arena_strdup(arena *a, const char *from);
char *arena_format(arena *a, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Room for item number `count` of a list that was only ever grown by this function. */
void *arena_grow(arena *a, const void *items, size_t count, size_t item_bytes);

#define ARENA_NEW(a, type, count) ((type *)arena_alloc((a), sizeof(type) * (size_t)(count)))

/* Appends to the list held in the lvalues `items` and `count`, which start as NULL and 0. */
#define ARENA_PUSH(a, items, count, ...)                                                           \
    do {                                                                                           \
        __typeof__(*(items)) pushed_ = (__VA_ARGS__);                                              \
        (items) = (__typeof__(items))arena_grow((a), (const void *)(items), (size_t)(count),       \
                                                sizeof(pushed_));                                  \
        (items)[(count)++] = pushed_;                                                              \
    } while (0)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
