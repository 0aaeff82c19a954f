#include "base/process.h"
#include "tests/libcopt/kernels.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <locale.h>
#include <stdlib.h>

TestSuite(locale, .init = workspace_enter, .fini = workspace_leave);

/* Few systems have such a locale installed, so the test compiles its own. */
static void use_a_decimal_comma(void) {
    arena *a = workspace_arena();
    workspace_write("comma.txt", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\n"
                                 "grouping 3;3\nEND LC_NUMERIC\n");
    const char *const argv[] = {"localedef", "-c", "-i", "comma.txt", "./comma", NULL};
    diag d = diag_new(a);
    process_result result;
    process_run(a, argv, (bytes){"", 0}, &result, &d);
    setenv("LOCPATH", ".", 1);
    if (!setlocale(LC_NUMERIC, "comma")) {
        cr_skip_test("localedef or its character maps are not installed");
    }
    cr_assert_str_eq(localeconv()->decimal_point, ",");
}

Test(locale, a_decimal_comma_in_the_host_program_changes_no_literal) {
    use_a_decimal_comma();
    copt_options options = test_options();
    copt_kernel *kernel = copt_compile(row_spec("a[i] * 0.25 + b[i] * 1.5e0"), &options);
    cr_expect_eq(row_result(expect_tier(kernel, true)), 8.25F);
    cr_expect_str_eq(localeconv()->decimal_point, ",");
}
