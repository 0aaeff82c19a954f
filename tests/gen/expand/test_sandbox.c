#include "tests/gen/expand/fixture.h"

Test(sandbox, offers_nothing_that_reaches_outside_or_varies) {
    expect_emit(NULL,
                "return tostring(io or os or load or loadfile or dofile or debug or package or "
                "print or coroutine or rawset or math.random or collectgarbage)",
                "nil");
}

Test(sandbox, an_error_names_its_file_line_and_callers) {
    expect_emit_error("local function inner() return nil .. 1 end\nreturn (inner())",
                      "mine.lua:3: attempt to concatenate");
    expect_emit_error("local function inner() error({}) end\nreturn (inner())", "mine.lua:4");
}

Test(sandbox, stops_an_endless_loop_even_under_pcall) {
    expect_emit_error("while true do pcall(function() while true do end end) end",
                      "mine.lua:3: the template ran for more than");
    expect_emit_error("return (''):rep(math.maxinteger)", "million instructions");
}

Test(sandbox, stops_a_template_that_takes_too_much_memory) {
    expect_emit_error("pcall(function() local s = 'x' while true do s = s .. s end end) return ''",
                      "MB of memory");
}

Test(sandbox, pcall_catches_ordinary_errors) {
    expect_emit(NULL, "return select(2, pcall(error, 'a')) .. select(2, pcall(tostring, 1))", "a1");
}

Test(sandbox, refuses_finalisers_and_globals) {
    expect_emit_error("setmetatable({}, { __gc = true })", "may not use __gc");
    expect_emit_error("count = 1", "declare it local");
}

Test(sandbox, emit_must_give_a_string_of_modest_size) {
    expect_emit_error("return 1", "must return a string");
    expect_emit_error("return ('x'):rep(17 << 20)", "MB of source");
}

Test(sandbox, visits_keys_in_sorted_order) {
    expect_emit(NULL,
                "local t, s = { b = 1, a = 1, [10] = 1, [9] = 1, [1.5] = 1 }, ''\n"
                "for k in pairs(t) do s = s .. k .. ' ' end\n"
                "for k in next, t do s = s .. k .. ',' end return s",
                "1.5 9 10 a b 1.5,9,10,a,b,");
    expect_emit_error("for _ in pairs({ [{}] = 1 }) do end", "a table key");
}

Test(sandbox, sorting_keeps_the_order_of_equal_items) {
    expect_emit(
        NULL,
        "local t = { 'bb', 'c', 'aa', 'a' } table.sort(t, function(x, y) return #x < #y end)"
        " return table.concat(t, ' ')",
        "c a bb aa");
}

Test(sandbox, a_set_stays_usable_after_an_error) {
    fixture *f = fixture_with(NULL, "", "return assert(point.word)");
    cr_expect_null(template_emit(f->arena, f->expansion, f->template, "", &f->diag));
    cr_expect_str_eq(template_emit(f->arena, f->expansion, f->template, "word=up", &f->diag), "up");
    fixture_destroy(f);
}
