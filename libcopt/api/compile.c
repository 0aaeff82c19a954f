/* The public functions that compile: the quick tier first, and the pipeline for all the rest. */
#include "libcopt/api/options.h"
#include "libcopt/pipeline.h"
#include "libcopt/quick/quick.h"

#include <fenv.h>
#include <string.h>

/* The quick tier counts in ints, so a longer list goes in turns. */
enum { MOST_AT_ONCE = 1 << 16 };

const char *copt_version(void) {
    return COPT_VERSION;
}

static copt_kernel *run_pipeline(generate_request request, const char *spec_text) {
    arena *a = arena_create();
    diag d = diag_new(a);
    request.specs = (string_list){1, (const char *[]){SPEC_LABEL}};
    request.spec_text = spec_text;
    request.no_tune = request.budget == 0;
    pipeline p;
    roster r = {0};
    library l;
    bool built = pipeline_open(&p, a, &request, NULL, &d) &&
                 pipeline_line_up(&p, &request, &p.in, &r) &&
                 pipeline_build(&p, &p.in.lock, request.budget, &r, &l);
    pipeline_close(&p);
    copt_kernel *result = built ? handle_of_library(&l, &d) : NULL;
    result = result ? result : handle_of_fault(&d);
    arena_destroy(a);
    return result;
}

static const target *resolve_target(arena *a, const generate_request *request, diag *d) {
    const char *name = request->targets.count ? request->targets.items[0] : "native";
    const target *t = target_resolve(a, name, d);
    if (t && !target_runs_here(t)) {
        diag_fail(d, FAULT_USAGE, "this machine cannot run code for %s", name);
        return NULL;
    }
    return t;
}

static copt_kernel *finish(const generate_request *request, const order *o, size_t number) {
    const session s = {.observer = request->observer};
    if (o->warnings && *o->warnings) {
        session_tell(&s, MESSAGE_WARNING, "in spec %zu:\n%.*s", number,
                     (int)strlen(o->warnings) - 1, o->warnings);
    }
    if (o->result) {
        return o->result;
    }
    return session_cancelled(&s) ? handle_of_cancelling() : run_pipeline(*request, o->text);
}

static copt_kernel *refuse_null(arena *a) {
    diag d = diag_new(a);
    diag_fail(&d, FAULT_USAGE, "the spec is a null pointer");
    return handle_of_fault(&d);
}

static void compile_some(const generate_request *request, const target *t, size_t first, int count,
                         const char *const *specs, copt_kernel **kernels) {
    arena *a = arena_create();
    order *orders = ARENA_NEW(a, order, count);
    for (int i = 0; i < count; i++) {
        orders[i].text = specs ? specs[first + i] : NULL;
        orders[i].result = orders[i].text ? NULL : refuse_null(a);
    }
    if (request->budget == 0) {
        quick_compile(a, request, t, orders, count);
    }
    for (int i = 0; i < count; i++) {
        kernels[first + i] = finish(request, &orders[i], first + i);
    }
    arena_destroy(a);
}

size_t copt_compile_many(size_t count, const char *const *specs, const copt_options *options,
                         copt_kernel **kernels) {
    /* Or the caller's rounding and flushing would change literals, and live on in the millers. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    arena *a = arena_create();
    diag d = diag_new(a);
    generate_request request = {0};
    const target *t =
        options_apply(a, options, &request, &d) ? resolve_target(a, &request, &d) : NULL;
    for (size_t first = 0; t && first < count; first += MOST_AT_ONCE) {
        size_t left = count - first;
        compile_some(&request, t, first, left < MOST_AT_ONCE ? (int)left : MOST_AT_ONCE, specs,
                     kernels);
    }
    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        kernels[i] = t ? kernels[i] : handle_of_fault(&d);
        failures += kernels[i]->error != NULL;
    }
    arena_destroy(a);
    fesetenv(&callers);
    return failures;
}

copt_kernel *copt_compile(const char *spec_text, const copt_options *options) {
    copt_kernel *result = NULL;
    copt_compile_many(1, &spec_text, options, &result);
    return result;
}
