#include "base/clock.h"
#include "tests/support/workspace.h"
#include "tests/tuner/worker/fixture.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(compiling, .init = fixture_set_up, .fini = fixture_tear_down);

enum { MOST_JOBS = 5 };
static object objects[MOST_JOBS];
static verdict verdicts[MOST_JOBS];

static bool compile_all(const compile_job *jobs, int count, double deadline) {
    return crew_compile(fixture.crew, fixture.arena, jobs, count, deadline, objects, verdicts,
                        &fixture.diag);
}

Test(compiling, workers_give_the_object_that_this_process_would) {
    const char *helpers = "const int copt_threaded = 1; long copt_scratch(void) { return 8; }";
    compile_job job = job_of(helpers, RIGHT_BODY);
    cr_assert(compile_all(&job, 1, INFINITY));
    expect_verdict(verdicts[0], OUTCOME_OK, NULL);
    const object *here = program_of(helpers, RIGHT_BODY).objects;
    cr_expect_str_eq(objects[0].entry, here->entry);
    cr_expect_str_eq(objects[0].scratch, here->scratch);
    cr_expect(objects[0].threaded);
    cr_assert_eq(objects[0].code.size, here->code.size);
    cr_expect_arr_eq(objects[0].code.data, here->code.data, here->code.size);
}

Test(compiling, a_faulty_source_or_a_fatal_error_costs_only_its_own_job) {
    const char *fatal = "long unknown(void) __asm__(\"llvm.amdgcn.s.memtime\");";
    compile_job jobs[] = {job_of("", "nonsense;"), job_of(fatal, "*y = unknown();"),
                          job_of("", RIGHT_BODY), job_of(fatal, "*x = unknown();"),
                          job_of("", "*y = 2;")};
    cr_assert(compile_all(jobs, COUNT_OF(jobs), INFINITY), "%s", fixture.diag.error.data);
    expect_verdict(verdicts[0], OUTCOME_UNCOMPILABLE, "nonsense");
    expect_verdict(verdicts[1], OUTCOME_UNCOMPILABLE, "LLVM gave up");
    expect_verdict(verdicts[2], OUTCOME_OK, NULL);
    expect_verdict(verdicts[3], OUTCOME_UNCOMPILABLE, "LLVM gave up");
    expect_verdict(verdicts[4], OUTCOME_OK, NULL);
    cr_expect_str_neq(objects[2].entry, objects[4].entry);
}

static bool always(void *context) {
    (void)context;
    return true;
}

Test(compiling, a_passed_deadline_abandons_and_cancelling_spares_what_has_none) {
    compile_job job = job_of("", RIGHT_BODY);
    cr_assert(compile_all(&job, 1, clock_seconds()));
    cr_expect_eq(verdicts[0].outcome, OUTCOME_ABANDONED);
    crew_set_cancel(fixture.crew, always, NULL);
    cr_assert(compile_all(&job, 1, clock_seconds() + 1000));
    cr_expect_eq(verdicts[0].outcome, OUTCOME_ABANDONED);
    cr_assert(compile_all(&job, 1, INFINITY));
    cr_expect_eq(verdicts[0].outcome, OUTCOME_OK);
}

static void expect_environment_fault(const compile_job *job, const char *words) {
    fixture.diag = diag_new(fixture.arena);
    cr_assert_not(compile_all(job, 1, INFINITY));
    cr_expect_eq(fixture.diag.fault, FAULT_ENVIRONMENT);
    cr_expect(strstr(fixture.diag.error.data, words), "%s", fixture.diag.error.data);
}

Test(compiling, missing_programs_are_no_fault_of_the_candidate) {
    compile_job job = job_of("", RIGHT_BODY);
    job.clang = "/no/such/clang";
    expect_environment_fault(&job, "/no/such/clang");
    const char *const workers[] = {"/no/such/worker", "/bin/true"};
    for (int i = 0; i < COUNT_OF(workers); i++) {
        crew_destroy(fixture.crew);
        fixture.crew = crew_create(workers[i], 1);
        expect_environment_fault(&job, workers[i]);
    }
}

/* A program that runs the `script`, in which $0 is its own path. */
static const char *script_of(const char *script) {
    workspace_write("script", arena_format(fixture.arena, "#!/bin/sh\n%s\n", script));
    cr_assert_eq(chmod("script", 0755), 0);
    return arena_format(fixture.arena, "%s/script", getcwd((char[PATH_MAX]){0}, PATH_MAX));
}

Test(compiling, a_signal_from_outside_is_no_fault_of_the_candidate) {
    workspace_enter();
    const char *const endings[] = {"kill -TERM $$", "kill -INT $$", "kill -HUP $$", "exit 143"};
    for (int i = 0; i < COUNT_OF(endings); i++) {
        compile_job job = job_of("", RIGHT_BODY);
        job.clang = script_of(endings[i]);
        expect_environment_fault(&job, "was killed");
        cr_expect_eq(verdicts[0].outcome, OUTCOME_ABANDONED);
    }
    compile_job job = job_of("", RIGHT_BODY);
    job.clang = script_of("kill -TERM $PPID");
    expect_environment_fault(&job, "was killed twice");
    job.clang = script_of("[ -e \"$0.once\" ] || { : > \"$0.once\"; kill -HUP $PPID; exit; }\n"
                          "exec " COPT_CLANG " \"$@\"");
    fixture.diag = diag_new(fixture.arena);
    cr_assert(compile_all(&job, 1, INFINITY));
    expect_verdict(verdicts[0], OUTCOME_OK, NULL);
    workspace_leave();
}
