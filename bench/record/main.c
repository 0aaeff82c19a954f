/* Compiles, verifies and times points of one template's space for bench/search, on one thread.
 *
 *   space     prints a line for each parameter, and for each guess
 *   compile   prints the key of each point's source, or "invalid"; keeps the objects in CACHE
 *   verify    prints "ok" or "failed" for each compiled point
 *   time      prints the seconds of a call for each
 *
 * Points come on the standard input, one a line. It answers those that it reaches in SECONDS. */
#include "base/clock.h"
#include "libcopt/pipeline.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BATCH = 8 };

static const double SECONDS_EACH = 0.003;

typedef struct {
    session *session;
    unit *unit;
    offer *offer;
} recorder;

static void print_space(const recorder *r) {
    const space *s = r->offer->space;
    for (const parameter *p = s->parameters; p < s->parameters + s->parameter_count; p++) {
        printf("parameter %s", p->name);
        for (int i = 0; i < p->value_count; i++) {
            printf(" %s", p->values[i]);
        }
        puts("");
    }
    for (int i = 0; i < s->guess_count; i++) {
        printf("guess %s\n", point_text(r->session->arena, s, &s->guesses[i]));
    }
}

static problem problem_of(const recorder *r) {
    return (problem){r->unit->work.kernel, 1, r->unit->work.shapes, 1};
}

static bool is_valid(const recorder *r, const trial *t) {
    point p = point_nearest(r->offer->space, t->parameters);
    return space_allows(r->unit->expansion, r->offer->space, &p);
}

static void compile_points(const recorder *r, trial **batch, int count) {
    trial *valid[BATCH] = {0};
    int valid_count = 0;
    for (int i = 0; i < count; i++) {
        if (is_valid(r, batch[i])) {
            valid[valid_count++] = batch[i];
        }
    }
    if (!trials_build(r->session, valid, valid_count, INFINITY)) {
        return;
    }
    for (int i = 0; i < count; i++) {
        if (batch[i]->object.code.data) {
            store_put_object(r->session->store, batch[i]->key, &batch[i]->object);
        }
        puts(batch[i]->object.code.data ? batch[i]->key.hex : "invalid");
    }
}

static void verify_points(const recorder *r, trial **batch, int count) {
    session *s = r->session;
    problem p = problem_of(r);
    for (int i = 0; i < count && trials_build(s, &batch[i], 1, INFINITY); i++) {
        program code = {1, &batch[i]->object, false};
        verdict result;
        if (crew_verify(s->crew, s->arena, &p, &code, CHECK_QUICK, 0, INFINITY, &result, s->diag)) {
            puts(result.outcome == OUTCOME_OK ? "ok" : "failed");
        }
    }
}

static void time_points(const recorder *r, trial **batch, int count) {
    session *s = r->session;
    problem p = problem_of(r);
    program codes[BATCH];
    for (int i = 0; i < count; i++) {
        codes[i] = (program){1, &batch[i]->object, false};
    }
    timing timings[BATCH];
    verdict result;
    if (!trials_build(s, batch, count, INFINITY) ||
        !crew_time(s->crew, s->arena, &p, codes, count, count * SECONDS_EACH, NULL, INFINITY,
                   timings, &result, s->diag)) {
        return;
    }
    if (result.outcome != OUTCOME_OK) {
        diag_fail(s->diag, FAULT_INTERNAL, "a verified point fails: %s", result.detail);
        return;
    }
    for (int i = 0; i < count; i++) {
        printf("%.5g\n", timings[i].typical);
    }
}

static int read_batch(const recorder *r, trial **batch) {
    int count = 0;
    for (char line[2048]; count < BATCH && fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        batch[count++] = unit_trial(r->session, r->unit, r->offer, line);
    }
    return count;
}

static void serve(const recorder *r, const char *action, double seconds) {
    if (strcmp(action, "space") == 0) {
        print_space(r);
        return;
    }
    void (*act)(const recorder *, trial **, int) = time_points;
    act = strcmp(action, "compile") == 0 ? compile_points : act;
    act = strcmp(action, "verify") == 0 ? verify_points : act;
    double deadline = clock_seconds() + seconds;
    trial *batch[BATCH];
    for (int count; !r->session->diag->fault && clock_seconds() < deadline &&
                    (count = read_batch(r, batch));) {
        act(r, batch, count);
    }
}

/* The first plan that is one group, and which the template accepts. */
static bool find_offer(recorder *r, const job *j, const char *template_name) {
    for (int i = 0; i < j->route_count && !r->offer; i++) {
        r->unit = j->routes[i].units[0];
        r->offer = j->routes[i].plan->group_count == 1 ? unit_offer(r->unit, template_name) : NULL;
    }
    if (!r->offer) {
        diag_fail(r->session->diag, FAULT_INPUT, "template %s does not accept %s", template_name,
                  j->work.name);
    }
    return r->offer != NULL;
}

int main(int argc, const char **argv) {
    double seconds = 0;
    if (argc != 6 || !parse_real(argv[5], &seconds)) {
        fputs("usage: bench-record space|compile|verify|time SPEC TEMPLATE CACHE SECONDS\n",
              stderr);
        return FAULT_USAGE;
    }
    arena *a = arena_create();
    diag d = diag_new(a);
    generate_request request = {.specs = {1, &argv[2]}, .cache_folder = argv[4], .threads = 1};
    if (toolchain_find(a, &request.tools, &d)) {
        pipeline p;
        roster jobs = {0};
        recorder r = {.session = &p.session};
        if (pipeline_open(&p, a, &request, NULL, &d) &&
            pipeline_line_up(&p, &request, &p.in, &jobs) && find_offer(&r, jobs.jobs, argv[3])) {
            serve(&r, argv[1], seconds);
        }
        pipeline_close(&p);
    }
    fputs(d.error.data, stderr);
    arena_destroy(a);
    return (int)d.fault;
}
