/* y[r, c] += x[r, c] + x[r + 1, c] on rows with gaps, by launches that have bands. */
#include "tests/runtime/opencl/fixture.h"

#include <string.h>

enum { COLUMNS = 1000, STRIDE = 1003, ROW_BYTES = 4 * STRIDE, WORK_GROUP = 64, MANY_ROWS = 3001 };

static const char source[] =
    "__kernel void add(long rows, __global const int *x, __global int *y, __global char *scratch,\n"
    "                  long skipped) {\n"
    "    const long task = 64 * skipped + get_global_id(0), at = task / 1000 * 1003 + task % "
    "1000;\n"
    "    if (task < rows * 1000) y[at] += x[at] + x[at + 1003];\n"
    "}\n";

/* The driver's functions, and a letter for each command: Upload, Kernel or Download. */
static struct {
    copt_cl_api real;
    char commands[256];
    int count, failing_kernel;
} spy; // NOLINT(*-avoid-non-const-global-variables)

static void note(char command) {
    cr_assert_lt(spy.count + 1, (int)sizeof spy.commands);
    spy.commands[spy.count++] = command;
}

static cl_int upload(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t from,
                     size_t bytes, const void *data, cl_uint count, const cl_event *waits,
                     cl_event *done) {
    note('U');
    return spy.real.EnqueueWriteBuffer(queue, buffer, blocks, from, bytes, data, count, waits,
                                       done);
}

static cl_int download(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t from,
                       size_t bytes, void *data, cl_uint count, const cl_event *waits,
                       cl_event *done) {
    note('D');
    return spy.real.EnqueueReadBuffer(queue, buffer, blocks, from, bytes, data, count, waits, done);
}

static cl_int run_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                         const size_t *offset, const size_t *global, const size_t *work_group,
                         cl_uint count, const cl_event *waits, cl_event *done) {
    note('K');
    return --spy.failing_kernel == 0
               ? CL_MEM_OBJECT_ALLOCATION_FAILURE
               : spy.real.EnqueueNDRangeKernel(queue, kernel, rank, offset, global, work_group,
                                               count, waits, done);
}

static void set_up(void) {
    device_set_up();
    pretend_own_memory();
    spy.real = copt_cl;
    copt_cl.EnqueueWriteBuffer = upload;
    copt_cl.EnqueueReadBuffer = download;
    copt_cl.EnqueueNDRangeKernel = run_kernel;
}

TestSuite(pipeline, .init = set_up, .fini = workspace_leave);

static void launch(const copt_call *call, copt_frontier finished) {
    const copt_program program = {7, source, 1, 2, (const uint8_t[]){0, 0}};
    const copt_frontier touched[] = {{ROW_BYTES, ROW_BYTES}, {0, ROW_BYTES}};
    const copt_bands bands = {1, WORK_GROUP, COLUMNS, touched,
                              (const copt_frontier[]){{0, 0}, finished}};
    call->launch(call, &(copt_launch){&program,
                                      "add",
                                      {call->sizes[0] * COLUMNS, 1, 1},
                                      {WORK_GROUP, 1, 1},
                                      .bands = &bands});
}

static void add_once(const copt_call *call) {
    launch(call, (copt_frontier){0, ROW_BYTES});
}

static void add_twice(const copt_call *call) {
    launch(call, (copt_frontier){0, 0});
    add_once(call);
}

static void add_never(const copt_call *call) {
    (void)call;
}

/* Gives the status. If that is 0, y must have been added to so many `times`. */
static int run(int64_t rows, copt_entry entry, int times) {
    int32_t *x = counting((rows + 1) * STRIDE, 5);
    int32_t *y = counting(rows * STRIDE, -7);
    const int64_t strides[] = {STRIDE, 1};
    const copt_operand operands[] = {
        {x, COPT_READ, 4, 2, (const int64_t[]){rows + 1, COLUMNS}, strides},
        {y, COPT_READ | COPT_WRITTEN, 4, 2, (const int64_t[]){rows, COLUMNS}, strides}};
    const copt_step step = {entry, NULL, 2, (const int[]){0, 1}};
    int status = copt_device_run(
        &(copt_device_work){&rows, 2, 1, operands, &step},
        &(copt_device_order){COPT_ORDER_HOST, .device_index = COPT_CL_DEFAULT_DEVICE});
    int64_t errors = 0;
    for (int64_t i = 0; status != COPT_ERROR_DEVICE && i < rows * STRIDE; i++) {
        int64_t added = status == 0 && i % STRIDE < COLUMNS ? times * (x[i] + x[i + STRIDE]) : 0;
        errors += y[i] != i - 7 + added;
    }
    cr_expect_eq(errors, 0);
    return status;
}

Test(pipeline, a_large_call_computes_and_downloads_before_its_last_upload) {
    cr_expect_eq(run(MANY_ROWS, add_once, 1), 0);
    cr_expect_lt(strchr(spy.commands, 'K'), strrchr(spy.commands, 'U'), "%s", spy.commands);
    cr_expect_lt(strchr(spy.commands, 'D'), strrchr(spy.commands, 'U'), "%s", spy.commands);
}

Test(pipeline, a_small_call_is_one_piece) {
    cr_expect_eq(run(30, add_once, 1), 0);
    cr_expect_str_eq(spy.commands, "UUKD");
}

Test(pipeline, the_rings_grow_for_a_very_large_call_and_serve_smaller_ones_again) {
    cr_expect_eq(run(30, add_once, 1), 0);
    cr_expect_eq(run(17001, add_once, 1), 0);
    cr_expect_eq(run(MANY_ROWS, add_once, 1), 0);
}

Test(pipeline, a_launch_follows_every_slice_of_the_one_before) {
    cr_expect_eq(run(MANY_ROWS, add_twice, 2), 0);
    cr_expect_eq(run(MANY_ROWS / 2, add_twice, 2), 0);
}

Test(pipeline, an_output_that_nothing_writes_keeps_its_values) {
    cr_expect_eq(run(30, add_never, 0), 0);
}

Test(pipeline, a_failure_is_harmless_until_a_slice_has_begun) {
    spy.failing_kernel = 1;
    cr_expect_eq(run(MANY_ROWS, add_once, 1), COPT_ERROR_MEMORY);
    spy.failing_kernel = 3;
    cr_expect_eq(run(MANY_ROWS, add_once, 1), COPT_ERROR_DEVICE);
    cr_expect_eq(run(MANY_ROWS, add_once, 1), 0);
}
