#include "tuner/machine/levels.h"

#include <math.h>

/* The first cache is filled to under half, since two threads of one core may share it. The others
 * are probed midway, by ratio, between their size and that of the one before. */
static void add_cache(memory_levels *all, const char *name, double capacity) {
    double before = all->count > 0 ? all->levels[all->count - 1].capacity : 0;
    if (capacity >= 2 * before) {
        double footprint = before > 0 ? sqrt(before * capacity) : capacity * 3 / 8;
        all->levels[all->count++] = (memory_level){name, capacity, footprint, 0};
    }
}

memory_levels machine_levels(const machine *m, const target *t, int threads) {
    memory_levels all = {0};
    double footprint = 0x1p28;
    if (!t->device) {
        double cores = fmin(threads, m->cores);
        add_cache(&all, "L1", cores * (double)m->l1_bytes);
        add_cache(&all, "L2", cores * (double)m->l2_bytes);
        add_cache(&all, "L3", (double)m->l3_bytes);
        footprint = fmax(4 * all.levels[all.count - 1].capacity, 64e6);
    }
    all.levels[all.count++] = (memory_level){"memory", INFINITY, footprint, 0};
    return all;
}
