#include "runtime/opencl/site.h"
#include "tests/libcopt/kernels.h"
#include "tests/support/opencl.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(quick, .init = workspace_enter, .fini = workspace_leave);

static copt_kernel *compile_quickly(const char *spec, const char *target) {
    copt_options options = test_options();
    options.target = target;
    return expect_tier(copt_compile(spec, &options), true);
}

static const char statistics[] =
    "name: statistics\nsizes: {N: any}\n"
    "inputs:\n  X: f32[N, 3]\n  c: f32[2]\n  scale: f32\n  shift: i32\n"
    "outputs:\n  spread: f32\n  top: f32\n  above: i32\n  Y: f32[N] strides(2)\n"
    "compute: |\n"
    "  h[i] = X[i, 2] * c[1] + scale\n"
    "  centre = mean(h[i] for i)\n"
    "  spread = sum(abs(h[i] - centre) for i)\n"
    "  top = max(h[i] for i)\n"
    "  above = sum(X[i, 2] > shift for i)\n"
    "  Y[i] = Y[i] + h[i] - centre + i\n";

typedef int statistics_function(int64_t, const float *, const float *, float, int32_t, float *,
                                float *, int32_t *, float *);

/* Rows of 0 and 1 by turns make h 1 and 5. For an even count every figure is then exact. */
static void check_statistics(const copt_kernel *kernel, int64_t rows) {
    float *X = ARENA_NEW(workspace_arena(), float, 3 * rows);
    float *Y = ARENA_NEW(workspace_arena(), float, 2 * rows);
    for (int64_t i = 0; i < rows; i++) {
        X[(3 * i) + 2] = (float)(i % 2);
        Y[2 * i] = 10;
        Y[(2 * i) + 1] = -1;
    }
    float spread = -1;
    float top = -1;
    int32_t above = -1;
    statistics_function *typed = (statistics_function *)copt_function(kernel, "");
    cr_assert_eq(typed(rows, X, (float[]){0, 4}, 1, 0, &spread, &top, &above, Y), 0);
    cr_assert_eq(spread, 2.0F * (float)rows);
    cr_assert_eq(top, rows ? 5 : -INFINITY);
    cr_assert_eq(above, rows / 2);
    for (int64_t i = 0; i < rows; i++) {
        cr_assert(Y[2 * i] == (float)(i + (i % 2 ? 12 : 8)) && Y[(2 * i) + 1] == -1);
    }
}

Test(quick, strides_scalars_and_several_passes_are_right_at_every_kind_of_length) {
    copt_kernel *kernel = compile_quickly(statistics, NULL);
    const int64_t lengths[] = {0, 2, 64, 66, 512, 4098, 20000};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        check_statistics(kernel, lengths[i]);
    }
    copt_free(kernel);
}

Test(quick, a_device_gives_the_same_results) {
    opencl_prepare();
    copt_kernel *kernel = compile_quickly(statistics, "opencl");
    cr_assert_not_null(copt_function(kernel, "_cl"));
    check_statistics(kernel, 0);
    check_statistics(kernel, 5002);
    copt_free(kernel);
}

Test(quick, a_call_on_a_queue_takes_buffers_and_gives_an_event) {
    opencl_prepare();
    copt_kernel *kernel = compile_quickly(row_spec("a[i] * b[i]"), "opencl");
    const copt_cl_site *site = copt_cl_own_site(-1);
    cl_command_queue queue = copt_cl.CreateCommandQueue(site->context, site->device, 0, NULL);
    float values[] = {3, 5, 0};
    void *buffers[3];
    for (int i = 0; i < 3; i++) {
        buffers[i] = copt_cl.CreateBuffer(site->context, CL_MEM_COPY_HOST_PTR, sizeof(float),
                                          &values[i], NULL);
    }
    cl_event done = NULL;
    cr_assert_eq(copt_invoke_cl(kernel, queue, (int64_t[]){1}, buffers, 0, NULL, &done), 0);
    copt_free(kernel); /* what is enqueued holds on to its program */
    copt_cl.EnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof(float), values, 1, &done, NULL);
    cr_assert_eq(values[0], 15);
}

static void compile_every_kind_of_operation(const char *target) {
    const char *formulas[] = {
        "sin(a[i]) + cos(b[i]) * tan(a[i])",
        "pow(abs(a[i]), b[i]) + atan2(a[i], b[i])",
        "tanh(a[i]) * sigmoid(b[i]) - erf(a[i])",
        "expm1(a[i]) + log1p(b[i]) + rsqrt(a[i])",
        "where(a[i] > b[i] and not isnan(a[i]), floor(a[i]), round(b[i]))",
        "clip(a[i], 0, 1) + sign(b[i]) + a[i] % b[i] + a[i] // b[i]",
        "exp(f64(a[i])) + i % 3",
        "i32(a[i] * 100) // 7 + (i32(b[i] * 9) << 2)",
        "a[N - 1 - i] - b[0]",
        "a[i] + uniform(7, i)",
        "exp(1.5)",
        "log(-1 - a[i] * a[i])",
    };
    enum { COUNT = COUNT_OF(formulas) };
    const char *specs[COUNT];
    copt_kernel *kernels[COUNT];
    for (int i = 0; i < COUNT; i++) {
        specs[i] = row_spec(formulas[i]);
    }
    copt_options options = test_options();
    options.target = target;
    copt_compile_many(COUNT, specs, &options, kernels);
    cr_assert(isnan(row_result(expect_tier(kernels[COUNT - 1], true))));
    for (int i = 0; i < COUNT; i++) {
        copt_free(expect_tier(kernels[i], true));
    }
}

Test(quick, every_kind_of_operation_passes_verification_in_one_batch) {
    compile_every_kind_of_operation(NULL);
}

Test(quick, every_kind_of_operation_passes_verification_in_one_kernel_of_a_device) {
    opencl_prepare();
    compile_every_kind_of_operation("opencl");
}

Test(quick, specs_that_share_a_device_kernel_keep_their_own_terms_and_endings) {
    static const struct {
        const char *formula;
        float result;
    } cases[] = {{"sum(place[i] for i)", 9000},
                 {"mean(place[i] * row[i] for i)", 15},
                 {"max(row[i] for i)", 5},
                 {"sum(place[i] for i) / 2", 4500},
                 {"sum(row[i] / 2 for i) + 1", 7501},
                 {"sum(place[i] for i)", 9000}};
    enum { COUNT = COUNT_OF(cases), ROWS = 3000 };
    const char *specs[COUNT];
    for (int i = 0; i < COUNT; i++) {
        specs[i] = arena_format(workspace_arena(),
                                "name: f\nsizes: {N: any}\ninputs:\n  place: f32[N]\n"
                                "  row: f32[N]\noutputs:\n  y: f32\ncompute: y = %s\n",
                                cases[i].formula);
    }
    float threes[ROWS];
    float fives[ROWS];
    for (int i = 0; i < ROWS; i++) {
        threes[i] = 3;
        fives[i] = 5;
    }
    opencl_prepare();
    copt_options options = test_options();
    options.target = "opencl";
    copt_kernel *kernels[COUNT];
    copt_compile_many(COUNT, specs, &options, kernels);
    for (int i = 0; i < COUNT; i++) {
        float y = 0;
        expect_tier(kernels[i], true);
        cr_assert_eq(copt_invoke(kernels[i], (int64_t[]){ROWS}, (void *[]){threes, fives, &y}), 0);
        cr_assert_float_eq(y, cases[i].result, 1e-3, "%s", cases[i].formula);
        copt_free(kernels[i]);
    }
}

Test(quick, nothing_is_verified_on_another_device_than_the_callers) {
    opencl_prepare();
    cr_assert_gt(copt_cl_device_count(), 0);
    setenv("OCL_ICD_VENDORS", "no-drivers", 1);
    unsetenv("OCL_ICD_FILENAMES");
    copt_options options = test_options();
    options.target = "opencl";
    copt_kernel *kernel = copt_compile(row_spec("a[i]"), &options);
    const copt_error *error = copt_kernel_error(kernel);
    cr_assert(error && error->fault == COPT_FAULT_ENVIRONMENT);
    cr_assert(strstr(error->cause, "does not find the OpenCL device"), "%s", error->cause);
    copt_free(kernel);
}

Test(quick, a_bad_spec_fails_alone_with_its_place_and_cause) {
    const char *specs[] = {row_spec("a[i] + b[i]"), row_spec("a[i] + c[i]"), NULL, "",
                           row_spec("a[i] * b[i]")};
    copt_kernel *kernels[COUNT_OF(specs)];
    cr_assert_eq(copt_compile_many(COUNT_OF(specs), specs, NULL, kernels), 3);
    const copt_error *error = copt_kernel_error(kernels[1]);
    cr_assert(error->fault == COPT_FAULT_SPEC && error->line == 8 && error->column == 24);
    cr_assert(strstr(error->cause, "'c'") && !strchr(error->cause, '\n'), "%s", error->cause);
    cr_assert(strstr(error->message, "spec:8:24: error: ") && strchr(error->message, '^'));
    cr_assert_null(copt_function(kernels[1], ""));
    cr_assert_eq(copt_invoke(kernels[1], NULL, NULL), COPT_ERROR_POINTER);
    cr_assert_eq(copt_kernel_error(kernels[2])->fault, COPT_FAULT_USAGE);
    cr_assert_eq(copt_kernel_error(kernels[3])->fault, COPT_FAULT_SPEC);
    cr_assert_eq(row_result(kernels[0]), 8);
    for (int i = 0; i < 4; i++) {
        copt_free(kernels[i]);
    }
    cr_assert_eq(row_result(kernels[4]), 15);
    copt_free(kernels[4]);
}

Test(quick, calls_are_refused_as_a_generated_library_refuses_them) {
    copt_kernel *kernel = compile_quickly(
        "name: f\nsizes: {N: any, M: any}\ninputs:\n  x: f32[M] align(64)\noutputs:\n  y: f32[N]\n"
        "compute: y[i] = x[i] for i in 0..N\n",
        NULL);
    int (*f)(int64_t, int64_t, const float *, float *) =
        (int (*)(int64_t, int64_t, const float *, float *))copt_function(kernel, "");
    _Alignas(64) float x[4] = {1, 2, 3, 4};
    float y[4] = {0};
    cr_assert_eq(f(-1, 4, x, y), COPT_ERROR_SIZE);
    cr_assert_eq(f(2, INT64_MAX, x, y), COPT_ERROR_SIZE);
    cr_assert_eq(f(4, 3, x, y), COPT_ERROR_RANGE);
    cr_assert_eq(f(2, 4, NULL, y), COPT_ERROR_POINTER);
    cr_assert_eq(f(2, 3, x + 1, y), COPT_ERROR_POINTER);
    cr_assert_eq(f(0, 0, NULL, NULL), 0);
    cr_assert_eq(y[0], 0);
    cr_assert_eq(copt_invoke_cl(kernel, NULL, (int64_t[]){3, 4}, (void *[]){x, y}, 0, NULL, NULL),
                 COPT_ERROR_NO_DEVICE);
    cr_assert(f(3, 4, x, y) == 0 && y[0] == 1 && y[2] == 3 && y[3] == 0);
    copt_free(kernel);
}

typedef struct {
    const char *specs[2];
    copt_kernel *kernels[2];
    float results[2];
} task;

static void *compile_and_call(void *context) {
    task *t = context;
    copt_options options = test_options();
    copt_compile_many(2, t->specs, &options, t->kernels);
    for (int i = 0; i < 2; i++) {
        t->results[i] = row_result(t->kernels[i]);
    }
    copt_free(t->kernels[0]);
    return NULL;
}

Test(quick, eight_threads_compile_at_once_and_kernels_outlive_them) {
    enum { THREADS = 8 };
    pthread_t threads[THREADS];
    task tasks[THREADS];
    for (int i = 0; i < THREADS; i++) {
        /* The first two threads also take the ordinary pipeline, and share its cache. */
        const char *second = i < 2 ? "prod(b[j] for j) + a[i]" : "b[i] + a[i]";
        tasks[i] = (task){
            .specs = {row_spec(arena_format(workspace_arena(), "a[i] * %d", i)), row_spec(second)}};
    }
    for (int i = 0; i < THREADS; i++) {
        cr_assert_eq(pthread_create(&threads[i], NULL, compile_and_call, &tasks[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        cr_assert(tasks[i].results[0] == 3.0F * (float)i && tasks[i].results[1] == 8);
        cr_assert_eq(row_result(expect_tier(tasks[i].kernels[1], i >= 2)), 8);
        copt_free(tasks[i].kernels[1]);
    }
}

static int count_code_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    cr_assert_not_null(maps);
    char line[1024];
    int count = 0;
    while (fgets(line, sizeof line, maps)) {
        count += strstr(line, "r-xp") && !strpbrk(line, "/[");
    }
    fclose(maps);
    return count;
}

Test(quick, code_is_unmapped_with_the_last_kernel_of_its_batch) {
    const char *specs[] = {row_spec("a[i]"), row_spec("b[i]")};
    copt_kernel *kernels[2];
    int before = count_code_mappings();
    cr_assert_eq(copt_compile_many(2, specs, NULL, kernels), 0);
    copt_free(kernels[0]);
    cr_assert_gt(count_code_mappings(), before);
    copt_free(kernels[1]);
    cr_assert_eq(count_code_mappings(), before);
}
