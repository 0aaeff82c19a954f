#include "runtime/opencl/api.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* setenv would put the variable elsewhere, so it takes the place of the longest first one. */
Test(loader, mends_a_list_that_the_program_had_its_loader_split) {
    static const char start[] = "OCL_ICD_FILENAMES=first.so:second.so:";
    unsetenv("OCL_ICD_FILENAMES");
    char *longest = environ[0];
    for (char **variable = environ; *variable; variable++) {
        longest = strlen(*variable) > strlen(longest) ? *variable : longest;
    }
    if (!copt_cl_open() || strlen(longest) < sizeof start) {
        cr_skip_test("no OpenCL loader, or no long variable");
    }
    memset(longest, 'x', strlen(longest));
    memcpy(longest, start, sizeof start - 1);
    size_t length = strlen(longest);
    cl_uint count = 0;
    split_in_place(0, NULL, &count);
    copt_cl.GetPlatformIDs = split_in_place;
    cr_assert_eq(copt_cl_device_count(), 0);
    cr_assert(strlen(longest) == length && strncmp(longest, start, strlen(start)) == 0);
}
