#include "tuner/machine/inventory.h"

#include "gen/compile/device.h"
#include "runtime/opencl/api.h"
#include "tuner/machine/levels.h"
#include "tuner/machine/memory.h"
#include "tuner/machine/probe.h"

#include <hwloc.h>
#include <stdlib.h>

static void add_node(fact *nodes, hwloc_obj_t node) {
    fact *row = fact_add_record(nodes, NULL);
    char *cpus = NULL;
    fact_add_number(row, "node", node->os_index);
    if (hwloc_bitmap_list_asprintf(&cpus, node->cpuset) >= 0) {
        fact_add_text(row, "cpus", cpus);
        free(cpus);
    }
    fact_add_positive(row, "memory_bytes", (double)node->attr->numanode.local_memory);
}

static void add_topology(fact *record) {
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0) {
        return;
    }
    if (hwloc_topology_load(topology) == 0) {
        fact_add_positive(record, "packages",
                          hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE));
        fact_add_positive(record, "cores", hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE));
        fact_add_positive(record, "cpus", hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU));
        fact *nodes = fact_add_list(record, "nodes");
        for (hwloc_obj_t node = NULL;
             (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
            add_node(nodes, node);
        }
    }
    hwloc_topology_destroy(topology);
}

static void add_rates(fact *row, const char *clang, const machine *m, const target *t,
                      int threads) {
    fact_add_positive(row, "f32_flops", machine_peak(clang, t, TYPE_F32, threads));
    if (!t->device || t->device->has_f64) {
        fact_add_positive(row, "f64_flops", machine_peak(clang, t, TYPE_F64, threads));
    }
    fact *bandwidth = fact_add_record(row, "bandwidth");
    memory_levels all = machine_levels(m, t, threads);
    for (const memory_level *l = all.levels; l < all.levels + all.count; l++) {
        fact_add_positive(bandwidth, l->name, machine_bandwidth(clang, t, l->footprint, threads));
    }
}

static void add_device(fact *devices, const char *clang, const machine *m, int index) {
    arena *a = devices->arena;
    diag unusable = diag_new(a);
    const char *name = arena_format(a, "opencl:%d", index);
    const target *t = target_resolve(a, name, &unusable);
    fact *row = fact_add_record(devices, NULL);
    fact_add_text(row, "target", name);
    fact_add_text(row, "name", t ? device_identity(a, t->device) : diag_cause(&unusable));
    if (t) {
        fact_add_flag(row, "is_gpu", t->device->is_gpu);
        fact_add_number(row, "compute_units", (double)t->device->compute_units);
        fact_add_number(row, "local_bytes", (double)t->device->local_bytes);
        add_rates(row, clang, m, t, 1);
    }
}

static void add_description(fact *record, const machine *m, const target *native) {
    fact_add_text(record, "machine", m->name);
    fact_add_text(record, "target", native->name);
    fact_add_number(record, "vector_bytes", native->vector_bytes);
    fact_add_number(record, "usable_cpus", m->cores);
    fact_add_number(record, "usable_memory_bytes", machine_memory());
    fact_add_number(record, "l1_bytes", (double)m->l1_bytes);
    fact_add_number(record, "l2_bytes", (double)m->l2_bytes);
    fact_add_number(record, "l3_bytes", (double)m->l3_bytes);
    fact_add_number(record, "line_bytes", m->line_bytes);
    add_topology(record);
}

bool machine_inventory(fact *record, const char *clang, int threads, diag *d) {
    machine m = machine_describe(record->arena);
    const target *native = target_resolve(record->arena, "native", d);
    if (!native) {
        return false;
    }
    add_description(record, &m, native);
    const int counts[] = {1, threads ? threads : m.cores};
    fact *rates = fact_add_list(record, "rates");
    for (int i = 0; i < (counts[1] > 1 ? 2 : 1); i++) {
        fact *row = fact_add_record(rates, NULL);
        fact_add_number(row, "threads", counts[i]);
        add_rates(row, clang, &m, native, counts[i]);
    }
    fact *devices = fact_add_list(record, "devices");
    for (int i = 0; i < copt_cl_device_count(); i++) {
        add_device(devices, clang, &m, i);
    }
    return fact_find(rates->parts[0], "f32_flops") ||
           diag_fail(d, FAULT_ENVIRONMENT, "cannot compile the probes with %s", clang);
}
