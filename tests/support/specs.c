#include "tests/support/specs.h"

#include <criterion/criterion.h>
#include <string.h>

const spec *spec_from(arena *a, const char *yaml) {
    diag d = diag_new(a);
    const spec *result = spec_parse(a, "test.yaml", (bytes){yaml, strlen(yaml)}, NULL, 0, &d);
    cr_assert_not_null(result, "%s", d.error.data);
    return result;
}

const kernel *kernel_from(arena *a, const char *yaml) {
    return spec_from(a, yaml)->kernel;
}

diag spec_diagnosis(arena *a, const char *yaml) {
    diag d = diag_new(a);
    spec_parse(a, "test.yaml", (bytes){yaml, strlen(yaml)}, NULL, 0, &d);
    return d;
}

void expect_spec_error(const char *yaml, const char *part) {
    arena *a = arena_create();
    diag d = spec_diagnosis(a, yaml);
    cr_expect(d.fault == FAULT_INPUT && strstr(d.error.data, part),
              "wanted \"%s\" for\n%.600s\nbut got: %.600s", part, yaml, d.error.data);
    arena_destroy(a);
}
