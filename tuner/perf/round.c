#include "tuner/perf/round.h"

#include "tuner/perf/turns.h"
#include "tuner/timer/lock.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the round's process leaves in shared memory. */
typedef struct {
    round_result result;
    bool is_finished;
    fault fault;
    char cause[ROUND_TEXT];
} letter;

static _Noreturn void be_child(const round_plan *plan, letter *out) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    arena *a = arena_create();
    diag d = diag_new(a);
    if (!turns_play(a, plan, &out->result, &d)) {
        out->fault = d.fault;
        snprintf(out->cause, sizeof out->cause, "%s", diag_cause(&d));
    }
    out->is_finished = true;
    _exit(0);
}

static bool await_child(const round_plan *plan, pid_t child, const letter *in, diag *d) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (in->is_finished) {
        return !in->fault || diag_fail(d, in->fault, "%s", in->cause);
    }
    const char *name = plan->entrants->kernel->name;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
        return diag_fail(d, FAULT_ENVIRONMENT, "%s was killed, perhaps for want of memory", name);
    }
    return diag_fail(d, FAULT_INPUT,
                     "%s crashed (%s); a library may be damaged, or not be the one that its "
                     "description is for",
                     name, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
}

bool round_run(const round_plan *plan, round_result *result, diag *d) {
    letter *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return diag_fail(d, FAULT_ENVIRONMENT, "not enough memory: %s", strerror(errno));
    }
    int lock = timing_lock();
    pid_t child = fork();
    if (child == 0) {
        be_child(plan, shared);
    }
    bool ok = child > 0
                  ? await_child(plan, child, shared, d)
                  : diag_fail(d, FAULT_ENVIRONMENT, "cannot start a process: %s", strerror(errno));
    timing_unlock(lock);
    *result = shared->result;
    munmap(shared, sizeof *shared);
    return ok;
}
