/* --mpi with real ranks, all on this host. */
#include "base/file.h"
#include "gen/compile/target.h"
#include "tests/cli/command.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static const char RELAY[] = COPT_BUILD_DIR "/libexec/copt/copt-mpi";

static void set_up(void) {
    static const char *const settings[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self,vader"},
        {"OMPI_MCA_plm", "isolated"},
        {"OMPI_MCA_oob_tcp_if_include", "lo"},
        {"OMPI_MCA_orte_tmpdir_base", NULL},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
    };
    command_set_up();
    char *here = realpath(".", NULL);
    for (int i = 0; i < COUNT_OF(settings); i++) {
        setenv(settings[i][0], settings[i][1] ? settings[i][1] : here, 1);
    }
    free(here);
    write_template("few/few.lua", "{ 1, 2, 3, 4, 5, 6 }", "volatile int mark = $n;" RIGHT_BODY);
    decline_built_in_templates("few");
    /* A clang that notes each candidate's number. */
    workspace_write("clang", "#!/bin/sh\nsource=$(cat)\n"
                             "printf %s \"$source\" | grep -o 'int mark = [0-9]*' >> compiled\n"
                             "printf %s \"$source\" | exec " COPT_CLANG " \"$@\"\n");
    expect_status(0, RUN("chmod", "+x", "clang"));
    setenv("COPT_CLANG", "./clang", 1);
}

TestSuite(cluster, .init = set_up, .fini = workspace_leave, .timeout = 300);

static void need_mpi(void) {
    if (!file_exists(RELAY) || RUN("sh", "-c", "command -v mpirun").status != 0) {
        cr_skip_test("Open MPI is not installed");
    }
}

#define TUNE COPT_GEN, "--mpi", "fixed.yaml", "--templates", "few", "--budget", "200"

static int count_text(const char *whole, const char *part) {
    int count = 0;
    for (const char *at = whole; (at = strstr(at, part)); at++) {
        count++;
    }
    return count;
}

Test(cluster, like_ranks_share_one_search_and_one_writes_what_the_lock_rebuilds) {
    need_mpi();
    ran result = expect_status(0, RUN("mpirun", "-n", "3", TUNE, "--lock", "my.lock"));
    expect_text(result.errors, "3 ranks like rank 0");
    cr_expect_eq(count_text(result.errors, " trials in "), 1, "%s", result.errors);
    cr_expect_eq(count_text(result.output, "wrote "), 1);
    expect_text(result.output, "x plain loops");
    /* A finalist is compiled again by the rank that runs the finals, and the guess for shipping. */
    cr_expect_leq(count_text(workspace_read("compiled").data, "mark"), 6 + 4 + 3);
    expect_status(0, COPT("fixed.yaml", "--templates", "few", "--strict", "--lock", "my.lock", "-o",
                          "alone"));
    expect_same_file("alone/libfixed.a", "copt-out/libfixed.a");
}

#ifdef __x86_64__
Test(cluster, unlike_ranks_tune_their_own_targets_for_one_library) {
    need_mpi();
    diag d = diag_new(workspace_arena());
    if (!target_runs_here(target_resolve(workspace_arena(), "x86-64-v3", &d))) {
        cr_skip_test("this machine lacks AVX2");
    }
    ran result = expect_status(0, RUN("mpirun", "-n", "1", "env", "COPT_CPU=x86-64-v2", TUNE,
                                      "--threads", "1", ":", "-n", "2", TUNE, "--threads", "2"));
    expect_text(result.errors, "1 rank like rank 0");
    expect_text(result.errors, "2 ranks like rank 1");
    cr_expect_eq(count_text(result.output, "(tuned)"), 2, "%s", result.output);
    const char *written = workspace_read("copt-out/fixed.lock").data;
    cr_expect_eq(count_text(written, "timed: true\n    verified: true"), 2, "%s", written);
    expect_text(written, "threads: 1\n");
    expect_text(written, "threads: 2\n");
    expect_no_text(written, "borrowed");
}
#endif

/* With more than four cores, a batch would hold every candidate. */
static void keep_to_four_cores(void) {
    cpu_set_t cores;
    cr_assert_eq(sched_getaffinity(0, sizeof cores, &cores), 0);
    for (int core = 0; CPU_COUNT(&cores) > 4; core++) {
        CPU_CLR(core, &cores);
    }
    cr_assert_eq(sched_setaffinity(0, sizeof cores, &cores), 0);
}

Test(cluster, a_killed_job_goes_on_from_what_it_had_measured) {
    need_mpi();
    keep_to_four_cores();
    /* The guess and a batch of four are timed; the last candidate's compiler then stalls. */
    const char *script =
        "sed '2a [ $(sort -u compiled | wc -l) -lt 5 ] || { touch stalled; sleep 5; exit 127; }' "
        "clang > slow; chmod +x slow; touch compiled; COPT_CLANG=./slow mpirun -n 1 \"$@\" & "
        "until [ -e stalled ]; do sleep 0.05; done; kill $!; wait";
    RUN("sh", "-c", script, "sh", TUNE, "--threads", "1");
    cr_assert_not(file_exists("copt-out/libfixed.a"));
    ran result = expect_status(0, RUN("mpirun", "-n", "2", TUNE, "--threads", "1"));
    expect_text(result.errors, "after 1 trials");
    expect_text(result.output, "(tuned)");
}

Test(cluster, a_fault_on_one_rank_is_told_once_and_ends_them_all) {
    need_mpi();
    ran result = expect_status(
        1, RUN("mpirun", "-n", "2", TUNE, ":", "-n", "1", TUNE, "gone.yaml", "--name", "both"));
    cr_expect_eq(count_text(result.errors, "cannot read gone.yaml"), 1, "%s", result.errors);
    expect_text(result.errors, "(on rank 2, at ");
    result =
        expect_status(1, RUN("mpirun", "-n", "1", TUNE, ":", "-n", "1", TUNE, "--budget", "9"));
    expect_text(result.errors, "has other specs");
    cr_expect_not(file_exists("copt-out/libfixed.a"));
}

Test(cluster, a_fault_in_the_midst_of_a_search_ends_every_rank) {
    need_mpi();
    ran result = expect_status(
        3, RUN("mpirun", "-n", "1", "env", "COPT_CLANG=./none", TUNE, ":", "-n", "2", TUNE));
    cr_expect_eq(count_text(result.errors, "cannot run ./none"), 1, "%s", result.errors);
    cr_expect_not(file_exists("copt-out/libfixed.a"));
}

Test(cluster, srun_tasks_that_mpi_cannot_join_are_refused) {
    need_mpi();
    setenv("SLURM_STEP_NUM_TASKS", "4", 1);
    expect_text(expect_status(3, RUN(TUNE)).errors, "--mpi=pmix");
}

Test(cluster, copt_gen_itself_needs_no_mpi) {
    expect_no_text(expect_status(0, RUN("ldd", COPT_GEN)).output, "libmpi");
}
