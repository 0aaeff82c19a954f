#include "base/file.h"
#include "gen/compile/target.h"
#include "tests/cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(library, .init = command_set_up, .fini = workspace_leave);

static void expect_caller_works(const char *compiler, const char *archive) {
    const char *caller = COPT_SOURCE_DIR "/tests/cli/caller.c.in";
    expect_status(0, RUN(compiler, "-Wall", "-Werror", "-Iout", "-x", "c", caller, "-x", "none",
                         archive, "-lm", "-lpthread", "-Wl,-rpath,$ORIGIN/out", "-o", "caller"));
    ran result = expect_status(0, RUN("./caller"));
    expect_text(result.output, "M=16 N=24 K=32: ");
    expect_text(result.output, "general: ");
}

Test(library, links_with_gcc_and_clang_and_gives_the_right_answer) {
    workspace_write("matmul.yaml", "name: matmul\nsizes: {M: any, N: any, K: any}\n"
                                   "inputs:\n  A: f32[M, K]\n  B: f32[K, N]\n"
                                   "outputs:\n  C: f32[M, N]\n"
                                   "compute: C[m, n] = sum(A[m, k] * B[k, n] for k)\n"
                                   "tune:\n  shapes:\n    - {M: 16, N: 24, K: 32}\n");
    ran result = expect_status(0, COPT("matmul.yaml", "scale.yaml", "--name", "kernels", "-o",
                                       "out", "--shared", "--budget", "2"));
    expect_no_text(result.errors, "warning");
    cr_expect(file_exists("out/kernels.pc") && file_exists("out/kernels.lock"));
    expect_caller_works("gcc", "out/libkernels.a");
    expect_caller_works(COPT_CLANG, "out/libkernels.a");
    expect_caller_works("gcc", "out/libkernels.so");
}

Test(library, the_summary_leaves_the_end_of_a_long_list_of_parameters_to_the_lock) {
    const char *output = expect_status(0, COPT("fixed.yaml", "--no-tune")).output;
    expect_text(output, " in the lock)\n");
    for (const char *line = output; *line; line += strcspn(line, "\n") + 1) {
        cr_expect_leq(strcspn(line, "\n"), 100, "%s", line);
    }
}

Test(library, set_fixes_a_size) {
    expect_status(0, COPT("scale.yaml", "--set", "N=3", "--set", "N=5", "--no-tune"));
    expect_text(workspace_read("copt-out/scale.h").data, "int scale(const float *");
}

#ifdef __x86_64__
Test(library, a_target_that_cannot_run_here_is_marked_unverified) {
    diag d = diag_new(workspace_arena());
    if (target_runs_here(target_resolve(workspace_arena(), "sapphirerapids", &d))) {
        cr_skip_test("this machine runs the target");
    }
    const char *targets = "sapphirerapids,x86-64-v2";
    ran result = expect_status(0, COPT("fixed.yaml", "--target", targets, "--no-tune"));
    expect_text(result.output, "UNVERIFIED");
    expect_text(result.output, "fixed for x86-64-v2 (first guess, untimed)\n");
    expect_text(workspace_read("copt-out/fixed.lock").data, "verified: false");
}
#endif

Test(library, an_installed_copt_works_after_its_prefix_moves) {
    expect_status(0, RUN("cmake", "--install", COPT_BUILD_DIR, "--prefix", "first"));
    cr_assert_eq(rename("first", "moved here"), 0);
    expect_status(0, RUN("moved here/bin/copt-gen", "fixed.yaml", "--no-tune", "-o", "installed"));
    setenv("COPT_CACHE_DIR", "another cache", 1);
    expect_status(0, COPT("fixed.yaml", "--no-tune"));
    expect_same_file("installed/libfixed.a", "copt-out/libfixed.a");
}
