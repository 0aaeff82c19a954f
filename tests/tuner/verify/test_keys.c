#include "tests/support/specs.h"
#include "tests/tuner/verify/checks.h"

#include <criterion/criterion.h>
#include <string.h>

enum { TERMS = 300000, BINS = 100000 };

static const char totals[] = "name: k\nsizes: {N: 300000, B: 100000}\ninputs:\n  key: i32[N]\n"
                             "  w: f32[N]\noutputs:\n  y: f32[B]\n"
                             "compute: y[b] = sum(w[i] for i if key[i] == b)\n";

/* `clamps` says whether a key out of range wrongly goes to the nearest bin. */
static int add_up(void *clamps, const int64_t *sizes, void *const *arrays) {
    (void)sizes;
    const int32_t *key = arrays[0];
    const float *w = arrays[1];
    float *y = arrays[2];
    memset(y, 0, BINS * sizeof *y);
    for (int i = 0; i < TERMS; i++) {
        if (key[i] >= 0 && key[i] < BINS) {
            y[key[i]] += w[i];
        } else if (clamps) {
            y[key[i] < 0 ? 0 : BINS - 1] += w[i];
        }
    }
    return 0;
}

Test(keys, a_large_scatter_is_checked_on_keys_that_hit_and_keys_that_miss) {
    expect_right(totals, (shape){{0}}, add_up, NULL);
    expect_wrong(totals, (shape){{0}}, add_up, &(bool){true}, "on the tuning data");
}
