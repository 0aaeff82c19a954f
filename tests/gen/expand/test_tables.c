#include "tests/gen/expand/fixture.h"

/* Lists the address steps of the load `e` by index name. */
#define ADDRESS                                                                                    \
    "local s = '' for id, step in pairs(e.address) do s = s .. group.indices[id].name .. "         \
    "tostring(step and (step.value or step.name)) .. ' ' end return s"

static const char gather[] = "name: k\nsizes: {N: any, ld: any}\n"
                             "inputs:\n  x: f32[N, 9] strides(ld, 2) clamp\n  at: i32[N]\n"
                             "outputs:\n  y: f32[N, 4]\n"
                             "compute: y[i, j] = x[at[i], 2 * j] + x[i, 3] * y[i, j]\n";

Test(tables, are_read_only_yet_work_as_lists_and_keys) {
    expect_emit(NULL,
                "local seen = { [group.arrays[1]] = 'A' } local a, b = table.unpack(group.arrays)\n"
                "local n = 0 for _ in ipairs(group.indices) do n = n + 1 end\n"
                "return #group.arrays .. n .. seen[a] .. b.name .. table.concat(group.sizes)",
                "33AB_M_");
    expect_emit_error("group.arrays[1].name = 'x'", "read-only");
    expect_emit_error("table.insert(group.statements, 1)", "read-only");
    expect_emit_error("target.features.avx2 = nil", "read-only");
}

Test(tables, equal_expressions_are_one_table) {
    expect_emit(NULL,
                "local product = group.statements[1].value.args[1]\n"
                "return tostring(product.args[1].args[2] == product.args[2].args[1] and "
                "product.id > product.args[2].id)",
                "true");
}

Test(tables, describe_each_index) {
    expect_emit(
        NULL,
        "local s = '' for _, i in ipairs(group.indices) do s = s .. ('%s %s %s %d, '):format("
        "i.name, i.role, i.extent, i.typical) end return s",
        "m_ kept nil 100, n_ kept 24 24, k_ reduced 8 8, ");
}

Test(tables, a_reduction_does_not_use_its_own_index) {
    expect_emit(NULL,
                "local sum = group.statements[1].value\n"
                "return tostring(sum.uses[3]) .. tostring(sum.args[1].uses[3])",
                "niltrue");
}

Test(tables, an_address_step_is_in_elements_or_false) {
    expect_emit(NULL, "local e = group.statements[1].target " ADDRESS, "m_24 n_1 ");
    expect_emit(gather, "local e = group.statements[1].value.args[1] " ADDRESS, "i_false j_4 ");
    expect_emit(gather, "local e = group.statements[1].value.args[2].args[1] " ADDRESS, "i_ld_ ");
}

Test(tables, tell_of_boundaries_and_old_values) {
    expect_emit(gather,
                "local s = group.statements[1] local e = s.value.args[1]\n"
                "return ('%s %s %s'):format(e.array.boundary, e.outside[1], s.array.updated)",
                "clamp true true");
}

Test(tables, outer_indices_are_those_that_rows_share) {
    expect_emit("name: k\nsizes: {M: any, N: any}\ninputs:\n  x: f32[M, N]\n"
                "outputs:\n  y: f32[M, N]\ncompute: y[i, j] = x[i, j] / sum(x[k, j] for k)\n",
                "return #group.statements .. #group.outer .. group.outer[1].name", "21j_");
}

Test(tables, a_cumsum_names_its_kept_index) {
    expect_emit("name: k\ninputs:\n  x: f32[5, 7]\noutputs:\n  y: f32[5, 7]\n"
                "compute: y[i, j] = cumsum(x[i, j] for i)\n",
                "local s = group.statements[1] return tostring(s.value.along == s.indices[1])",
                "true");
}

Test(tables, names_are_distinct_and_never_reserved) {
    expect_emit("name: k\ninputs:\n  x: f32[5]\noutputs:\n  y: f32\n"
                "compute: y = sum(x[_i] * sum(x[_i] * x[v_i] for v_i) for _i)\n",
                "return group.indices[1].name .. ' ' .. group.indices[2].name", "v_i_ v_i2_");
}

Test(tables, print_shows_each_record) {
    fixture *f = fixture_with(NULL, "", "");
    text out = text_new(f->arena);
    expansion_print(f->expansion, &out);
    cr_expect(strstr(out.data, "outer: {m_, n_}"), "%s", out.data);
    cr_expect(strstr(out.data, "k_ = {extent = 8, id = 3"), "%s", out.data);
    cr_expect(strstr(out.data, "reduction = \"sum\""), "%s", out.data);
    fixture_destroy(f);
}
