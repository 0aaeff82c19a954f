/* What one run leaves for the next: the cache and the lock. */
#include "base/file.h"
#include "tests/cli/command.h"

#include <stdio.h>
#include <stdlib.h>

TestSuite(repeat, .init = command_set_up, .fini = workspace_leave);

static const char *text_of(const char *path) {
    return workspace_read(path).data;
}

/* Tunes with one right template that has few points, so that the search ends by itself. */
static ran tune(const char *folder) {
    return expect_status(0, COPT("fixed.yaml", "--templates", "one", "--threads", "3", "--budget",
                                 "600", "--lock", "my.lock", "-o", folder));
}

static void set_up_one_template(const char *values) {
    write_template("one/few.lua", values, "volatile int mark = $n; (void)mark;" RIGHT_BODY);
    decline_built_in_templates("one");
}

Test(repeat, a_second_run_compiles_nothing_and_gives_the_same_bytes) {
    set_up_one_template("{ 1, 2, 3 }");
    ran first = tune("first");
    expect_text(first.errors, "after 3 trials");
    expect_text(first.output, "x plain loops");
    cr_assert_eq(remove("my.lock"), 0);
    setenv("COPT_CLANG", "false", 1);
    ran second = tune("second");
    expect_no_text(second.errors, "trials");
    expect_text(second.output, "(tuned)");
    expect_same_file("first/libfixed.a", "second/libfixed.a");
    expect_same_file("first/fixed.lock", "second/fixed.lock");
}

Test(repeat, other_tuning_data_is_tuned_for_anew) {
    set_up_one_template("{ 1, 2, 3 }");
    tune("first");
    cr_assert_eq(remove("my.lock"), 0);
    workspace_write("fixed.yaml", arena_format(workspace_arena(), "%stune: {data: {A: 0.5}}\n",
                                               text_of("fixed.yaml")));
    expect_text(tune("second").errors, "after 3 trials");
}

Test(repeat, a_lock_gives_the_same_bytes_with_no_cache_and_decides_the_threads) {
    set_up_one_template("{ 1, 2, 3 }");
    tune("first");
    setenv("COPT_CACHE_DIR", "another cache", 1);
    ran result = expect_status(
        0, COPT("fixed.yaml", "--templates", "one", "--no-tune", "--lock", "my.lock"));
    expect_text(result.output, "(from the lock)");
    expect_same_file("first/libfixed.a", "copt-out/libfixed.a");
    expect_same_file("first/fixed.h", "copt-out/fixed.h");
    expect_same_file("my.lock", "copt-out/fixed.lock");
}

Test(repeat, a_stale_entry_is_named_and_kept_until_it_is_tuned_again) {
    set_up_one_template("{ 1 }");
    tune("first");
    set_up_one_template("{ 2 }");
    ran result = expect_status(
        0, COPT("fixed.yaml", "--templates", "one", "--no-tune", "--lock", "my.lock"));
    expect_text(result.errors, "is stale: template few has changed");
    expect_text(result.output, "few n=2");
    expect_text(text_of("my.lock"), "n=1");
    tune("second");
    expect_no_text(text_of("my.lock"), "n=1");
}

Test(repeat, a_lock_keeps_the_entries_of_other_thread_counts) {
    expect_status(0, COPT("fixed.yaml", "--no-tune", "--threads", "1", "--lock", "my.lock"));
    expect_status(0, COPT("fixed.yaml", "--no-tune", "--threads", "5", "--lock", "my.lock"));
    expect_text(text_of("my.lock"), "threads: 1\n");
    expect_text(text_of("my.lock"), "threads: 5\n");
    expect_no_text(text_of("copt-out/fixed.lock"), "threads: 1\n");
}

Test(repeat, a_foreign_lock_is_refused_and_left_alone) {
    const char *before = text_of("scale.yaml");
    expect_text(expect_status(1, COPT("fixed.yaml", "--lock", "scale.yaml")).errors,
                "not a copt lock");
    cr_expect_str_eq(text_of("scale.yaml"), before);
    cr_expect_not(file_exists("copt-out"));
}

Test(repeat, a_damaged_cache_is_named_and_left_alone) {
    workspace_write("cache/copt.db", "These words are not a database.");
    expect_text(expect_status(0, COPT("fixed.yaml", "--no-tune")).errors, "cannot use the cache");
    cr_expect_str_eq(text_of("cache/copt.db"), "These words are not a database.");
    cr_expect(file_exists("copt-out/libfixed.a"));
}

Test(repeat, a_larger_budget_resumes_a_search_that_ran_out) {
    set_up_one_template("{ 1, 2, 3 }");
    ran brief = expect_status(
        0, COPT("fixed.yaml", "--templates", "one", "--threads", "3", "--budget", "0.001"));
    expect_text(brief.output, "untimed");
    expect_text(tune("second").errors, "after 3 trials");
}

Test(repeat, an_interrupt_ships_the_best_so_far) {
    /* The output folder appears once the handler is in place, just before the search. */
    const char *script = "(until [ -d copt-out ]; do sleep 0.05; done; sleep 1; kill -INT $$) "
                         ">/dev/null 2>&1 & exec \"$0\" scale.yaml --budget 100000";
    ran result = RUN("sh", "-c", script, COPT_GEN);
    expect_text(expect_status(0, result).errors, "interrupted");
    cr_expect(file_exists("copt-out/libscale.a"));
}
