#include "cli/gen/signals.h"

#include "base/arena.h"

#include <signal.h>
#include <unistd.h>

/* A signal handler can reach nothing but a global. */
static volatile sig_atomic_t interrupted; // NOLINT(*-avoid-non-const-global-variables)

/* An OpenCL driver starts threads that would take a signal in the main thread's place. */
static void on_signal(int number) {
    if (gettid() != getpid()) {
        tgkill(getpid(), getpid(), number);
    } else if (number == SIGINT && !interrupted) {
        interrupted = 1;
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void signals_catch(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    const struct sigaction caught = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (numbers[i] == SIGINT || before.sa_handler != SIG_IGN) { /* as under nohup */
            sigaction(numbers[i], &caught, NULL);
        }
    }
}

int signals_interrupted(void *context) {
    (void)context;
    return interrupted != 0;
}
