#include "tuner/machine/probe.h"

#include <criterion/criterion.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

static arena *a;
static const target *native;

static void set_up(void) {
    a = arena_create();
    diag d = diag_new(a);
    native = target_resolve(a, "native", &d);
}

static void tear_down(void) {
    arena_destroy(a);
}

TestSuite(probe, .init = set_up, .fini = tear_down);

Test(probe, the_description_is_whole_and_repeats) {
    machine m = machine_describe(a);
    cr_expect_geq(m.cores, 1);
    cr_expect_eq(m.threads, m.cores);
    cr_expect(m.line_bytes >= 32 && m.line_bytes < m.l1_bytes && m.l1_bytes <= m.l2_bytes);
    cr_expect_gt(m.l3_bytes, 0);
    cr_expect_str_eq(m.name, machine_describe(a).name);
}

Test(probe, cores_follow_the_affinity_mask) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(getpid(), sizeof one, &one), 0);
    cr_expect_eq(machine_describe(a).cores, 1);
}

static void expect_rate(double rate) {
    cr_expect(rate > 0 && isfinite(rate), "%g", rate);
}

Test(probe, floats_and_integers_have_a_peak) {
    expect_rate(machine_peak(COPT_CLANG, native, TYPE_F32, 2));
    expect_rate(machine_peak(COPT_CLANG, target_portable(a, native->architecture), TYPE_I16, 1));
}

Test(probe, any_footprint_has_a_bandwidth) {
    expect_rate(machine_bandwidth(COPT_CLANG, native, 0, 3));
    expect_rate(machine_bandwidth(COPT_CLANG, native, 1e6 + 1, 1));
}

Test(probe, what_cannot_run_has_no_rate) {
    const target *foreign =
        target_portable(a, native->architecture == ARCH_X86_64 ? ARCH_AARCH64 : ARCH_X86_64);
    cr_expect_eq(machine_peak(COPT_CLANG, foreign, TYPE_F32, 1), 0);
    cr_expect_eq(machine_bandwidth("/no/such/clang", native, 1e6, 1), 0);
}
