#include "tuner/schedule/emulation.h"

#include "tuner/verify/shapes.h"

#include <math.h>
#include <string.h>

/* A check makes two calls or more, and qemu does some 10^8 operations a second. */
static const double MOST_OPERATIONS = 3e9;
static const double MOST_BYTES = 256e6;

static bool is_affordable(arena *a, const job *j) {
    const shape *shapes = j->work.shapes;
    int count = leaves_sizes_free(&j->work)
                    ? shapes_for_checking(a, j->whole, &j->work.rule, NULL, 0, &shapes)
                    : 1;
    double operations = 0;
    double footprint = 0;
    for (int i = 0; i < count; i++) {
        kernel_cost cost = kernel_estimate(j->work.kernel, &shapes[i]);
        operations += cost.operations;
        footprint = fmax(footprint, cost.footprint);
    }
    return count > 0 && operations <= MOST_OPERATIONS && footprint <= MOST_BYTES;
}

static bool is_foreign(const job *j) {
    return !j->runs_here && !j->work.target->device && !j->is_verified;
}

static const emulator *emulator_for(session *s, const roster *r, const job *j,
                                    const char *runtime_folder) {
    for (const job *earlier = r->jobs; earlier < j; earlier++) {
        if (is_foreign(earlier) && strcmp(earlier->work.target->name, j->work.target->name) == 0) {
            return earlier->emulator;
        }
    }
    const char *why_not = NULL;
    const emulator *found =
        emulator_find(s->arena, j->work.target, s->clang, runtime_folder, &why_not);
    if (!found) {
        session_tell(s, MESSAGE_NOTE, "%s cannot be verified here: %s", j->work.target->name,
                     why_not);
    }
    return found;
}

void emulation_arrange(session *s, const roster *r, const char *runtime_folder) {
    for (job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        j->emulator = is_foreign(j) ? emulator_for(s, r, j, runtime_folder) : NULL;
    }
    for (job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        if (j->emulator && !is_affordable(s->arena, j)) {
            session_tell(s, MESSAGE_NOTE, "%s is too large to be verified under qemu",
                         j->work.name);
            j->emulator = NULL;
        }
    }
}
