#include "runtime/opencl/cache.h"
#include "runtime/opencl/site.h"
#include "tests/runtime/opencl/fixture.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utime.h>

TestSuite(cache, .init = device_set_up, .fini = workspace_leave);

static const unsigned char BINARY[] = "a driver's binary";

static bool is_cached(uint64_t key) {
    size_t size = 0;
    unsigned char *binary = copt_cl_cache_load(key, &size);
    bool found = binary != NULL;
    free(binary);
    return found;
}

Test(cache, a_truncated_damaged_or_foreign_file_is_a_miss) {
    const char *path = "cache/opencl/0000000000000001.bin";
    copt_cl_cache_save(1, BINARY, sizeof BINARY);
    cr_expect(is_cached(1));
    cr_assert_eq(link(path, "cache/opencl/0000000000000002.bin"), 0);
    cr_expect(!is_cached(2));
    off_t size = (off_t)workspace_read(path).size;
    cr_assert_eq(truncate(path, size - 3), 0);
    cr_expect(!is_cached(1));
    cr_assert_eq(truncate(path, size), 0);
    cr_expect(!is_cached(1));
}

Test(cache, old_files_go_when_it_is_full) {
    copt_cl_cache_save(1, BINARY, sizeof BINARY);
    const char *path = "cache/opencl/0000000000000001.bin";
    cr_assert_eq(truncate(path, 300 << 20) | utime(path, &(struct utimbuf){1, 1}), 0);
    copt_cl_cache_save(2, BINARY, sizeof BINARY);
    cr_expect(access(path, F_OK) != 0 && is_cached(2));
}

static int run_afresh(void) {
    copt_cl_drop_programs(copt_cl_own_site(COPT_CL_DEFAULT_DEVICE));
    return affine_from_host((affine){1, 4, 4, 2, counting(4, 0), .y = counting(4, 0)});
}

Test(cache, a_program_is_built_from_source_only_while_its_binary_is_of_no_use) {
    cr_assert_eq(run_afresh(), 0);
    glob_t files;
    cr_assert(glob("cache/opencl/*", 0, NULL, &files) == 0 && files.gl_pathc == 1);
    uint64_t key = strtoull(strrchr(files.gl_pathv[0], '/') + 1, NULL, 16);
    globfree(&files);
    copt_cl_cache_save(key, BINARY, sizeof BINARY);
    cr_expect_eq(run_afresh(), 0);
    copt_cl.CreateProgramWithSource = NULL;
    cr_expect_eq(run_afresh(), 0);
}
