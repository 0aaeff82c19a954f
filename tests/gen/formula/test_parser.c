#include "gen/formula/syntax.h"
#include "gen/spec/places.h"

#include <criterion/criterion.h>
#include <string.h>

static void expect_fault(const char *statements, const char *part) {
    arena *a = arena_create();
    diag d = diag_new(a);
    assignment_list list = {0};
    cr_expect_not(parse_statements(a, snippet_of_string(a, "f", statements), &list, &d));
    cr_expect(strstr(d.error.data, part), "%.80s gave %.300s", statements, d.error.data);
    arena_destroy(a);
}

static const char *repeated(arena *a, const char *head, const char *part, int count) {
    text out = text_new(a);
    text_add(&out, head);
    for (int i = 0; i < count; i++) {
        text_add(&out, part);
    }
    return out.data;
}

Test(parser, a_line_goes_on_while_a_bracket_is_open) {
    arena *a = arena_create();
    diag d = diag_new(a);
    assignment_list list = {0};
    const char *formulas =
        "# first\na = (1 + # (\n  2)\n\nb[i, j] = a for i in 1..N for j in 0..i\n";
    cr_assert(parse_statements(a, snippet_of_string(a, "f", formulas), &list, &d));
    cr_assert_eq(list.count, 2);
    cr_assert_eq(list.items[0].value->op, OP_ADD);
    cr_assert_eq(list.items[1].clause_count, 2);
    cr_assert_eq(list.items[1].clauses[0].start->kind, SYNTAX_INTEGER);
    arena_destroy(a);
}

Test(parser, numbers_are_spelt_as_in_python) {
    arena *a = arena_create();
    diag d = diag_new(a);
    const syntax *e =
        parse_expression(a, snippet_of_string(a, "f", "f(1_024, 0xFF, 1., .5, 2e-1)"), &d);
    cr_assert(e->args[0]->integer == 1024 && e->args[1]->integer == 255);
    cr_assert(e->args[2]->real == 1 && e->args[3]->real == 0.5 && e->args[4]->real == 0.2);
    arena_destroy(a);
}

Test(parser, habits_of_other_languages_get_a_cure) {
    expect_fault("y += 1", "f:1:3: error: unexpected '+='");
    expect_fault("y = a && b", "write 'and'");
    expect_fault("y = a if c else b", "where(condition, a, b)");
    expect_fault("y = A[i][j]", "A[i, j]");
    expect_fault("y = 0,5 * a", "with a point");
    expect_fault("y = 1 024", "1_024");
    expect_fault("y = 1.0f", "numbers take no suffix");
    expect_fault("y = sum(x[i] for i in 0:N)", "start..end");
    expect_fault("y = a \xE2\x88\x92 b", "type a plain '-'");
    expect_fault("y = a +\n b", "f:1:8: error: expected a value");
    expect_fault("y = exp(x\nz = 1", "f:1:8: error: this '(' is still open");
    expect_fault("y = 99999999999999999999", "does not fit in 64 bits");
}

Test(parser, limits_are_refused_by_name) {
    arena *a = arena_create();
    expect_fault(repeated(a, "y = ", "(", 100000), "nest at most 100 deep");
    expect_fault(repeated(a, "y = ", "-", 100000), "nest at most 100 deep");
    expect_fault(repeated(a, "y = x", " + x", 100000), "at most 2000 operations in a chain");
    expect_fault(repeated(a, "", "y = 1\n", 1001), "at most 1000 statements");
    expect_fault(repeated(a, repeated(a, "y = ", "(0 < ", 40), "x < 1)", 1), "never closed");
    expect_fault(repeated(a, arena_format(a, "%sx", repeated(a, "y = ", "(0 < ", 40)), " < 1)", 40),
                 "too long");
    arena_destroy(a);
}
