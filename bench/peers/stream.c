/* The yardstick of bandwidth: it reads a job's inputs and writes its outputs once, in order, and
 * computes next to nothing. `split` cuts each array into that many streams, and `stores` is cached
 * or streaming. Arrays under an eighth of the largest stay in the cache, and are left out. */
#include "bench/harness/harness.h"

enum { MAX_STREAMS = 64, LINES_A_STEP = 2 };

typedef uint32_t line __attribute__((vector_size(64)));

typedef struct {
    int count;
    line *starts[MAX_STREAMS];
} streams;

typedef struct {
    streams read, written;
    int64_t lines; /* of each stream */
    bool streaming;
} traffic;

static void move_step(const traffic *t, int64_t first, line *mixed) {
    line values[LINES_A_STEP] = {0};
    for (int s = 0; s < t->read.count; s++) {
        for (int i = 0; i < LINES_A_STEP; i++) {
            values[i] ^= t->read.starts[s][first + i];
        }
    }
    /* Every value is a float near 2: others may read it, and must meet no NaN or subnormal. */
    for (int s = 0; s < t->written.count; s++) {
        for (int i = 0; i < LINES_A_STEP; i++) {
            line value = (values[i] & 0xffffU) | 0x40000000U;
            if (t->streaming) {
                __builtin_nontemporal_store(value, &t->written.starts[s][first + i]);
            } else {
                t->written.starts[s][first + i] = value;
            }
        }
    }
    *mixed ^= values[0] ^ values[1];
}

static void run(void *context, int64_t calls) {
    const traffic fixed = *(const traffic *)context;
    for (int64_t call = 0; call < calls; call++) {
#pragma omp parallel firstprivate(fixed)
        {
            line mixed = {0};
#pragma omp for
            for (int64_t step = 0; step < fixed.lines / LINES_A_STEP; step++) {
                move_step(&fixed, step * LINES_A_STEP, &mixed);
            }
            volatile line kept = mixed;
            (void)kept;
        }
    }
}

static void add_streams(streams *s, line *array, int count, int64_t lines) {
    for (int i = 0; i < count && s->count < MAX_STREAMS; i++) {
        s->starts[s->count++] = array + i * lines;
    }
}

bool contestant_run(const job *j) {
    size_t largest = sizeof(line);
    for (int i = 0; i < j->array_count; i++) {
        largest = j->bytes[i] > largest ? j->bytes[i] : largest;
    }
    size_t smallest = largest;
    for (int i = 0; i < j->array_count; i++) {
        smallest = j->bytes[i] >= largest / 8 && j->bytes[i] < smallest ? j->bytes[i] : smallest;
    }
    /* A few lines short, or streams a power of two apart would fight over the cache's sets. */
    traffic t = {.lines = (int64_t)(smallest / sizeof(line)) / job_integer(j, "split") - 10,
                 .streaming = job_says(j, "stores", "streaming")};
    for (int i = 0; i < j->array_count; i++) {
        int count = (int)(j->bytes[i] / smallest * job_integer(j, "split"));
        add_streams(&t.read, j->arrays[i], j->is_read[i] ? count : 0, t.lines);
        add_streams(&t.written, j->arrays[i], j->is_written[i] ? count : 0, t.lines);
    }
    if (!t.streaming || t.written.count > 0) {
        harness_serve(run, &t);
    }
    return true;
}
