#include "runtime/runtime.h"

#include <criterion/criterion.h>
#include <string.h>

Test(scratch, a_block_is_aligned_and_kept_for_the_next_call) {
    char **block = copt_scratch_acquire(3 << 20);
    char *memory = *block;
    cr_expect_eq((uintptr_t)memory % (2 << 20), 0);
    memset(memory, 7, 3 << 20);
    copt_scratch_release(block);
    block = copt_scratch_acquire(100);
    cr_expect_eq(*block, memory);
    cr_expect_eq(memory[99], 7);
    copt_scratch_release(block);
}

Test(scratch, any_number_of_holders_get_separate_blocks) {
    char **blocks[700];
    for (int i = 0; i < 700; i++) {
        blocks[i] = copt_scratch_acquire(sizeof i);
        cr_assert_eq((uintptr_t)*blocks[i] % 64, 0);
        memcpy(*blocks[i], &i, sizeof i);
    }
    for (int i = 0; i < 700; i++) {
        cr_assert_arr_eq(*blocks[i], &i, sizeof i);
        copt_scratch_release(blocks[i]);
    }
}

Test(scratch, an_impossible_size_fails_and_does_no_harm) {
    cr_expect_null(copt_scratch_acquire(-1));
    cr_expect_null(copt_scratch_acquire(INT64_MAX));
    char **block = copt_scratch_acquire(64);
    cr_assert_not_null(block);
    copt_scratch_release(block);
}
