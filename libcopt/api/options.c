#include "libcopt/api/options.h"

#include "runtime/runtime.h"

#include <math.h>
#include <string.h>

_Static_assert((int)MESSAGE_STATUS == COPT_PROGRESS_STATUS &&
                   (int)MESSAGE_NOTE == COPT_PROGRESS_NOTE &&
                   (int)MESSAGE_WARNING == COPT_PROGRESS_WARNING,
               "kinds of messages are public");
_Static_assert((int)FAULT_INPUT == COPT_FAULT_SPEC && (int)FAULT_USAGE == COPT_FAULT_USAGE &&
                   (int)FAULT_ENVIRONMENT == COPT_FAULT_ENVIRONMENT &&
                   (int)FAULT_INTERNAL == COPT_FAULT_INTERNAL,
               "faults are public");

/* The first version's struct ends with `context`. No version's will come near a page. */
enum { LEAST_SIZE = offsetof(copt_options, context) + sizeof(void *), MOST_SIZE = 4096 };

typedef struct {
    copt_options options;
    bool is_cancelled;
} listener;

static void tell(void *context, message_kind kind, const char *message) {
    const listener *l = context;
    if (l->options.progress) {
        l->options.progress(l->options.context, (int)kind, message);
    }
}

static bool is_cancelled(void *context) {
    listener *l = context;
    l->is_cancelled =
        l->is_cancelled || (l->options.cancelled && l->options.cancelled(l->options.context));
    return l->is_cancelled;
}

static bool read_options(const copt_options *given, copt_options *known, diag *d) {
    if (given->size < LEAST_SIZE || given->size > MOST_SIZE) {
        return diag_fail(d, FAULT_USAGE,
                         "the options' size is wrong: start from COPT_OPTIONS_INIT");
    }
    for (size_t i = sizeof *known; i < given->size; i++) {
        if (((const char *)given)[i] != 0) {
            return diag_fail(d, FAULT_USAGE, "an option is set that libcopt %s does not have",
                             COPT_VERSION);
        }
    }
    memcpy(known, given, given->size < sizeof *known ? given->size : sizeof *known);
    if (!isfinite(known->budget) || known->budget < 0) {
        return diag_fail(d, FAULT_USAGE, "the budget must be a number of seconds, from 0 up");
    }
    return (known->threads >= 0 && known->threads <= COPT_MAX_THREADS) ||
           diag_fail(d, FAULT_USAGE, "the threads must be from 1 to %d, or 0 for the default",
                     COPT_MAX_THREADS);
}

bool options_apply(arena *a, const copt_options *given, generate_request *request, diag *d) {
    listener *l = ARENA_NEW(a, listener, 1);
    const copt_options *o = &l->options;
    if (given && !read_options(given, &l->options, d)) {
        return false;
    }
    request->observer = (observer){tell, is_cancelled, l};
    request->cache_folder = o->cache_folder ? o->cache_folder : default_cache_folder(a);
    if (request->cache_folder && !*request->cache_folder) {
        request->cache_folder = NULL;
    }
    if (o->target) {
        ARENA_PUSH(a, request->targets.items, request->targets.count, o->target);
    }
    request->budget = o->budget > 0 ? o->budget : request->budget;
    request->threads = o->threads > 0 ? o->threads : request->threads;
    return toolchain_find(a, &request->tools, d);
}
