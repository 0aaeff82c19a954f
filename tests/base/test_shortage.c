#include "base/diag.h"
#include "base/shortage.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>

Test(shortage, a_failed_allocation_is_a_fault_of_the_environment, .exit_code = FAULT_ENVIRONMENT) {
    shortage_handle(false);
    arena_alloc(arena_create(), PTRDIFF_MAX / 2);
}

Test(shortage, any_other_abort_stays_one, .signal = SIGABRT) {
    shortage_handle(false);
    errno = 0;
    abort();
}
