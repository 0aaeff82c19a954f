#include "base/arena.h"

#include "base/text.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 32 * 1024, FIRST_LIST_CAPACITY = 4 };

typedef struct chunk {
    struct chunk *next;
    max_align_t data[];
} chunk;

struct arena {
    chunk *chunks;
    char *unused;
    size_t unused_bytes;
};

static void *zeroed_or_abort(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

static char *add_chunk(arena *a, size_t size) {
    chunk *added = zeroed_or_abort(sizeof(chunk) + size);
    added->next = a->chunks;
    a->chunks = added;
    return (char *)added->data;
}

arena *arena_create(void) {
    return zeroed_or_abort(sizeof(arena));
}

void arena_destroy(arena *a) {
    if (!a) {
        return;
    }
    while (a->chunks) {
        chunk *next = a->chunks->next;
        free(a->chunks);
        a->chunks = next;
    }
    free(a);
}

void *arena_alloc(arena *a, size_t bytes) {
    if (bytes > PTRDIFF_MAX) {
        abort();
    }
#ifdef COPT_ARENA_BLOCKS_APART /* so that a sanitizer sees where each block ends */
    return add_chunk(a, bytes);
#endif
    const size_t unit = alignof(max_align_t);
    size_t size = bytes == 0 ? unit : (bytes + unit - 1) / unit * unit;
    /* A large block gets a chunk to itself, so that the current one is not abandoned half full. */
    if (size > CHUNK_BYTES / 4) {
        return add_chunk(a, size);
    }
    if (size > a->unused_bytes) {
        a->unused = add_chunk(a, CHUNK_BYTES);
        a->unused_bytes = CHUNK_BYTES;
    }
    char *block = a->unused;
    a->unused += size;
    a->unused_bytes -= size;
    return block;
}

static void *copy_with_room(arena *a, const void *from, size_t used, size_t capacity) {
    void *copy = arena_alloc(a, capacity);
    return used > 0 ? memcpy(copy, from, used) : copy;
}

void *arena_copy(arena *a, const void *from, size_t bytes) {
    return copy_with_room(a, from, bytes, bytes);
}

char *arena_strndup(arena *a, const char *from, size_t length) {
    size_t used = length > 0 ? strnlen(from, length) : 0;
    return copy_with_room(a, from, used, used + 1);
}

char *arena_strdup(arena *a, const char *from) {
    return arena_copy(a, from, strlen(from) + 1);
}

char *arena_format(arena *a, const char *format, ...) {
    text t = text_new(a);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&t, format, arguments);
    va_end(arguments);
    return t.data;
}

/* Capacities are powers of two, so the count alone tells when a list is full. */
void *arena_grow(arena *a, const void *items, size_t count, size_t item_bytes) {
    if (count == 0) {
        return arena_alloc(a, FIRST_LIST_CAPACITY * item_bytes);
    }
    if (count < FIRST_LIST_CAPACITY || (count & (count - 1)) != 0) {
        return (void *)items;
    }
    return copy_with_room(a, items, count * item_bytes, 2 * count * item_bytes);
}
