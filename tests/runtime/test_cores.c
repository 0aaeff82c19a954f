#include "base/file.h"
#include "base/process.h"
#include "runtime/runtime.h"

#include <criterion/criterion.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

Test(cores, the_default_is_the_tuned_count_capped_by_affinity) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    setenv("COPT_NUM_THREADS", "8 or so", 1);
    cr_expect_eq(copt_thread_count(64), 1);
}

Test(cores, spare_cores_do_not_raise_the_tuned_count) {
    unsetenv("COPT_NUM_THREADS");
    cr_expect_eq(copt_thread_count(1), 1);
    cr_expect_eq(copt_thread_count(COPT_MAX_THREADS), copt_core_count());
}

Test(cores, the_function_overrides_the_environment) {
    setenv("COPT_NUM_THREADS", "5", 1);
    cr_expect_eq(copt_thread_count(2), 5);
    cr_expect_eq(copt_set_threads(3), 0);
    cr_expect_eq(copt_set_threads(-1), COPT_ERROR_SIZE);
    cr_expect_eq(copt_thread_count(2), 3);
    copt_set_threads(INT_MAX);
    cr_expect_eq(copt_thread_count(2), COPT_MAX_THREADS);
    copt_set_threads(0);
    cr_expect_eq(copt_thread_count(2), 5);
}

/* `files` holds a path, its content, and so on up to a NULL. */
static int quota_with(const char *const *files) {
    arena *a = arena_create();
    diag d = diag_new(a);
    char root[] = "/tmp/copt-cgroup-XXXXXX";
    cr_assert_not_null(mkdtemp(root));
    for (; *files; files += 2) {
        file_update file = {arena_format(a, "%s/%s", root, files[0]), {files[1], strlen(files[1])}};
        cr_assert(make_directories(path_directory(a, file.path), &d) &&
                  files_replace(&file, 1, &d));
    }
    int cores = copt_quota_cores(root);
    process_result removal;
    process_run(a, (const char *[]){"rm", "-r", root, NULL}, (bytes){"", 0}, &removal, &d);
    arena_destroy(a);
    return cores;
}

Test(cores, the_tightest_quota_above_the_process_counts) {
    const char *files[] = {"proc/self/cgroup",
                           "0::/pod/app\n",
                           "sys/fs/cgroup/pod/app/cpu.max",
                           "max 100000\n",
                           "sys/fs/cgroup/pod/cpu.max",
                           "250000 100000\n",
                           "sys/fs/cgroup/cpu.max",
                           "800000 100000\n",
                           NULL};
    cr_expect_eq(quota_with(files), 3);
}

Test(cores, a_version_1_quota_is_found_at_a_containers_top) {
    const char *files[] = {"proc/self/cgroup",
                           "5:cpuset:/\n4:cpu,cpuacct:/docker/1f\n",
                           "sys/fs/cgroup/cpu/cpu.cfs_quota_us",
                           "200000\n",
                           "sys/fs/cgroup/cpu/cpu.cfs_period_us",
                           "100000\n",
                           NULL};
    cr_expect_eq(quota_with(files), 2);
    files[3] = "-1\n";
    cr_expect_eq(quota_with(files), INT_MAX);
}
