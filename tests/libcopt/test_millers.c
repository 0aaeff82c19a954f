/* What the quick tier keeps from one call to the next. */
#include "tests/libcopt/kernels.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* This clang notes the worker that starts it, and adds a line for each source that it gets. */
static void watch_clang(void) {
    workspace_enter();
    workspace_write("clang", "#!/bin/sh\necho $PPID > \"$0.$$\"; mv \"$0.$$\" \"$0.worker\"\n"
                             "source=$(cat); [ -z \"$source\" ] || echo >> \"$0.runs\"\n"
                             "printf '%s\\n' \"$source\" | " COPT_CLANG " \"$@\"\n");
    cr_assert_eq(chmod("clang", 0755), 0);
    setenv("COPT_CLANG", realpath("clang", (char[PATH_MAX]){0}), 1);
}

TestSuite(millers, .init = watch_clang, .fini = workspace_leave);

static float result_of(const char *formula) {
    copt_options options = test_options();
    copt_kernel *kernel = expect_tier(copt_compile(row_spec(formula), &options), true);
    float result = row_result(kernel);
    copt_free(kernel);
    return result;
}

static pid_t last_worker(void) {
    return (pid_t)strtol(workspace_read("clang.worker").data, NULL, 10);
}

Test(millers, later_calls_keep_the_worker_and_compile_only_what_is_new) {
    cr_assert(fabs(result_of("exp(a[i])") - exp(3)) < 1e-4);
    pid_t worker = last_worker();
    cr_assert(fabs(result_of("exp(b[i]) + log(a[i])") - (exp(5) + log(3))) < 1e-3);
    size_t runs = workspace_read("clang.runs").size;
    cr_assert(fabs(result_of("log(exp(a[i]) + b[i])") - log(exp(3) + 5)) < 1e-5);
    cr_assert_eq(workspace_read("clang.runs").size, runs + 1);
    cr_assert_eq(last_worker(), worker);
}

Test(millers, a_worker_that_died_between_calls_is_replaced) {
    cr_assert_eq(result_of("a[i]"), 3);
    cr_assert_eq(kill(last_worker(), SIGKILL), 0);
    cr_assert_eq(result_of("b[i]"), 5);
}

Test(millers, a_new_environment_or_folder_gets_a_new_worker) {
    cr_assert_eq(result_of("a[i]"), 3);
    pid_t first = last_worker();
    setenv("COPT_CACHE_DIR", "elsewhere", 1);
    cr_assert_eq(result_of("b[i]"), 5);
    pid_t second = last_worker();
    cr_assert(mkdir("inner", 0755) == 0 && chdir("inner") == 0);
    cr_assert_eq(result_of("a[i] + b[i]"), 8);
    cr_assert_eq(chdir(".."), 0);
    cr_assert(first != second && last_worker() != second);
}

Test(millers, the_callers_rounding_changes_no_literal_in_this_call_or_the_next) {
    copt_options options = test_options();
    const char *spec = row_spec("(a[i] - 2) * 0.1");
    fesetround(FE_DOWNWARD);
    copt_kernel *kernel = expect_tier(copt_compile(spec, &options), true);
    cr_assert_eq(fegetround(), FE_DOWNWARD);
    fesetround(FE_TONEAREST);
    cr_assert_eq(row_result(kernel), 0.1F);
    copt_free(kernel);
    cr_assert_eq(result_of("(b[i] - 4) * 0.1"), 0.1F);
}

Test(millers, a_waiting_worker_holds_none_of_the_programs_descriptors) {
    int ends[2];
    cr_assert_eq(pipe2(ends, O_NONBLOCK), 0);
    cr_assert_eq(result_of("a[i]"), 3);
    close(ends[1]);
    cr_assert_eq(read(ends[0], (char[1]){0}, 1), 0);
    close(ends[0]);
}

Test(millers, a_forked_child_compiles_with_workers_of_its_own) {
    cr_assert_eq(result_of("a[i]"), 3);
    pid_t child = fork();
    if (child == 0) {
        copt_kernel *kernel = copt_compile(row_spec("b[i]"), NULL);
        _exit(copt_kernel_error(kernel) != NULL);
    }
    int status = -1;
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    cr_assert_eq(result_of("a[i] + b[i]"), 8);
}
