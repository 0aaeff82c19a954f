#include "tuner/timer/series.h"

#include "base/arena.h"

#include <math.h>

/* Reading the clock then costs under a thousandth of a sample, and most samples miss the timer
 * interrupt. */
static const double shortest_batch = 100e-6;

/* Ends the growth for a subject that does nothing. */
static const int64_t most_calls = (int64_t)1 << 32;

void series_start(series *s, double seconds) {
    s->batch_seconds = fmin(fmax(shortest_batch, 2 * seconds / MAX_SAMPLES), 0.01);
    s->calls = 1;
    s->spent = 0;
    s->count = 0;
}

void series_add(series *s, double elapsed) {
    if (elapsed < 0.7 * s->batch_seconds && s->calls < most_calls) {
        double growth = fmin(1.2 * s->batch_seconds / elapsed, 100);
        s->calls = (int64_t)ceil((double)s->calls * growth);
        s->spent = 0;
        s->count = 0;
        return;
    }
    if (s->count == MAX_SAMPLES) {
        return;
    }
    double sample = elapsed / (double)s->calls;
    int place = s->count++;
    for (; place > 0 && s->samples[place - 1] > sample; place--) {
        s->samples[place] = s->samples[place - 1];
    }
    s->samples[place] = sample;
    s->spent += elapsed;
}

timing series_timing(const series *s) {
    int last = s->count - 1;
    return (timing){
        .best = s->samples[0],
        .median = s->samples[last / 2],
        .typical = s->samples[last / 4],
        .samples = s->count,
    };
}

bool series_is_steady(const series *s) {
    /* A busy neighbour slows every sample alike for some milliseconds, which looks steady too. */
    const double shortest_view = 0.01;
    return s->count == MAX_SAMPLES || (s->count >= 3 && s->spent >= shortest_view &&
                                       series_timing(s).median <= 1.02 * s->samples[0]);
}

bool series_is_slower(const series *s, double limit) {
    /* The narrower the miss, the more it takes to believe it. */
    static const struct {
        double ratio;
        int samples;
        double seconds;
    } proofs[] = {{3, 1, 0.01}, {2, 2, 0.001}, {1.3, 2, 0.003}, {1, 3, 0.008}};
    for (int i = 0; i < COUNT_OF(proofs); i++) {
        if (s->count >= proofs[i].samples && s->spent >= proofs[i].seconds &&
            s->samples[0] > proofs[i].ratio * limit) {
            return true;
        }
    }
    return false;
}
