/* What must be the same on every host: hashes, random streams and messages. */
#include "base/hash.h"
#include "base/random.h"
#include "base/wire.h"

#include <criterion/criterion.h>

Test(hash, is_xxh3_in_its_canonical_form) {
    cr_assert_str_eq(digest_of("", 0).hex, "99aa06d3014798d86001c324468d497f");
    cr_assert(digest_equal(digest_of_string("ab"), digest_of("abc", 2)));
    cr_assert_not(digest_equal(digest_of_string("ab"), digest_of_string("ba")));
}

Test(hash, mixing_depends_on_the_order) {
    cr_assert_neq(hash_mix(hash_mix(0, 1), 2), hash_mix(hash_mix(0, 2), 1));
}

Test(rng, is_splitmix64) {
    rng random = {0};
    cr_assert_eq(rng_next(&random), 0xe220a8397b1dcdafU);
    cr_assert_eq(rng_next(&random), 0x6e789e6aa1b965f4U);
}

Test(rng, reaches_every_value_below_the_limit_and_no_other) {
    rng random = {1};
    unsigned seen = 0;
    for (int i = 0; i < 200; i++) {
        seen |= 1U << rng_below(&random, 7);
    }
    cr_assert_eq(seen, 0x7f);
}

Test(wire, a_whole_message_reads_back_and_every_cut_one_fails) {
    arena *a = arena_create();
    text out = text_new(a);
    wire_put_integer(&out, -2);
    wire_put_real(&out, 0.1);
    wire_put_string(&out, "name");
    cr_assert_arr_eq(out.data, "\xfe\xff\xff\xff\xff\xff\xff\xff", 8);
    for (size_t size = 0; size <= out.size; size++) {
        wire_reader in = {.rest = {out.data, size}};
        cr_assert_eq(wire_integer(&in), size >= 8 ? -2 : 0);
        cr_assert_eq(wire_real(&in), size >= 16 ? 0.1 : 0);
        const char *name = wire_string(&in, a);
        cr_assert_str_eq(name, size == out.size ? "name" : "");
        cr_assert_eq(in.failed, size < out.size);
    }
    arena_destroy(a);
}
