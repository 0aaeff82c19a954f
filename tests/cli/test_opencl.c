#include "base/file.h"
#include "tests/cli/command.h"
#include "tests/support/opencl.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static void set_up(void) {
    command_set_up();
    opencl_prepare();
}

TestSuite(opencl, .init = set_up, .fini = workspace_leave);

static const char CALLER[] = COPT_SOURCE_DIR "/tests/cli/opencl_caller.c.in";
static const char WITHOUT_F64[] = "opencl+amd+gpu+units8+group256+items256x256x256+local32768";

static void write_specs(void) {
    workspace_write("share.yaml", "name: share\nsizes: {N: any}\n"
                                  "inputs:\n  a: f32\n  x: f32[N]\noutputs:\n  y: f32[N]\n"
                                  "compute: |\n  s = sum(x[i] for i)\n  y[i] = a * x[i] / s\n");
    workspace_write("patch.yaml", "name: patch\nsizes: {N: any}\n"
                                  "outputs:\n  y: i32[N, 4] strides(6, 1)\n"
                                  "compute: y[i, j] = i32(i) for j in 1..4\n");
    workspace_write("exact.yaml", "name: exact\noutputs:\n  y: i32\ncompute: y = 1\n"
                                  "numerics: {deterministic: true}\n");
}

/* Gives each OpenCL entry the outcome of a measurement: kernels sort as exact, patch, share. */
static void lock_offloads(void) {
    static const char *const offloads[] = {"always", "always", "N=100"};
    const char *rest = workspace_read("kernels.lock").data;
    text changed = text_new(workspace_arena());
    for (int i = 0; i < COUNT_OF(offloads); i++) {
        const char *plan = strstr(strstr(rest, "target: opencl"), "    plan:");
        text_format(&changed, "%.*s    offload: %s\n", (int)(plan - rest), rest, offloads[i]);
        rest = plan;
    }
    text_add(&changed, rest);
    workspace_write("kernels.lock", changed.data);
}

static ran generate_into(const char *folder) {
    return expect_status(0,
                         COPT("share.yaml", "patch.yaml", "exact.yaml", "--name", "kernels", "-o",
                              folder, "--target", "opencl", "--no-tune", "--lock", "kernels.lock"));
}

static void expect_calls(const char *setting, const char *expected) {
    cr_expect_str_eq(expect_status(0, RUN("env", setting, "./caller")).output, expected, "with %s",
                     setting);
}

static void expect_choices(void) {
    const char *on_cpu = "small: cpu 0\nlarge: cpu 0\npatch: cpu 0\nexact: cpu 0\nchild: cpu 0\n";
    const char *refused = "small: refused -6\nlarge: refused -6\npatch: refused -6\nexact: refused "
                          "-6\nchild: refused -6\n";
    expect_calls("COPT_DEVICE=",
                 "small: cpu 0\nlarge: device 0\npatch: device 0\nexact: cpu 0\nchild: cpu 0\n");
    expect_calls(
        "COPT_DEVICE=opencl",
        "small: device 0\nlarge: device 0\npatch: device 0\nexact: device 0\nchild: refused -6\n");
    expect_calls("COPT_DEVICE=cpu", on_cpu);
    expect_calls("COPT_DEVICE=opencl:31", refused);
    expect_calls("COPT_DEVICE=gpu", refused);
    expect_calls("OCL_ICD_VENDORS=no-drivers", on_cpu);
    workspace_write("broken/libOpenCL.so.1", "no library");
    expect_calls("LD_LIBRARY_PATH=broken", on_cpu);
}

/* One library serves all of this, since building it takes a while. */
Test(opencl, a_library_runs_where_its_lock_and_environment_say) {
    write_specs();
    ran first = generate_into("out");
    expect_no_text(first.errors, "warning");
    expect_text(first.output, "since they were not timed");
    lock_offloads();
    expect_text(generate_into("out").output, "use the device from N=100 up");

    expect_status(0, RUN("gcc", "-Wall", "-Werror", "-Iout", "-x", "c", CALLER, "-x", "none",
                         "out/libkernels.a", "-lm", "-lpthread", "-o", "caller"));
    expect_choices();
    expect_status(0,
                  RUN("g++", "-Wall", "-Werror", "-Iout", "-DWITH_QUEUE", "-x", "c++", CALLER, "-x",
                      "none", "out/libkernels.a", "-lOpenCL", "-lpthread", "-o", "queued"));
    expect_status(0, RUN("./queued"));
    expect_status(0, RUN("gcc", "-Wall", "-Werror", "-DCL_TARGET_OPENCL_VERSION=300", "-include",
                         "CL/cl.h", "-fsyntax-only", "out/kernels.h"));

    setenv("OCL_ICD_VENDORS", "no-drivers", 1);
    generate_into("elsewhere");
    expect_same_file("out/libkernels.a", "elsewhere/libkernels.a");
}

/* Its one kernel computes fixed.yaml's product, then runs `after`, in work-groups of `work_group`.
 */
static void write_device_template(const char *name, int priority, const char *after,
                                  int work_group) {
    workspace_write(
        arena_format(workspace_arena(), "mine/opencl/%s.lua", name),
        arena_format(
            workspace_arena(),
            "local host = require('lib.opencl.host')\n"
            "local source = [[__kernel void run(__global const float *a, __global const float *b,\n"
            "    __global float *c, __global char *scratch) { if (get_global_id(0) == 0) {\n"
            "    typedef float f32; " RIGHT_BODY " %s } }]]\n"
            "return { priority = %d, accepts = function() return true end,\n"
            "  space = function() return { parameters = {}, guesses = { {} } } end,\n"
            "  emit = function(group, target)\n"
            "    return host.emit(group, target, { source = source,\n"
            "      launches = function(_, launch) launch('run', { 1 }, { %d }) end })\n"
            "  end }\n",
            after, priority, work_group));
}

Test(opencl, faulty_candidates_are_reported_and_unfit_ones_skipped_quietly) {
    write_device_template("wide", 105, "", 1 << 20);
    write_device_template("overrun", 104, "c[144] = 0;", 1);
    write_device_template("vandal", 103, "((__global float *)a)[7] += 1;", 1);
    write_device_template("unbuilt", 102, "no such statement;", 1);
    write_device_template("right", 101, "", 1);
    ran result = expect_status(
        0, COPT("fixed.yaml", "--target", "opencl", "--templates", "mine", "--no-tune"));
    expect_no_text(result.errors, "opencl/wide");
    expect_text(result.errors, "writes past the end of C");
    expect_text(result.errors, "opencl/vandal () gives a wrong result");
    expect_text(result.errors, "the OpenCL driver does not build it");
    expect_text(result.output, "  opencl/right\n");
}

/* Run whole, it is right. But it says that its work-groups take the rows from the first on. */
Test(opencl, a_kernel_that_breaks_the_order_of_its_bands_is_reported) {
    workspace_write(
        "mine/opencl/backwards.lua",
        "local bands, host = require('lib.opencl.bands'), require('lib.opencl.host')\n"
        "local source = [[__kernel void run(__global const float *a, __global const float *b,\n"
        "    __global float *c, __global char *scratch, long skipped) {\n"
        "    long m = 11 - get_group_id(0) - skipped, n = get_local_id(0); float s = 0;\n"
        "    for (int k = 0; k < 40; k++) s += a[m * 40 + k] * b[k * 12 + n];\n"
        "    c[m * 12 + n] = s; }]]\n"
        "return { priority = 101, accepts = function() return true end,\n"
        "  space = function() return { parameters = {}, guesses = { {} } } end,\n"
        "  emit = function(group, target)\n"
        "    local rows = bands.over(group, { group.outer[1] }, function() return {} end)\n"
        "    return host.emit(group, target, { source = source, launches = function(_, launch)\n"
        "      launch('run', { 144 }, { 12 }, { bands = rows }) end })\n"
        "  end }\n");
    write_device_template("right", 100, "", 1);
    ran result = expect_status(
        0, COPT("fixed.yaml", "--target", "opencl", "--templates", "mine", "--no-tune"));
    expect_text(result.errors, "opencl/backwards () gives a wrong result");
    expect_text(result.output, "  opencl/right\n");
}

/* Leaves the search so little to try that it ends long before any budget. */
static void hide_built_in_templates(void) {
    glob_t files;
    cr_assert_eq(glob(COPT_SOURCE_DIR "/templates/opencl/*.lua", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        workspace_write(
            arena_format(workspace_arena(), "mine/opencl%s", strrchr(files.gl_pathv[i], '/')),
            "return { accepts = function() end, space = error, emit = error }");
    }
    globfree(&files);
}

Test(opencl, tuning_compares_with_the_cpu_and_locks_the_outcome) {
    hide_built_in_templates();
    write_device_template("right", 100, "", 1);
    ran result = expect_status(
        0, COPT("fixed.yaml", "--target", "opencl", "--templates", "mine", "--budget", "300"));
    expect_text(result.output, "fixed for opencl (tuned)");
    expect_text(result.output, "% of the device's ");
    expect_text(result.output, "x with transfers)");
    expect_text(workspace_read("copt-out/fixed.lock").data, "    offload: ");
}

Test(opencl, a_missing_device_or_one_without_f64_is_declined_clearly) {
    expect_text(expect_status(3, COPT("fixed.yaml", "--target", "opencl:31")).errors, "opencl:0  ");
    workspace_write("wide.yaml", "name: wide\ninputs:\n  x: f32[8]\noutputs:\n  y: f32[8]\n"
                                 "compute: y[i] = f64(x[i]) * 0.1\n");
    expect_text(expect_status(1, COPT("wide.yaml", "--target", WITHOUT_F64)).errors,
                "computes in f64");
    setenv("OCL_ICD_VENDORS", "no-drivers", 1);
    expect_text(expect_status(3, COPT("fixed.yaml", "--target", "opencl")).errors,
                "no OpenCL device");
    cr_expect(!file_exists("copt-out"));
}

Test(opencl, emit_prints_the_source_for_a_device_that_is_not_here) {
    ran result = expect_status(0, COPT("scale.yaml", "--target", WITHOUT_F64, "--emit", "opencl"));
    expect_text(result.output, "kernel ");
    expect_no_text(result.output, "copt_call");
    expect_status(2, COPT("scale.yaml", "--emit", "opencl"));
}

Test(opencl, a_library_for_the_cpu_alone_holds_no_opencl) {
    expect_status(0, COPT("fixed.yaml", "--no-tune"));
    bytes archive = workspace_read("copt-out/libfixed.a");
    cr_expect_null(memmem(archive.data, archive.size, "libOpenCL", strlen("libOpenCL")));
}

/* The last check calls the library with host pointers, and fails if rows return too early. */
Test(opencl, an_output_that_several_groups_write_returns_after_the_last) {
    workspace_write("ends.yaml", "name: ends\ninputs:\n  x: f32[8, 32, 3] clamp\n"
                                 "outputs:\n  y: f32[8, 32, 3]\n"
                                 "compute: y[h, w, c] = x[h, w - 1, c] + x[h, w + 1, c]\n");
    expect_text(expect_status(0, COPT("ends.yaml", "--target", "opencl", "--no-tune")).output,
                "in 3 groups");
}
