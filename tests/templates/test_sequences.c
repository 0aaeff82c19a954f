/* Random streams and recurrences against values that are known from elsewhere. */
#include "tests/support/generated.h"
#include "tests/support/workspace.h"
#include "tuner/reference/philox.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <math.h>

TestSuite(sequences, .init = workspace_enter, .fini = workspace_leave);

/* The known answers that the authors of Random123 publish. */
static const struct {
    philox_block counter;
    uint64_t key;
    philox_block result;
} KNOWN[] = {
    {{{0, 0, 0, 0}}, 0, {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}}},
    {{{~0U, ~0U, ~0U, ~0U}}, ~0ULL, {{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}}},
    {{{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}},
     0x299f31d0a4093822,
     {{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}},
};

Test(sequences, the_reference_gives_the_known_answers_of_philox) {
    for (int i = 0; i < COUNT_OF(KNOWN); i++) {
        const philox_block block = philox(KNOWN[i].counter, KNOWN[i].key);
        cr_expect_arr_eq(block.words, KNOWN[i].result.words, sizeof block.words);
    }
}

Test(sequences, uniform_is_the_streams_words_and_normal_has_the_right_moments) {
    enum { DRAWS = 100003 };
    static double u[DRAWS];
    static float single[DRAWS];
    static double z[DRAWS];
    int (*draw)(int64_t, uint64_t, int64_t, double *, float *, double *) = NULL;
    *(void **)&draw =
        dlsym(generated_open(
                  "name: k\nsizes: {N: any}\ninputs: {seed: u64, first: i64}\n"
                  "outputs:\n  u: f64[N]\n  single: f32[N]\n  z: f64[N]\ncompute: |\n"
                  "  u[i] = uniform(seed, first + i)\n  single[i] = f32(uniform(seed, first + i))\n"
                  "  z[i] = normal(seed + 1, first + i)\n"),
              "k");
    cr_assert_eq(draw(DRAWS, 0, 0, u, single, z), 0);
    double moments[5] = {0};
    for (int i = 0; i < DRAWS; i++) {
        cr_assert(i >= 4 || u[i] * 0x1p32 == KNOWN[0].result.words[i]);
        cr_assert_eq(single[i], floor(u[i] * 0x1p24) * 0x1p-24);
        for (int power = 1; power <= 4; power++) {
            moments[power] += pow(z[i], power) / DRAWS;
        }
    }
    cr_expect(fabs(moments[1]) < 0.015 && fabs(moments[2] - 1) < 0.02);
    cr_expect(fabs(moments[3]) < 0.05 && fabs(moments[4] - 3) < 0.15);

    const double later = u[1001 + 66];
    cr_assert_eq(draw(67, 0, 1001, u, single, z), 0);
    cr_expect_eq(u[66], later, "a draw does not depend on where a call starts");
}

Test(sequences, a_recurrence_gives_fibonacci_numbers_and_leaves_its_start) {
    enum { LINES = 11, STEPS = 40 };
    int64_t f[LINES][STEPS];
    int (*run)(int64_t, int64_t, int64_t *) = NULL;
    *(void **)&run = dlsym(
        generated_open("name: k\nsizes: {C: any, T: any}\noutputs:\n  f: i64[C, T]\n"
                       "compute: f[c, t] = f[c, t - 1] + f[c, t - 2] for t in 2..T forward\n"),
        "k");
    for (int c = 0; c < LINES; c++) {
        f[c][0] = 0;
        f[c][1] = c;
    }
    cr_assert_eq(run(LINES, STEPS, f[0]), 0);
    for (int64_t c = 0; c < LINES; c++) {
        cr_expect(f[c][1] == c && f[c][10] == 55 * c && f[c][39] == 63245986 * c);
    }
}
