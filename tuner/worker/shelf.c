#include "tuner/worker/shelf.h"

#include <math.h>
#include <string.h>

/* The constant keeps the number of mappings far below the system's limit. */
static double estimate_bytes(const kernel *k, const shape *s) {
    return verifier_estimate_bytes(k, s) + 256e3;
}

static void drop_from(shelved **link) {
    while (*link) {
        shelved *dropped = *link;
        *link = dropped->older;
        verifier_destroy(dropped->verifier);
        arena_destroy(dropped->arena);
    }
}

static void make_room(shelf *s, double bytes) {
    double total = bytes;
    double largest = bytes;
    shelved **link = &s->newest;
    for (; *link; link = &(*link)->older) {
        total += (*link)->bytes;
        largest = fmax(largest, (*link)->bytes);
        if (total - largest > s->capacity) {
            break;
        }
    }
    drop_from(link);
}

static shelved *take_out(shelf *s, digest key, const shape *sizes) {
    for (shelved **link = &s->newest; *link; link = &(*link)->older) {
        shelved *found = *link;
        if (digest_equal(found->key, key) && memcmp(&found->shape, sizes, sizeof *sizes) == 0) {
            *link = found->older;
            return found;
        }
    }
    return NULL;
}

static shelved *create(shelf *s, digest key, bytes encoded_kernel, const shape *sizes, diag *d) {
    arena *a = arena_create();
    shelved *made = ARENA_NEW(a, shelved, 1);
    wire_reader in = {encoded_kernel, false};
    *made = (shelved){.kernel = kernel_decode(a, &in), .shape = *sizes, .arena = a, .key = key};
    if (made->kernel) {
        made->bytes = estimate_bytes(made->kernel, sizes);
        make_room(s, made->bytes);
        made->verifier = verifier_create(made->kernel, &made->shape, d);
    } else {
        diag_fail(d, FAULT_INTERNAL, "a worker cannot read the kernel that it was sent");
    }
    if (!made->verifier) {
        arena_destroy(a);
        return NULL;
    }
    return made;
}

const shelved *shelf_get(shelf *s, bytes encoded_kernel, const shape *sizes, diag *d) {
    digest key = digest_of(encoded_kernel.data, encoded_kernel.size);
    shelved *found = take_out(s, key, sizes);
    if (!found) {
        found = create(s, key, encoded_kernel, sizes, d);
    }
    if (found) {
        found->older = s->newest;
        s->newest = found;
    }
    return found;
}

void shelf_clear(shelf *s) {
    drop_from(&s->newest);
}
