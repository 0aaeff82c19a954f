/* copt-worker: compiles and runs candidates for the process that started it. See worker.h. */
#include "base/process.h"
#include "base/shortage.h"
#include "tuner/worker/protocol.h"
#include "tuner/worker/serve.h"

#include <errno.h>
#include <llvm-c/ErrorHandling.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* LLVM would print the reason and abort. Its state is past use, so the worker still ends. */
static void report_fatal_error(const char *reason) {
    if (errno == ENOMEM) {
        _exit(FAULT_ENVIRONMENT);
    }
    arena *a = arena_create();
    reply last = {.verdict = {OUTCOME_UNCOMPILABLE, arena_format(a, "LLVM gave up: %s", reason)},
                  .is_last = true};
    channel_send(CHANNEL_DESCRIPTOR, reply_encode(a, &last));
    _exit(FAULT_INTERNAL);
}

/* Crashes are routine here. A limit of one byte, unlike one of none, also stops Linux from piping
 * the core to a collector. */
static void forbid_core_dumps(void) {
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) != 0) {
        prctl(PR_SET_DUMPABLE, 0);
    }
}

int main(void) {
    /* A parent that died before this line has closed the channel, which ends the worker too. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* What the program left open, such as a lock or a socket, must not live on in here. */
    closefrom(CHANNEL_DESCRIPTOR + 1);
    forbid_core_dumps();
    shortage_handle(false);
    /* The crew says where a driver runs. */
    unsetenv("COPT_DEVICE");
    unsetenv("COPT_DEVICE_MEMORY");
    LLVMInstallFatalErrorHandler(report_fatal_error);
    return serve(CHANNEL_DESCRIPTOR) ? FAULT_NONE : FAULT_USAGE;
}
