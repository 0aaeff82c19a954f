#include "tests/gen/kernel/fixture.h"

TestSuite(kernel, .init = set_up, .fini = tear_down);

static const char *listing(const kernel *k) {
    text out = text_new(a);
    kernel_print(k, &out);
    return out.data;
}

static bytes encoded(const kernel *k) {
    text out = text_new(a);
    kernel_encode(k, &out);
    return (bytes){out.data, out.size};
}

Test(kernel, specialising_folds_fixed_sizes_and_settled_requirements) {
    shape_rule rule = shape_rule_general();
    cr_expect_str_eq(shape_rule_text(a, matrix_vector(), &rule), "general");
    rule.low.sizes[0] = rule.high.sizes[0] = 4;
    rule.low.sizes[1] = 1;
    rule.high.sizes[1] = 64;
    const kernel *k = kernel_specialise(a, matrix_vector(), &rule);
    cr_expect_str_eq(shape_rule_text(a, k, &rule), "M=4 K=1..64");
    cr_expect_str_eq(listing(k), "input A: f32[4, K]\ninput x: f32[K]\noutput y: f32[4]\n"
                                 "y[m] = sum(A[m, k] * x[k] for k in 0..K) for m in 0..4\n");
    cr_expect_eq(k->requirement_count, 1);
    rule.low.sizes[1] = 64;
    cr_expect_eq(kernel_specialise(a, k, &rule)->requirement_count, 0);
}

Test(kernel, overflow_breaks_a_requirement) {
    const kernel *k = matrix_vector();
    cr_expect_null(kernel_refusal(k, &(shape){{3, 5}}, NULL));
    cr_expect_eq(kernel_refusal(k, &(shape){{1L << 32, 1L << 32}}, NULL), k->requirements);
}

Test(kernel, an_output_in_its_own_formula_is_read) {
    kernel *k = matrix_vector();
    cr_expect_not(kernel_reads_old_values(k, 2));
    const expr *subscript = INDEX_M;
    statement *s = k->statements;
    s->value = OP(ADD, s->value, expr_load(a, TYPE_F32, 2, &subscript, 1, 0));
    cr_expect(kernel_reads_old_values(k, 2));
}

Test(kernel, the_estimate_counts_operations_and_traffic) {
    kernel_cost cost = kernel_estimate(matrix_vector(), &(shape){{10, 20}});
    cr_expect_eq(cost.operations, 2 * 10 * 20);
    cr_expect_eq(cost.bytes, 4 * (200 + 20 + 10));
    cr_expect_eq(cost.footprint, cost.bytes);
}

Test(kernel, a_range_has_a_length_though_its_bounds_are_data) {
    const expr *start = expr_load(a, TYPE_I64, 1, NULL, 0, 0);
    int64_t indices[2] = {0};
    loop appended = {0, start, OP(ADD, start, I64(3))};
    cr_expect_eq(loop_typical_extent(&appended, &(shape){{0}}, NULL, indices), 3);
}

Test(kernel, decoding_undoes_encoding) {
    kernel *k = matrix_vector();
    k->statements[0].value = tower(OP_MUL, k->statements[0].value);
    const kernel *copy = kernel_decode(a, &(wire_reader){.rest = encoded(k)});
    cr_assert_not_null(copy);
    cr_expect_str_eq(listing(copy), listing(k));
    cr_expect_str_eq(copy->requirements[0].message, "too large");
    cr_expect(digest_equal(kernel_digest(copy), kernel_digest(k)));
}

Test(kernel, a_cut_message_is_refused) {
    bytes whole = encoded(matrix_vector());
    for (size_t size = 0; size < whole.size; size++) {
        cr_assert_null(kernel_decode(a, &(wire_reader){.rest = {whole.data, size}}), "%zu", size);
    }
}

Test(kernel, the_digest_follows_the_computation_alone) {
    digest original = kernel_digest(matrix_vector());
    kernel *k = matrix_vector();
    k->name = k->arrays[0].name = "renamed";
    k->requirement_count = 0;
    cr_expect(digest_equal(kernel_digest(k), original));
    k->arrays[0].alignment = 64;
    cr_expect_not(digest_equal(kernel_digest(k), original));
}
