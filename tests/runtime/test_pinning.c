#include "base/file.h"
#include "runtime/pinning.h"
#include "runtime/runtime.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <pthread.h>

#define NODES "sys/devices/system/node/"

TestSuite(pinning, .init = workspace_enter, .fini = workspace_leave);

static copt_seating *new_seating(int count) {
    copt_seating *s = arena_alloc(workspace_arena(), sizeof *s + (count * sizeof(cpu_set_t)));
    s->count = count;
    return s;
}

/* The number of nodes, and then each thread's cores as bits, on a machine with a gap in its nodes'
 * numbers and a node that has only memory. */
static const char *seats(unsigned allowed_bits, int first_core, int threads) {
    workspace_write(NODES "online", "0-1,4\n");
    workspace_write(NODES "node0/cpulist", "0-1,4-5\n");
    workspace_write(NODES "node1/cpulist", "\n");
    workspace_write(NODES "node4/cpulist", "2,3,6-7,1020-99999999999\n");
    cpu_set_t allowed = {{allowed_bits}};
    copt_seating *s = new_seating(threads);
    text out = text_new(workspace_arena());
    text_format(&out, "%d:", copt_seat_threads(".", &allowed, first_core, s));
    for (int i = 0; i < threads; i++) {
        text_format(&out, " %lx", s->masks[i].__bits[0]);
    }
    return out.data;
}

Test(pinning, each_node_gets_a_run_of_threads_from_the_callers_node_on) {
    cr_expect_str_eq(seats(0xff, 0, 4), "2: 33 33 cc cc");
    cr_expect_str_eq(seats(0xff, 6, 3), "2: cc cc 33");
    cr_expect_str_eq(seats(0xff, -1, 1), "1: 33");
}

Test(pinning, only_allowed_cores_count) {
    cr_expect_str_eq(seats(0x17, 0, 4), "2: 13 13 13 4");
    cr_expect_str_eq(seats(0x0c, 0, 3), "1: c c c");
}

Test(pinning, a_system_that_names_no_nodes_seats_nobody) {
    cr_expect_eq(copt_seat_threads(".", &(cpu_set_t){{0xff}}, 0, new_seating(2)), 0);
}

typedef struct {
    pthread_barrier_t barrier;
    cpu_set_t masks[2];
} roll;

static void note_mask(const void *context, int64_t task, int worker) {
    (void)task;
    roll *r = (roll *)context;
    sched_getaffinity(0, sizeof(cpu_set_t), &r->masks[worker]);
    pthread_barrier_wait(&r->barrier);
}

static void expect_masks(const cpu_set_t *caller, const cpu_set_t *worker) {
    roll r;
    pthread_barrier_init(&r.barrier, NULL, 2);
    copt_parallel_for(2, 2, note_mask, &r);
    pthread_barrier_destroy(&r.barrier);
    cr_expect(CPU_EQUAL(&r.masks[0], caller));
    cr_expect(CPU_EQUAL(&r.masks[1], worker));
}

Test(pinning, a_running_worker_takes_its_seat_and_leaves_it_when_pinning_ends) {
    cpu_set_t all;
    sched_getaffinity(0, sizeof all, &all);
    expect_masks(&all, &all);
    copt_seating *s = new_seating(2);
    CPU_SET(sched_getcpu(), &s->masks[1]);
    copt_shared.choose_seating(s);
    expect_masks(&all, &s->masks[1]);
    cr_expect_eq(copt_set_pinning(0), 0);
    expect_masks(&all, &all);
    cr_expect_eq(copt_set_pinning(1) > 0, file_exists("/" NODES "online"));
}
