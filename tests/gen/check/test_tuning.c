#include "tests/support/specs.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *tuned(arena *a, const char *tune) {
    return arena_format(a,
                        "name: k\nsizes: {M: any, N: any, lda: any, R: 3}\n"
                        "inputs: {x: 'f32[M, N] strides(lda, 1)', a: f32, w: 'f32[R]'}\n"
                        "outputs: {y: 'f32[M - R + 1]'}\n"
                        "compute: y[m] = a * sum(x[m + r, n] * w[r] for r, n)\ntune:\n  %s\n",
                        tune);
}

static void expect_bad_tune(const char *tune, const char *part) {
    arena *a = arena_create();
    expect_spec_error(tuned(a, tune), part);
    arena_destroy(a);
}

static const char *rules_with(arena *a, size_setting *setting, diag *d) {
    const char *yaml =
        tuned(a, "shapes: [{M: 4, N: 8}, {M: 16, N: 8}, {M: 5..4_096, N: 1, lda: 2}]");
    const spec *s =
        spec_parse(a, "test.yaml", (bytes){yaml, strlen(yaml)}, setting, setting != NULL, d);
    text out = text_new(a);
    for (int i = 0; s && i < s->rule_count; i++) {
        text_format(&out, "%s;", shape_rule_text(a, s->kernel, &s->rules[i]));
    }
    return out.data;
}

Test(tuning, shapes_take_values_and_ranges_and_may_leave_strides_out) {
    arena *a = arena_create();
    diag d = diag_new(a);
    cr_assert_str_eq(rules_with(a, NULL, &d), "M=4 N=8;M=16 N=8;M=5..4096 N=1 lda=2;");
    arena_destroy(a);
}

Test(tuning, set_fixes_or_frees_a_size) {
    arena *a = arena_create();
    diag d = diag_new(a);
    size_setting fixed = {"M", "32", false};
    cr_assert_str_eq(rules_with(a, &fixed, &d), "N=8;N=1 lda=2;");
    cr_assert(fixed.used);
    cr_assert(strstr(rules_with(a, &(size_setting){"R", "any", false}, &d), "M=4 N=8 R=3;"));
    size_setting other = {"Q", "1", false};
    rules_with(a, &other, &d);
    cr_assert(!other.used && d.fault == FAULT_NONE && d.warnings.size == 0);
    rules_with(a, &(size_setting){"M", "-1", false}, &d);
    cr_assert_eq(d.fault, FAULT_USAGE);
    arena_destroy(a);
}

Test(tuning, faulty_shapes_name_the_cause) {
    expect_bad_tune("shapes: [{M: 4}]", "gives no value for 'N'");
    expect_bad_tune("shapes: [{M: 4, N: 1, ldb: 1}]", "did you mean 'lda'?");
    expect_bad_tune("shapes: [{M: 4, N: 1, R: 5}]", "'R' is not 'any'");
    expect_bad_tune("shapes: [{M: 9..4, N: 1}]", "range is empty");
    expect_bad_tune("shapes: [{M: 1, N: 1}]",
                    "7:12: error: with M=1 N=1, an extent of y is negative");
    expect_bad_tune("shapes: [{M: 0..1, N: 1}]", "an extent of y is negative");
    expect_bad_tune("shapes: [{M: -4, N: 1}]", "from 0 up");
}

Test(tuning, data_is_a_range_a_number_or_a_file) {
    arena *a = arena_create();
    const char *yaml = tuned(a, "data: {x: 'uniform(-1, 2.5)', a: 1e-3, w: taps.npy}");
    const array *inputs = kernel_from(a, yaml)->arrays;
    cr_assert(inputs[0].data.kind == DATA_UNIFORM && inputs[0].data.low == -1 &&
              inputs[0].data.high == 2.5);
    cr_assert(inputs[1].data.kind == DATA_CONSTANT && inputs[1].data.low == 1e-3);
    cr_assert_str_eq(inputs[2].data.path, "./taps.npy");
    arena_destroy(a);
    expect_bad_tune("data: {y: 1}", "'y' is not an input");
    expect_bad_tune("data: {x: 'uniform(2, 1)'}", "the lower first");
    expect_bad_tune("data: {x: 'unifrom(1, 2)'}", "did you mean 'uniform'?");
    expect_bad_tune("data: {x: uniform(1, 2)}", "put the value in quotes");
    expect_bad_tune("data: {x: values.csv}", ".npy or .mtx file");
}
