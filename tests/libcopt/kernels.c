#include "tests/libcopt/kernels.h"

#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <string.h>

copt_options test_options(void) {
    copt_options options = COPT_OPTIONS_INIT;
    options.cache_folder = "cache";
    options.threads = 2;
    return options;
}

copt_kernel *expect_tier(copt_kernel *kernel, bool quick) {
    const copt_error *error = copt_kernel_error(kernel);
    cr_assert_null(error, "%s", error ? error->message : "");
    const char *(*variant)(int64_t, int64_t) =
        (const char *(*)(int64_t, int64_t))copt_function(kernel, "_variant");
    cr_assert_eq(strstr(variant(8, 8), ": quick") != NULL, quick, "%s", variant(8, 8));
    return kernel;
}

const char *row_spec(const char *formula) {
    return arena_format(workspace_arena(),
                        "name: f\nsizes: {N: any}\ninputs:\n  a: f32[N]\n  b: f32[N]\n"
                        "outputs:\n  Y: f32[N]\ncompute: Y[i] = %s\n",
                        formula);
}

float row_result(const copt_kernel *kernel) {
    float a = 3;
    float b = 5;
    float y = 0;
    cr_assert_eq(copt_invoke(kernel, (int64_t[]){1}, (void *[]){&a, &b, &y}), 0);
    return y;
}
