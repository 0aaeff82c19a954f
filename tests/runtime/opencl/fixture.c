#include "tests/runtime/opencl/fixture.h"

#include "tests/support/opencl.h"

#include <string.h>

static const char right_source[] =
    "#define HEAD long rows, long columns, long stride, int a, \\\n"
    "    __global const int *in, __global int *out, __global int *scratch\n"
    "#define EACH const long i = get_global_id(0), r = get_global_id(1); if (i < columns)\n"
    "__kernel void scale(HEAD) { EACH out[r * columns + i] = a * in[r * stride + i]; }\n"
    "__kernel void add(HEAD) { EACH scratch[r * columns + i] = in[r * columns + i] + 1; }\n"
    "__kernel void store(HEAD) { EACH out[r * stride + i] = scratch[r * columns + i]; }\n";

void device_set_up(void) {
    workspace_enter();
    opencl_prepare();
    cr_assert_gt(copt_cl_device_count(), 0, "these tests need an OpenCL device, such as PoCL's");
}

/* The sizes start the struct, so an entry finds the rest through them. */
static void launch(const copt_call *call, const char *kernel) {
    const affine *work = (const affine *)call->sizes;
    copt_program program = {work->source != NULL, work->source ? work->source : right_source, 3, 3,
                            (const uint8_t[]){4, 0, 0}};
    call->launch(call,
                 &(copt_launch){&program,
                                kernel,
                                {work->columns, work->rows, 1},
                                .work_group = {work->work_group ? work->work_group : 16, 1, 1}});
}

static void first_step(const copt_call *call) {
    launch(call, "scale");
}

static void second_step(const copt_call *call) {
    launch(call, "add");
    launch(call, "store");
}

static int64_t scratch_size(const copt_call *call) {
    return 4 * call->sizes[0] * call->sizes[1];
}

int affine_run(affine work, copt_device_order order) {
    const int64_t extents[] = {work.rows, work.columns};
    const int64_t strides[] = {work.stride, 1};
    const copt_operand operands[] = {
        {&work.a, COPT_BY_VALUE, 4, 0, NULL, NULL},
        {work.x, COPT_READ, 4, 2, extents, strides},
        {work.y, COPT_WRITTEN, 4, 2, extents, strides},
        {NULL, 0, 1, 1, (const int64_t[]){4 * work.rows * work.columns}, (const int64_t[]){1}}};
    const copt_step steps[] = {{first_step, NULL, 3, (const int[]){0, 1, 3}},
                               {second_step, scratch_size, 3, (const int[]){0, 3, 2}}};
    return copt_device_run(&(copt_device_work){(const int64_t *)&work, 4, 2, operands, steps},
                           &order);
}

int affine_from_host(affine work) {
    return affine_run(work,
                      (copt_device_order){COPT_ORDER_HOST, .device_index = COPT_CL_DEFAULT_DEVICE});
}

int32_t *counting(int64_t count, int32_t first) {
    int32_t *values = ARENA_NEW(workspace_arena(), int32_t, count);
    for (int32_t i = 0; i < count; i++) {
        values[i] = first + i;
    }
    return values;
}

int64_t affine_errors(affine work, const int32_t *x, const int32_t *y, int32_t y_first) {
    int64_t errors = 0;
    for (int64_t i = 0; i < work.rows * work.stride; i++) {
        errors += y[i] != (i % work.stride < work.columns ? (work.a * x[i]) + 1 : y_first + i);
    }
    return errors;
}

static __typeof__(clGetDeviceInfo) *real_info; // NOLINT(*-avoid-non-const-global-variables)

static cl_int info_of_own_memory(cl_device_id device, cl_device_info property, size_t size,
                                 void *value, size_t *given) {
    cl_int error = real_info(device, property, size, value, given);
    if (property == CL_DEVICE_HOST_UNIFIED_MEMORY) {
        memset(value, 0, size);
    }
    return error;
}

void pretend_own_memory(void) {
    real_info = copt_cl.GetDeviceInfo;
    copt_cl.GetDeviceInfo = info_of_own_memory;
}
