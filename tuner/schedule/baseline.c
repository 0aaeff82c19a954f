#include "tuner/schedule/baseline.h"

#include "base/clock.h"
#include "tuner/verify/files.h"

static const double MAX_OPERATIONS = 2e7;
static const double MAX_SECONDS = 3;

/* Halves the range of one index in every statement that has it. */
static bool halve_index(arena *a, kernel *k, int index) {
    bool halved = false;
    for (int i = 0; i < k->statement_count; i++) {
        for (int n = 0; n < k->statements[i].loop_count; n++) {
            loop *l = &k->statements[i].loops[n];
            if (l->index == index && l->start->op == OP_CONST && l->end->op == OP_CONST &&
                l->end->integer - l->start->integer > 1) {
                l->end =
                    expr_i64(a, l->start->integer + ((l->end->integer - l->start->integer) / 2));
                halved = true;
            }
        }
    }
    return halved;
}

/* Cuts the outermost loops first. The arrays keep their extents, and so their strides. */
static void shrink(arena *a, kernel *k, const shape *at) {
    for (int i = k->statement_count - 1; i >= 0; i--) {
        for (int n = 0; n < k->statements[i].loop_count; n++) {
            bool can = true;
            while (can && kernel_estimate(k, at).operations > MAX_OPERATIONS) {
                can = halve_index(a, k, k->statements[i].loops[n].index);
            }
        }
    }
}

static double time_plain(session *s, const workload *work, const template_info *plain) {
    /* The figure is only for the summary, so no fault here stops the command. */
    diag d = diag_new(s->arena);
    machine one_thread = s->machine;
    one_thread.threads = 1;
    expansion *x = expansion_create(s->templates, work->kernel, work->shapes, work->target, &d);
    if (!x) {
        return 0;
    }
    const space *choices = template_space(s->arena, x, plain, &one_thread, &d);
    const char *code = choices ? template_emit(s->arena, x, plain,
                                               point_text(s->arena, choices, choices->guesses), &d)
                               : NULL;
    expansion_release(x);

    double deadline = clock_seconds() + MAX_SECONDS;
    compile_job job = {s->clang, work->target, code, plain->name, STAGE_OBJECT};
    object compiled;
    verdict result;
    if (!code || !crew_compile(s->crew, s->arena, &job, 1, deadline, &compiled, &result, &d) ||
        result.outcome != OUTCOME_OK) {
        return 0;
    }
    problem p = {work->kernel, 1, work->shapes, 1};
    program loops = {1, &compiled, false};
    timing measured;
    bool ran =
        crew_time(s->crew, s->arena, &p, &loops, 1, 0.02, NULL, deadline, &measured, &result, &d);
    return ran && result.outcome == OUTCOME_OK ? measured.typical : 0;
}

static baseline unit_baseline(session *s, const unit *u, const shape *at, double deadline) {
    const template_info *plain = u->offers[u->offer_count - 1].info;
    if (!plain->fallback) {
        return (baseline){0};
    }
    shape_rule fixed = {.low = *at, .high = *at};
    kernel *part = kernel_specialise(s->arena, u->work.kernel, &fixed);
    double whole = kernel_estimate(part, at).operations;
    shrink(s->arena, part, at);
    double scale = (whole + 1) / (kernel_estimate(part, at).operations + 1);

    digest key = session_key("baseline %s %s %s\n%s%s", kernel_digest(part).hex, plain->text.hex,
                             u->work.target->name, s->machine.name, data_summary(s->arena, part));
    double seconds = 0;
    if (!store_number(s->store, key, &seconds) && !session_cancelled(s) &&
        clock_seconds() < deadline) {
        session_tell(s, MESSAGE_STATUS, "timing plain loops beside %s", u->work.name);
        workload work = {.kernel = part, .target = u->work.target, .shape_count = 1, .shapes = at};
        seconds = time_plain(s, &work, plain);
        if (!session_cancelled(s)) {
            store_put_number(s->store, key, seconds);
        }
    }
    return (baseline){seconds * scale, scale > 1};
}

baseline baseline_of(session *s, const job *j, const shape *at, double deadline) {
    baseline sum = {0};
    for (int g = 0; g < j->routes->plan->group_count; g++) {
        baseline one = unit_baseline(s, j->routes->units[g], at, deadline);
        if (one.seconds == 0) {
            return one;
        }
        sum = (baseline){sum.seconds + one.seconds, sum.is_estimate || one.is_estimate};
    }
    return sum;
}
