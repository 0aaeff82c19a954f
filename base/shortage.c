#include "base/shortage.h"

#include "base/descriptor.h"
#include "base/diag.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* The signal goes to the thread that aborts, where the allocation's errno still stands. */
static void end_quietly(int number) {
    if (errno == ENOMEM) {
        _exit(FAULT_ENVIRONMENT);
    }
    (void)raise(number);
}

static void end_with_error(int number) {
    static const char message[] = "error: there is not enough memory\n";
    if (errno == ENOMEM) {
        descriptor_write_all(STDERR_FILENO, (bytes){message, sizeof message - 1});
        errno = ENOMEM;
    }
    end_quietly(number);
}

void shortage_handle(bool says_so) {
    struct sigaction action = {.sa_handler = says_so ? end_with_error : end_quietly,
                               .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}
