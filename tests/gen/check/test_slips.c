#include "tests/support/specs.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *spec_of(arena *a, const char *name, const char *size) {
    return arena_format(a, "name: %s\nsizes: {N: %s}\noutputs: {y: i64}\ncompute: y = N\n", name,
                        size);
}

Test(slips, a_kernel_cannot_be_named_like_a_macro_of_its_own_header) {
    arena *a = arena_create();
    const char *const names[] = {"INT64_MAX", "UINT8_C", "SIZE_MAX", "INT_LEAST16_MIN"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        expect_spec_error(spec_of(a, names[i], "1"), "is reserved");
    }
    cr_expect_str_eq(kernel_from(a, spec_of(a, "ROW_MAX", "1"))->name, "ROW_MAX");
    arena_destroy(a);
}

Test(slips, a_caret_that_looks_like_a_power_gets_a_warning) {
    arena *a = arena_create();
    cr_expect(strstr(spec_diagnosis(a, spec_of(a, "k", "2^10")).warnings.data, "a power is '**'"));
    cr_expect_eq(spec_diagnosis(a, spec_of(a, "k", "12 ^ 2")).warnings.size, 0);
    arena_destroy(a);
}
