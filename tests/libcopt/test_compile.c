#include "tests/libcopt/kernels.h"
#include "tests/support/workspace.h"

#include <complex.h>
#include <criterion/criterion.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

TestSuite(compile, .init = workspace_enter, .fini = workspace_leave);

Test(compile, a_packed_product_has_the_functions_of_a_generated_library) {
    copt_options options = test_options();
    copt_kernel *kernel = expect_tier(
        copt_compile("name: dense\nsizes: {M: 1}\ninputs:\n  X: f32[M, 2]\n  W: f32[2, 3] packed\n"
                     "  z: c64\noutputs:\n  Y: f32[M, 3]\n"
                     "compute: Y[m, n] = sum(X[m, k] * W[k, n] for k) + imag(z)\n",
                     &options),
        false);
    size_t (*size)(void) = (size_t (*)(void))copt_function(kernel, "_pack_W_size");
    int (*pack)(const float *, void *) =
        (int (*)(const float *, void *))copt_function(kernel, "_pack_W");
    void *packed = arena_alloc(workspace_arena(), size());
    cr_assert_eq(pack((float[]){1, 2, 3, 4, 5, 6}, packed), 0);
    float complex z = 7 + (100 * I);
    float Y[3];
    cr_assert_eq(copt_invoke(kernel, NULL, (void *[]){(float[]){1, 10}, packed, &z, Y}), 0);
    cr_assert(Y[0] == 141 && Y[1] == 152 && Y[2] == 163);
    cr_assert_eq(copt_invoke(kernel, NULL, (void *[]){Y, packed, NULL, Y}), COPT_ERROR_POINTER);

    const copt_parameter *weights = copt_kernel_parameter(kernel, 1);
    cr_assert(strcmp(weights->name, "W") == 0 && weights->is_packed && weights->rank == 2);
    const copt_parameter *scalar = copt_kernel_parameter(kernel, 2);
    cr_assert(strcmp(scalar->type, "c64") == 0 && scalar->rank == 0);
    cr_assert_eq(copt_kernel_parameter(kernel, 3)->role, COPT_PARAMETER_OUTPUT);
    cr_assert_null(copt_kernel_parameter(kernel, 4));
    cr_assert_null(copt_function(kernel, "_cl"));
    copt_free(kernel);
}

typedef struct {
    pthread_t caller;
    int messages, strays;
    int patience; /* messages before it cancels */
} follower;

static void note(void *context, int kind, const char *message) {
    (void)kind;
    follower *f = context;
    f->messages += *message != '\0';
    f->strays += !pthread_equal(f->caller, pthread_self());
}

static int has_had_enough(void *context) {
    const follower *f = context;
    return f->messages >= f->patience;
}

static copt_options followed_by(follower *f) {
    copt_options options = test_options();
    f->caller = pthread_self();
    options.progress = note;
    options.cancelled = has_had_enough;
    options.context = f;
    return options;
}

Test(compile, cancelling_a_search_keeps_the_best_so_far_and_fails_the_specs_after_it) {
    follower f = {.patience = 1};
    copt_options options = followed_by(&f);
    options.budget = 3600;
    const char *specs[] = {row_spec("a[i] + b[i]"), row_spec("a[i] - b[i]")};
    copt_kernel *kernels[2];
    cr_assert_eq(copt_compile_many(2, specs, &options, kernels), 1);
    cr_assert_eq(row_result(expect_tier(kernels[0], false)), 8);
    cr_assert_eq(copt_kernel_error(kernels[1])->fault, COPT_FAULT_CANCELLED);
    cr_assert_eq(f.strays, 0);
    cr_assert_gt(workspace_read("cache/copt.db").size, 0);
    copt_free(kernels[0]);
    copt_free(kernels[1]);
}

Test(compile, cancelling_ends_a_quick_batch) {
    enum { COUNT = 2000 };
    follower f = {.patience = 1};
    copt_options options = followed_by(&f);
    const char *specs[COUNT];
    copt_kernel *kernels[COUNT];
    for (int i = 0; i < COUNT; i++) {
        specs[i] = row_spec("a[i] + b[i]");
    }
    cr_assert_gt(copt_compile_many(COUNT, specs, &options, kernels), 0);
    cr_assert_eq(f.strays, 0);
    for (int i = 0; i < COUNT; i++) {
        const copt_error *error = copt_kernel_error(kernels[i]);
        cr_assert(error ? error->fault == COPT_FAULT_CANCELLED : row_result(kernels[i]) == 8);
        copt_free(kernels[i]);
    }
}

static void expect_misuse(const copt_options *options, const char *words) {
    copt_kernel *kernel = copt_compile(row_spec("a[i]"), options);
    const copt_error *error = copt_kernel_error(kernel);
    cr_assert(error && error->fault == COPT_FAULT_USAGE && error->line == 0);
    cr_assert(strstr(error->cause, words), "%s", error->cause);
    copt_free(kernel);
}

Test(compile, faulty_options_are_errors) {
    const size_t size = sizeof(copt_options);
    expect_misuse(&(copt_options){0}, "COPT_OPTIONS_INIT");
    expect_misuse(&(copt_options){size, .budget = NAN}, "budget");
    expect_misuse(&(copt_options){size, .threads = -1}, "threads");
    expect_misuse(&(copt_options){size, .target = "abacus"}, "abacus");
    cr_assert_eq(copt_compile_many(0, NULL, NULL, NULL), 0);
    copt_free(NULL);
}

Test(compile, options_of_a_later_version_are_taken_unless_they_set_what_this_one_lacks) {
    struct {
        copt_options known;
        int64_t later;
    } options = {{.size = sizeof options}, 0};
    copt_free(expect_tier(copt_compile(row_spec("a[i]"), &options.known), true));
    options.later = 1;
    expect_misuse(&options.known, "does not have");
}
