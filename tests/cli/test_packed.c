#include "tests/cli/command.h"
#include "tests/support/opencl.h"

static void set_up(void) {
    command_set_up();
    opencl_prepare();
}

TestSuite(packed, .init = set_up, .fini = workspace_leave);

static const char CALLER[] = COPT_SOURCE_DIR "/tests/cli/packed_caller.c.in";

static void write_layer(const char *name, const char *weights, const char *element) {
    arena *a = workspace_arena();
    workspace_write(arena_format(a, "%s.yaml", name),
                    arena_format(a,
                                 "name: %s\nsizes: {M: any, N: any, K: any}\n"
                                 "inputs:\n  X: f32[M, K]\n  W: %s packed\n"
                                 "outputs:\n  Y: f32[M, N]\n"
                                 "compute: Y[m, n] = sum(X[m, k] * %s for k)\n",
                                 name, weights, element));
}

static void build_caller(const char *targets) {
    write_layer("layer", "f32[K, N]", "W[k, n]");
    write_layer("other", "f32[N, K]", "W[n, k]");
    expect_status(0, COPT("layer.yaml", "other.yaml", "--name", "layers", "-o", "out", "--target",
                          targets, "--no-tune"));
    expect_status(0, RUN("gcc", "-Wall", "-Werror", "-Iout", "-x", "c", CALLER, "-x", "none",
                         targets[0] == 'o' ? "-DWITH_QUEUE" : "-g", "out/liblayers.a", "-lm",
                         "-lpthread", "-lOpenCL", "-o", "caller"));
}

Test(packed, a_buffer_serves_every_shape_and_cpu_and_a_foreign_one_is_refused) {
    build_caller("native");
    cr_expect_str_empty(expect_status(0, RUN("./caller")).output);
    cr_expect_str_empty(expect_status(0, RUN("env", "COPT_CPU=x86-64", "./caller")).output);
}

Test(packed, one_buffer_serves_the_cpu_and_the_device) {
    build_caller("opencl");
    cr_expect_str_empty(expect_status(0, RUN("env", "COPT_DEVICE=cpu", "./caller")).output);
    cr_expect_str_empty(expect_status(0, RUN("env", "COPT_DEVICE=opencl", "./caller")).output);
}

/* copt-gen itself packs, calls and compares with the formula as the spec has it. */
Test(packed, any_input_may_be_packed) {
    workspace_write("mixed.yaml",
                    "name: mixed\nsizes: {ld: any}\n"
                    "inputs:\n  X: f32[3, 2, 7]\n  W: i8[2, 19, 7] strides(19 * ld, ld, 1) packed\n"
                    "  H: bf16[2, 7, 17] colmajor packed\n  taps: f32[5] pad(1) packed\n"
                    "  at: i32[4] packed\n"
                    "outputs:\n  Y: f32[3, 2, 19]\n  Z: f32[3, 17]\n  z: f32[4]\n"
                    "compute: |\n  Y[m, b, n] = sum(X[m, b, k] * W[b, n, k] for k)\n"
                    "  Z[m, n] = sum(X[m, b, k] * H[b, k, n] for b, k)\n"
                    "  z[i] = taps[i + 2] + W[1, at[i], 2]\n"
                    "tune:\n  shapes: [{ld: 9}]\n");
    expect_no_text(expect_status(0, COPT("mixed.yaml", "--no-tune")).errors, "warning");
    expect_text(workspace_read("copt-out/mixed.h").data,
                "int mixed_pack_W(int64_t ld, const int8_t *W, void *");
    expect_text(COPT("mixed.yaml", "--emit", "plan").output,
                "W[n // 16, b, k // 4, n % 16, k % 4]");
}

Test(packed, names_of_packing_functions_are_kept) {
    write_layer("layer", "f32[K, N]", "W[k, n]");
    write_layer("layer_pack_W", "f32[K, N]", "W[k, n]");
    ran result = expect_status(1, COPT("layer.yaml", "layer_pack_W.yaml", "--name", "layers"));
    expect_text(result.errors, "kept for a function that comes with the kernel 'layer'");
}
