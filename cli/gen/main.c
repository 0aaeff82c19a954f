/* copt-gen: specs in, a tuned library out. */
#include "base/shortage.h"
#include "cli/gen/options.h"
#include "cli/gen/report.h"
#include "cli/gen/signals.h"
#include "libcopt/api/options.h"
#include "libcopt/merge.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void run(arena *a, generate_request *request, diag *d) {
    console screen = console_open();
    copt_options common = COPT_OPTIONS_INIT;
    common.progress = console_tell;
    common.cancelled = signals_interrupted;
    common.context = &screen;
    if (!options_apply(a, &common, request, d)) {
        return;
    }
    if (request->emit == EMIT_LIBRARY) {
        signals_catch();
    }
    generate_result result;
    bool ok = generate(a, request, &result, d);
    console_clear(&screen);
    if (ok && result.dump) {
        fputs(result.dump, stdout);
    } else if (ok && result.files.count > 0) {
        print_summary(a, &result);
    }
    if (ok && signals_interrupted(NULL) && result.files.count > 0) {
        fputs("interrupted: this is the best so far, and the same command goes on from here\n",
              stderr);
    }
}

int main(int argc, char **argv) {
    shortage_handle(true);
    arena *a = arena_create();
    diag d = diag_new(a);
    options o;
    if (options_parse(a, argv + (argc > 0), &o, &d)) {
        if (o.reply) {
            fputs(o.reply, stdout);
        } else if (o.merges) {
            const char *notes = merge_lock_files(a, &o.request.specs, o.request.lock_path, &d);
            fputs(notes ? notes : "", stdout);
        } else {
            run(a, &o.request, &d);
        }
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        diag_fail(&d, FAULT_ENVIRONMENT, "cannot write to standard output: %s", strerror(errno));
    }
    fputs(d.error.data, stderr);
    int status = (int)d.fault;
    arena_destroy(a);
    return status;
}
