/* Kernels for a CPU that this is not are verified under qemu. */
#include "base/file.h"
#include "tests/cli/command.h"

#include <stdlib.h>

#ifdef __x86_64__
#define FOREIGN "aarch64"
#define PORTABLE "aarch64"
#define TARGET "neoverse-v2"
#else
#define FOREIGN "x86_64"
#define PORTABLE "x86-64"
#define TARGET "x86-64-v2"
#endif

TestSuite(emulation, .init = command_set_up, .fini = workspace_leave);

static void need_tools(void) {
    if (!file_exists(COPT_BUILD_DIR "/lib/copt/runtime/" FOREIGN) ||
        RUN("sh", "-c", "command -v qemu-" FOREIGN).status != 0) {
        cr_skip_test("qemu-user or the C library's headers for " FOREIGN " are not installed");
    }
}

Test(emulation, a_foreign_kernel_is_verified_once_and_the_lock_remembers) {
    need_tools();
    ran result = expect_status(0, COPT("scale.yaml", "--target", TARGET, "--lock", "my.lock"));
    expect_text(result.output, TARGET " (first guess, untimed; verified under qemu)");
    expect_no_text(result.errors, "warning");
    expect_no_text(workspace_read("my.lock").data, "verified: false");
    result = expect_status(0, COPT("scale.yaml", "--target", TARGET, "--lock", "my.lock"));
    expect_text(result.output, TARGET " (from the lock, untimed)");
}

Test(emulation, a_wrong_result_and_a_stray_access_are_caught) {
    need_tools();
    write_template("bad/off.lua", "{ 1 }", RIGHT_BODY "c[77] += 1;");
    write_template("bad/reads.lua", "{ 1 }", RIGHT_BODY "(void)((volatile const f32 *)a)[480];");
    write_template("bad/writes.lua", "{ 1 }", RIGHT_BODY "((f32 *)b)[5] = 9;");
    decline_built_in_templates("bad");
    ran result = expect_status(0, COPT("fixed.yaml", "--templates", "bad", "--target", PORTABLE));
    expect_text(result.errors, "template off (n=1) gives a wrong result");
    expect_text(result.errors, "under qemu-" FOREIGN ": crashed with SIGSEGV");
    expect_text(result.errors, "it changed the input B");
    expect_text(result.output, "verified under qemu)\n  plain");
}

Test(emulation, without_qemu_the_kernel_is_marked_unverified) {
    need_tools();
    setenv("PATH", "/nowhere", 1);
    ran result = expect_status(0, COPT("fixed.yaml", "--target", TARGET));
    expect_text(result.errors, "qemu-" FOREIGN " is not installed");
    expect_text(result.output, "UNVERIFIED");
    expect_no_text(workspace_read("copt-out/fixed.lock").data, "verified: true");
}
