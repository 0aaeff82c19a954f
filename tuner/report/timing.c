#include "tuner/report/study.h"

#include <math.h>

enum { ROUNDS = 3 };

static const double TURN_SECONDS = 0.015;

static digest set_key(const session *s, const timed_call *calls, int count) {
    text all = text_new(s->arena);
    for (const timed_call *c = calls; c < calls + count; c++) {
        text_format(&all, "%s %s %d %d %s", kernel_digest(c->job->work.kernel).hex,
                    shape_text(s->arena, c->job->whole, c->shape), c->threads, c->skew,
                    session_hardware(s, c->job->work.target));
        for (int g = 0; g < c->job->chosen->plan->group_count; g++) {
            text_format(&all, " %s", c->job->picks[g]->key.hex);
        }
    }
    return session_key("calls %s", all.data);
}

static double time_once(session *s, const timed_call *c) {
    double sum = 0;
    for (int g = 0; g < c->job->chosen->plan->group_count; g++) {
        const trial *t = c->job->picks[g];
        problem p = {t->unit->work.kernel, 1, c->shape, c->threads};
        double seconds = session_cancelled(s)
                             ? 0
                             : crew_time_skewed(s->crew, &p, &(program){1, &t->object, false},
                                                c->skew, TURN_SECONDS, s->deadline);
        if (seconds <= 0) {
            return INFINITY;
        }
        sum += seconds;
    }
    return sum;
}

bool time_calls(session *s, const timed_call *calls, int count, double *seconds) {
    digest set = set_key(s, calls, count);
    bool is_known = true;
    for (int i = 0; i < count; i++) {
        is_known =
            is_known && store_number(s->store, session_key("%s %d", set.hex, i), &seconds[i]);
    }
    for (int round = 0; round < ROUNDS && !is_known; round++) {
        for (int i = 0; i < count; i++) {
            seconds[i] = fmin(round ? seconds[i] : INFINITY, time_once(s, &calls[i]));
            if (!isfinite(seconds[i])) {
                return false;
            }
        }
    }
    for (int i = 0; i < count && !is_known; i++) {
        store_put_number(s->store, session_key("%s %d", set.hex, i), seconds[i]);
    }
    return true;
}
