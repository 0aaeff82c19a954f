#include "base/clock.h"
#include "gen/package/package.h"
#include "tests/tuner/worker/fixture.h"

#include <math.h>
#include <string.h>

TestSuite(running, .init = fixture_set_up, .fini = fixture_tear_down);

static const char threaded[] =
    "const int copt_threaded = 1;\n"
    "long copt_scratch(const copt_call *call) { return 4 * call->sizes[0]; }\n"
    "static void task(const void *context, long i, int worker) {\n"
    "  const copt_call *call = context; float *kept = (float *)call->scratch;\n"
    "  kept[i] = call->arrays[0][i]; call->arrays[1][i] = kept[i] + 1; }\n";
static const char threaded_body[] = "call->parallel(call->threads, n, task, call);";
static const char endless_body[] = "for (;;) __asm__ volatile(\"\");";

static void expect_quick(const char *helpers, const char *body, outcome expected,
                         const char *words) {
    expect_verdict(verified(program_of(helpers, body), CHECK_QUICK, 0), expected, words);
}

Test(running, right_code_passes_on_the_pool_and_with_scratch) {
    expect_verdict(verified(program_of(threaded, threaded_body), CHECK_THOROUGH, 0), OUTCOME_OK,
                   NULL);
}

Test(running, a_wrong_result_names_its_shape) {
    expect_quick("", "for (long i = 0; i < n - 1; i++) y[i] = x[i] + 1;", OUTCOME_WRONG, "N=67");
}

Test(running, a_crash_names_its_signal_and_costs_one_candidate) {
    expect_quick("", RIGHT_BODY "if (n) *(volatile int *)8 = 0;", OUTCOME_CRASHED, "SIGSEGV");
    expect_quick("", "__builtin_trap();", OUTCOME_CRASHED, "a trap");
    expect_quick("", RIGHT_BODY, OUTCOME_OK, NULL);
}

Test(running, a_hang_costs_one_candidate) {
    expect_verdict(verified(program_of("", endless_body), CHECK_QUICK, 0.05), OUTCOME_HUNG,
                   "did not finish");
    expect_quick("", RIGHT_BODY, OUTCOME_OK, NULL);
}

Test(running, a_deadline_ends_a_run_and_says_nothing_of_the_candidate) {
    program endless = program_of("", endless_body);
    verdict v;
    cr_assert(crew_verify(fixture.crew, fixture.arena, &fixture.problem, &endless, CHECK_QUICK,
                          1000, clock_seconds() + 0.1, &v, &fixture.diag));
    cr_expect_eq(v.outcome, OUTCOME_ABANDONED);
    expect_quick("", RIGHT_BODY, OUTCOME_OK, NULL);
}

Test(running, scratch_is_poisoned_and_guarded) {
    const char *eight = "long copt_scratch(void) { return 8; }";
    expect_quick(eight, "for (long i = 0; i < n; i++) y[i] = x[i] + 1 + *(float *)call->scratch;",
                 OUTCOME_WRONG, "N=67");
    expect_quick(eight, RIGHT_BODY "call->scratch[8] = 0;", OUTCOME_WRONG, "outside its scratch");
    expect_quick(eight, RIGHT_BODY "((volatile char *)call->scratch)[64];", OUTCOME_CRASHED,
                 "SIGSEGV");
    expect_quick("long copt_scratch(void) { return 1L << 60; }", RIGHT_BODY, OUTCOME_WRONG,
                 "more scratch");
}

Test(running, a_thorough_check_tries_one_thread_and_an_odd_count) {
    program two_only = program_of(threaded, "if (call->threads == 2) " RIGHT_BODY);
    expect_verdict(verified(two_only, CHECK_QUICK, 0), OUTCOME_OK, NULL);
    expect_verdict(verified(two_only, CHECK_THOROUGH, 0), OUTCOME_WRONG, "on 1 thread:");
    program few_only = program_of(threaded, "if (call->threads <= 2) " RIGHT_BODY);
    expect_verdict(verified(few_only, CHECK_THOROUGH, 0), OUTCOME_WRONG, "on 3 threads:");
}

Test(running, deterministic_kernels_must_give_the_same_bits_on_any_threads) {
    const char *spec_text = "name: totals\nsizes:\n  N: any\ninputs:\n  x: f32[N, 60]\noutputs:\n"
                            "  y: f32[N]\ncompute: y[i] = sum(x[i, j] for j)\n";
    program by_threads = program_of(
        threaded, "for (long i = 0; i < n; i++) { float parts[3] = {0};\n"
                  "  for (int j = 0; j < 60; j++) parts[j % call->threads] += x[60 * i + j];\n"
                  "  y[i] = parts[0] + parts[1] + parts[2]; }");
    program in_order =
        program_of(threaded, "for (long i = 0; i < n; i++) { y[i] = 0;\n"
                             "  for (int j = 0; j < 60; j++) y[i] += x[60 * i + j]; }");
    fixture.problem.kernel = kernel_from(fixture.arena, spec_text);
    expect_verdict(verified(by_threads, CHECK_THOROUGH, 0), OUTCOME_OK, NULL);
    fixture.problem.kernel =
        kernel_from(fixture.arena,
                    arena_format(fixture.arena, "%snumerics:\n  deterministic: true\n", spec_text));
    expect_verdict(verified(by_threads, CHECK_THOROUGH, 0), OUTCOME_WRONG, "bits differ");
    expect_verdict(verified(in_order, CHECK_THOROUGH, 0), OUTCOME_OK, NULL);
}

Test(running, a_faulty_data_file_is_shown_at_its_line) {
    fixture.problem.kernel = kernel_from(
        fixture.arena,
        "name: increment\nsizes:\n  N: any\ninputs:\n  x: f32[N]\noutputs:\n  y: f32[N]\n"
        "compute: y[i] = x[i] + 1\ntune:\n  data:\n    x: no-such-file.npy\n");
    program code = program_of("", RIGHT_BODY);
    verdict v;
    cr_assert_not(crew_verify(fixture.crew, fixture.arena, &fixture.problem, &code, CHECK_QUICK, 0,
                              INFINITY, &v, &fixture.diag));
    cr_expect_eq(fixture.diag.fault, FAULT_INPUT);
    cr_expect(strstr(fixture.diag.error.data, ":11:"), "%s", fixture.diag.error.data);
}

static program driver_of(program group_code) {
    arena *a = fixture.arena;
    const kernel *k = fixture.problem.kernel;
    const plan *plans = NULL;
    plan_kernel(a, k, &fixture.problem.shapes[1], &plans);
    const target *native = target_resolve(a, "native", &fixture.diag);
    const target *portable = target_portable(a, native->architecture);
    variant variants[] = {
        {native, shape_rule_general(), plans, group_code.objects, "native", NULL, 2},
        {portable, shape_rule_general(), plans, group_code.objects, "portable", NULL, 2}};
    compile_job job = {COPT_CLANG, portable, driver_source(a, &(tuned_kernel){k, 2, variants}),
                       NULL, STAGE_OBJECT};
    object *objects = ARENA_NEW(a, object, 2);
    cr_assert(compile(a, &job, &objects[0], &fixture.diag), "%s", fixture.diag.error.data);
    objects[0].entry = driver_test_entry(a, k, false);
    objects[1] = group_code.objects[0];
    return (program){2, objects, true};
}

Test(running, a_driver_runs_on_the_runtime_of_the_worker) {
    expect_verdict(verified(driver_of(program_of(threaded, threaded_body)), CHECK_THOROUGH, 0),
                   OUTCOME_OK, NULL);
    program few_only = driver_of(program_of(threaded, "if (call->threads <= 2) " RIGHT_BODY));
    expect_verdict(verified(few_only, CHECK_THOROUGH, 0), OUTCOME_WRONG, "on 3 threads:");
    few_only.object_count = 1;
    expect_verdict(verified(few_only, CHECK_QUICK, 0), OUTCOME_UNCOMPILABLE, "copt_test_");
}

Test(running, every_program_is_timed_at_every_shape) {
    program codes[] = {program_of("", RIGHT_BODY), driver_of(program_of(threaded, threaded_body)),
                       program_of("", "__builtin_trap();")};
    for (int count = 1; count <= 3; count++) {
        timing timings[6] = {0};
        verdict v;
        cr_assert(crew_time(fixture.crew, fixture.arena, &fixture.problem, codes, count, 0.002,
                            NULL, INFINITY, timings, &v, &fixture.diag));
        cr_expect_eq(v.outcome, count < 3 ? OUTCOME_OK : OUTCOME_CRASHED);
        for (int i = 0; count < 3 && i < 6; i++) {
            cr_expect_eq(timings[i].typical > 0, i < 2 * count);
        }
    }
}
