#include "cli/perf/sitting.h"

#include "base/clock.h"
#include "libcopt/toolchain.h"
#include "tuner/machine/probe.h"

#include <stdio.h>
#include <unistd.h>

bool sitting_open(arena *a, const options *o, study *s, diag *d) {
    toolchain tools;
    if (!toolchain_find(a, &tools, d)) {
        return false;
    }
    /* A fixed seed would repeat its luck in every run. */
    *s = (study){.arena = a,
                 .machine = machine_describe(a),
                 .seconds = o->seconds,
                 .threshold = o->threshold / 100,
                 .random = {(uint64_t)(clock_seconds() * 1e9)}};
    s->library =
        specimen_open(a, o->line.operands[o->line.operand_count - 1], tools.clang, NULL, d);
    return s->library != NULL;
}

bool sitting_go_through(study *s, const case_list *cases, fact *rows,
                        bool (*fill)(study *s, const perf_case *c, fact *row, diag *d), diag *d) {
    bool shows_progress = isatty(STDERR_FILENO);
    bool ok = true;
    s->case_count = cases->count;
    for (int i = 0; ok && i < cases->count; i++) {
        const perf_case *c = &cases->items[i];
        fact *row = fact_add_record(rows, NULL);
        fact_add_text(row, "kernel", c->kernel->name);
        fact_add_text(row, "shape", shape_text(s->arena, c->kernel, &c->shape));
        fact_add_text(row, "caches", c->is_cold ? "cold" : "warm");
        if (shows_progress) {
            fprintf(stderr, "\rmeasuring %d of %d", i + 1, cases->count);
        }
        ok = fill(s, c, row, d);
    }
    if (shows_progress) {
        fprintf(stderr, "\r%*s\r", (int)sizeof "measuring 10000 of 10000", "");
    }
    return ok;
}
