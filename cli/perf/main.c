/* copt-perf: measures this machine and generated libraries, and tends the cache. */
#include "base/shortage.h"
#include "cli/perf/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static int dispatch(arena *a, const options *o, diag *d) {
    static const struct {
        const char *name;
        int (*act)(arena *a, const options *o, diag *d);
    } ACTIONS[] = {{"machine", show_machine},
                   {"run", run_library},
                   {"compare", compare_libraries},
                   {"cache", tend_cache}};
    for (int i = 0; !o->line.reply && i < COUNT_OF(ACTIONS); i++) {
        if (strcmp(ACTIONS[i].name, o->line.command->name) == 0) {
            return ACTIONS[i].act(a, o, d);
        }
    }
    fputs(o->line.reply ? o->line.reply : "", stdout);
    return 0;
}

int main(int argc, char **argv) {
    shortage_handle(true);
    arena *a = arena_create();
    diag d = diag_new(a);
    options o;
    int status = options_parse(a, argv + (argc > 0), &o, &d) ? dispatch(a, &o, &d) : 0;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        diag_fail(&d, FAULT_ENVIRONMENT, "cannot write the result: %s", strerror(errno));
    }
    fprintf(stderr, "%s%s", d.warnings.data, d.error.data);
    status = d.fault ? (int)d.fault : status;
    arena_destroy(a);
    return status;
}
