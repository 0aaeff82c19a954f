#include "tuner/report/importance.h"

#include <math.h>

enum { SWEEPS = 60, MOST_VALUES = UINT8_MAX + 1 };

/* As if each value had been seen this much more often, with no effect. It keeps a parameter that
 * happened to change in one slow trial from taking all the blame. */
static const double SHRINKAGE = 0.5;

typedef struct {
    double effect, trials;
} value_fit;

typedef struct {
    const observation *seen;
    int count;
    double *residuals;
} fitting;

static void take_mean_off(fitting *f) {
    double mean = 0;
    for (int i = 0; i < f->count; i++) {
        mean += f->residuals[i] / f->count;
    }
    for (int i = 0; i < f->count; i++) {
        f->residuals[i] -= mean;
    }
}

/* One step of coordinate descent on the ridge regression. */
static void refit(fitting *f, int which, value_fit *values, int value_count) {
    double sums[MOST_VALUES] = {0};
    for (int v = 0; v < value_count; v++) {
        values[v].trials = 0;
    }
    for (int i = 0; i < f->count; i++) {
        int v = f->seen[i].at.at[which];
        f->residuals[i] += values[v].effect;
        sums[v] += f->residuals[i];
        values[v].trials++;
    }
    for (int v = 0; v < value_count; v++) {
        values[v].effect = sums[v] / (values[v].trials + SHRINKAGE);
    }
    for (int i = 0; i < f->count; i++) {
        f->residuals[i] -= values[f->seen[i].at.at[which]].effect;
    }
}

static importance summarise(const value_fit *values, int value_count) {
    importance result = {.spread = 1};
    for (int v = 0; v < value_count; v++) {
        if (values[v].trials > 0) {
            bool is_first = result.values_tried++ == 0;
            result.best =
                is_first || values[v].effect < values[result.best].effect ? v : result.best;
            result.worst =
                is_first || values[v].effect > values[result.worst].effect ? v : result.worst;
        }
    }
    result.spread = exp(values[result.worst].effect - values[result.best].effect);
    return result;
}

importance *importance_fit(arena *a, const space *s, const observation *seen, int count) {
    observation *timed = ARENA_NEW(a, observation, count);
    fitting f = {.seen = timed, .residuals = ARENA_NEW(a, double, count)};
    for (int i = 0; i < count; i++) {
        if (isfinite(seen[i].seconds)) {
            f.residuals[f.count] = log(seen[i].seconds);
            timed[f.count++] = seen[i];
        }
    }
    value_fit **values = ARENA_NEW(a, value_fit *, s->parameter_count);
    for (int p = 0; p < s->parameter_count; p++) {
        values[p] = ARENA_NEW(a, value_fit, s->parameters[p].value_count);
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int p = 0; p < s->parameter_count; p++) {
            take_mean_off(&f);
            refit(&f, p, values[p], s->parameters[p].value_count);
        }
    }
    importance *result = ARENA_NEW(a, importance, s->parameter_count);
    for (int p = 0; p < s->parameter_count; p++) {
        result[p] = summarise(values[p], s->parameters[p].value_count);
    }
    return result;
}
