#include "runtime/opencl/site.h"
#include "tests/runtime/opencl/fixture.h"

#include <dlfcn.h>

enum { COUNT = 50000, BYTES = 4 * COUNT };

TestSuite(queue, .init = device_set_up, .fini = workspace_leave);

static cl_device_id device(void) {
    return copt_cl_device(copt_cl_find_device(COPT_CL_DEFAULT_DEVICE));
}

static cl_context new_context(void) {
    cl_device_id only = device();
    return copt_cl.CreateContext(NULL, 1, &only, NULL, NULL, NULL);
}

static cl_mem new_buffer(cl_context context) {
    return copt_cl.CreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, counting(COUNT, 0), NULL);
}

static affine new_work(cl_context context, int32_t a) {
    return (affine){1, COUNT, COUNT, a, new_buffer(context), .y = new_buffer(context)};
}

static copt_device_order on(cl_command_queue queue, const cl_event *after, cl_event *done) {
    return (copt_device_order){COPT_ORDER_QUEUE,    0,           queue, after != NULL,
                               (const void *)after, (void *)done};
}

static void expect_right(cl_command_queue queue, affine work, cl_event done) {
    int32_t *y = counting(COUNT, 0);
    cr_assert_eq(copt_cl.EnqueueReadBuffer(queue, work.y, CL_TRUE, 0, BYTES, y, 1, &done, NULL), 0);
    cr_expect_eq(affine_errors(work, counting(COUNT, 0), y, 0), 0);
}

static void *loader_function(const char *name) {
    return dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name);
}

static cl_event new_gate(cl_context context) {
    return ((__typeof__(clCreateUserEvent) *)loader_function("clCreateUserEvent"))(context, NULL);
}

static void open_gate(cl_event gate) {
    ((__typeof__(clSetUserEventStatus) *)loader_function("clSetUserEventStatus"))(gate,
                                                                                  CL_COMPLETE);
}

static bool is_complete(cl_event event) {
    cl_int state = 0;
    copt_cl.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state == CL_COMPLETE;
}

Test(queue, pending_calls_on_several_queues_wait_and_share_no_scratch) {
    enum { QUEUES = 3, CALLS = 9 };
    cl_context context = new_context();
    cl_command_queue queues[QUEUES];
    for (int i = 0; i < QUEUES; i++) {
        queues[i] = copt_cl.CreateCommandQueue(
            context, device(), i ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    }
    cl_event gate = new_gate(context);
    affine works[CALLS];
    cl_event done[CALLS];
    for (int i = 0; i < CALLS; i++) {
        works[i] = new_work(context, i);
        cr_assert_eq(affine_run(works[i], on(queues[i % QUEUES], &gate, &done[i])), 0);
        cr_expect(!is_complete(done[i]));
    }
    copt_cl_site *site = copt_cl_site_enter(context, device());
    cr_expect_eq(site->pooled_bytes, 2 * BYTES * (CALLS / QUEUES + QUEUES - 1),
                 "a temporary and scratch for each unordered call, and for each ordered queue");
    open_gate(gate);
    for (int i = 0; i < CALLS; i++) {
        expect_right(queues[i % QUEUES], works[i], done[i]);
    }
}

Test(queue, a_call_with_nothing_to_do_still_gives_an_event) {
    cl_context context = new_context();
    cl_command_queue queue = copt_cl.CreateCommandQueue(context, device(), 0, NULL);
    cl_event gate = new_gate(context);
    cl_event done = NULL;
    cr_assert_eq(affine_run((affine){0}, on(queue, &gate, &done)), 0);
    cr_expect(!is_complete(done));
    open_gate(gate);
    cr_expect_eq(copt_cl.WaitForEvents(1, &done), CL_SUCCESS);
}

Test(queue, a_short_or_foreign_buffer_or_no_queue_is_refused) {
    cl_context context = new_context();
    cl_command_queue queue = copt_cl.CreateCommandQueue(context, device(), 0, NULL);
    affine work = new_work(context, 2);
    cr_expect_eq(affine_run(work, on(NULL, NULL, NULL)), COPT_ERROR_NO_DEVICE);
    work.columns++;
    cr_expect_eq(affine_run(work, on(queue, NULL, NULL)), COPT_ERROR_RANGE);
    work.columns--;
    work.y = new_buffer(new_context());
    cr_expect_eq(affine_run(work, on(queue, NULL, NULL)), COPT_ERROR_POINTER);
}

Test(queue, only_the_latest_contexts_are_kept) {
    copt_cl_site *site = NULL;
    for (int i = 0; i < 40; i++) {
        site = copt_cl_site_enter(new_context(), device());
        copt_cl_site_leave(site);
    }
    int kept = 0;
    for (; site; site = site->next) {
        kept++;
    }
    cr_expect_eq(kept, 16);
}
