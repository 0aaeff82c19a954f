/* What an OpenCL variant launches, and what its transfers cost. */
#include "tuner/report/study.h"

#include <math.h>

static void add_launch(int group, const launch_facts *l, fact *f) {
    fact_add_number(f, "group", group);
    fact_add_text(f, "kernel", l->kernel);
    fact *sides = fact_add_list(f, "work_group");
    double work_groups = 1;
    for (int d = 0; d < 3; d++) {
        fact_add_number(sides, NULL, (double)l->work_group[d]);
        work_groups *= ceil((double)l->global[d] / (double)l->work_group[d]);
    }
    fact_add_number(f, "work_groups", work_groups);
    fact_add_number(f, "local_bytes", (double)l->local_bytes);
}

static void add_launches(const job *j, fact *gpu) {
    fact *launches = fact_add_list(gpu, "launches");
    for (int g = 0; g < j->chosen->plan->group_count; g++) {
        for (int i = 0; i < j->findings[g].launch_count; i++) {
            add_launch(g + 1, &j->findings[g].launches[i], fact_add_record(launches, NULL));
        }
    }
}

static void add_coalescing(const access_list *accesses, fact *list) {
    static const char *const OUTLOOKS[] = {
        [PATTERN_CONTIGUOUS] = "coalesced",
        [PATTERN_REPEATED] = "one element for all",
        [PATTERN_PACKED] = "dense",
        [PATTERN_STRIDED] = "not coalesced, unless staged in local memory",
        [PATTERN_COMPUTED] = "depends on the subscript",
        [PATTERN_INDIRECT] = "depends on the data",
    };
    for (int i = 0; i < accesses->count; i++) {
        fact *f = fact_add_record(list, NULL);
        fact_add_text(f, "access", accesses->items[i].text);
        fact_add_text(f, "along", accesses->items[i].leading_index);
        fact_add_text(f, "outlook", OUTLOOKS[accesses->items[i].pattern]);
    }
}

/* Transfers overlap the computing, so they are known only by what they add to a call. */
static void add_transfers(const variant_summary *v, fact *list) {
    for (const speed *at = v->speeds; at < v->speeds + v->speed_count; at++) {
        if (at->host_call.on_device > 0) {
            double added = fmax(at->host_call.on_device - at->seconds, 0);
            fact *f = fact_add_record(list, NULL);
            fact_add_text(f, "shape", at->shape);
            fact_add_number(f, "compute_seconds", at->seconds);
            fact_add_number(f, "transfer_seconds", added);
            fact_add_number(f, "transfer_share", added / at->host_call.on_device);
            fact_add_number(f, "call_seconds", at->host_call.on_device);
            fact_add_number(f, "cpu_seconds", at->host_call.on_cpu);
        }
    }
}

void add_gpu(const study *y, fact *variant) {
    const device_facts *device = y->job->work.target->device;
    if (!device) {
        return;
    }
    fact *gpu = fact_add_record(variant, "gpu");
    fact_add_positive(gpu, "compute_units", (double)device->compute_units);
    fact_add_positive(gpu, "max_work_group", (double)device->max_work_group);
    fact_add_positive(gpu, "local_bytes", (double)device->local_bytes);
    add_launches(y->job, gpu);
    add_coalescing(&y->accesses, fact_add_list(gpu, "estimated_coalescing"));
    add_transfers(y->summary, fact_add_list(gpu, "transfers"));
    fact_add_text(gpu, "wins_from", y->summary->offload);
}
