#include "base/file.h"
#include "tests/cli/command.h"

#include <stdlib.h>
#include <string.h>

TestSuite(usage, .init = command_set_up, .fini = workspace_leave);

static void expect_failure(int status, ran result, const char *message) {
    expect_text(expect_status(status, result).errors, message);
    cr_expect_str_empty(result.output);
    cr_expect_not(file_exists("copt-out/libscale.a"));
}

Test(usage, prints_help_and_version) {
    expect_text(expect_status(0, COPT("--help")).output, "--budget SECONDS");
    expect_text(expect_status(0, COPT("--version")).output, COPT_VERSION);
}

Test(usage, a_faulty_command_line_is_status_2) {
    expect_failure(2, RUN(COPT_GEN), "no spec");
    expect_failure(2, COPT("scale.yaml", "--budgte", "3"), "did you mean '--budget'");
    expect_failure(2, COPT("scale.yaml", "--budget"), "needs a value");
    expect_failure(2, COPT("scale.yaml", "--lock", "--no-tune"), "needs a value");
    expect_failure(2, COPT("scale.yaml", "--budget=-1"), "number of seconds");
    expect_failure(2, COPT("scale.yaml", "--threads", "0"), "whole number");
    expect_failure(2, COPT("scale.yaml", "--shared=yes"), "takes no value");
    expect_failure(2, COPT("scale.yaml", "--emit", "lvm"), "did you mean 'llvm'");
    expect_failure(2, COPT("scale.yaml", "--set", "N"), "SIZE=VALUE");
    expect_failure(2, COPT("scale.yaml", "--set", "Q=4"), "no spec has a size 'Q'");
    expect_failure(2, COPT("scale.yaml", "--name", "../up"), "C identifier");
    expect_failure(2, COPT("scale.yaml", "fixed.yaml"), "--name");
}

Test(usage, faulty_targets_are_status_2) {
    expect_failure(2, COPT("scale.yaml", "--target", "opencl:x"), "opencl:INDEX");
    expect_failure(2, COPT("scale.yaml", "--target", "x86-64-v9"), "x86-64-v9");
    expect_failure(2, COPT("scale.yaml", "--target", "x86-64-v3,"), "empty name");
    expect_failure(2, COPT("scale.yaml", "--target", "x86-64-v3,neoverse-n1"), "two architectures");
    expect_failure(2, COPT("scale.yaml", "--target", "haswell,core-avx2"), "never be chosen");
}

Test(usage, faulty_input_is_status_1) {
    expect_failure(1, COPT("missing.yaml"), "missing.yaml");
    expect_failure(1, COPT("scale.yaml", "scale.yaml", "--name", "both"), "already has a kernel");
    workspace_write("bad.yaml", "name: scale\ninputs:\n  x: f32[4]\noutputs:\n  y: f32[4]\n"
                                "compute: y[i] = z[i]\n");
    expect_failure(1, COPT("bad.yaml"), "bad.yaml:6:17: error:");
    workspace_write("mine/broken.lua", "return {\n  accepts = = 1\n}\n");
    expect_failure(1, COPT("scale.yaml", "--templates", "mine"), "broken.lua:2");
}

Test(usage, a_faulty_environment_is_status_3) {
    expect_failure(3, COPT("scale.yaml", "-o", "scale.yaml/out"), "scale.yaml");
    expect_failure(3, COPT("scale.yaml", "--set", "N=10000000000000"), "too large");
    setenv("COPT_CLANG", "/nowhere/clang", 1);
    expect_failure(3, COPT("scale.yaml", "--no-tune"), "/nowhere/clang");
}

Test(usage, emits_each_stage_and_writes_nothing) {
    expect_text(expect_status(0, COPT("fixed.yaml", "--emit", "plan")).output, "accepted by:");
    expect_text(expect_status(0, COPT("fixed.yaml", "--emit", "c")).output, "void copt_run(");
    expect_text(expect_status(0, COPT("fixed.yaml", "--emit", "llvm")).output, "define ");
    expect_text(expect_status(0, COPT("fixed.yaml", "--emit", "asm")).output, ".text");
    cr_expect_not(file_exists("copt-out") || file_exists("cache"));
}

Test(usage, a_kernel_cannot_take_the_name_of_a_function_of_another) {
    const char *names[] = {"scale_variant", "scale_cl"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        workspace_write("other.yaml",
                        arena_format(workspace_arena(),
                                     "name: %s\noutputs:\n  y: f32\ncompute: y = 1\n", names[i]));
        expect_failure(1, COPT("scale.yaml", "other.yaml", "--name", "scale"), "other.yaml:1:");
        expect_failure(1, COPT("other.yaml", "scale.yaml", "--name", "scale"), "kernel 'scale'");
    }
}

Test(usage, warns_of_files_that_would_hide_those_of_the_system) {
    expect_text(COPT("fixed.yaml", "--name", "math", "--emit", "c").errors, "math.h would hide");
    expect_text(COPT("fixed.yaml", "--name", "m", "--emit", "c").errors, "libm.a would hide");
    cr_expect_str_empty(COPT("fixed.yaml", "--name", "mat", "--emit", "c").errors);
}

Test(usage, the_lock_cannot_take_the_place_of_an_output) {
    expect_failure(2, COPT("scale.yaml", "--no-tune", "--lock", "./copt-out/scale.h"),
                   "a part of the library");
}

/* Each step is below the 32 MB that an array's guards take, so every mapping fails in some run. */
Test(usage, a_lack_of_memory_is_never_called_a_wrong_result) {
    int shortages = 0;
    ran result = {.status = 1};
    for (int megabytes = 200; megabytes < 1000 && result.status != 0; megabytes += 30) {
        const char *script =
            arena_format(workspace_arena(), "ulimit -v %d; exec \"$0\" \"$@\"", megabytes << 10);
        result = RUN("sh", "-c", script, COPT_GEN, "scale.yaml", "--set", "N=100", "--no-tune");
        expect_no_text(result.errors, "wrong result");
        shortages += result.status == 3 && strstr(result.errors, "not enough memory");
    }
    cr_expect_gt(shortages, 0);
}
