#include "tuner/verify/expectation.h"

#include "base/random.h"
#include "tuner/reference/real.h"

#include <stdlib.h>

enum {
    MAX_SAMPLES = 1 << 15,
    MAX_BATCH = 128,
    NEIGHBOURS = 8, /* are taken together, since they often share their temporaries */
    EDGE_TURNS = 256,
    POINT_WORK = 30,
};

typedef struct {
    expectation *e;
    reference *r;
    int output;
    int capacity;
    double limit;      /* on work() */
    double own_work;   /* of picking points */
    int batch, queued; /* the batch shrinks where elements are costly */
    coordinates queue[MAX_BATCH];
} sampler;

static double work(const sampler *s) {
    return reference_work(s->r) + s->own_work;
}

static bool has_room(const sampler *s, double limit) {
    return work(s) < limit && s->e->sample_count + s->queued + NEIGHBOURS <= s->capacity;
}

static void flush(sampler *s) {
    interval values[MAX_BATCH];
    const double before = work(s);
    reference_evaluate(s->r, s->output, s->queue, s->queued, values);
    for (int i = 0; i < s->queued; i++) {
        const int64_t offset = layout_offset(s->e->written.layout, &s->queue[i]);
        s->e->samples[s->e->sample_count++] = (sample){offset, values[i]};
    }
    const bool was_cheap = 16 * (work(s) - before) < s->limit - work(s);
    s->batch = !was_cheap ? 1 : s->batch < MAX_BATCH ? 2 * s->batch : MAX_BATCH;
    s->queued = 0;
}

static void take(sampler *s, const coordinates *p) {
    const marks *written = &s->e->written;
    s->own_work += POINT_WORK;
    if (marks_hold(written, layout_offset(written->layout, p))) {
        s->queue[s->queued++] = *p;
        if (s->queued >= s->batch) {
            flush(s);
        }
    }
}

static int64_t side(const marks *m, int dimension) {
    return m->high.at[dimension] - m->low.at[dimension] + 1;
}

/* Opposite corners come in pairs, so that the first two are the first and the last element. */
static coordinates corner(const marks *m, int number) {
    const unsigned bits = number % 2 ? ~((unsigned)number / 2) : (unsigned)number / 2;
    coordinates p = {0};
    for (int d = 0; d < m->layout->rank; d++) {
        p.at[d] = bits >> (m->layout->rank - 1 - d) & 1 ? m->high.at[d] : m->low.at[d];
    }
    return p;
}

/* Each turn takes one edge: a place near either end, where tails lie, and one anywhere. */
static void take_edges(sampler *s, double limit) {
    const marks *m = &s->e->written;
    const int rank = m->layout->rank;
    rng random = {(uint64_t)s->output};
    for (int turn = 0; turn < EDGE_TURNS * rank && has_room(s, limit); turn++) {
        const int d = rank - 1 - (turn % rank);
        const int64_t near = 1 + (turn / (rank << rank));
        coordinates p = corner(m, (turn / rank) % (1 << rank));
        if (near < side(m, d) - 1) {
            p.at[d] += p.at[d] == m->low.at[d] ? near : -near;
            take(s, &p);
            p.at[d] = m->low.at[d] + rng_below(&random, side(m, d));
            take(s, &p);
        }
    }
}

static int64_t common_divisor(int64_t x, int64_t y) {
    return y ? common_divisor(y, x % y) : x;
}

/* Steps of the golden ratio spread evenly and, being coprime to the count, reach everything. */
static bool take_scattered(sampler *s, int64_t volume) {
    const marks *m = &s->e->written;
    const int64_t groups = (volume + NEIGHBOURS - 1) / NEIGHBOURS;
    int64_t step = (int64_t)((double)groups * 0.6180339887);
    while (common_divisor(groups, step) != 1) {
        step++;
    }
    int64_t group = 0;
    for (int64_t done = 0; done < groups; done++) {
        if (!has_room(s, s->limit)) {
            return false;
        }
        group = (group + step) % groups;
        for (int64_t i = group * NEIGHBOURS; i < (group + 1) * NEIGHBOURS && i < volume; i++) {
            coordinates p = {0};
            int64_t rest = i;
            for (int d = m->layout->rank - 1; d >= 0; d--) {
                p.at[d] = m->low.at[d] + (rest % side(m, d));
                rest /= side(m, d);
            }
            take(s, &p);
        }
    }
    return true;
}

static void take_samples(sampler *s, int64_t volume, double budget) {
    const marks *m = &s->e->written;
    const int corners = 1 << m->layout->rank;
    s->limit = work(s) + budget;
    for (int i = 0; i < corners && has_room(s, s->limit + (4 * budget)); i++) {
        const coordinates p = corner(m, i);
        take(s, &p);
        /* These may pay for a reduction that all the others share. */
        s->limit = i < 2 ? work(s) + budget : s->limit;
    }
    if (volume > MAX_BATCH) {
        take_edges(s, s->limit - (budget / 2));
    }
    s->e->is_complete = take_scattered(s, volume);
    flush(s);
}

static bool is_telling(value_type type, interval x) {
    if (!type_table[type].is_float) {
        const interval all = interval_anything(type);
        return type == TYPE_BOOL || x.first != all.first || x.last != all.last;
    }
    const double size = fmax(-x.low, x.high);
    /* f16's range is so short that useful results reach into its subnormals. */
    const double least = real_format_of(type)->normal * (type == TYPE_F16 ? 0x1p-4 : 0x1p16);
    return real_is_finite(x) && (size == 0 || size > least);
}

static void summarise(expectation *e, value_type type) {
    e->is_constant = e->written.count > 1;
    for (const sample *x = e->samples; x < e->samples + e->sample_count; x++) {
        e->telling_count += is_telling(type, x->allowed);
        e->is_constant &= x->allowed.first == e->samples->allowed.first;
    }
}

bool expectation_make(expectation *e, reference *r, int output, const layout *l, double budget) {
    *e = (expectation){0};
    if (reference_writes_all(r, output)) {
        if (!marks_of_elements(l, &e->written)) {
            return false;
        }
    } else if (!marks_of_nothing(l, &e->written)) {
        return false;
    } else {
        e->is_doubtful = !reference_visit_written(r, output, marks_add_run, &e->written);
    }
    if (e->written.count == 0) {
        e->is_complete = true;
        return true;
    }
    int64_t volume = 1;
    for (int d = 0; d < l->rank; d++) {
        volume *= side(&e->written, d);
    }
    const int64_t wanted = volume + (1 << l->rank) + (2 * EDGE_TURNS * l->rank) + NEIGHBOURS;
    sampler s = {.e = e, .r = r, .output = output, .batch = 1};
    s.capacity = wanted < MAX_SAMPLES ? (int)wanted : MAX_SAMPLES;
    e->samples = malloc(sizeof(sample) * (size_t)s.capacity);
    if (!e->samples) {
        return false;
    }
    take_samples(&s, volume, budget);
    summarise(e, l->type);
    return true;
}

void expectation_release(expectation *e) {
    marks_release(&e->written);
    free(e->samples);
    *e = (expectation){0};
}
