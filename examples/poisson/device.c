/* The whole state stays on the device. The host only enqueues steps, and now and then looks at the
 * residuals. */
#define CL_TARGET_OPENCL_VERSION 120

#include "gradients.h"
#include "solver.h"

#include <CL/cl.h>
#include <stdlib.h>

enum { MOST_PLATFORMS = 16, STEPS_BETWEEN_LOOKS = 10 };
enum { B, X, R, P, SQUARES, HISTORY, BUFFERS };

typedef struct {
    solver base;
    int64_t n;
    cl_context context;
    cl_command_queue queue;
    cl_mem buffers[BUFFERS];
} device;

static size_t grid_bytes(const device *d) {
    return sizeof(double) * d->n * d->n * d->n;
}

static int status_of(cl_int error) {
    return error == CL_SUCCESS ? 0 : COPT_ERROR_DEVICE;
}

/* Waits for the queue. */
static int download(const device *d, int buffer, size_t bytes, void *to) {
    return status_of(
        clEnqueueReadBuffer(d->queue, d->buffers[buffer], CL_TRUE, 0, bytes, to, 0, NULL, NULL));
}

static int begin(const device *d, problem *given) {
    const cl_mem *m = d->buffers;
    int status = status_of(
        clEnqueueWriteBuffer(d->queue, m[B], CL_TRUE, 0, grid_bytes(d), given->b, 0, NULL, NULL));
    if (status == 0) {
        status = start_cl(d->queue, d->n * d->n * d->n, m[B], m[X], m[R], m[P], m[SQUARES], 0, NULL,
                          NULL);
    }
    given->steps = 0;
    return status ? status : download(d, SQUARES, sizeof(double), given->squares);
}

static int advance(const device *d, problem *given, int steps) {
    const cl_mem *m = d->buffers;
    int status = 0;
    for (int i = 0; i < steps && status == 0; i++) {
        status = iterate_cl(d->queue, d->n, m[X], m[R], m[P], m[SQUARES], 0, NULL, NULL);
        if (status == 0) {
            status =
                status_of(clEnqueueCopyBuffer(d->queue, m[SQUARES], m[HISTORY], 0,
                                              i * sizeof(double), sizeof(double), 0, NULL, NULL));
        }
    }
    double *history = given->squares + given->steps + 1;
    given->steps += steps;
    return status ? status : download(d, HISTORY, steps * sizeof(double), history);
}

static const char *solve(solver *s, problem *given) {
    const device *d = (device *)s;
    int status = begin(d, given);
    while (status == 0 && given->steps < given->most_steps && !problem_is_solved(given)) {
        int left = given->most_steps - given->steps;
        status = advance(d, given, left < STEPS_BETWEEN_LOOKS ? left : STEPS_BETWEEN_LOOKS);
    }
    status = status ? status : download(d, X, grid_bytes(d), given->x);
    return status == 0 ? NULL : copt_strerror(status);
}

static void destroy(solver *s) {
    device *d = (device *)s;
    for (int i = 0; i < BUFFERS && d->buffers[i]; i++) {
        clReleaseMemObject(d->buffers[i]);
    }
    if (d->queue) {
        clReleaseCommandQueue(d->queue);
    }
    if (d->context) {
        clReleaseContext(d->context);
    }
    free(d);
}

static cl_device_id first_device(cl_device_type type) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_device_id found = NULL;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS && !found; i++) {
        clGetDeviceIDs(platforms[i], type, 1, &found, NULL);
    }
    return found;
}

static bool open_device(device *d, cl_device_id id) {
    d->context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    d->queue = d->context ? clCreateCommandQueue(d->context, id, 0, NULL) : NULL;
    bool good = d->queue != NULL;
    for (int i = 0; i < BUFFERS && good; i++) {
        size_t bytes = i < SQUARES ? grid_bytes(d) : STEPS_BETWEEN_LOOKS * sizeof(double);
        d->buffers[i] = clCreateBuffer(d->context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
        good = d->buffers[i] != NULL;
    }
    return good;
}

/* It takes the device that copt's target `opencl` names. */
solver *device_solver(int64_t n, const char **why) {
    cl_device_id id = first_device(CL_DEVICE_TYPE_GPU);
    id = id ? id : first_device(CL_DEVICE_TYPE_ALL);
    device *d = id ? malloc(sizeof *d) : NULL;
    if (!d) {
        *why = id ? "out of memory" : "there is no OpenCL device";
        return NULL;
    }
    *d = (device){.base = {solve, destroy}, .n = n};
    if (!open_device(d, id)) {
        *why = "the device cannot be opened, or has too little memory";
        destroy(&d->base);
        return NULL;
    }
    return &d->base;
}
