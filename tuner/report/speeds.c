/* A variant's speed at each of its shapes, and the roofs over it. */
#include "tuner/report/study.h"
#include "tuner/search/roofline.h"

static void add_speed(const study *y, const speed *v, fact *f) {
    fact_add_text(f, "shape", v->shape);
    fact_add_number(f, "seconds", v->seconds);
    fact_add_number(f, "threads", v->threads);
    fact_add_number(f, "operations", v->operations);
    fact_add_number(f, "bytes", v->bytes);
    fact_add_flag(f, "work_is_estimate", y->accesses.has_ranges_from_data);
    fact_add_number(f, "operations_per_second", v->operations / v->seconds);
    fact_add_number(f, "bytes_per_second", v->bytes / v->seconds);
    fact_add_number(f, "operations_per_byte", v->operations / v->bytes);
    fact_add_flag(f, "memory_bound", v->memory_bound);
    fact_add_positive(f, "roofline_share", v->roofline_share);
    if (v->speed_up > 0) {
        fact_add_number(f, "speed_up", v->speed_up);
        fact_add_flag(f, "speed_up_is_estimate", v->speed_up_is_estimate);
    }
}

static void add_roofs(const study *y, fact *roofs) {
    const workload *work = &y->job->work;
    roofline_query query = {work->kernel, work->shapes, work->target, y->summary->speeds->threads,
                            0};
    fact_add_number(roofs, "threads", query.threads);
    fact_add_positive(roofs, "operations_per_second", roofline_kernel_peak(y->session, &query));
    memory_levels all = roofline_levels(y->session, work->target, query.threads);
    fact *levels = fact_add_list(roofs, "levels");
    for (const memory_level *l = all.levels; l < all.levels + all.count; l++) {
        if (l->bandwidth > 0) {
            fact *level = fact_add_record(levels, NULL);
            fact_add_text(level, "name", l->name);
            fact_add_number(level, "bytes_per_second", l->bandwidth);
        }
    }
    if (levels->count < all.count) {
        fact_add_text(roofs, "not_measured", "the budget ended before every level was probed");
    }
}

void add_speeds(const study *y, fact *variant) {
    fact *summary = fact_add_record(variant, "summary");
    fact_add_text(summary, "not_measured", y->untimed);
    fact *speeds = fact_add_list(summary, "speeds");
    for (int i = 0; i < y->summary->speed_count; i++) {
        add_speed(y, &y->summary->speeds[i], fact_add_record(speeds, NULL));
    }
    if (speeds->count > 0) {
        add_roofs(y, fact_add_record(summary, "roofs"));
    }
}
