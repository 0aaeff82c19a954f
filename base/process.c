#include "base/process.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_DESCRIPTORS = 4, INHERITED = -1 };

/* Moves a descriptor above those that a child is given, so that no dup2 overwrites another's
 * source when the parent runs with a standard stream closed. */
static int lift(int descriptor) {
    if (descriptor < 0 || descriptor >= CHILD_DESCRIPTORS) {
        return descriptor;
    }
    int lifted = fcntl(descriptor, F_DUPFD_CLOEXEC, CHILD_DESCRIPTORS);
    close(descriptor);
    return lifted;
}

/* Returns 0 or an errno value. */
static int spawn(const char *const *argv, const int given[CHILD_DESCRIPTORS], pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int cause = 0;
    for (int i = 0; cause == 0 && i < CHILD_DESCRIPTORS; i++) {
        if (given[i] != INHERITED) {
            cause = posix_spawn_file_actions_adddup2(&actions, given[i], i);
        }
    }
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    if (cause == 0) {
        cause = posix_spawnp(pid, argv[0], &actions, &attributes, (char *const *)argv, environ);
    }
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static int wait_for(pid_t pid) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

bool process_was_stopped(int status) {
    static const int signals[] = {SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    for (int i = 0; i < COUNT_OF(signals); i++) {
        if (status == -signals[i] || status == 128 + signals[i]) {
            return true;
        }
    }
    return false;
}

static bool cannot_run(const char *program, int cause, diag *d) {
    return diag_fail(d, FAULT_ENVIRONMENT, "cannot run %s: %s", program, strerror(cause));
}

static bool rewind_stream(int stream) {
    return lseek(stream, 0, SEEK_SET) == 0;
}

static int memory_stream(void) {
    return lift(memfd_create("copt-stream", MFD_CLOEXEC));
}

/* Waits for the child, and reads what it wrote. Returns 0 or an errno value. */
static int collect(arena *a, pid_t pid, const int *streams, process_result *result) {
    result->status = wait_for(pid);
    bool read = rewind_stream(streams[1]) && descriptor_read_all(a, streams[1], &result->output) &&
                rewind_stream(streams[2]) && descriptor_read_all(a, streams[2], &result->errors);
    return read ? 0 : errno;
}

/* Returns 0 or an errno value. */
static int run_on_streams(arena *a, const char *const *argv, bytes input, const int *streams,
                          process_result *result) {
    if (!descriptor_write_all(streams[0], input) || !rewind_stream(streams[0])) {
        return errno;
    }
    pid_t pid = 0;
    int cause = spawn(argv, streams, &pid);
    return cause == 0 ? collect(a, pid, streams, result) : cause;
}

/* The streams are files in memory, which neither fill up nor raise SIGPIPE as pipes do. */
bool process_run(arena *a, const char *const *argv, bytes input, process_result *result, diag *d) {
    *result = (process_result){.output = {"", 0}, .errors = {"", 0}};
    int streams[CHILD_DESCRIPTORS] = {INHERITED, INHERITED, INHERITED, INHERITED};
    int cause = 0;
    for (int i = 0; cause == 0 && i <= STDERR_FILENO; i++) {
        streams[i] = memory_stream();
        cause = streams[i] < 0 ? errno : 0;
    }
    if (cause == 0) {
        cause = run_on_streams(a, argv, input, streams, result);
    }
    for (int i = 0; streams[i] >= 0; i++) {
        close(streams[i]);
    }
    return cause == 0 || cannot_run(argv[0], cause, d);
}

static void close_streams(standby *s) {
    for (int i = 0; i < COUNT_OF(s->streams); i++) {
        close(s->streams[i]);
    }
    *s = (standby){0};
}

/* Its input is a socket, on which it waits. A failure leaves `s` zeroed. */
static void start_standby(standby *s, const char *const *argv, digest command) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return;
    }
    *s = (standby){0, {lift(ends[0]), memory_stream(), memory_stream()}, command};
    int given[CHILD_DESCRIPTORS] = {lift(ends[1]), s->streams[1], s->streams[2], INHERITED};
    bool has_streams = s->streams[0] >= 0 && given[0] >= 0 && given[1] >= 0 && given[2] >= 0;
    if (!has_streams || spawn(argv, given, &s->pid) != 0) {
        close_streams(s);
    }
    close(given[0]);
}

void standby_stop(standby *s) {
    if (s->pid > 0) {
        kill(-s->pid, SIGKILL);
        wait_for(s->pid);
        close_streams(s);
    }
}

static bool is_waiting(const standby *s) {
    siginfo_t ended = {0};
    return s->pid > 0 && waitid(P_PID, (id_t)s->pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           ended.si_pid == 0;
}

static digest digest_of_command(arena *a, const char *const *argv) {
    text words = text_new(a);
    for (; *argv; argv++) {
        text_add_bytes(&words, *argv, strlen(*argv) + 1);
    }
    return digest_of(words.data, words.size);
}

bool process_run_ahead(arena *a, standby *next, const char *const *argv, bytes input,
                       process_result *result, diag *d) {
    digest command = digest_of_command(a, argv);
    if (!is_waiting(next) || !digest_equal(next->command, command)) {
        standby_stop(next);
        start_standby(next, argv, command);
    }
    if (next->pid == 0) {
        return process_run(a, argv, input, result, d);
    }
    standby now = *next;
    *next = (standby){0};
    start_standby(next, argv, command);
    descriptor_send_all(now.streams[0], input); /* if it reads no more, its status tells why */
    shutdown(now.streams[0], SHUT_WR);
    int cause = collect(a, now.pid, now.streams, result);
    close_streams(&now);
    return cause == 0 || cannot_run(argv[0], cause, d);
}

bool process_start(const char *const *argv, process *child, diag *d) {
    *child = (process){.channel = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return cannot_run(argv[0], errno, d);
    }
    int ours = lift(ends[0]);
    int given[CHILD_DESCRIPTORS] = {INHERITED, INHERITED, INHERITED, lift(ends[1])};
    pid_t pid = 0;
    int cause = ours < 0 || given[CHANNEL_DESCRIPTOR] < 0 ? EMFILE : spawn(argv, given, &pid);
    close(given[CHANNEL_DESCRIPTOR]);
    if (cause != 0) {
        close(ours);
        return cannot_run(argv[0], cause, d);
    }
    *child = (process){pid, ours};
    return true;
}

int process_stop(process *child) {
    if (child->pid <= 0) {
        return 0;
    }
    /* A child that is already on its way out keeps its own status. */
    kill(-child->pid, SIGKILL);
    int status = wait_for(child->pid);
    close(child->channel);
    *child = (process){.channel = -1};
    return status;
}
