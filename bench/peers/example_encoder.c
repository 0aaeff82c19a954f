/* examples/encoder as a contestant. The arrays are the tokens and the embedding. */
#include "bench/harness/harness.h"
#include "examples/encoder/encoder.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const job *job;
    encoder *encoder;
} subject;

static void run(void *context, int64_t calls) {
    const subject *s = context;
    int count = (int)(s->job->bytes[0] / sizeof(int32_t));
    fault f;
    for (int64_t i = 0; i < calls; i++) {
        if (!encoder_run(s->encoder, s->job->arrays[0], count, s->job->arrays[1], &f)) {
            fprintf(stderr, "%s\n", f.message);
            exit(EXIT_FAILURE);
        }
    }
}

bool contestant_run(const job *j) {
    fault f;
    subject s = {j, encoder_load(job_text(j, "model"), &f)};
    if (!s.encoder) {
        fprintf(stderr, "%s\n", f.message);
        return false;
    }
    harness_serve(run, &s);
    return true;
}
