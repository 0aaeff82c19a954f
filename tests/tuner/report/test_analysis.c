#include "tests/support/specs.h"
#include "tuner/report/accesses.h"
#include "tuner/report/importance.h"
#include "tuner/report/page.h"
#include "tuner/report/scaling.h"
#include "tuner/verify/error.h"

#include <criterion/criterion.h>
#include <math.h>

static arena *a;

static void set_up(void) {
    a = arena_create();
}

static void tear_down(void) {
    arena_destroy(a);
}

TestSuite(report, .init = set_up, .fini = tear_down);

Test(report, amdahls_law_gives_back_the_serial_share) {
    const int threads[] = {1, 2, 4, 6};
    double seconds[COUNT_OF(threads)];
    for (int i = 0; i < COUNT_OF(threads); i++) {
        seconds[i] = 3 * (0.2 + (0.8 / threads[i]));
    }
    cr_expect_float_eq(serial_share(threads, seconds, COUNT_OF(threads)), 0.2, 1e-12);
    cr_expect_eq(serial_share(threads, (double[]){1, 0.4}, 2), 0);
    cr_expect_eq(serial_share(threads, (double[]){1, 1.5}, 2), 1);
}

/* The second parameter mostly changes with the first, but only the first has an effect. */
Test(report, importance_tells_a_cause_from_its_companion) {
    const char *values[] = {"0", "1", "2"};
    const parameter parameters[] = {
        {"cause", 3, values}, {"companion", 3, values}, {"untried", 3, values}};
    observation seen[41] = {[40] = {{{1, 1, 1}}, INFINITY}};
    for (int i = 0; i < 40; i++) {
        seen[i].at.at[0] = i % 2 * 2;
        seen[i].at.at[1] = i % 5 == 0 ? 1 - (i % 2) : i % 2;
        seen[i].seconds = i % 2 ? 1 : 2;
    }
    const importance *fitted =
        importance_fit(a, &(space){3, parameters, 0, NULL, 0}, seen, COUNT_OF(seen));
    cr_expect_float_eq(fitted[0].spread, 2, 0.1);
    cr_expect(fitted[0].best == 2 && fitted[0].worst == 0 && fitted[0].values_tried == 2);
    cr_expect_lt(fitted[1].spread, 1.05);
    cr_expect(fitted[2].values_tried == 1 && fitted[2].spread == 1);
}

Test(report, an_error_is_measured_from_the_middle_of_an_uncut_interval) {
    sample samples[] = {{0, {.low = 1, .high = 3}},
                        {1, {.low = 8, .high = 16}},
                        {2, interval_real(5)},
                        {3, {.low = 0, .high = 1}}};
    const layout floats = {.type = TYPE_F32};
    expectation e = {
        .written.layout = &floats, .sample_count = COUNT_OF(samples), .samples = samples};
    output_error found = error_measure(&e, (float[]){2.5F, 11, 5, 0.001F});
    cr_expect(found.compared == 4 && found.exact == 1 && found.measured == 2);
    cr_expect(found.largest_error == 1 && found.largest_bound == 4 && found.largest_value == 11);
    cr_expect(found.largest_share == 0.5 && found.mean_share == 0.375);
}

static access_list accesses_in(const char *inputs, const char *formula) {
    const char *yaml = arena_format(
        a, "name: k\ninputs: {%s}\noutputs: {y: 'f32[64]'}\ncompute: %s\n", inputs, formula);
    return accesses_of(a, kernel_from(a, yaml), &(shape){0});
}

Test(report, accesses_are_judged_along_the_index_that_most_bytes_follow) {
    access_list rows = accesses_in("A: 'f32[64, 32]', B: 'f32[32, 64]', C: 'f32[64, 32]'",
                                   "y[i] = sum(A[i, k] * B[k, i] * C[i, k] for k)");
    cr_assert_eq(rows.count, 4);
    cr_expect_str_eq(rows.items[1].leading_index, "k");
    cr_expect(rows.items[0].is_write && rows.items[0].pattern == PATTERN_REPEATED);
    cr_expect_eq(rows.items[1].pattern, PATTERN_CONTIGUOUS);
    cr_expect(rows.items[2].pattern == PATTERN_STRIDED && rows.items[2].stride_bytes == 256);
    cr_expect(rows.strided_bytes == 8192 && rows.longest_sum == 32);
}

Test(report, a_gather_and_a_range_from_data_are_told_apart) {
    access_list gather = accesses_in("x: 'f32[9]', at: 'i32[64]'", "y[i] = x[at[i]] + x[i % 9]");
    cr_assert_eq(gather.count, 4);
    cr_expect_eq(gather.items[1].pattern, PATTERN_INDIRECT);
    cr_expect_eq(gather.items[3].pattern, PATTERN_COMPUTED);
    cr_expect_not(gather.has_ranges_from_data);
    cr_expect(
        accesses_in("x: 'f32[99]', at: 'i32[65]'", "y[i] = sum(x[p] for p in at[i]..at[i + 1])")
            .has_ranges_from_data);
}

Test(report, a_scatter_writes_indirectly_and_a_transform_reads_its_row) {
    access_list counts = accesses_in("key: 'i32[999]'", "y[b] = sum(1.0 for i if key[i] == b)");
    cr_expect(counts.items[0].is_write && counts.items[0].pattern == PATTERN_INDIRECT);
    access_list spectrum = accesses_in("x: 'f32[64]'", "y[j] = real(dft(x[j] for j))");
    cr_expect_eq(spectrum.items[0].pattern, PATTERN_CONTIGUOUS);
    cr_expect_eq(spectrum.items[1].pattern, PATTERN_CONTIGUOUS);
}

Test(report, both_renderings_keep_any_text_as_text) {
    fact *f = fact_new_record(a);
    fact_add_text(f, "word", "<b a='\"'>&{{word}}\\\x01\xff\xc3\xa9");
    fact_add_number(f, "unknown", NAN);
    cr_expect_str_eq(page_fill("{{word}}", f),
                     "&#60;b a=&#39;&#34;&#39;&#62;&#38;{{word}}\\??\xc3\xa9");
    cr_expect_str_eq(fact_json(f), "{\"word\": \"<b a='\\\"'>&{{word}}\\\\\\u0001?\xc3\xa9\"}\n");
}

Test(report, a_section_never_borrows_a_missing_fact_from_outside) {
    fact *f = fact_new_record(a);
    fact_add_number(f, "seconds", 1);
    fact *list = fact_add_list(f, "list");
    fact_add_number(fact_add_record(list, NULL), "seconds", 0.002);
    fact_add_record(list, NULL);
    fact_add_flag(fact_add_record(list, NULL), "flag", true);
    cr_expect_str_eq(
        page_fill("{{#list}}[{{seconds|time}}{{?flag}}!{{/flag}}]{{/list}}{{^list}}x{{/list}}.", f),
        "[2 ms][–][–!].");
}
