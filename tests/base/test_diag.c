#include "base/diag.h"

#include <criterion/criterion.h>
#include <string.h>

static void expect_error(const char *content, int line, int column, const char *expected) {
    arena *a = arena_create();
    diag d = diag_new(a);
    source file = {"a.yaml", content};
    cr_assert_not(diag_fail_at(&d, (position){&file, line, column}, "bad"));
    cr_assert_eq(d.fault, FAULT_INPUT);
    cr_assert_str_eq(d.error.data, expected);
    arena_destroy(a);
}

Test(diag, the_caret_counts_characters_and_follows_tabs) {
    expect_error("one\r\n\té = x\r\n", 2, 6, "a.yaml:2:6: error: bad\n\té = x\n\t    ^\n");
}

Test(diag, a_place_past_the_end_is_still_named) {
    expect_error("ab", 1, 9, "a.yaml:1:9: error: bad\nab\n  ^\n");
    expect_error("ab", 7, 1, "a.yaml:7:1: error: bad\n");
}

Test(diag, control_characters_do_not_reach_the_terminal) {
    expect_error("\033[2Jx", 1, 5, "a.yaml:1:5: error: bad\n?[2Jx\n    ^\n");
}

Test(diag, only_the_part_of_a_long_line_near_the_caret_is_quoted) {
    arena *a = arena_create();
    diag d = diag_new(a);
    source file = {"a.yaml", arena_format(a, "%05000dX%05000d", 0, 0)};
    diag_fail_at(&d, (position){&file, 1, 5001}, "bad");
    const char *quoted = strchr(d.error.data, '\n') + 1, *margin = strchr(quoted, '\n') + 1;
    cr_assert_lt(d.error.size, 500);
    cr_assert_eq(quoted[strcspn(margin, "^")], 'X');
    arena_destroy(a);
}

Test(diag, the_first_failure_stays_and_warnings_add_up) {
    arena *a = arena_create();
    diag d = diag_new(a);
    diag_warn_at(&d, (position){0}, "one");
    diag_warn_at(&d, (position){0}, "two");
    cr_assert_eq(d.fault, FAULT_NONE);
    diag_fail(&d, FAULT_USAGE, "first");
    diag_fail(&d, FAULT_INTERNAL, "second");
    cr_assert_eq(d.fault, FAULT_USAGE);
    cr_assert_str_eq(d.error.data, "error: first\n");
    cr_assert_str_eq(d.warnings.data, "warning: one\nwarning: two\n");
    arena_destroy(a);
}
