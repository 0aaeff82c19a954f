#include "tuner/search/surrogate.h"

#include <math.h>
#include <stdlib.h>

/* A fit costs the cube of its samples. Past this many, it keeps the fastest and the newest. */
enum { MAX_SAMPLES = 96 };

static const double DEFAULT_WEIGHT = 0.25;
static const double ORDER_SLOPE = 1.5;    /* in the logarithm of a weight, from first to last */
static const double DEFAULT_NOISE = 0.04; /* as a share of the signal's variance */
static const double LEARNING_STEP = 0.6;  /* in the logarithm of a weight */
static const double WORST_SLOWDOWN = 3;   /* what a failure counts as */

struct surrogate {
    const space *space;
    double weights[MAX_PARAMETERS];
    int count;
    point points[MAX_SAMPLES];
    double values[MAX_SAMPLES];              /* centred on 0 */
    double factor[MAX_SAMPLES][MAX_SAMPLES]; /* L, where L L' is the covariance */
    double whitened[MAX_SAMPLES];            /* the solution of L x = values */
    double variance, best;
};

/* Any change of a parameter counts for something, and a far one for more. */
double surrogate_likeness(const surrogate *m, const point *p, const point *q) {
    double distance = 0;
    for (int i = 0; i < m->space->parameter_count; i++) {
        int steps = abs(p->at[i] - q->at[i]);
        if (steps > 0) {
            distance += m->weights[i] * (0.1 + steps / (m->space->parameters[i].value_count - 1.0));
        }
    }
    return exp(-distance);
}

static double dot(const double *x, const double *y, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += x[i] * y[i];
    }
    return sum;
}

/* Solves L x = the likeness of `p` to each of the first `count` samples. */
static void project(const surrogate *m, const point *p, int count, double *x) {
    for (int i = 0; i < count; i++) {
        double likeness = surrogate_likeness(m, p, &m->points[i]);
        x[i] = (likeness - dot(m->factor[i], x, i)) / m->factor[i][i];
    }
}

/* Templates list the shape of their loops first, and the fine points last. */
static double default_weight(const space *s, int which) {
    double place = which / fmax(s->parameter_count - 1, 1);
    return DEFAULT_WEIGHT * exp(ORDER_SLOPE * (0.5 - place));
}

/* Factors the covariance under `r`, and gives the logarithm of how likely `r` is. */
static double condition(surrogate *m, const relevance *r) {
    double likelihood = -r->log_noise * r->log_noise / 2;
    for (int i = 0; i < m->space->parameter_count; i++) {
        m->weights[i] = default_weight(m->space, i) * exp(r->log_weights[i]);
        likelihood -= r->log_weights[i] * r->log_weights[i] / 3;
    }
    double noise = DEFAULT_NOISE * exp(r->log_noise);
    for (int i = 0; i < m->count; i++) {
        double *row = m->factor[i];
        project(m, &m->points[i], i, row);
        row[i] = sqrt(fmax(1 + noise - dot(row, row, i), 1e-9));
        m->whitened[i] = (m->values[i] - dot(row, m->whitened, i)) / row[i];
        likelihood -= log(row[i]);
    }
    /* The floor keeps some doubt where all samples happen to agree. */
    m->variance = (dot(m->whitened, m->whitened, m->count) + 0.1) / m->count;
    return likelihood - (m->count * log(m->variance) / 2);
}

/* Moves one setting of `r` a step, if that explains the samples better. */
static double learn(surrogate *m, relevance *r, double *setting, double likelihood) {
    double start = *setting;
    for (int direction = -1; direction <= 1; direction += 2) {
        *setting = start + (direction * LEARNING_STEP);
        double moved = condition(m, r);
        if (moved > likelihood) {
            return moved;
        }
    }
    *setting = start;
    return likelihood;
}

static bool is_kept(const observation *seen, int count, int which) {
    if (count <= MAX_SAMPLES || which >= count - (MAX_SAMPLES / 2)) {
        return true;
    }
    int faster = 0;
    for (int i = 0; i < count - (MAX_SAMPLES / 2); i++) {
        faster += seen[i].seconds < seen[which].seconds ||
                  (seen[i].seconds == seen[which].seconds && i < which);
    }
    return faster < MAX_SAMPLES / 2;
}

/* Stretches the scale near the best, where a few percent matter, and squeezes it among losers. */
static double warp(double slowdown) {
    return log(0.1 + log(fmin(slowdown, WORST_SLOWDOWN)));
}

static void take_samples(surrogate *m, const observation *seen, int count) {
    double fastest = INFINITY;
    for (int i = 0; i < count; i++) {
        fastest = fmin(fastest, seen[i].seconds);
    }
    double sum = 0;
    for (int i = 0; i < count; i++) {
        if (is_kept(seen, count, i)) {
            m->points[m->count] = seen[i].at;
            m->values[m->count] = warp(seen[i].seconds / fastest);
            sum += m->values[m->count++];
        }
    }
    for (int i = 0; i < m->count; i++) {
        m->values[i] -= sum / m->count;
    }
    m->best = warp(1) - (sum / m->count);
}

/* Far from all samples the model expects 0. A plain mean would put that wherever samples crowd, so
 * this shifts to the mean by generalised least squares, in which a cluster counts about once. */
static void recentre(surrogate *m) {
    double ones[MAX_SAMPLES]; /* whitened, as the values are */
    for (int i = 0; i < m->count; i++) {
        ones[i] = (1 - dot(m->factor[i], ones, i)) / m->factor[i][i];
    }
    double mean = dot(ones, m->whitened, m->count) / dot(ones, ones, m->count);
    for (int i = 0; i < m->count; i++) {
        m->values[i] -= mean;
    }
    m->best -= mean;
}

const surrogate *surrogate_fit(arena *a, const space *s, const observation *seen, int count,
                               relevance *learnt) {
    surrogate *m = ARENA_NEW(a, surrogate, 1);
    m->space = s;
    take_samples(m, seen, count);
    double likelihood = learn(m, learnt, &learnt->log_noise, condition(m, learnt));
    for (int i = 0; i < s->parameter_count; i++) {
        if (s->parameters[i].value_count > 1) {
            likelihood = learn(m, learnt, &learnt->log_weights[i], likelihood);
        }
    }
    condition(m, learnt);
    recentre(m);
    condition(m, learnt);
    return m;
}

double surrogate_promise(const surrogate *m, const point *p) {
    double x[MAX_SAMPLES];
    project(m, p, m->count, x);
    double gain = m->best - dot(x, m->whitened, m->count);
    double doubt = sqrt(m->variance * fmax(1 - dot(x, x, m->count), 1e-9));
    double z = gain / doubt;
    return (gain * erfc(-z / M_SQRT2) / 2) + (doubt * exp(-z * z / 2) / sqrt(2 * M_PI));
}
