/* Libraries for NVIDIA's tensor cores, generated on a machine that has none. */
#include "gen/kernel/half.h"
#include "tests/cli/command.h"
#include "tests/support/opencl.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void set_up(void) {
    command_set_up();
    opencl_prepare();
}

TestSuite(tensor_cores, .init = set_up, .fini = workspace_leave);

static const char *card(int capability) {
    return arena_format(workspace_arena(),
                        "opencl+nvidia+gpu+sm%d+units132+group1024+items1024x1024x64+local49152"
                        "+f64+fma",
                        capability);
}

enum { M = 70, N = 40, K = 24 };

static void write_product(const char *type, const char *value, const char *numerics) {
    workspace_write("k.yaml", arena_format(workspace_arena(),
                                           "name: k\nsizes: {M: %d, N: %d, K: %d}\n"
                                           "inputs:\n  A: %s[M, K]\n  B: %s[K, N]\n"
                                           "outputs:\n  C: f32[M, N]\ncompute: |\n"
                                           "  h[m, n] = sum(A[m, k] * B[k, n] for k)\n"
                                           "  C[m, n] = %s\nnumerics: {%s}\n",
                                           M, N, K, type, type, value, numerics));
}

static const char *kernels_for(int capability) {
    return expect_status(0, COPT("k.yaml", "--target", card(capability), "--emit", "opencl"))
        .output;
}

Test(tensor_cores, each_generation_of_cards_gets_its_own_instruction) {
    write_product("bf16", "h[m, n]", "");
    const char *hopper = kernels_for(90);
    expect_text(hopper, ".target sm_90a");
    expect_text(hopper, "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16");
    expect_text(kernels_for(86), "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32");
    expect_no_text(kernels_for(75), "mma");
}

Test(tensor_cores, precision_is_lowered_only_as_far_as_the_spec_allows) {
    write_product("f32", "h[m, n]", "");
    expect_no_text(kernels_for(90), "mma");
    write_product("f16", "h[m, n]", "accumulate: f64");
    expect_no_text(kernels_for(90), "mma");
    write_product("f32", "h[m, n]", "multiply: tf32");
    expect_text(kernels_for(90), "f32.tf32.tf32");
}

Test(tensor_cores, the_ptx_holds_its_own_maths) {
    write_product("f16", "erf(h[m, n]) + sin(f64(h[m, n])) + rsqrt(n) + 2.5 ** m % 3", "");
    const char *ptx = kernels_for(90);
    expect_text(ptx, "opencl/wgmma");
    expect_no_text(ptx, ".extern");
}

Test(tensor_cores, a_library_for_hopper_runs_its_portable_kernel_on_another_device) {
    write_product("bf16", "h[m, n] + 1", "");
    expect_status(0, COPT("k.yaml", "--target", card(90), "--no-tune", "--shared"));
    setenv("COPT_DEVICE", "opencl", 1);
    int (*product)(const uint16_t *, const uint16_t *, float *) = NULL;
    *(void **)&product = dlsym(dlopen("./copt-out/libk.so", RTLD_NOW), "k");
    cr_assert_not_null(product);

    uint16_t a[M * K];
    uint16_t b[K * N];
    float c[M * N];
    for (int k = 0; k < K; k++) {
        for (int m = 0; m < M; m++) {
            a[(m * K) + k] = half_encode(TYPE_BF16, m + k);
        }
        for (int n = 0; n < N; n++) {
            b[(k * N) + n] = half_encode(TYPE_BF16, n);
        }
    }
    cr_assert_eq(product(a, b, c), 0);
    for (int i = 0; i < M * N; i++) {
        const int right = (i % N * ((i / N * K) + (K * (K - 1) / 2))) + 1;
        cr_assert_eq(c[i], (float)right, "at %d", i);
    }
}
