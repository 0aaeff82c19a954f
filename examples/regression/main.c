/* One generation of symbolic regression: scores a population of random formulas with libcopt's
 * quick tier, then tunes those that survive. usage: regression [FORMULAS [ROWS [TARGET [SECONDS OF
 * TUNING FOR EACH SURVIVOR]]]] */
#include "trees.h"

#include <copt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SURVIVORS = 3 };

/* The signature that copt-gen would give the spec. */
typedef int loss_function(int64_t N, const float *X, const float *y, float *error);

typedef struct {
    int64_t rows;
    float *X, *y;
} table;

typedef struct {
    tree tree;
    char spec[SPEC_BYTES];
    float error;
} individual;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (1e-9 * (double)time.tv_nsec);
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        perror("regression");
        exit(1);
    }
    return memory;
}

/* A formula that failed, or is NaN on the data, is as unfit as can be. */
static float score(const copt_kernel *kernel, const table *data) {
    if (copt_kernel_error(kernel)) {
        fputs(copt_kernel_error(kernel)->message, stderr);
        return INFINITY;
    }
    loss_function *loss = (loss_function *)copt_function(kernel, "");
    float error = 0;
    int status = loss(data->rows, data->X, data->y, &error);
    if (status != 0) {
        fprintf(stderr, "%s\n", copt_strerror(status));
    }
    return status != 0 || isnan(error) ? INFINITY : error;
}

static size_t score_all(individual *population, size_t count, const table *data,
                        const copt_options *options) {
    const char **specs = (const char **)allocate(count, sizeof(const char *));
    copt_kernel **kernels = (copt_kernel **)allocate(count, sizeof(copt_kernel *));
    for (size_t i = 0; i < count; i++) {
        specs[i] = population[i].spec;
    }
    double start = now();
    size_t failures = copt_compile_many(count, specs, options, kernels);
    double compiled = now();
    for (size_t i = 0; i < count; i++) {
        population[i].error = score(kernels[i], data);
        copt_free(kernels[i]);
    }
    printf("%s %zu formulas in %.3g ms each, and scored %.3g million rows a second\n",
           options->budget > 0 ? "tuned" : "compiled", count,
           1e3 * (compiled - start) / (double)count,
           1e-6 * (double)count * (double)data->rows / (now() - compiled));
    free((void *)specs);
    free((void *)kernels);
    return failures;
}

static int compare_errors(const void *left, const void *right) {
    const individual *x = left;
    const individual *y = right;
    return (x->error > y->error) - (x->error < y->error);
}

static void show_warning(void *context, int kind, const char *message) {
    (void)context;
    if (kind == COPT_PROGRESS_WARNING) {
        fprintf(stderr, "%s\n", message);
    }
}

int main(int argc, char **argv) {
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    table data = {.rows = argc > 2 ? strtol(argv[2], NULL, 10) : 1000000};
    if (count < SURVIVORS || data.rows < 1) {
        fputs("usage: regression [FORMULAS [ROWS [TARGET [SECONDS]]]]\n", stderr);
        return 2;
    }
    data.X = allocate(data.rows, COLUMNS * sizeof(float));
    data.y = allocate(data.rows, sizeof(float));
    data_fill(data.rows, data.X, data.y);
    individual *population = allocate(count, sizeof(individual));
    uint64_t seed = 1;
    for (individual *one = population; one < population + count; one++) {
        one->tree = tree_grow(&seed);
        tree_spec(&one->tree, data.rows, one->spec);
    }

    copt_options options = COPT_OPTIONS_INIT;
    options.target = argc > 3 ? argv[3] : NULL;
    options.progress = show_warning;
    size_t failures = score_all(population, count, &data, &options);
    qsort(population, count, sizeof(individual), compare_errors);

    options.budget = argc > 4 ? strtod(argv[4], NULL) : 3;
    failures += score_all(population, SURVIVORS, &data, &options);
    for (int i = 0; i < SURVIVORS; i++) {
        char formula[SPEC_BYTES] = "";
        tree_print(&population[i].tree, formula);
        printf("error %.4f: %s\n", population[i].error, formula);
    }
    free(population);
    free(data.X);
    free(data.y);
    return failures > 0;
}
