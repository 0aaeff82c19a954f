#include "cli/perf/commands.h"
#include "cli/perf/table.h"
#include "libcopt/toolchain.h"
#include "tuner/machine/inventory.h"

#include <stdio.h>

static const table_column PROPERTIES[] = {
    {"machine", "machine", AS_PLAIN},
    {"target", "native target", AS_PLAIN},
    {"vector_bytes", "vectors", AS_BYTES},
    {"packages", "packages", AS_PLAIN},
    {"cores", "cores", AS_PLAIN},
    {"cpus", "hardware threads", AS_PLAIN},
    {"usable_cpus", "usable threads", AS_PLAIN},
    {"l1_bytes", "L1 data cache", AS_BYTES},
    {"l2_bytes", "L2 cache", AS_BYTES},
    {"l3_bytes", "L3 cache", AS_BYTES},
    {"line_bytes", "cache line", AS_BYTES},
    {"usable_memory_bytes", "usable memory", AS_BYTES},
};

static const table_column NODES[] = {
    {"node", "NUMA node", AS_PLAIN},
    {"cpus", "CPUs", AS_PLAIN},
    {"memory_bytes", "memory", AS_BYTES},
    {0},
};

/* For the CPU and for devices; each fills its own columns. */
static const table_column RATES[] = {
    {"threads", "threads", AS_PLAIN},
    {"target", "device", AS_PLAIN},
    {"compute_units", "units", AS_PLAIN},
    {"f32_flops", "f32 GFLOP/s", AS_GIGA},
    {"f64_flops", "f64 GFLOP/s", AS_GIGA},
    {"bandwidth.L1", "L1 GB/s", AS_GIGA},
    {"bandwidth.L2", "L2 GB/s", AS_GIGA},
    {"bandwidth.L3", "L3 GB/s", AS_GIGA},
    {"bandwidth.memory", "memory GB/s", AS_GIGA},
    {"name", "name", AS_PLAIN},
    {0},
};

static void print_section(const fact *rows, const table_column *columns, const char *if_none) {
    printf("\n");
    if (rows && rows->count > 0) {
        print_table(rows, columns);
    } else {
        printf("%s\n", if_none);
    }
}

int show_machine(arena *a, const options *o, diag *d) {
    toolchain tools;
    fact *top = versioned_record(a, "copt-machine", 1);
    if (!toolchain_find(a, &tools, d) ||
        !machine_inventory(top, tools.clang, o->wanted.threads, d)) {
        return 0;
    }
    if (o->format == OUTPUT_JSON) {
        fputs(fact_json(top), stdout);
        return 0;
    }
    for (const table_column *c = PROPERTIES; c < PROPERTIES + COUNT_OF(PROPERTIES); c++) {
        printf("%-18s%s\n", c->heading,
               fact_find(top, c->key) ? cell_text(top, c->key, c->style) : "unknown");
    }
    print_section(fact_find(top, "nodes"), NODES, "The NUMA nodes are unknown.");
    print_section(fact_find(top, "rates"), RATES, "");
    print_section(fact_find(top, "devices"), RATES, "There is no OpenCL device.");
    return 0;
}
