#include "runtime/pinning.h"

#include "runtime/runtime.h"
#include "runtime/system.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A list such as "0-3,8". */
static void read_list(const char *root, const char *name, cpu_set_t *members) {
    char buffer[4096];
    const char *cursor = copt_read_start(root, name, buffer, sizeof buffer);
    CPU_ZERO(members);
    while (*cursor >= '0' && *cursor <= '9') {
        int64_t first = copt_take_number(&cursor);
        cursor += *cursor == '-';
        int64_t last = copt_take_number(&cursor);
        last = last > first ? last : first;
        for (; first <= last && first < CPU_SETSIZE; first++) {
            CPU_SET(first, members);
        }
        cursor += *cursor == ',';
    }
}

static void read_node(const char *root, int node, const cpu_set_t *allowed, cpu_set_t *cores) {
    char name[64];
    snprintf(name, sizeof name, "sys/devices/system/node/node%d/cpulist", node);
    read_list(root, name, cores);
    CPU_AND(cores, cores, allowed);
}

COPT_WEAK int copt_seat_threads(const char *root, const cpu_set_t *allowed, int first_core,
                                copt_seating *seating) {
    cpu_set_t online;
    cpu_set_t cores;
    int total = 0;
    int first_node = 0;
    read_list(root, "sys/devices/system/node/online", &online);
    for (int node = 0; node < CPU_SETSIZE; node++) {
        if (CPU_ISSET(node, &online)) {
            read_node(root, node, allowed, &cores);
            total += CPU_COUNT(&cores);
            first_node = CPU_ISSET(first_core, &cores) ? node : first_node;
        }
    }
    int nodes = 0;
    for (int i = 0, passed = 0, seated = 0; i < CPU_SETSIZE; i++) {
        int node = (first_node + i) % CPU_SETSIZE;
        if (CPU_ISSET(node, &online)) {
            read_node(root, node, allowed, &cores);
            passed += CPU_COUNT(&cores);
            int before = seated;
            for (; seated < seating->count && seated * total < passed * seating->count; seated++) {
                seating->masks[seated] = cores;
            }
            nodes += seated > before;
        }
    }
    return nodes;
}

COPT_WEAK int copt_set_pinning(int on) {
    static const copt_seating *_Atomic latest;
    if (copt_shared.size <= offsetof(copt_table, choose_seating)) {
        return 0;
    }
    int threads = copt_shared.thread_count(COPT_MAX_THREADS);
    copt_seating *seating = on ? malloc(sizeof *seating + (threads * sizeof(cpu_set_t))) : NULL;
    cpu_set_t allowed;
    int nodes = 0;
    if (seating && sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0) {
        seating->count = threads;
        nodes = copt_seat_threads("", &allowed, sched_getcpu(), seating);
    }
    if (nodes > 0) {
        seating->earlier = atomic_exchange(&latest, seating);
    } else {
        free(seating);
    }
    copt_shared.choose_seating(nodes > 0 ? seating : NULL);
    return nodes;
}
