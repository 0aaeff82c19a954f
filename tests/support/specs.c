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
