#include "base/random.h"
#include "tests/support/specs.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <string.h>

#define HEAD "name: scale\nsizes:\n  N: any\n  K: 1024\n"
#define ARRAYS "inputs:\n  x: f32[N]\noutputs:\n  y: f32[N]\n"
#define CLEAN HEAD ARRAYS "compute: |\n  t[i] = x[i] * 0.5\n  y[i] = t[i] + K\n"

static void expect_clean_bytes(bytes content) {
    arena *a = arena_create();
    diag d = diag_new(a);
    const spec *s = spec_parse(a, "test.yaml", content, NULL, 0, &d);
    cr_assert_not_null(s, "%s", d.error.data);
    cr_expect(digest_equal(kernel_digest(s->kernel), kernel_digest(kernel_from(a, CLEAN))));
    arena_destroy(a);
}

static void expect_clean(const char *yaml) {
    expect_clean_bytes((bytes){yaml, strlen(yaml)});
}

Test(spec, line_ends_and_encodings_do_not_matter) {
    arena *a = arena_create();
    text crlf = text_new(a);
    text little = text_new(a);
    text big = text_new(a);
    text_add(&little, "\xFF\xFE");
    for (const char *s = CLEAN; *s; s++) {
        text_add_bytes(&crlf, *s == '\n' ? "\r\n" : s, *s == '\n' ? 2 : 1);
        text_add_bytes(&little, (char[]){*s, 0}, 2);
        text_add_bytes(&big, (char[]){0, *s}, 2);
    }
    expect_clean(crlf.data);
    expect_clean_bytes((bytes){little.data, little.size});
    expect_clean_bytes((bytes){big.data, big.size});
    expect_clean_bytes((bytes){CLEAN, strlen(CLEAN) - 1});
    expect_clean("\xEF\xBB\xBF" CLEAN);
    expect_clean("# caf\xC3\xA9 \xF0\x9F\x99\x82\n" CLEAN);
    expect_clean("# caf\xE9 \x93Latin-1\x94\n" CLEAN);
    expect_clean("---\n" CLEAN "...\n---\n");
    arena_destroy(a);
}

Test(spec, compute_may_be_any_kind_of_scalar_or_a_list) {
    expect_clean(HEAD ARRAYS "compute:\n  - t[i] = x[i] * 0.5\n  - 'y[i] = t[i] + K'\n");
    expect_clean(HEAD ARRAYS "compute: \"t[i] = x[i] * 0.5\\ny[i] = t[i] + K\"");
    expect_clean(HEAD ARRAYS "compute: >\n  t[i] = x[i]\n  * 0.5 # half\n  y[i] = t[i] + K\n");
    expect_clean(HEAD ARRAYS "compute:\n  t[i] = x[i] * 0.5\n  y[i] = t[i] + K\n");
}

Test(spec, quotes_anchors_merges_and_aliases_of_types_work) {
    expect_clean("common: &sizes {N: 'any', K: 1}\nname: \"scale\"\n"
                 "sizes: {<<: *sizes, K: '1_024'}\n"
                 "compute: ['t[i] = x[i] * .5', 'y[i] = t[i] + K']\n"
                 "inputs:\n  x: &vector float32[N]\noutputs: {y: *vector}\ntune:\n");
}

Test(spec, numerics_keys_are_read) {
    arena *a = arena_create();
    numerics n = kernel_from(a, CLEAN "numerics: {accumulate: compensated, deterministic: True, "
                                      "multiply: bf16}")
                     ->numerics;
    cr_assert(n.accumulate == ACCUMULATE_COMPENSATED && n.deterministic &&
              n.multiply == MULTIPLY_BF16);
    cr_assert_not(kernel_from(a, CLEAN "numerics: {deterministic: no}")->numerics.deterministic);
    arena_destroy(a);
    expect_spec_error(CLEAN "numerics: {accumulate: compensate}", "did you mean 'compensated'?");
}

Test(spec, positions_are_exact_in_every_style) {
    expect_spec_error(HEAD ARRAYS "compute: y[i] = oops", "test.yaml:9:17:");
    expect_spec_error(HEAD ARRAYS "compute: &c !!str |2 # oops\n\n    y[i] = (1 +\n      oops)",
                      "test.yaml:12:7:");
    expect_spec_error(HEAD ARRAYS "compute: >-\n  y[i] =\n\n  (1 +\n  oops)", "test.yaml:10:9:");
    expect_spec_error(HEAD ARRAYS "compute: >-\n  y[i] =\n  1 +   oops", "test.yaml:11:9:");
    expect_spec_error(HEAD ARRAYS
                      "compute: \"t = 1 # \\\"\\u00e9\xC3\xA9\\ny[i] =\\t\\x31 \\\n  + oops\"",
                      "test.yaml:10:5:");
    expect_spec_error(HEAD ARRAYS "compute: ['t = 1 # it''s \xC3\xA9', 'y[i] = oops']",
                      "test.yaml:9:38:");
}

Test(spec, slips_in_yaml_get_cause_and_cure) {
    expect_spec_error("name: k\nsizes:\n\tN: any\n", "3:1: error: a tab indents this line");
    expect_spec_error(CLEAN "name: other\n",
                      "12:1: error: the key 'name' is repeated (first on line 1)");
    expect_spec_error(HEAD "inputs: {A: f32[M, K]}\n", "put the value in quotes");
    expect_spec_error(HEAD "input:\n", "unknown key 'input'; did you mean 'inputs'?");
    expect_spec_error(HEAD ARRAYS, "the spec has no 'compute'");
    expect_spec_error(CLEAN "tune: {shapes: [{N:4}]}", "after the colon");
    expect_spec_error(CLEAN "---\nname: other\n", "a second YAML document");
    expect_spec_error("a: &a [*a]\n", "no anchor '&a'");
    expect_spec_error("```yaml\n" CLEAN "```\n", "1:1: error: this line is a Markdown fence");
    expect_spec_error("name:\xC2\xA0k\nsizes:\n", "1:1: error: this line has a no-break space");
    expect_spec_error("# nothing\n", "the file is empty");
    expect_spec_error("name: \x01", "1:7: error: control character");
}

Test(spec, limits_are_refused_by_name) {
    arena *a = arena_create();
    char *filler = ARENA_NEW(a, char, (1 << 20) + 2);
    expect_spec_error(memset(filler, '[', 100000), "nest at most 32 deep");
    expect_spec_error(memset(filler, '#', (1 << 20) + 1), "at most 1 MiB");
    text doubling = text_new(a);
    text sizes = text_new(a);
    text_add(&doubling, "a0: &a0 text\n");
    text_add(&sizes, "name: k\noutputs: {y: f32}\ncompute: y = 1\nsizes:\n  S0: any\n");
    for (int i = 1; i < 64; i++) {
        text_format(&doubling, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
        text_format(&sizes, "  S%d: S%d * (S%d + 1)\n", i, i - 1, i - 1);
    }
    expect_spec_error(doubling.data, "aliases expand this spec");
    expect_spec_error(sizes.data, "at most 1000 operations");
    arena_destroy(a);
}

Test(spec, a_damaged_spec_is_read_or_refused_with_a_place) {
    static const char marks[] = "[](){}:,-#&*'\"|> \n\t.=0iN";
    rng r = {3};
    for (int round = 0; round < 2000; round++) {
        arena *a = arena_create();
        char *yaml = arena_strdup(a, CLEAN);
        for (int change = 0; change <= round % 3; change++) {
            yaml[rng_below(&r, sizeof CLEAN - 1)] = marks[rng_below(&r, sizeof marks - 1)];
        }
        diag d = spec_diagnosis(a, yaml);
        cr_assert(d.fault == FAULT_NONE ||
                      (d.fault == FAULT_INPUT && strstr(d.error.data, "test.yaml:")),
                  "%s\n%s", yaml, d.error.data);
        arena_destroy(a);
    }
}

Test(spec, every_shipped_spec_is_read_with_no_warning) {
    glob_t paths;
    cr_assert_eq(glob(COPT_SOURCE_DIR "/specs/*.yaml", 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        arena *a = arena_create();
        diag d = diag_new(a);
        cr_expect_not_null(spec_read(a, paths.gl_pathv[i], NULL, 0, &d), "%s", d.error.data);
        cr_expect_eq(d.warnings.size, 0, "%s", d.warnings.data);
        arena_destroy(a);
    }
    globfree(&paths);
}
