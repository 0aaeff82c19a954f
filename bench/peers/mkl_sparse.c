/* A CSR matrix times a vector or a row-major matrix, by MKL's inspector-executor routines. With
 * `method` inspected, it first analyses the matrix for many calls, with all the memory it wants. */
#include "bench/peers/blas.h"

/* From mkl_spblas.h, which the package of the libraries lacks. */
enum {
    NOT_TRANSPOSED = 10,
    GENERAL = 20,
    FILL_FULL = 42,
    NOT_UNIT = 50,
    MEMORY_AGGRESSIVE = 81,
    ROW_MAJOR = 101,
    EXPECTED_CALLS = 1000000,
};

typedef struct {
    int type, fill, diagonal;
} description;

typedef int create_csr(void **matrix, int base, int rows, int columns, int *starts, int *ends,
                       int *column_of, float *values);
typedef int hint_vector(void *matrix, int operation, description kind, int calls);
typedef int hint_matrix(void *matrix, int operation, description kind, int layout, int columns,
                        int calls);
typedef int hint_memory(void *matrix, int policy);
typedef int optimise(void *matrix);
typedef int times_vector(int operation, float alpha, void *matrix, description kind, const float *x,
                         float beta, float *y);
typedef int times_matrix(int operation, float alpha, void *matrix, description kind, int layout,
                         const float *x, int columns, int x_stride, float beta, float *y,
                         int y_stride);

static const description general = {GENERAL, FILL_FULL, NOT_UNIT};

typedef struct {
    void *matrix;
    int columns; /* of the dense operand; 0 for a vector */
    float *x, *y;
    times_vector *by_vector;
    times_matrix *by_matrix;
} product;

static void run(void *context, int64_t calls) {
    const product *p = context;
    for (int64_t i = 0; i < calls; i++) {
        if (p->columns) {
            p->by_matrix(NOT_TRANSPOSED, 1, p->matrix, general, ROW_MAJOR, p->x, p->columns,
                         p->columns, 0, p->y, p->columns);
        } else {
            p->by_vector(NOT_TRANSPOSED, 1, p->matrix, general, p->x, 0, p->y);
        }
    }
}

static bool inspect(const job *j, const product *p) {
    hint_vector *for_vector = (hint_vector *)blas_function(j, "mkl_sparse_set_mv_hint");
    hint_matrix *for_matrix = (hint_matrix *)blas_function(j, "mkl_sparse_set_mm_hint");
    hint_memory *memory = (hint_memory *)blas_function(j, "mkl_sparse_set_memory_hint");
    optimise *analyse = (optimise *)blas_function(j, "mkl_sparse_optimize");
    if (!for_vector || !for_matrix || !memory || !analyse) {
        return false;
    }
    const int status = p->columns ? for_matrix(p->matrix, NOT_TRANSPOSED, general, ROW_MAJOR,
                                               p->columns, EXPECTED_CALLS)
                                  : for_vector(p->matrix, NOT_TRANSPOSED, general, EXPECTED_CALLS);
    return status == 0 && memory(p->matrix, MEMORY_AGGRESSIVE) == 0 && analyse(p->matrix) == 0;
}

bool contestant_run(const job *j) {
    create_csr *create = (create_csr *)blas_function(j, "mkl_sparse_s_create_csr");
    product p = {.columns = (int)job_integer(j, "D"),
                 .x = j->arrays[3],
                 .y = j->arrays[4],
                 .by_vector = (times_vector *)blas_function(j, "mkl_sparse_s_mv"),
                 .by_matrix = (times_matrix *)blas_function(j, "mkl_sparse_s_mm")};
    int *starts = j->arrays[0];
    if (!create || !p.by_vector || !p.by_matrix ||
        create(&p.matrix, 0, (int)job_integer(j, "M"), (int)job_integer(j, "N"), starts, starts + 1,
               j->arrays[1], j->arrays[2]) != 0 ||
        (job_says(j, "method", "inspected") && !inspect(j, &p))) {
        return false;
    }
    harness_serve(run, &p);
    return true;
}
