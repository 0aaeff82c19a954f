#include "tuner/schedule/summary.h"

#include "tuner/schedule/baseline.h"
#include "tuner/schedule/locking.h"
#include "tuner/schedule/offload.h"
#include "tuner/search/roofline.h"

#include <math.h>

static bool has_reduction(const kernel *k) {
    bool found = false;
    for (int i = 0; i < k->statement_count; i++) {
        found |= statement_uses(&k->statements[i], OP_REDUCE, -1);
    }
    return found;
}

static speed speed_at(session *s, const job *j, int which) {
    const shape *at = &j->work.shapes[which];
    kernel_cost cost = kernel_estimate(j->work.kernel, at);
    speed result = {.shape = shape_text(s->arena, j->whole, at),
                    .operations = cost.arithmetic,
                    .bytes = cost.bytes,
                    .threads = 1};
    double planned = 0;
    for (int g = 0; g < j->chosen->plan->group_count; g++) {
        const trial *t = j->picks[g];
        planned += kernel_estimate(t->unit->work.kernel, at).arithmetic;
        result.seconds += t->unit->pace[which];
        result.threads = t->object.threaded ? j->work.threads : result.threads;
    }
    /* A plan may skip terms, or take work out of them. What it moves into subscripts is no gain. */
    if (has_reduction(j->work.kernel)) {
        result.operations = fmin(result.operations, planned);
    }
    roofline_query query = {j->work.kernel, at, j->work.target, result.threads, result.operations};
    roofline roof = roofline_of(s, &query);
    result.memory_bound = roof.memory_bound;
    result.roofline_share = roof.seconds / result.seconds;
    if (j->work.target->device) {
        result.host_call = j->offload.times ? j->offload.times[which] : (host_call_times){0};
        return result;
    }
    baseline plain = baseline_of(s, j, at, s->deadline);
    result.speed_up = plain.seconds / result.seconds;
    result.speed_up_is_estimate = plain.is_estimate;
    return result;
}

variant_summary job_summary(session *s, const job *j) {
    const plan *p = j->chosen->plan;
    variant_summary v = {.name = j->work.name,
                         .job = j,
                         .plan_name = p->name,
                         .group_count = p->group_count,
                         .choices = ARENA_NEW(s->arena, const char *, p->group_count),
                         .has_plain_group = j->chosen->plain_share > 0,
                         .from_lock = j->from_lock,
                         .is_timed = j->is_timed,
                         .is_borrowed = job_entry(s, j).is_borrowed,
                         .is_verified = j->is_verified,
                         .is_emulated = j->emulator != NULL,
                         .is_last_resort = j->is_last_resort,
                         .on_device = j->work.target->device != NULL,
                         .offload = offload_text(s->arena, j)};
    bool has_pace = p->group_count > 0;
    for (int g = 0; g < p->group_count; g++) {
        v.choices[g] = trial_text(s->arena, j->picks[g]);
        has_pace = has_pace && j->picks[g] == j->picks[g]->unit->best;
    }
    for (int i = 0; has_pace && i < j->work.shape_count; i++) {
        ARENA_PUSH(s->arena, v.speeds, v.speed_count, speed_at(s, j, i));
    }
    return v;
}
