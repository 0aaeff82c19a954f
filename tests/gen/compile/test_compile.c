#include "tests/gen/compile/fixture.h"

#include <criterion/criterion.h>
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

TestSuite(compile, .init = set_up, .fini = tear_down);

static const char wide_multiply_add[] = "typedef float v __attribute__((ext_vector_type(16)));\n"
                                        "void copt_run(v *p) { p[0] = p[1] * p[2] + p[3]; }\n";

static object compiled(const char *target_name, const char *source, compile_stage stage) {
    object result;
    cr_assert(compile_for(a, target_name, source, stage, &result, &d), "%s", d.error.data);
    return result;
}

static const char *assembly(const char *target_name, const char *source) {
    return compiled(target_name, source, STAGE_ASSEMBLY).code.data;
}

static void expect_refusal(const char *source, const char *words) {
    object result;
    d = diag_new(a);
    cr_assert_not(compile_for(a, "x86-64", source, STAGE_OBJECT, &result, &d));
    cr_expect_eq(d.fault, FAULT_INTERNAL);
    cr_expect(strstr(d.error.data, words), "%s", d.error.data);
}

Test(compile, equal_code_gives_equal_bytes_and_names) {
    object first = compiled("x86-64", "void copt_run(int *p) { *p = 6; }", STAGE_OBJECT);
    object same = compiled("x86-64",
                           "int three(void) { return 3; }\n"
                           "void copt_run(int *q) { int two = 2; *q = two * three(); }",
                           STAGE_OBJECT);
    object other = compiled("x86-64", "void copt_run(int *p) { *p = 7; }", STAGE_OBJECT);
    cr_expect_str_eq(first.entry, same.entry);
    cr_assert_eq(first.code.size, same.code.size);
    cr_expect_arr_eq(first.code.data, same.code.data, first.code.size);
    cr_expect_str_neq(first.entry, other.entry);
    cr_expect_null(first.scratch);
    cr_expect_not(first.threaded);
}

Test(compile, targets_give_different_names) {
    cr_expect_str_neq(compiled("haswell", wide_multiply_add, STAGE_OBJECT).entry,
                      compiled("znver3", wide_multiply_add, STAGE_OBJECT).entry);
}

Test(compile, entries_are_weak_and_hidden_and_the_threaded_mark_is_removed) {
    object o = compiled("x86-64",
                        "const int copt_threaded = 1;\nvoid copt_run(void) {}\n"
                        "long copt_scratch(void) { return 64; }",
                        STAGE_ASSEMBLY);
    cr_expect(o.threaded);
    cr_expect_null(strstr(o.code.data, "copt_threaded"));
    cr_expect(strstr(o.code.data, arena_format(a, ".weak\t%s\n", o.entry)));
    cr_expect(strstr(o.code.data, arena_format(a, ".hidden\t%s", o.scratch)));
}

Test(compile, a_label_becomes_part_of_a_c_name) {
    compile_job job = {COPT_CLANG, target_portable(a, ARCH_X86_64), "void copt_run(void) {}",
                       "my tile-2", STAGE_OBJECT};
    object o;
    cr_assert(compile(a, &job, &o, &d));
    cr_expect(strstr(o.entry, "copt_my_tile_2_"), "%s", o.entry);
}

Test(compile, each_target_uses_its_widest_vectors_and_no_more) {
    cr_expect(strstr(assembly("sapphirerapids", wide_multiply_add), "%zmm"));
    cr_expect_null(strstr(assembly("skylake-avx512", wide_multiply_add), "%ymm"));
    cr_expect(strstr(assembly("x86-64-v3", wide_multiply_add), "vfmadd"));
    cr_expect_null(strstr(assembly("znver4+noavx512f", wide_multiply_add), "%zmm"));
    cr_expect_null(strstr(assembly("znver3+noavx", wide_multiply_add), "vm"));
    cr_expect(strstr(assembly("apple-m1", wide_multiply_add), "fmla"));
}

Test(compile, a_cpu_name_enables_no_feature_that_a_library_cannot_check) {
    cr_expect_null(strstr(assembly("bdver1", wide_multiply_add), "vfmadd"), "FMA4");
}

Test(compile, loops_change_only_where_a_pragma_asks) {
    const char *format = "void copt_run(float *restrict y, float *restrict x) {\n%s\n"
                         "for (int i = 0; i < 16; i++) y[i] = x[i] * x[i]; }";
    const char *plain = assembly("x86-64", arena_format(a, format, ""));
    cr_expect(strstr(plain, "Loop Header") && strstr(plain, ".p2align\t5"), "%s", plain);
    cr_expect_null(strstr(plain, "mulps"));
    cr_expect_null(strstr(assembly("x86-64", arena_format(a, format, "#pragma unroll")), "Loop"));
    const char *vectorise = "#pragma clang loop vectorize(enable)";
    cr_expect(strstr(assembly("x86-64", arena_format(a, format, vectorise)), "mulps"));
}

Test(compile, a_copy_loop_stays_a_loop) {
    const char *source = "void copt_run(int *restrict y, int *restrict x, long n) {\n"
                         "for (long i = 0; i < n; i++) y[i] = x[i]; }";
    cr_expect_null(strstr(assembly("x86-64", source), "memcpy"));
}

Test(compile, floats_keep_nan_and_integers_wrap) {
    object o = compiled(
        "x86-64", "void copt_run(float *x, int *n) { x[0] *= 0; n[1] = n[0] + n[2]; }", STAGE_LLVM);
    cr_expect(strstr(o.code.data, "fmul float"));
    cr_expect_null(strstr(o.code.data, "nsw"));
}

Test(compile, faulty_sources_are_refused_with_the_cause) {
    expect_refusal("void copt_run(void) { missing(); }", "missing");
    expect_refusal("#include <stddef.h>\nvoid copt_run(void) {}", "stddef.h");
    expect_refusal("void other(void) {}", "copt_run");
    expect_refusal("int calls; int copt_run(void) { return calls++; }", "writable data 'calls'");
    expect_refusal("void copt_run(float *x) { *x = __builtin_floorf(*x); }", "'floorf'");
    expect_refusal("void copt_run(void) { __asm__(\"nonsense\"); }", "nonsense");
    expect_refusal("void copt_run(int i) { volatile char big[200000]; big[i] = 1; }",
                   "stack frame size");
}

Test(compile, a_missing_clang_is_a_fault_of_the_environment) {
    compile_job job = {"/no/such/clang", target_portable(a, ARCH_X86_64), "", NULL, STAGE_OBJECT};
    object o;
    cr_assert_not(compile(a, &job, &o, &d));
    cr_expect_eq(d.fault, FAULT_ENVIRONMENT);
    cr_expect(strstr(d.error.data, "/no/such/clang"));
}
