#include "tuner/worker/watchdog.h"

#include <math.h>
#include <signal.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

static void set_timer(int which, double seconds) {
    double whole = 0;
    double fraction = modf(fmin(seconds, 1e8), &whole);
    struct itimerval timer = {.it_value = {(time_t)whole, (suseconds_t)(1e6 * fraction)}};
    setitimer(which, &timer, NULL);
}

void watchdog_arm(double cpu_seconds) {
    set_timer(ITIMER_PROF, cpu_seconds);
    set_timer(ITIMER_REAL, 10 * cpu_seconds);
}

void watchdog_disarm(void) {
    watchdog_arm(0);
}

void watchdog_limit_children_too(double cpu_seconds) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_CPU, &limit) == 0) {
        double wanted = ceil(((double)clock() / CLOCKS_PER_SEC) + cpu_seconds);
        limit.rlim_cur = wanted < (double)limit.rlim_max ? (rlim_t)wanted : limit.rlim_max;
        setrlimit(RLIMIT_CPU, &limit);
    }
}

bool is_watchdog_signal(int signal_number) {
    return signal_number == SIGPROF || signal_number == SIGALRM || signal_number == SIGXCPU;
}
