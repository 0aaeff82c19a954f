#include "tests/gen/check/formulas.h"

#include <criterion/criterion.h>
#include <string.h>

const char *formula_spec(arena *a, const char *statements) {
    text out = text_new(a);
    text_add(&out, "name: formulas\n"
                   "sizes: {N: any, M: any, S: any}\n"
                   "inputs: {x: 'f32[N]', w: 'f32[M]', c: 'f32[M] clamp', z: 'f32[M] pad(0)', "
                   "A: 'f32[N, N]', pos: i32, row: 'i32[N + 1]', col: 'i32[M]', k: 'i32[N]', "
                   "u: 'u32[N]', q: 'u64[N]', b: 'u8[N]', flag: 'bool[N]'}\n"
                   "compute: |\n  ");
    for (const char *s = statements; *s; s++) {
        text_add_bytes(&out, *s == ';' ? "\n " : s, *s == ';' ? 2 : 1);
    }
    text_add(&out, "\noutputs:\n  y: f32[N]\n");
    return out.data;
}

void expect_lowered(const char *statements, const char *part_of_printed_kernel) {
    arena *a = arena_create();
    text printed = text_new(a);
    kernel_print(kernel_from(a, formula_spec(a, statements)), &printed);
    cr_expect(strstr(printed.data, part_of_printed_kernel), "%s\nlacks \"%s\" in\n%s", statements,
              part_of_printed_kernel, strstr(printed.data, "output"));
    arena_destroy(a);
}

void expect_error(const char *statements, const char *part) {
    arena *a = arena_create();
    expect_spec_error(formula_spec(a, statements), part);
    arena_destroy(a);
}

void expect_warning(const char *statements, const char *part) {
    arena *a = arena_create();
    diag d = spec_diagnosis(a, formula_spec(a, statements));
    cr_expect_eq(d.fault, FAULT_NONE, "%s", d.error.data);
    cr_expect(part ? strstr(d.warnings.data, part) != NULL : d.warnings.size == 0,
              "%s\nwanted %s, got: %s", statements, part ? part : "no warning", d.warnings.data);
    arena_destroy(a);
}
