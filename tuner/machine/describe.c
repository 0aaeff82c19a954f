#include "tuner/machine/probe.h"

#include "runtime/runtime.h"

#include <hwloc.h>
#include <inttypes.h>
#include <unistd.h>

/* The first core that the process may run on: on a hybrid CPU they differ. */
static hwloc_obj_t first_core(hwloc_topology_t topology) {
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    hwloc_obj_t core = NULL;
    if (allowed && hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_PROCESS) == 0) {
        core = hwloc_get_next_obj_inside_cpuset_by_type(topology, allowed, HWLOC_OBJ_PU, NULL);
    }
    hwloc_bitmap_free(allowed);
    return core ? core : hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);
}

/* Fills in the caches above `core`, and adds to `name` what identifies its model. */
static void read_core(hwloc_obj_t core, machine *m, text *name) {
    static const char *const facts[] = {"CPUModel", "CPUFamilyNumber", "CPUModelNumber",
                                        "CPUImplementer", "CPUPart"};
    int64_t *const levels[] = {&m->l1_bytes, &m->l2_bytes, &m->l3_bytes};
    for (hwloc_obj_t part = core; part; part = part->parent) {
        if (hwloc_obj_type_is_dcache(part->type) && part->attr->cache.depth <= COUNT_OF(levels)) {
            *levels[part->attr->cache.depth - 1] = (int64_t)part->attr->cache.size;
            m->line_bytes = m->line_bytes > 0 ? m->line_bytes : (int)part->attr->cache.linesize;
        }
        for (int i = 0; i < COUNT_OF(facts); i++) {
            const char *fact = hwloc_obj_get_info_by_name(part, facts[i]);
            if (fact) {
                text_format(name, "%s%s", name->size ? " " : "", fact);
            }
        }
    }
}

static void read_topology(machine *m, text *name) {
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0) {
        return;
    }
    hwloc_topology_set_flags(
        topology, HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
                      HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (hwloc_topology_load(topology) == 0) {
        read_core(first_core(topology), m, name);
    }
    hwloc_topology_destroy(topology);
}

/* Sandboxes hide the caches from hwloc, where the C library may still have them from cpuid. */
static int64_t first_known(int64_t found, int sysconf_name, int64_t assumed) {
    found = found > 0 ? found : sysconf(sysconf_name);
    return found > 0 ? found : assumed;
}

machine machine_describe(arena *a) {
    machine m = {.cores = copt_core_count()};
    m.threads = m.cores;
    text name = text_new(a);
    read_topology(&m, &name);
    m.l1_bytes = first_known(m.l1_bytes, _SC_LEVEL1_DCACHE_SIZE, 32 << 10);
    m.l2_bytes = first_known(m.l2_bytes, _SC_LEVEL2_CACHE_SIZE, 512 << 10);
    m.l3_bytes = first_known(m.l3_bytes, _SC_LEVEL3_CACHE_SIZE, m.l2_bytes);
    m.line_bytes = (int)first_known(m.line_bytes, _SC_LEVEL1_DCACHE_LINESIZE, 64);
    m.name = arena_format(a, "%s, caches %" PRId64 "K/%" PRId64 "K/%" PRId64 "K",
                          name.size ? name.data : "unknown CPU", m.l1_bytes >> 10, m.l2_bytes >> 10,
                          m.l3_bytes >> 10);
    return m;
}
