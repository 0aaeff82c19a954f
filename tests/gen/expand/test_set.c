#include "tests/gen/expand/fixture.h"

#define FUNCTIONS "accepts = error, space = error, emit = error"

Test(set, lists_by_priority_and_lets_a_users_template_replace_a_built_in_one) {
    fixture *f = fixture_create();
    fixture_write(f, "built-in/cpu/a.lua",
                  "return { priority = 0, fallback = true, " FUNCTIONS "}");
    fixture_write(f, "built-in/cpu/b.lua", "return { priority = 5, " FUNCTIONS "}");
    fixture_write(f, "built-in/cpu/c.lua", "this is replaced");
    fixture_write(f, "user/cpu/c.lua", "return {" FUNCTIONS "}");
    cr_assert(fixture_open(f, NULL), "%s", f->diag.error.data);
    const template_info *list = NULL;
    cr_assert_eq(templates_list(f->set, &list), 3);
    cr_expect(strcmp(list[0].name, "c") == 0 && !list[0].built_in && list[0].priority == 100);
    cr_expect(strcmp(list[1].name, "b") == 0 && list[1].built_in && !list[1].fallback);
    cr_expect(list[2].fallback);

    const char *declined = NULL;
    cr_expect_not(template_accepts(f->arena, f->expansion, &list[1], &declined, &f->diag));
    cr_expect_eq(f->diag.fault, FAULT_INTERNAL);
    fixture_destroy(f);
}

Test(set, a_digest_covers_what_a_template_requires_and_nothing_else) {
    fixture *f = fixture_create();
    fixture_write(f, "user/a.lua", "require 'lib.near' return {" FUNCTIONS "}");
    fixture_write(f, "user/b.lua", "require 'lib.near' return {" FUNCTIONS "}");
    fixture_write(f, "user/c.lua", "return {" FUNCTIONS "}");
    fixture_write(f, "built-in/lib/near.lua", "return require 'lib.far'");
    fixture_write(f, "user/lib/far.lua", "return 1");
    cr_assert(fixture_open(f, NULL), "%s", f->diag.error.data);
    digest before[] = {f->template[0].text, f->template[1].text, f->template[2].text};
    fixture_write(f, "user/lib/far.lua", "return 2");
    cr_assert(fixture_open(f, NULL));
    cr_expect_not(digest_equal(before[0], f->template[0].text));
    cr_expect_not(digest_equal(before[1], f->template[1].text));
    cr_expect(digest_equal(before[2], f->template[2].text));
    fixture_destroy(f);
}

Test(set, refuses_a_faulty_template_with_the_cause) {
    static const char *const cases[][2] = {
        {"\nreturn {", "a.lua:2:"},
        {"return 1", "must return a table"},
        {"return { accepts = error }", "no function 'space'"},
        {"return { code_limit = -1, " FUNCTIONS "}", "number of bytes"},
        {"return { priority = 'high', " FUNCTIONS "}", "whole number"},
        {"require 'a'", "requires itself"},
        {"require '../outside'", "no module"},
        {"require '..outside'", "no module"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        fixture *f = fixture_create();
        fixture_write(f, "outside.lua", "return 1");
        fixture_write(f, "user/a.lua", cases[i][0]);
        cr_expect_not(fixture_open(f, NULL));
        cr_expect_eq(f->diag.fault, FAULT_INPUT);
        cr_expect(strstr(f->diag.error.data, cases[i][1]), "%s", f->diag.error.data);
        fixture_destroy(f);
    }
}

Test(set, refuses_a_require_that_no_digest_would_cover) {
    expect_emit_error("require 'mine'", "at the top of the file");
}

Test(set, passes_on_the_reason_for_declining) {
    fixture *f = fixture_with(NULL, "", "");
    const char *declined = NULL;
    cr_assert(template_accepts(f->arena, f->expansion, f->template, &declined, &f->diag));
    cr_expect_str_eq(declined, "not today");
    fixture_destroy(f);
}
