/* The seeds of scripts/fuzz stay valid, and damaged copies of them are read or refused. */
#include "base/random.h"
#include "tests/fuzz/readers.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <glob.h>

TestSuite(seeds, .init = workspace_enter, .fini = workspace_leave);

enum { DAMAGED_COPIES = 60 };

static void expect_damage_survived(const char *reader, const char *path, bytes seed) {
    rng r = {seed.size};
    for (int round = 0; round < DAMAGED_COPIES; round++) {
        arena *a = arena_create();
        diag d = diag_new(a);
        char *copy = arena_copy(a, seed.data, seed.size);
        copy[rng_below(&r, seed.size)] = copy[rng_below(&r, seed.size)];
        size_t size = round % 3 == 0 ? (size_t)rng_below(&r, seed.size) : seed.size;
        cr_expect_neq(read_as(reader, a, (bytes){copy, size}, &d), READING_BROKEN,
                      "%s, round %d: %s", path, round, d.error.data);
        arena_destroy(a);
    }
}

static void replay(const char *reader) {
    arena *a = workspace_arena();
    glob_t paths;
    cr_assert_eq(
        glob(arena_format(a, "%s/tests/fuzz/seeds/%s/*", COPT_SOURCE_DIR, reader), 0, NULL, &paths),
        0);
    for (char **path = paths.gl_pathv; *path; path++) {
        diag d = diag_new(a);
        bytes seed = workspace_read(*path);
        cr_expect_eq(read_as(reader, a, seed, &d), READING_ACCEPTED, "%s: %s", *path, d.error.data);
        expect_damage_survived(reader, *path, seed);
    }
    globfree(&paths);
}

Test(seeds, are_accepted_and_their_damaged_copies_read_or_refused_by_name) {
    const char *readers[] = {"spec", "formula", "lock", "profile", "npy", "market"};
    for (int i = 0; i < COUNT_OF(readers); i++) {
        replay(readers[i]);
    }
}
