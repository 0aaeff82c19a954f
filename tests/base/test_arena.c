#include "base/arena.h"

#include <criterion/criterion.h>
#include <stdalign.h>
#include <stdint.h>
#include <string.h>

Test(arena, blocks_of_any_size_are_zeroed_aligned_and_apart) {
    arena *a = arena_create();
    for (size_t size = 0; size < 100000; size = size * 3 / 2 + 1) {
        unsigned char *block = arena_alloc(a, size);
        cr_assert_eq((uintptr_t)block % alignof(max_align_t), 0);
        cr_assert(size == 0 || (block[0] == 0 && memcmp(block, block + 1, size - 1) == 0));
        memset(block, 0xff, size);
    }
    arena_destroy(a);
}

Test(arena, lists_that_grow_in_turn_keep_their_items) {
    arena *a = arena_create();
    int *up = NULL, *down = NULL, up_count = 0, down_count = 0;
    for (int i = 0; i < 1000; i++) {
        ARENA_PUSH(a, up, up_count, i);
        ARENA_PUSH(a, down, down_count, -i);
    }
    for (int i = 0; i < 1000; i++) {
        cr_assert(up[i] == i && down[i] == -i);
    }
    arena_destroy(a);
}

Test(arena, copies_of_strings_end_in_a_nul) {
    arena *a = arena_create();
    cr_assert_str_eq(arena_strndup(a, "kernel", 3), "ker");
    cr_assert_str_eq(arena_strndup(a, "ab", 30), "ab");
    cr_assert_str_eq(arena_strndup(a, NULL, 0), "");
    cr_assert_str_eq(arena_format(a, "%s%d", "f", 32), "f32");
    arena_destroy(a);
}
