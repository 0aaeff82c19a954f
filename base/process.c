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

/* Returns 0 or an errno value. */
static int run_on_streams(arena *a, const char *const *argv, bytes input, const int *streams,
                          process_result *result) {
    if (!descriptor_write_all(streams[0], input) || !rewind_stream(streams[0])) {
        return errno;
    }
    pid_t pid = 0;
    int cause = spawn(argv, streams, &pid);
    if (cause != 0) {
        return cause;
    }
    result->status = wait_for(pid);
    bool read = rewind_stream(streams[1]) && descriptor_read_all(a, streams[1], &result->output) &&
                rewind_stream(streams[2]) && descriptor_read_all(a, streams[2], &result->errors);
    return read ? 0 : errno;
}

/* The streams are files in memory, which neither fill up nor raise SIGPIPE as pipes do. */
bool process_run(arena *a, const char *const *argv, bytes input, process_result *result, diag *d) {
    *result = (process_result){.output = {"", 0}, .errors = {"", 0}};
    int streams[CHILD_DESCRIPTORS] = {INHERITED, INHERITED, INHERITED, INHERITED};
    int cause = 0;
    for (int i = 0; cause == 0 && i <= STDERR_FILENO; i++) {
        streams[i] = lift(memfd_create("copt-stream", MFD_CLOEXEC));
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
