/* Deliberately wrong templates must never reach a library. */
#include "base/file.h"
#include "tests/cli/command.h"

TestSuite(trust, .init = command_set_up, .fini = workspace_leave);

#define LOOPS(terms, b_place, store)                                                               \
    "for (int m = 0; m < 12; m++) for (int n = 0; n < 12; n++) { f32 s = 0;"                       \
    " for (int k = 0; k < " terms "; k++) s += a[m * 40 + k] * b[" b_place "]; " store " }"
#define STORE "c[m * 12 + n] = s;"

static void expect_rejected(const char *body, const char *deed) {
    write_template("mine/wrong.lua", "{ 7 }", body);
    ran result = expect_status(0, COPT("fixed.yaml", "--templates", "mine", "--no-tune"));
    expect_text(result.errors,
                arena_format(workspace_arena(), "warning: template wrong (n=7) %s", deed));
    expect_no_text(result.errors, "BUG");
    expect_no_text(workspace_read("copt-out/fixed.lock").data, "wrong");
}

Test(trust, a_right_template_of_the_user_is_used) {
    write_template("mine/right.lua", "{ 7 }", LOOPS("40", "k * 12 + n", STORE));
    ran result = expect_status(0, COPT("fixed.yaml", "--templates", "mine", "--no-tune"));
    expect_no_text(result.errors, "warning");
    expect_text(result.output, "right n=7");
}

Test(trust, rejects_a_dropped_last_term) {
    expect_rejected(LOOPS("39", "k * 12 + n", STORE), "gives a wrong result");
}

Test(trust, rejects_a_swapped_stride) {
    expect_rejected(LOOPS("40", "n * 40 + k", STORE), "gives a wrong result");
}

Test(trust, rejects_a_write_past_the_end) {
    expect_rejected(RIGHT_BODY " c[144] = 0;", "");
}

Test(trust, rejects_an_unwritten_corner) {
    expect_rejected(LOOPS("40", "k * 12 + n", "if (m + n < 22) " STORE), "gives a wrong result");
}

Test(trust, rejects_a_crash) {
    expect_rejected(RIGHT_BODY " __builtin_trap();", "crashes");
}

Test(trust, rejects_a_hang) {
    expect_rejected("for (volatile int spin = 1; spin;) {}", "hangs");
}

Test(trust, rejects_what_does_not_compile) {
    expect_rejected("not C", "does not compile");
}

Test(trust, a_search_does_not_crown_a_fast_wrong_candidate) {
    write_template("mine/lazy.lua", "{ 1, 2 }", "c[0] = $n;");
    ran result = expect_status(0, COPT("fixed.yaml", "--templates", "mine", "--budget", "1"));
    expect_text(result.errors, "template lazy (n=1) gives a wrong result");
    expect_no_text(workspace_read("copt-out/fixed.lock").data, "lazy");
}

Test(trust, fails_and_keeps_the_old_library_if_nothing_passes) {
    write_template("mine/plain.lua", "{ 7 }", "c[0] = 0;");
    workspace_write("int.yaml", "name: fixed\ninputs:\n  a: i32[4]\n  b: i32[4]\n"
                                "outputs:\n  c: i32[4]\ncompute: c[i] = a[i] + b[i]\n");
    /* Replaces every built-in template with the wrong one. */
    expect_status(0, RUN("sh", "-c",
                         "for t in \"$0\"/*.lua; do cp -n mine/plain.lua mine/${t##*/}; done; true",
                         BUILT_IN_TEMPLATES));
    workspace_write("copt-out/libfixed.a", "old");
    ran result = expect_status(1, COPT("int.yaml", "--templates", "mine", "--no-tune"));
    expect_text(result.errors, "no template gives a right kernel");
    cr_expect_str_eq(workspace_read("copt-out/libfixed.a").data, "old");
    cr_expect_not(file_exists("copt-out/fixed.h"));
}
