#include "tests/support/generated.h"

#include "base/process.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *generated_open(const char *spec_text) {
    arena *a = workspace_arena();
    workspace_write("k.yaml", spec_text);
    setenv("COPT_CACHE_DIR", "cache", 1);
    const char *program = COPT_BUILD_DIR "/bin/copt-gen";
    const char *const argv[] = {program, "k.yaml", "--no-tune", "--shared", "--threads", "2", NULL};
    diag d = diag_new(a);
    process_result result;
    cr_assert(process_run(a, argv, (bytes){"", 0}, &result, &d), "%s", d.error.data);
    const char *errors = (const char *)result.errors.data;
    cr_assert(result.status == 0 && !(errors && strstr(errors, "BUG IN COPT")), "%s", errors);
    void *handle = dlopen("./copt-out/libk.so", RTLD_NOW);
    cr_assert_not_null(handle);
    return handle;
}
