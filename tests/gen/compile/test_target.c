#include "base/process.h"
#include "gen/compile/cpus.h"
#include "runtime/cpu.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static arena *a;
static diag d;

static void set_up(void) {
    a = arena_create();
    d = diag_new(a);
}

static void tear_down(void) {
    arena_destroy(a);
}

TestSuite(target, .init = set_up, .fini = tear_down);

static const target *resolved(const char *name) {
    const target *t = target_resolve(a, name, &d);
    cr_assert(t, "%s", d.error.data);
    const target *again = target_resolve(a, t->name, &d);
    cr_assert(again, "%s", d.error.data);
    cr_expect_str_eq(again->name, t->name);
    cr_expect_str_eq(again->cpu, t->cpu);
    cr_expect_eq(again->features, t->features, "%s", name);
    return t;
}

static void expect_refusal(const char *name, const char *words) {
    d = diag_new(a);
    cr_expect_null(target_resolve(a, name, &d));
    cr_expect_eq(d.fault, FAULT_USAGE);
    cr_expect(strstr(d.error.data, words), "%s", d.error.data);
}

Test(target, native_is_exactly_this_cpu) {
    const target *t = resolved("native");
    cr_expect_str_neq(t->name, "native");
    cr_expect_eq(t->features, copt_cpu_features());
    cr_expect(target_runs_here(t));
    cr_expect(target_runs_here(target_portable(a, t->architecture)));
    cr_expect_not(target_runs_here(
        target_portable(a, t->architecture == ARCH_X86_64 ? ARCH_AARCH64 : ARCH_X86_64)));
}

Test(target, native_resolves_again_when_features_are_masked) {
    setenv("COPT_CPU", "x86-64", 1);
    cr_expect_eq(resolved("native")->features, 0);
    cr_expect_not(target_runs_here(resolved("x86-64-v2")));
}

Test(target, every_model_keeps_its_name_and_features) {
    const cpu_model *models = NULL;
    int count = cpu_models(a, &models);
    cr_assert_gt(count, 100);
    for (int i = 0; i < count; i++) {
        const target *t = resolved(models[i].name);
        cr_expect_str_eq(t->name, models[i].name);
        cr_expect_eq(t->features, models[i].features, "%s", t->name);
    }
}

Test(target, llvm_knows_every_tuning) {
    const cpu_model *models = NULL;
    int count = cpu_models(a, &models);
    for (architecture arch = ARCH_X86_64; arch <= ARCH_AARCH64; arch++) {
        const char *argv[] = {COPT_CLANG, "-target", target_portable(a, arch)->triple,
                              "-print-supported-cpus", NULL};
        process_result known;
        cr_assert(process_run(a, argv, (bytes){"", 0}, &known, &d));
        for (int i = 0; i < count; i++) {
            const char *line = arena_format(a, "\t%s\n", models[i].tuning);
            cr_expect(models[i].architecture != arch || strstr(known.errors.data, line), "%s",
                      line);
        }
    }
}

Test(target, vectors_follow_the_features) {
    const struct {
        const char *name;
        int bytes, registers;
    } cases[] = {{"x86-64", 16, 16},    {"sandybridge", 32, 16}, {"x86-64-v3", 32, 16},
                 {"x86-64-v4", 64, 32}, {"knl", 32, 16},         {"neoverse-n1", 16, 32}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_eq(resolved(cases[i].name)->vector_bytes, cases[i].bytes);
        cr_expect_eq(resolved(cases[i].name)->vector_registers, cases[i].registers);
    }
}

Test(target, taking_a_feature_away_takes_what_builds_on_it) {
    const target *t = resolved("sapphirerapids+noavx512vl");
    cr_expect_eq(t->features, COPT_CPU_LEVEL_3 | COPT_CPU_AVXVNNI);
    cr_expect_str_eq(t->name, "sapphirerapids+noavx512f");
    cr_expect_str_eq(resolved("znver3+nobmi2+avxvnni")->name, "znver3+avxvnni+nobmi2");
}

Test(target, unknown_names_get_the_nearest) {
    expect_refusal("saphirerapids", "did you mean 'sapphirerapids'");
    expect_refusal("nativ", "did you mean 'native'");
    expect_refusal("", "unknown target");
    expect_refusal("znver3+avxvni", "did you mean 'avxvnni'");
    expect_refusal("neoverse-n1+avx2", "unknown CPU feature 'avx2'");
    expect_refusal("x86-64+avx2", "builds on");
}
