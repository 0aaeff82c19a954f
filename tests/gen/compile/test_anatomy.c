#include "gen/compile/anatomy.h"
#include "tests/gen/compile/fixture.h"

#include <criterion/criterion.h>

/* A loop with `sums` accumulators, each a vector of `lanes` floats. */
static anatomy anatomy_of_sums(const char *target_name, int lanes, int sums) {
    arena *a = arena_create();
    diag d = diag_new(a);
    const char *type =
        lanes == 1 ? "" : arena_format(a, "__attribute__((ext_vector_type(%d)))", lanes);
    const char *source = arena_format(
        a,
        "typedef float v %s;\n"
        "#define EACH _Pragma(\"unroll\") for (int i = 0; i < %d; i++)\n"
        "void copt_run(v *p, const v *q, long n) {\n"
        "    v s[%d];\n"
        "    EACH s[i] = p[i];\n"
        "    for (long k = 0; k < n; k++) EACH s[i] = s[i] + q[2 * k] * q[2 * k + 1 + i];\n"
        "    EACH p[i] = s[i];\n"
        "}\n",
        type, sums, sums);
    object code;
    cr_assert(compile_for(a, target_name, source, STAGE_OBJECT, &code, &d), "%s", d.error.data);
    anatomy result;
    cr_assert(anatomy_of(code.code, target_resolve(a, target_name, &d), &result));
    cr_assert(result.has_loop);
    arena_destroy(a);
    return result;
}

static const struct {
    const char *name;
    int lanes, registers;
} TARGETS[] = {{"x86-64-v3", 8, 16}, {"x86-64-v4", 16, 32}, {"neoverse-n1", 4, 32}};

Test(anatomy, a_tile_that_fits_has_its_width_and_no_spills) {
    for (int i = 0; i < COUNT_OF(TARGETS); i++) {
        instruction_counts loop = anatomy_of_sums(TARGETS[i].name, TARGETS[i].lanes, 6).main_loop;
        cr_expect_eq(loop.vector_bytes, 4 * TARGETS[i].lanes, "%s", TARGETS[i].name);
        cr_expect_eq(loop.multiply_adds, 6, "%s: %d", TARGETS[i].name, loop.multiply_adds);
        cr_expect_eq(loop.scalar_arithmetic + loop.spills + loop.reloads, 0, "%s", TARGETS[i].name);
        cr_expect(loop.registers >= 7 && loop.registers <= 13, "%s", TARGETS[i].name);
    }
}

Test(anatomy, more_sums_than_registers_spill_in_the_loop) {
    for (int i = 0; i < COUNT_OF(TARGETS); i++) {
        instruction_counts loop =
            anatomy_of_sums(TARGETS[i].name, TARGETS[i].lanes, TARGETS[i].registers + 4).main_loop;
        cr_expect_eq(loop.registers, TARGETS[i].registers, "%s", TARGETS[i].name);
        cr_expect(loop.spills >= 4 && loop.reloads >= 4, "%s", TARGETS[i].name);
    }
}

Test(anatomy, scalar_code_has_no_width) {
    for (int i = 0; i < COUNT_OF(TARGETS); i++) {
        instruction_counts loop = anatomy_of_sums(TARGETS[i].name, 1, 1).main_loop;
        cr_expect_eq(loop.vector_arithmetic, 0, "%s", TARGETS[i].name);
        cr_expect_eq(loop.scalar_arithmetic, 1, "%s", TARGETS[i].name);
        cr_expect_eq(loop.vector_bytes, 0, "%s", TARGETS[i].name);
    }
}
