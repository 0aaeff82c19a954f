#include "libcopt/lineup.h"

#include "gen/compile/dispatch.h"
#include "tuner/schedule/locking.h"

static const double DEFAULT_KERNEL_BUDGET = 30;

double request_budget(const generate_request *request) {
    if (request->no_tune || request->strict || request->emit != EMIT_LIBRARY) {
        return 0;
    }
    double usual = DEFAULT_KERNEL_BUDGET * request->specs.count * (request->explore ? 2 : 1);
    return request->budget < 0 ? usual : request->budget;
}

/* This host's cores count only for what is tuned here for itself, or what the lock lacks. */
static int threads_for(const session *s, const generate_request *request, const lock *known,
                       const kernel *k, const target *t, bool is_home) {
    bool lock_decides = request->threads == 0 && !(is_home && request_budget(request) > 0);
    int locked = lock_decides ? lock_threads(known, k, t) : 0;
    return locked ? locked : s->machine.threads;
}

bool lineup_build(session *s, const generate_request *request, const inputs *in, roster *r) {
    const target *home = dispatch_here(s->arena, in->targets, in->target_count);
    int *threads = ARENA_NEW(s->arena, int, in->target_count);
    for (int i = 0; i < in->spec_count; i++) {
        for (int n = 0; n < in->target_count; n++) {
            const target *t = in->targets[n];
            bool is_home = t->device ? s->device != NULL : t == home;
            threads[n] = threads_for(s, request, &in->lock, in->specs[i]->kernel, t, is_home);
        }
        if (!roster_add(s, r, in->specs[i], in->targets, threads, in->target_count)) {
            return false;
        }
    }
    for (job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        j->is_stand_in = in->cpu_is_implied && !j->work.target->device;
        j->is_guest = !j->work.target->device && j->work.target != home;
    }
    return true;
}
