/* A variant's time at several thread counts: on the same work, and on work that grows with them. */
#include "tuner/report/scaling.h"

#include "tuner/report/study.h"
#include "tuner/verify/sizing.h"

#include <math.h>

enum { MOST_COUNTS = 12 };

/* Of a variant's shapes, the longest that stays below this on one thread is taken. */
static const double AFFORDABLE_SECONDS = 0.03;

static const char OUT_OF_TIME[] = "the budget ended first";

typedef struct {
    int count;
    int threads[MOST_COUNTS];
} thread_counts;

double serial_share(const int *threads, const double *seconds, int count) {
    double product = 0;
    double square = 0;
    for (int i = 1; i < count; i++) {
        double ideal = 1.0 / threads[i];
        product += ((seconds[i] / seconds[0]) - ideal) * (1 - ideal);
        square += (1 - ideal) * (1 - ideal);
    }
    return fmin(fmax(product / square, 0), 1);
}

/* Powers of two, and lastly `most`. */
static thread_counts counts_up_to(int most) {
    thread_counts counts = {0};
    for (int threads = 1; threads < most && counts.count < MOST_COUNTS - 1; threads *= 2) {
        counts.threads[counts.count++] = threads;
    }
    counts.threads[counts.count++] = most;
    return counts;
}

static const shape *shape_to_scale(const study *y) {
    const speed *speeds = y->summary->speeds;
    double limit = AFFORDABLE_SECONDS / y->job->work.threads;
    int best = 0;
    for (int i = 1; i < y->summary->speed_count; i++) {
        double seconds = speeds[i].seconds;
        best = seconds < limit && seconds > speeds[best].seconds ? i : best;
    }
    return &y->job->work.shapes[best];
}

static void add_strong(const study *y, const thread_counts *counts, const shape *at, fact *strong) {
    timed_call calls[MOST_COUNTS];
    double seconds[MOST_COUNTS];
    for (int i = 0; i < counts->count; i++) {
        calls[i] = (timed_call){.job = y->job, .shape = at, .threads = counts->threads[i]};
    }
    if (!time_calls(y->session, calls, counts->count, seconds)) {
        fact_add_text(strong, "not_measured", OUT_OF_TIME);
        return;
    }
    fact_add_text(strong, "shape", shape_text(y->arena, y->job->whole, at));
    fact *points = fact_add_list(strong, "points");
    for (int i = 0; i < counts->count; i++) {
        fact *f = fact_add_record(points, NULL);
        fact_add_number(f, "threads", counts->threads[i]);
        fact_add_number(f, "seconds", seconds[i]);
        fact_add_number(f, "speed_up", seconds[0] / seconds[i]);
        fact_add_number(f, "efficiency", seconds[0] / seconds[i] / counts->threads[i]);
    }
    fact_add_number(strong, "estimated_serial_share",
                    serial_share(counts->threads, seconds, counts->count));
}

static double work_at(const kernel *k, const shape *at) {
    kernel_cost cost = kernel_estimate(k, at);
    return cost.operations > 0 ? cost.operations : cost.bytes;
}

/* `whole` with one size cut to a share, if the variant serves that and its work falls to match. */
static bool cut_shape(const job *j, const shape *whole, int size, double share, shape *cut) {
    *cut = *whole;
    cut->sizes[size] = llround((double)whole->sizes[size] * share);
    if (cut->sizes[size] < 1 || cut->sizes[size] < j->work.rule.low.sizes[size] ||
        kernel_refusal(j->whole, cut, NULL)) {
        return false;
    }
    double ratio = work_at(j->work.kernel, cut) / work_at(j->work.kernel, whole) / share;
    return ratio > 0.8 && ratio < 1.25;
}

/* The largest count gets `at` itself, so that no shape needs more memory than was tuned with. */
static bool find_weak_shapes(const study *y, const thread_counts *counts, const shape *at,
                             shape *shapes) {
    const job *j = y->job;
    sizing roles = sizing_of(j->whole, &j->work.rule);
    double most = counts->threads[counts->count - 1];
    bool found = false;
    for (int size = 0; size < j->whole->size_count && !found; size++) {
        found = roles.roles[size] == SIZE_EXTENT && !y->accesses.has_ranges_from_data;
        for (int i = 0; i < counts->count && found; i++) {
            found = cut_shape(j, at, size, counts->threads[i] / most, &shapes[i]);
        }
    }
    return found;
}

static void add_weak(const study *y, const thread_counts *counts, const shape *at, fact *weak) {
    shape *shapes = ARENA_NEW(y->arena, shape, counts->count);
    if (!find_weak_shapes(y, counts, at, shapes)) {
        fact_add_text(weak, "not_measured",
                      "this variant leaves no size free with which its work grows in step");
        return;
    }
    timed_call calls[MOST_COUNTS];
    double seconds[MOST_COUNTS];
    for (int i = 0; i < counts->count; i++) {
        calls[i] = (timed_call){.job = y->job, .shape = &shapes[i], .threads = counts->threads[i]};
    }
    if (!time_calls(y->session, calls, counts->count, seconds)) {
        fact_add_text(weak, "not_measured", OUT_OF_TIME);
        return;
    }
    const kernel *k = y->job->work.kernel;
    fact *points = fact_add_list(weak, "points");
    for (int i = 0; i < counts->count; i++) {
        double speed_up = work_at(k, &shapes[i]) / seconds[i] / (work_at(k, shapes) / seconds[0]);
        fact *f = fact_add_record(points, NULL);
        fact_add_number(f, "threads", counts->threads[i]);
        fact_add_text(f, "shape", shape_text(y->arena, y->job->whole, &shapes[i]));
        fact_add_number(f, "seconds", seconds[i]);
        fact_add_number(f, "speed_up", speed_up);
        fact_add_number(f, "efficiency", speed_up / counts->threads[i]);
    }
}

static const char *why_not_scaled(const study *y, int most) {
    if (y->untimed) {
        return y->untimed;
    }
    if (y->job->work.threads == 1) {
        return "it was tuned for one thread";
    }
    if (y->summary->speeds->threads == 1) {
        return "the chosen code runs on one thread, whatever the count";
    }
    return most == 1 ? "this process has one core" : NULL;
}

void add_scaling(const study *y, fact *variant) {
    if (y->summary->on_device) {
        return;
    }
    fact *scaling = fact_add_record(variant, "scaling");
    int cores = y->session->machine.cores;
    int most = y->job->work.threads < cores ? y->job->work.threads : cores;
    const char *obstacle = why_not_scaled(y, most);
    fact_add_text(scaling, "not_measured", obstacle);
    if (!obstacle) {
        thread_counts counts = counts_up_to(most);
        const shape *at = shape_to_scale(y);
        add_strong(y, &counts, at, fact_add_record(scaling, "strong"));
        add_weak(y, &counts, at, fact_add_record(scaling, "weak"));
    }
}
