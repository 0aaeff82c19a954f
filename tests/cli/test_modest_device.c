/* An OpenCL device that has no f64 and does not share the host's memory. */
#include "base/file.h"
#include "tests/cli/command.h"
#include "tests/support/opencl.h"

#include <stdlib.h>

static const char DEVICE[] = COPT_SOURCE_DIR "/tests/cli/modest_device.c.in";
static const char CALLER[] = COPT_SOURCE_DIR "/tests/cli/modest_caller.c.in";
static const char MODEST[] = "LD_PRELOAD=./modest.so";

static void set_up(void) {
    command_set_up();
    opencl_prepare();
    setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 0);
    expect_status(0, RUN("gcc", "-shared", "-fPIC", "-x", "c", DEVICE, "-Wl,--no-as-needed",
                         "-lOpenCL", "-o", "modest.so"));
}

TestSuite(modest_device, .init = set_up, .fini = workspace_leave);

static void write_rise(const char *cast) {
    workspace_write("rise.yaml",
                    arena_format(workspace_arena(),
                                 "name: rise\nsizes: {M: any, N: any}\n"
                                 "inputs:\n  X: f32[M, N] clamp\noutputs:\n  Y: f32[M, N]\n"
                                 "compute: Y[m, n] = %s(X[m + 1, n]) - X[m, n]\n",
                                 cast));
}

static ran generate(const char *setting, const char *spec) {
    return RUN("env", setting, COPT_GEN, spec, "--name", "kernels", "--target", "opencl",
               "--no-tune");
}

static const char *call(const char *choice) {
    expect_status(0, RUN("gcc", "-Icopt-out", "-x", "c", CALLER, "-x", "none",
                         "copt-out/libkernels.a", "-lm", "-lpthread", "-o", "caller"));
    return expect_status(0, RUN("env", MODEST, choice, "./caller")).output;
}

Test(modest_device, a_spec_in_f64_is_refused_with_its_place_and_the_cause) {
    write_rise("f64");
    const char *errors = expect_status(1, generate(MODEST, "rise.yaml")).errors;
    expect_text(errors, "rise.yaml:1:");
    expect_text(errors, "rise computes in f64, which the OpenCL device lacks");
    cr_expect(!file_exists("copt-out"));
}

Test(modest_device, a_long_sum_in_f32_needs_no_f64) {
    workspace_write("total.yaml", "name: total\ninputs:\n  x: f32[100003]\noutputs:\n  y: f32\n"
                                  "compute: y = mean(x[i] * 0.1 for i)\n");
    ran result = expect_status(0, generate(MODEST, "total.yaml"));
    expect_text(result.output, "opencl/rows");
    expect_no_text(result.errors, "does not");
}

Test(modest_device, a_large_call_is_right_in_slices) {
    write_rise("f32");
    expect_status(0, generate(MODEST, "rise.yaml"));
    cr_expect_str_eq(call("COPT_DEVICE=opencl"), "device 0 0\n");
}

Test(modest_device, a_library_that_needs_f64_is_refused_there_and_touches_nothing) {
    write_rise("f64");
    expect_status(0, generate("COPT_DEVICE=", "rise.yaml"));
    cr_expect_str_eq(call("COPT_DEVICE=opencl"), "other -6 0\n");
}
