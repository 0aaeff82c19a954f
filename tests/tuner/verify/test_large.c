/* Arrays so large that they are made in pieces, and serve both for checks and for timing. */
#include "tests/support/specs.h"
#include "tests/tuner/verify/checks.h"

#include <criterion/criterion.h>
#include <string.h>

enum { COUNT = 17000003 };

/* It spoils its input if there is a context. */
static int copy(void *context, const int64_t *sizes, void *const *arrays) {
    memcpy(arrays[1], arrays[0], sizeof(float) * (size_t)sizes[0]);
    ((float *)arrays[0])[COUNT - 1] += context ? 1.0F : 0.0F;
    return 0;
}

Test(large, a_changed_input_is_blamed_on_the_code_that_changed_it) {
    arena *a = test_arena();
    const kernel *k = kernel_from(a, "name: t\nsizes: {N: any}\ninputs:\n  x: f32[N]\n"
                                     "outputs:\n  y: f32[N]\ncompute: y[i] = x[i]\n");
    const shape s = {{COUNT}};
    cr_assert(verifier_guards_timing(k, &s));
    diag d = diag_new(a);
    verifier *v = verifier_create(k, &s, &d);
    cr_assert_not_null(v);

    copy(v, s.sizes, verifier_timing_arrays(v));
    cr_expect_null(verifier_check(v, a, CHECK_QUICK, copy, NULL));
    const char *complaint = verifier_check(v, a, CHECK_QUICK, copy, v);
    cr_expect(complaint && strstr(complaint, "it changed the input x"));
    verifier_destroy(v);
}
