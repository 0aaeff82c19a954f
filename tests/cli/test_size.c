/* How large a library may become. */
#include "tests/cli/command.h"

enum { MOST_BYTES = 100000 };

TestSuite(size, .init = command_set_up, .fini = workspace_leave, .timeout = 300);

static const char MATMUL[] = COPT_SOURCE_DIR "/specs/matmul.yaml";

#ifdef __x86_64__
static const char WIDEST[] = "sapphirerapids";
#else
static const char WIDEST[] = "neoverse-v2";
#endif

Test(size, one_shape_of_matmul_with_its_general_and_portable_kernels_is_under_100_kb) {
    workspace_write("one shape", "copt-profile 1\nmatmul 1 1 M=128 N=3072 K=768\n");
    expect_status(0, COPT(MATMUL, "--profile", "one shape", "--target", WIDEST, "--threads", "8",
                          "--no-tune"));
    cr_expect_lt(workspace_read("copt-out/libmatmul.a").size, MOST_BYTES);
}

Test(size, a_fixed_matmul_with_ragged_edges_leaves_room_for_the_largest_choice) {
    expect_status(0, COPT(MATMUL, "--set", "M=250", "--set", "N=517", "--set", "K=333", "--target",
                          WIDEST, "--threads", "8", "--no-tune"));
    cr_expect_lt(workspace_read("copt-out/libmatmul.a").size + (32 << 10), MOST_BYTES);
}

Test(size, the_search_passes_over_code_beyond_the_limit_unless_the_first_guess_needs_as_much) {
    /* n is the size of the code, and more of it is faster. */
    write_template("mine/large.lua", "{ 20000, 22000, 200000 }",
                   "static const char filler[$n] = {1}; volatile int at = 0;"
                   "while (at < 3000000 / ($n - 19990)) at += filler[at < 0];" RIGHT_BODY);
    expect_status(0, RUN("sed", "-i", "s/^return {/& code_limit = 10000,/", "mine/large.lua"));
    decline_built_in_templates("mine");
    ran result = expect_status(0, COPT("fixed.yaml", "--templates", "mine", "--budget", "200"));
    expect_text(result.output, "large n=22000");
    expect_no_text(result.errors, "warning");
}
