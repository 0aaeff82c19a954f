/* A contestant that calls one function. The driver defines CALL, an expression of `arrays` and
 * `sizes` that gives a status, and has the compiler include the function's header. If the
 * second array is `packed`, PACK and PACK_SIZE name the functions that pack it ahead of the timing.
 */
#include "bench/harness/harness.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef CALL
#define CALL 0
#endif

typedef struct {
    void *const *arrays;
    int64_t sizes[MAX_ARRAYS];
} arguments;

static void run(void *context, int64_t calls) {
    __attribute__((unused)) void *const *arrays = ((arguments *)context)->arrays;
    __attribute__((unused)) const int64_t *sizes = ((arguments *)context)->sizes;
    for (int64_t i = 0; i < calls; i++) {
        int status = CALL;
        if (status != 0) {
            fprintf(stderr, "the call gave status %d\n", status);
            exit(EXIT_FAILURE);
        }
    }
}

bool contestant_run(const job *j) {
    job own = *j;
#ifdef PACK
    own.arrays[1] = malloc(PACK_SIZE());
    if (PACK(j->arrays[1], own.arrays[1]) != 0) {
        return false;
    }
#endif
    arguments given = {.arrays = own.arrays};
    const char *list = job_text(j, "sizes");
    for (int i = 0; i < MAX_ARRAYS && *list; i++) {
        char *end = NULL;
        given.sizes[i] = strtoll(list, &end, 10);
        list = end + (*end == ',');
    }
    harness_serve(run, &given);
    return true;
}
