/* Where a variant's data lies, and how its formulas move through it. */
#include "tuner/machine/levels.h"
#include "tuner/report/study.h"

#include <math.h>

static const char *const PATTERN_NAMES[] = {
    [PATTERN_CONTIGUOUS] = "contiguous", [PATTERN_REPEATED] = "repeated",
    [PATTERN_PACKED] = "packed",         [PATTERN_STRIDED] = "strided",
    [PATTERN_COMPUTED] = "computed",     [PATTERN_INDIRECT] = "indirect",
};

/* Elements this far apart, or a multiple, fall in one set of a first cache. */
enum { CACHE_WAY_BYTES = 4096 };

/* Temporaries that share a slot take the room of the largest. */
static double stored_bytes(const plan *p, const shape *at) {
    double sum = 0;
    for (int slot = 0; slot < p->slot_count; slot++) {
        double largest = 0;
        for (int i = 0; i < p->array_count; i++) {
            largest =
                p->slots[i] == slot ? fmax(largest, array_bytes_at(&p->arrays[i], at)) : largest;
        }
        sum += largest;
    }
    return sum;
}

static double argument_bytes(const kernel *k, const shape *at) {
    double sum = 0;
    for (int i = 0; i < kernel_argument_count(k); i++) {
        sum += array_bytes_at(&k->arrays[i], at);
    }
    return sum;
}

/* The caches are this machine's, and say nothing of one that cannot run here. */
static memory_levels levels_of(const study *y) {
    const workload *work = &y->job->work;
    bool is_threaded = false;
    for (int g = 0; g < y->summary->group_count; g++) {
        is_threaded |= y->job->picks[g]->object.threaded;
    }
    return y->job->runs_here && !work->target->device
               ? machine_levels(&y->session->machine, work->target, is_threaded ? work->threads : 1)
               : (memory_levels){0};
}

static void add_working_sets(const study *y, fact *memory) {
    const job *j = y->job;
    memory_levels all = levels_of(y);
    fact *caches = fact_add_list(memory, "caches");
    for (int i = 0; i < all.count - 1; i++) {
        fact *cache = fact_add_record(caches, NULL);
        fact_add_text(cache, "name", all.levels[i].name);
        fact_add_number(cache, "bytes", all.levels[i].capacity);
    }
    fact *sets = fact_add_list(memory, "working_sets");
    for (const shape *at = j->work.shapes; at < j->work.shapes + j->work.shape_count; at++) {
        double bytes = argument_bytes(j->work.kernel, at) + stored_bytes(j->chosen->plan, at);
        int level = 0;
        while (level < all.count && all.levels[level].capacity < bytes) {
            level++;
        }
        fact *set = fact_add_record(sets, NULL);
        fact_add_text(set, "shape", shape_text(y->arena, j->whole, at));
        fact_add_number(set, "bytes", bytes);
        fact_add_text(set, "fits", level < all.count ? all.levels[level].name : NULL);
    }
}

static void add_arrays(const study *y, fact *list) {
    const kernel *k = y->job->whole;
    for (int i = 0; i < kernel_argument_count(k); i++) {
        text declared = text_new(y->arena);
        array_print(k, &k->arrays[i], &declared);
        fact *f = fact_add_record(list, NULL);
        fact_add_text(f, "name", k->arrays[i].name);
        fact_add_text(f, "role", k->arrays[i].role == ROLE_INPUT ? "input" : "output");
        fact_add_text(f, "declaration", declared.data);
        fact_add_positive(f, "bytes",
                          array_bytes_at(&y->job->work.kernel->arrays[i], y->job->work.shapes));
    }
}

static void add_accesses(const study *y, fact *list) {
    for (int i = 0; i < y->accesses.count; i++) {
        const access_facts *one = &y->accesses.items[i];
        fact *f = fact_add_record(list, NULL);
        fact_add_text(f, "access", one->text);
        fact_add_flag(f, "writes", one->is_write);
        fact_add_text(f, "along", one->leading_index);
        fact_add_text(f, "pattern", PATTERN_NAMES[one->pattern]);
        if (one->pattern == PATTERN_STRIDED) {
            fact_add_number(f, "stride_bytes", fabs(one->stride_bytes));
            fact_add_flag(f, "shares_a_cache_set",
                          !y->summary->on_device && fmod(one->stride_bytes, CACHE_WAY_BYTES) == 0);
        }
    }
}

/* The groups run one after another in the same scratch. */
static void add_scratch(const job *j, fact *scratch) {
    double most = 0;
    bool is_known = true;
    for (int g = 0; g < j->chosen->plan->group_count; g++) {
        const findings *found = &j->findings[g];
        if (j->picks[g]->object.scratch) {
            is_known &= found->is_known && found->scratch_bytes >= 0;
            most = fmax(most, (double)found->scratch_bytes);
        }
    }
    fact_add_number(scratch, "temporary_bytes", stored_bytes(j->chosen->plan, j->work.shapes));
    fact_add_number(scratch, "buffer_bytes", is_known ? most : NAN);
    fact_add_text(scratch, "not_measured", is_known ? NULL : "this machine cannot run the code");
}

void add_memory(const study *y, fact *variant) {
    fact *memory = fact_add_record(variant, "memory");
    add_working_sets(y, memory);
    add_arrays(y, fact_add_list(memory, "arrays"));
    add_accesses(y, fact_add_list(memory, "accesses"));
    add_scratch(y->job, fact_add_record(memory, "scratch"));
}
