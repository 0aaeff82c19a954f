#include "tests/gen/plan/fixture.h"

#include "gen/spec/spec.h"

static void add_indented(text *out, const char *lines) {
    text_add(out, "  ");
    for (const char *c = lines; *c; c++) {
        text_format(out, "%c%s", *c, *c == '\n' ? "  " : "");
    }
    text_add(out, "\n");
}

planned plan_formulas(const char *outputs, const char *formulas) {
    planned result = {.arena = arena_create()};
    text yaml = text_new(result.arena);
    text_add(&yaml, "name: k\nsizes: {M: any, N: any, K: any}\ninputs:\n");
    add_indented(&yaml, "x: f32[M, N]\nz: f32[M, N]\na: f32[M, K]\nb: f32[K, N]\nc: f32[N, K]\n"
                        "u: f32[M]\nv: f32[N]");
    text_add(&yaml, "outputs:\n");
    add_indented(&yaml, outputs);
    text_add(&yaml, "compute: |\n");
    add_indented(&yaml, formulas);
    diag d = diag_new(result.arena);
    const spec *s = spec_parse(result.arena, "k.yaml", (bytes){yaml.data, yaml.size}, NULL, 0, &d);
    cr_assert(s, "%s", d.error.data);
    result.count = plan_kernel(result.arena, s->kernel, &(shape){{512, 512, 64}}, &result.plans);
    return result;
}

static void summarise_group(const kernel *k, text *out) {
    for (int i = 0; i < k->statement_count; i++) {
        const array *x = &k->arrays[k->statements[i].array];
        text_add(out, i == 0 ? "{" : " ");
        text_format(out, x->role == ROLE_TEMPORARY ? "(%s)" : "%s", x->name);
    }
    text_add(out, "}");
}

void expect_plans(const char *outputs, const char *formulas, const char *expected) {
    planned p = plan_formulas(outputs, formulas);
    text summary = text_new(p.arena);
    for (int i = 0; i < p.count; i++) {
        text_add(&summary, i > 0 ? " | " : "");
        for (int g = 0; g < p.plans[i].group_count; g++) {
            summarise_group(p.plans[i].groups[g].kernel, &summary);
        }
    }
    cr_expect_str_eq(summary.data, expected, "%s\ngave %s", formulas, summary.data);
    arena_destroy(p.arena);
}

void expect_printed(const char *outputs, const char *formulas, const char *part) {
    planned p = plan_formulas(outputs, formulas);
    text printed = text_new(p.arena);
    plan_print(&p.plans[0], &printed);
    cr_expect(strstr(printed.data, part), "no '%s' in\n%s", part, printed.data);
    arena_destroy(p.arena);
}
