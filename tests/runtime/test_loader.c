#include "runtime/opencl/api.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static cl_int split_in_place(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    (void)room;
    (void)platforms;
    char *rest = getenv("OCL_ICD_FILENAMES");
    while (rest) {
        strsep(&rest, ":");
    }
    *count = 0;
    return CL_SUCCESS;
}

Test(loader, leaves_the_whole_list_of_drivers_to_child_processes) {
    if (!copt_cl_open()) {
        cr_skip_test("no OpenCL loader");
    }
    setenv("OCL_ICD_FILENAMES", "first.so:second.so:third.so", 1);
    copt_cl.GetPlatformIDs = split_in_place;
    cr_assert_eq(copt_cl_device_count(), 0);
    cr_assert_str_eq(getenv("OCL_ICD_FILENAMES"), "first.so:second.so:third.so");
}
