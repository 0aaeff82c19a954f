/* The lock as the way to ship, and one library for several kinds of CPU. */
#include "base/file.h"
#include "gen/compile/target.h"
#include "tests/cli/command.h"

#include <stdlib.h>
#include <string.h>

TestSuite(shipping, .init = command_set_up, .fini = workspace_leave);

static const char *text_of(const char *path) {
    return workspace_read(path).data;
}

/* Stands for tuning on a machine with that many cores. */
static void make_timed_lock(const char *path, const char *target_name, const char *threads) {
    expect_status(0, COPT("fixed.yaml", "--no-tune", "--target", target_name, "--threads", threads,
                          "--lock", path, "-o", "unused"));
    expect_status(0, RUN("sed", "-i", "s/timed: false/timed: true/", path));
}

Test(shipping, strict_names_all_that_the_lock_lacks_and_writes_nothing) {
    expect_status(0, COPT("fixed.yaml", "--no-tune", "--lock", "my.lock", "-o", "unused"));
    const char *before = text_of("my.lock");
    ran result = expect_status(
        1, COPT("fixed.yaml", "scale.yaml", "--name", "both", "--strict", "--lock", "my.lock"));
    expect_text(strstr(result.errors, "fixed for "), "is untimed");
    expect_text(strstr(result.errors, "scale general for "), "no entry");
    cr_expect_not(file_exists("copt-out"));
    cr_expect_str_eq(text_of("my.lock"), before);
    expect_status(2, COPT("fixed.yaml", "--strict"));
}

Test(shipping, a_budget_that_leaves_an_entry_untimed_says_so) {
    ran result = expect_status(0, COPT("fixed.yaml", "--budget", "0.001"));
    expect_text(result.errors, "the budget ended before it was timed");
}

Test(shipping, strict_refuses_a_stale_entry_and_a_choice_that_cannot_be_built) {
    make_timed_lock("my.lock", "native", "1");
    expect_status(
        0, RUN("sh", "-c", "sed 's/parameters: \".*/parameters: \"x=1\"/' my.lock > bad.lock"));
    ran edited = expect_status(1, COPT("fixed.yaml", "--strict", "--lock", "bad.lock"));
    expect_text(edited.errors, "--strict takes no other");
    expect_no_text(edited.errors, ".lua:");
    expect_status(0, RUN("sed", "-i", "s/40/48/g", "fixed.yaml"));
    expect_text(expect_status(1, COPT("fixed.yaml", "--strict", "--lock", "my.lock")).errors,
                "stale: the kernel has changed");
    cr_expect_not(file_exists("copt-out/libfixed.a"));
}

Test(shipping, a_stale_entry_is_where_the_next_search_starts) {
    const char *body =
        "_Static_assert($n == 1 || $n == 177, \"\"); volatile int mark = $n;" RIGHT_BODY;
    write_template("mine/few.lua", "{ 177 }", body);
    decline_built_in_templates("mine");
    expect_status(0, COPT("fixed.yaml", "--templates", "mine", "--no-tune", "--lock", "my.lock"));
    /* No move from the guess, which fails, could find the one right value among so many. */
    write_template("mine/few.lua",
                   "(function() local t = {} for i = 2, 200 do t[i - 1] = i end "
                   "return t end)()",
                   body);
    ran result = expect_status(
        0, COPT("fixed.yaml", "--templates", "mine", "--budget", "600", "--lock", "my.lock"));
    expect_text(result.errors, "is stale: template few has changed");
    expect_text(result.output, "few n=177");
    expect_text(text_of("my.lock"), "revision: 1");
}

Test(shipping, merges_that_run_at_once_lose_nothing) {
    make_timed_lock("1.lock", "native", "1");
    const char *script = "for n in $(seq 2 13); do sed \"s/threads: 1/threads: $n/\" 1.lock > "
                         "$n.lock; done; for n in $(seq 13); do \"$0\" --merge $n.lock --lock "
                         "raced.lock & done; wait; \"$0\" --merge [0-9]*.lock --lock calm.lock";
    expect_status(0, RUN("sh", "-c", script, COPT_GEN));
    expect_text(text_of("raced.lock"), "threads: 13\n");
    expect_same_file("raced.lock", "calm.lock");
}

Test(shipping, runs_that_write_one_lock_at_once_lose_nothing) {
    expect_status(0, COPT("scale.yaml", "--no-tune"));
    const char *script =
        "for n in 3 4 5; do \"$0\" scale.yaml --no-tune --threads $n -o $n --lock "
        "raced.lock & done; wait; \"$0\" --merge [345]/scale.lock --lock calm.lock";
    expect_status(0, RUN("sh", "-c", script, COPT_GEN));
    expect_same_file("raced.lock", "calm.lock");
}

Test(shipping, a_faulty_merge_changes_nothing) {
    workspace_write("newer.lock", "copt-lock: 999\n");
    workspace_write("empty.lock", "");
    expect_text(expect_status(1, COPT("--merge", "empty.lock", "--lock", "newer.lock")).errors,
                "needs a newer copt");
    cr_expect_str_eq(text_of("newer.lock"), "copt-lock: 999\n");
    expect_status(1, COPT("--merge", "fixed.yaml", "--lock", "out.lock"));
    expect_status(1, COPT("--merge", "missing.lock", "--lock", "out.lock"));
    expect_status(2, COPT("--merge", "empty.lock"));
    cr_expect_not(file_exists("out.lock"));
}

#ifdef __x86_64__
Test(shipping, merged_locks_give_the_same_bytes_on_another_host) {
    make_timed_lock("amd.lock", "znver3", "16");
    make_timed_lock("intel.lock", "skylake", "6");
    expect_status(0, COPT("--merge", "amd.lock", "intel.lock", "--lock", "both.lock"));
    ran result = expect_status(
        0, COPT("fixed.yaml", "--target", "znver3,skylake", "--strict", "--lock", "both.lock"));
    expect_no_text(result.output, "guess");
    expect_text(text_of("copt-out/fixed.lock"), "target: znver3\n    threads: 16\n");
    expect_text(text_of("copt-out/fixed.lock"), "target: skylake\n    threads: 6\n");

    /* Another folder, cache, core count, set of CPU features and size of caches. */
    workspace_write("else where/renamed.yaml", text_of("fixed.yaml"));
    setenv("COPT_CACHE_DIR", "another cache", 1);
    setenv("COPT_CPU", "x86-64", 1);
    setenv("HWLOC_SYNTHETIC", "l3:1(size=1MB) l2:1(size=64kB) l1d:1(size=8kB) core:1 pu:1", 1);
    const char *script =
        "cd 'else where' && taskset -c $(taskset -pc $$ | grep -o '[0-9]*$') \"$0\" "
        "renamed.yaml --target znver3,skylake --no-tune --lock ../both.lock -o .";
    expect_status(0, RUN("sh", "-c", script, COPT_GEN));
    expect_same_file("copt-out/libfixed.a", "else where/libfixed.a");
    expect_same_file("copt-out/fixed.h", "else where/fixed.h");
}

Test(shipping, an_entry_timed_for_other_machines_is_tuned_again_on_one_of_them) {
    diag d = diag_new(workspace_arena());
    if (!target_runs_here(target_resolve(workspace_arena(), "x86-64-v3", &d))) {
        cr_skip_test("this machine lacks AVX2");
    }
    write_template("mine/few.lua", "{ 1 }", RIGHT_BODY);
    decline_built_in_templates("mine");
    const char *const tune[] = {COPT_GEN,   "fixed.yaml", "--templates", "mine",
                                "--budget", "600",        "--target",    "x86-64-v2,x86-64-v3",
                                "--lock",   "my.lock",    NULL};
    expect_status(0, run_program(tune));
    expect_text(text_of("my.lock"), "borrowed: true");
    setenv("COPT_CPU", "x86-64-v2", 1);
    expect_text(expect_status(0, run_program(tune)).output, "x86-64-v3 (from the lock)");
    expect_no_text(text_of("my.lock"), "borrowed");
}

Test(shipping, each_cpu_gets_its_own_kernel_whatever_the_order_of_targets) {
    if (RUN("sh", "-c", "command -v qemu-x86_64").status != 0) {
        cr_skip_test("qemu-x86_64 is not installed");
    }
    static const struct {
        const char *cpu, *cap, *chosen;
    } cases[] = {
        {"core2duo", "", "x86-64"},
        {"Nehalem", "", "x86-64-v2"},
        {"SandyBridge", "", "x86-64-v2"},
        {"Haswell", "", "haswell"},
        {"Skylake-Client", "", "skylake"},
        {"Broadwell", "", "skylake"},
        {"EPYC-Milan", "", "znver3"},
        {"EPYC-Rome", "", "znver3"},
        {"Dhyana", "", "x86-64-v3"},
        {"Haswell,-xsave", "", "x86-64-v2"},
        {"Haswell,-avx", "", "x86-64-v2"},
        {"Haswell,-fma", "", "x86-64-v2"},
        {"EPYC-Milan", "x86-64-v3", "x86-64-v3"},
        {"EPYC-Milan", "x86-64-v2", "x86-64-v2"},
        {"Nehalem", "x86-64-v4", "x86-64-v2"},
    };
    expect_status(0, COPT("scale.yaml", "--no-tune", "--target",
                          "x86-64-v2,x86-64-v3,skylake,znver3,haswell,x86-64-v4", "-o", "."));
    workspace_write("main.c", "#include \"scale.h\"\n#include <stdio.h>\n"
                              "int main(void) { float x[99] = {[98] = 3}, y[99];\n"
                              "  printf(\"<%s\", scale_variant(99));\n"
                              "  return scale(99, x, y) || y[98] != 6; }\n");
    expect_status(0, RUN("gcc", "main.c", "libscale.a", "-lm", "-lpthread"));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        setenv("COPT_CPU", cases[i].cap, 1);
        ran result = expect_status(0, RUN("qemu-x86_64", "-cpu", cases[i].cpu, "./a.out"));
        expect_text(result.output, arena_format(workspace_arena(), "<%s general", cases[i].chosen));
    }
}
#endif
