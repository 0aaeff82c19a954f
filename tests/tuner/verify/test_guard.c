#include "tuner/verify/guard.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdint.h>

static volatile char *placed(size_t size, size_t alignment, guard_side side) {
    static guarded g;
    cr_assert(guarded_reserve(&g, size, alignment));
    volatile char *buffer = guarded_place(&g, size, alignment, side);
    buffer[0] = buffer[size - 1] = 1;
    return buffer;
}

Test(guard, the_byte_after_an_upper_buffer_faults, .signal = SIGSEGV) {
    (void)placed(67, 1, GUARD_UPPER)[67];
}

Test(guard, the_byte_before_a_lower_buffer_faults, .signal = SIGSEGV) {
    (void)placed(67, 1, GUARD_LOWER)[-1];
}

Test(guard, alignments_beyond_a_page_are_kept) {
    cr_assert_eq((uintptr_t)placed(100, 1 << 20, GUARD_UPPER) % (1 << 20), 0);
    cr_assert_eq((uintptr_t)placed(100, 1 << 20, GUARD_LOWER) % (1 << 20), 0);
}

Test(guard, an_impossible_size_is_refused) {
    cr_assert_not(guarded_reserve(&(guarded){0}, SIZE_MAX - 5, 1));
}
