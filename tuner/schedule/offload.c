#include "tuner/schedule/offload.h"

#include "tuner/verify/sizing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BISECTIONS = 2 };

/* A closer race is not worth opening the device for. */
static const double CLEAR_WIN = 0.95;

typedef struct {
    session *session;
    const job *sides[2]; /* the CPU's, then the device's */
    program codes[2];    /* built when first needed */
    double deadline;
} contest;

static const job *cpu_job(const roster *r, const job *j) {
    for (const job *other = r->jobs; other < r->jobs + r->job_count; other++) {
        const shape_rule *rule = &other->work.rule;
        if (other->whole == j->whole && !other->work.target->device && other->runs_here &&
            memcmp(&rule->low, &j->work.rule.low, sizeof(shape)) == 0 &&
            memcmp(&rule->high, &j->work.rule.high, sizeof(shape)) == 0) {
            return other;
        }
    }
    return NULL;
}

static digest time_key(const contest *c, int side, const shape *at) {
    const session *s = c->session;
    const job *j = c->sides[side];
    text templates = text_new(s->arena);
    for (int g = 0; g < j->chosen->plan->group_count; g++) {
        text_add(&templates, j->picks[g]->offer->info->text.hex);
    }
    return session_key("host call %s %s\n%s %s %s", workload_key(s, &j->work).hex,
                       shape_text(s->arena, j->whole, at), j->chosen->plan->name,
                       job_picks_text(s->arena, j), templates.data);
}

/* One after the other, since the threads of each would be in the way of the other's. */
static double time_side(contest *c, int side, const shape *at) {
    session *s = c->session;
    digest key = time_key(c, side, at);
    double seconds = 0;
    if (store_number(s->store, key, &seconds)) {
        return seconds;
    }
    if (!c->codes[side].objects) {
        c->codes[side] = job_program(s, c->sides[side], c->deadline);
    }
    /* A shape between two tuned ones may have no valid data, which is no fault of the spec's. */
    diag ignored = diag_new(s->arena);
    problem p = {c->sides[side]->work.kernel, 1, at, c->sides[side]->work.threads};
    timing measured;
    verdict result;
    if (!c->codes[side].objects ||
        !crew_time(s->crew, s->arena, &p, &c->codes[side], 1, 0.05, NULL, c->deadline, &measured,
                   &result, &ignored) ||
        result.outcome != OUTCOME_OK) {
        return 0;
    }
    store_put_number(s->store, key, measured.typical);
    return measured.typical;
}

static host_call_times race(contest *c, const shape *at) {
    double on_cpu = time_side(c, 0, at);
    double on_device = on_cpu > 0 ? time_side(c, 1, at) : 0;
    return on_device > 0 ? (host_call_times){on_cpu, on_device} : (host_call_times){0};
}

static bool device_wins(host_call_times times) {
    return times.on_device < CLEAR_WIN * times.on_cpu;
}

static double effort(const kernel *k, const shape *at) {
    kernel_cost cost = kernel_estimate(k, at);
    return cost.operations + cost.bytes;
}

/* The costliest timing shape that costs less than `limit`, or -1. */
static int costliest_below(const workload *work, double limit) {
    int found = -1;
    for (int i = 0; i < work->shape_count; i++) {
        double own = effort(work->kernel, &work->shapes[i]);
        if (own < limit && (found < 0 || own > effort(work->kernel, &work->shapes[found]))) {
            found = i;
        }
    }
    return found;
}

static shape bisect(contest *c, const kernel *k, shape losing, shape winning) {
    for (int step = 0; step < BISECTIONS; step++) {
        shape middle = {0};
        for (int i = 0; i < k->size_count; i++) {
            middle.sizes[i] = llround(sqrt((double)losing.sizes[i] * (double)winning.sizes[i]));
        }
        if (kernel_refusal(k, &middle, NULL)) {
            break;
        }
        *(device_wins(race(c, &middle)) ? &winning : &losing) = middle;
    }
    return winning;
}

/* Strides, steps and the sizes that the rule fixes do not tell a large call from a small one. */
static const shape *threshold(arena *a, const workload *work, const shape *winning) {
    sizing roles = sizing_of(work->kernel, &work->rule);
    shape *least = ARENA_NEW(a, shape, 1);
    for (int i = 0; i < work->kernel->size_count; i++) {
        if (roles.roles[i] == SIZE_EXTENT && work->rule.low.sizes[i] < work->rule.high.sizes[i]) {
            least->sizes[i] = winning->sizes[i];
        }
    }
    return least;
}

void offload_measure(session *s, const roster *r, job *j, double deadline) {
    contest c = {s, {cpu_job(r, j), j}, .deadline = deadline};
    if (!c.sides[0]) {
        return;
    }
    const workload *work = &j->work;
    session_tell(s, MESSAGE_STATUS, "timing %s with transfers, beside the CPU", work->name);
    host_call_times *times = ARENA_NEW(s->arena, host_call_times, work->shape_count);
    int winning = -1;
    int losing = -1;
    for (int i = costliest_below(work, INFINITY); i >= 0;
         i = costliest_below(work, effort(work->kernel, &work->shapes[i]))) {
        times[i] = race(&c, &work->shapes[i]);
        if (losing < 0 && times[i].on_cpu > 0) {
            *(device_wins(times[i]) ? &winning : &losing) = i;
        }
    }
    j->offload = (offload){.is_known = winning >= 0 || losing >= 0, .times = times};
    if (winning >= 0 && !work->kernel->numerics.deterministic) {
        shape least = losing < 0
                          ? work->shapes[winning]
                          : bisect(&c, work->kernel, work->shapes[losing], work->shapes[winning]);
        j->offload.from = threshold(s->arena, work, &least);
    }
}

const char *offload_text(arena *a, const job *j) {
    if (!j->offload.from) {
        return j->offload.is_known ? "never" : NULL;
    }
    text out = text_new(a);
    for (int i = 0; i < j->whole->size_count; i++) {
        if (j->offload.from->sizes[i] > 0) {
            text_format(&out, "%s%s=%" PRId64, out.size ? " " : "", j->whole->size_names[i],
                        j->offload.from->sizes[i]);
        }
    }
    return out.size ? out.data : "always";
}

static bool parse_size(const kernel *k, char *setting, shape *least) {
    const char *name = strsep(&setting, "=");
    for (int i = 0; setting && i < k->size_count; i++) {
        if (strcmp(k->size_names[i], name) == 0) {
            return parse_integer(setting, &least->sizes[i]) && least->sizes[i] >= 0;
        }
    }
    return false;
}

void offload_parse(arena *a, job *j, const char *written) {
    bool is_never = strcmp(written, "never") == 0;
    shape *least = ARENA_NEW(a, shape, 1);
    char *rest = is_never || strcmp(written, "always") == 0 ? NULL : arena_strdup(a, written);
    while (rest) {
        if (!parse_size(j->whole, strsep(&rest, " "), least)) {
            return;
        }
    }
    bool stays = is_never || j->whole->numerics.deterministic;
    j->offload = (offload){.is_known = true, .from = stays ? NULL : least};
}
