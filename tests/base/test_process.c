#include "base/clock.h"
#include "base/process.h"

#include <criterion/criterion.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define SHELL(script) ((const char *[]){"sh", "-c", script, NULL})

static arena *a;
static diag d;

static void begin(void) {
    a = arena_create();
    d = diag_new(a);
}

static void end(void) {
    arena_destroy(a);
}

TestSuite(process, .init = begin, .fini = end, .timeout = 30);

static bytes megabyte(void) {
    return (bytes){memset(arena_alloc(a, 1 << 20), 'x', 1 << 20), 1 << 20};
}

Test(process, streams_larger_than_a_pipe_pass_whole) {
    process_result result;
    cr_assert(process_run(a, SHELL("cat; echo oops >&2; exit 3"), megabyte(), &result, &d));
    cr_assert_eq(strspn(result.output.data, "x"), 1 << 20);
    cr_assert_str_eq(result.errors.data, "oops\n");
    cr_assert_eq(result.status, 3);
}

Test(process, a_child_may_die_without_reading) {
    process_result result;
    cr_assert(process_run(a, SHELL("kill -TERM $$"), megabyte(), &result, &d));
    cr_assert_eq(result.status, -SIGTERM);
}

static long pid_of_run(standby *next, const char *const *argv) {
    process_result result;
    cr_assert(process_run_ahead(a, next, argv, megabyte(), &result, &d));
    cr_assert(result.status == 0 && strspn(result.output.data, "x") == 1 << 20);
    return strtol(result.errors.data, NULL, 10);
}

Test(process, a_child_that_waits_serves_the_same_command_if_it_still_lives) {
    const char *const *first = SHELL("cat; echo $$ >&2");
    standby next = {0};
    pid_of_run(&next, first);
    pid_t waiting = next.pid;
    cr_assert_eq(pid_of_run(&next, first), waiting);
    waiting = next.pid;
    cr_assert_eq(kill(waiting, SIGKILL), 0);
    cr_assert_eq(waitid(P_PID, (id_t)waiting, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    cr_assert_neq(pid_of_run(&next, first), waiting);
    cr_assert_eq(pid_of_run(&next, SHELL("cat; echo 7 >&2")), 7);
    standby_stop(&next);
    cr_assert_eq(waitpid(-1, NULL, WNOHANG), -1);
}

Test(process, a_missing_program_is_named) {
    process child;
    cr_assert_not(process_start((const char *[]){"./no-such-program", NULL}, &child, &d));
    cr_assert_eq(d.fault, FAULT_ENVIRONMENT);
    cr_assert_str_eq(d.error.data,
                     "error: cannot run ./no-such-program: No such file or directory\n");
    cr_assert_eq(process_stop(&child), 0);
}

Test(process, messages_keep_their_bounds_and_a_timeout_loses_none) {
    process echo;
    bytes message;
    cr_assert(process_start(SHELL("exec cat <&3 >&3"), &echo, &d));
    cr_assert_eq(channel_receive(a, echo.channel, clock_seconds(), &message), CHANNEL_TIMEOUT);
    const char *sent[] = {"one", "", "three"};
    for (int i = 0; i < COUNT_OF(sent); i++) {
        cr_assert(channel_send(echo.channel, (bytes){sent[i], strlen(sent[i])}));
    }
    for (int i = 0; i < COUNT_OF(sent); i++) {
        cr_assert_eq(channel_receive(a, echo.channel, INFINITY, &message), CHANNEL_OK);
        cr_assert_str_eq(message.data, sent[i]);
    }
    cr_assert_eq(process_stop(&echo), -SIGKILL);
}

Test(process, a_child_that_ended_keeps_its_status_and_raises_no_signal) {
    process child;
    bytes message;
    signal(SIGPIPE, SIG_DFL);
    cr_assert(process_start(SHELL("exit 7"), &child, &d));
    cr_assert_eq(channel_receive(a, child.channel, INFINITY, &message), CHANNEL_CLOSED);
    cr_assert_not(channel_send(child.channel, megabyte()));
    cr_assert_eq(process_stop(&child), 7);
}

Test(process, garbage_on_the_channel_counts_as_its_end) {
    process child;
    bytes message;
    cr_assert(process_start(SHELL("echo not a length >&3; exec cat <&3"), &child, &d));
    cr_assert_eq(channel_receive(a, child.channel, INFINITY, &message), CHANNEL_CLOSED);
    process_stop(&child);
}
