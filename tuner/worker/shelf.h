/* The verifiers of recent problems, so that each candidate does not wait for the reference. */
#pragma once

#include "tuner/verify/verify.h"

typedef struct shelved {
    const kernel *kernel;
    shape shape;
    verifier *verifier;

    arena *arena;
    digest key; /* of the encoded kernel */
    double bytes;
    struct shelved *older;
} shelved;

/* `capacity` is in bytes, and leaves out the largest problem, whose arrays are the user's wish. */
typedef struct {
    double capacity;
    shelved *newest;
} shelf;

/* Valid until the next call. To make room, the problems unused for longest are dropped. Fails as
 * verifier_create does. */
const shelved *shelf_get(shelf *s, bytes encoded_kernel, const shape *sizes, diag *d);
void shelf_clear(shelf *s);
