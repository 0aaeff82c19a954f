#include "tests/gen/expand/fixture.h"

#define PARAMETERS                                                                                 \
    "parameters = { { name = 'rows', values = { 1, 4, 16 / 2 } },"                                 \
    " { name = 'pack', values = { 'no', 'yes' } } }"

static const space *space_of(fixture *f) {
    return template_space(f->arena, f->expansion, f->template, &(machine){.threads = 7}, &f->diag);
}

Test(space, guesses_snap_inherit_and_are_dropped_if_invalid_or_repeated) {
    fixture *f = fixture_with(NULL,
                              "return { " PARAMETERS ", valid = function(p) return p.rows > 1 end,"
                              " guesses = { { rows = machine.threads }, { pack = 'yes' },"
                              " { rows = 0.5 }, { rows = 100 } } }",
                              "");
    const space *s = space_of(f);
    cr_assert(s, "%s", f->diag.error.data);
    cr_assert_eq(s->guess_count, 2);
    cr_expect_str_eq(point_text(f->arena, s, &s->guesses[0]), "rows=8 pack=no");
    cr_expect_str_eq(point_text(f->arena, s, &s->guesses[1]), "rows=8 pack=yes");
    cr_expect(space_allows(f->expansion, s, &(point){{1, 0}}));
    cr_expect_not(space_allows(f->expansion, s, &(point){{0, 0}}));
    cr_expect_not(space_allows(f->expansion, s, &(point){{3, 0}}));

    point near = point_nearest(s, "other=3 rows=5 pack=maybe");
    cr_expect_str_eq(point_text(f->arena, s, &near), "rows=4 pack=no");
    fixture_destroy(f);
}

Test(space, a_faulty_space_is_refused_with_the_cause) {
    static const char *const cases[][2] = {
        {"return nil", "the list 'parameters'"},
        {"return { " PARAMETERS ", guesses = {} }", "guesses, not 0"},
        {"return { " PARAMETERS ", guesses = { {} }, valid = function() end }", "is valid"},
        {"return { parameters = { { name = 'a b', values = { 1 } } } }", "needs a name"},
        {"return { parameters = { { name = 'a', values = { 1.5 } } } }", "value 1 of"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        fixture *f = fixture_with(NULL, cases[i][0], "");
        cr_expect_null(space_of(f));
        cr_expect(strstr(f->diag.error.data, cases[i][1]), "%s", f->diag.error.data);
        fixture_destroy(f);
    }
}

Test(space, emit_gets_numbers_as_integers_and_only_words_besides) {
    expect_emit(NULL, "return math.type(point.a) .. point.a .. point.b", "integer6x");
    fixture *f = fixture_with(NULL, "", "return point.a");
    cr_expect_null(template_emit(f->arena, f->expansion, f->template, "a=b;c()", &f->diag));
    cr_expect(strstr(f->diag.error.data, "name=value"));
    fixture_destroy(f);
}
