#include "runtime/opencl/site.h"
#include "tests/runtime/opencl/fixture.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

TestSuite(host, .init = device_set_up, .fini = workspace_leave);

static affine filled(int64_t rows, int64_t columns, int64_t stride) {
    return (affine){
        rows, columns, stride, 3, counting(rows * stride, 5), .y = counting(rows * stride, -7)};
}

static void expect_right(affine work) {
    cr_expect_eq(affine_from_host(work), 0);
    cr_expect_eq(affine_errors(work, work.x, work.y, -7), 0);
}

static size_t pooled_bytes(void) {
    return copt_cl_own_site(COPT_CL_DEFAULT_DEVICE)->pooled_bytes;
}

Test(host, arrays_longer_than_the_staging_ring_keep_their_gaps) {
    pretend_own_memory();
    expect_right(filled(5003, 997, 1009));
    expect_right(filled(2, 1200007, 1200011));
    expect_right(filled(1, 1, 1));
}

Test(host, an_unmapped_gap_is_not_touched) {
    int64_t page = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, 6 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_eq(mprotect(memory + page, page, PROT_NONE) |
                     mprotect(memory + (4 * page), page, PROT_NONE),
                 0);
    affine work = {2, page / 4, page / 2, 3, memory, .y = memory + (3 * page)};
    cr_expect_eq(affine_from_host(work), 0);
    cr_expect_eq(((int32_t *)work.y)[work.stride + work.columns - 1], 1);
}

Test(host, dense_arrays_are_not_copied_where_memory_is_shared) {
    cl_device_id device = copt_cl_own_site(COPT_CL_DEFAULT_DEVICE)->device;
    if (!copt_cl_number(device, CL_DEVICE_HOST_UNIFIED_MEMORY)) {
        cr_skip_test("the device has its own memory");
    }
    expect_right(filled(10, 100, 100));
    cr_expect_eq(pooled_bytes(), 2 * 4000, "only the temporary and the scratch");
}

Test(host, buffers_are_used_again_and_stay_under_the_cap) {
    setenv("COPT_DEVICE_MEMORY", "1", 1);
    pretend_own_memory();
    expect_right(filled(10, 100, 100));
    expect_right(filled(10, 100, 100));
    cr_expect_eq(pooled_bytes(), 4 * 4000);
    for (int rows = 50; rows < 66; rows += 5) {
        expect_right(filled(rows, 1000, 1000));
        cr_expect_leq(pooled_bytes(), 1 << 20);
    }
    affine large = filled(66, 1000, 1000);
    cr_expect_eq(affine_from_host(large), COPT_ERROR_MEMORY);
    cr_expect_eq(((int32_t *)large.y)[0], -7);
}

static void *call_repeatedly(void *work) {
    int status = 0;
    for (int i = 0; i < 20; i++) {
        status |= affine_from_host(*(affine *)work);
    }
    return status ? NULL : work;
}

Test(host, many_threads_call_at_once) {
    enum { THREADS = 8 };
    pretend_own_memory();
    affine works[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        works[i] = filled(7, 100 + i, 120);
        works[i].a = i;
        cr_assert_eq(pthread_create(&threads[i], NULL, call_repeatedly, &works[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        cr_expect(result && affine_errors(works[i], works[i].x, works[i].y, -7) == 0);
    }
}

Test(host, a_failing_build_or_an_unfit_work_group_touches_nothing) {
    affine work = filled(2, 8, 8);
    work.work_group = 1 << 20;
    cr_expect_eq(affine_from_host(work), COPT_ERROR_NO_DEVICE);
    work.work_group = 0;
    work.source = "no OpenCL";
    cr_expect_eq(affine_from_host(work), COPT_ERROR_NO_DEVICE);
    cr_expect_arr_eq(work.y, counting(16, -7), 64);
}

static cl_int failed_wait(cl_uint count, const cl_event *events) {
    return count > 0 && events ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_INVALID_VALUE;
}

Test(host, a_device_that_fails_midway_has_its_own_status) {
    __typeof__(clWaitForEvents) *real_wait = copt_cl.WaitForEvents;
    copt_cl.WaitForEvents = failed_wait;
    cr_expect_eq(affine_from_host(filled(2, 8, 8)), COPT_ERROR_DEVICE);
    cr_expect_eq(affine_from_host(filled(2, 8, 9)), COPT_ERROR_DEVICE);
    copt_cl.WaitForEvents = real_wait;
    expect_right(filled(2, 8, 9));
}
