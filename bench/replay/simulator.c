#include "bench/replay/simulator.h"

#include <math.h>
#include <string.h>

static const double COMPILE_SECONDS = 0.15; /* for each program, with both cores at work */
static const double VERIFY_SECONDS = 0.01;

/* The mean lengths of calm and busy spells. Some are flickers, and others last for seconds. */
static const double CALM_SECONDS[] = {0.05, 2};
static const double BUSY_SECONDS[] = {0.05, 3};

static const double JITTER = 0.01; /* the mean share that any sample loses */
static const double INTERRUPTS_A_SECOND = 250;
static const double INTERRUPT_SECONDS = 20e-6;

/* The clock takes no argument, so its state cannot be a simulator's. */
static double now; /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */

static double exponential(simulator *m, double mean) {
    return -mean * log(1 - rng_unit(&m->random));
}

static void catch_up(simulator *m) {
    while (m->next_change <= now) {
        m->is_busy = !m->is_busy;
        const double *means = m->is_busy ? BUSY_SECONDS : CALM_SECONDS;
        m->next_change += exponential(m, means[rng_below(&m->random, 2)]);
    }
}

void simulator_start(simulator *m) {
    now = 100; /* by when the machine may be in either state */
    m->next_change = 0;
}

double simulated_clock_seconds(void) {
    return now;
}

bool simulated_space_allows(expansion *x, const space *s, const point *p) {
    (void)s;
    return recording_program(((const simulator *)x)->recording, p) >= 0;
}

/* A program's source is its number, all of one length so that they are compiled in order. */
const char *simulated_template_emit(arena *a, expansion *x, const template_info *t,
                                    const char *parameters, diag *d) {
    (void)t, (void)d;
    const simulator *m = (const simulator *)x;
    point p = point_nearest(m->space, parameters);
    return arena_format(a, "%d", INT32_MAX - recording_program(m->recording, &p));
}

static verdict verdict_by(double deadline) {
    return now < deadline ? (verdict){OUTCOME_OK, NULL} : (verdict){OUTCOME_ABANDONED, "too late"};
}

bool simulated_crew_compile(crew *c, arena *a, const compile_job *jobs, int count, double deadline,
                            object *objects, verdict *verdicts, diag *d) {
    (void)a, (void)d;
    simulator *m = (simulator *)c;
    for (int i = 0; i < count; i++) {
        int64_t number = 0;
        parse_integer(jobs[i].source, &number);
        const recorded_program *code = &m->recording->programs[INT32_MAX - number];
        m->trials += !m->has_met_goal;
        m->has_met_goal = m->has_met_goal || code->calm <= m->goal;
        now = fmin(now + COMPILE_SECONDS, fmax(now, deadline));
        objects[i] = (object){.code = {code, sizeof *code}, .entry = jobs[i].source};
        verdicts[i] = verdict_by(deadline);
    }
    return true;
}

bool simulated_crew_verify(crew *c, arena *a, const problem *p, const program *code,
                           check_depth depth, double patience, double deadline, verdict *result,
                           diag *d) {
    (void)c, (void)a, (void)p, (void)code, (void)depth, (void)patience, (void)d;
    now += VERIFY_SECONDS;
    *result = verdict_by(deadline);
    return true;
}

typedef struct {
    simulator *simulator;
    recorded_program program;
} runner;

static void run_calls(void *context, int64_t calls) {
    const runner *r = context;
    simulator *m = r->simulator;
    catch_up(m);
    double seconds = (double)calls * (m->is_busy ? r->program.busy : r->program.calm);
    now += seconds * (1 + exponential(m, JITTER));
    if (rng_unit(&m->random) < seconds * INTERRUPTS_A_SECOND) {
        now += exponential(m, INTERRUPT_SECONDS);
    }
}

bool simulated_crew_time(crew *c, arena *a, const problem *p, const program *codes, int count,
                         double seconds, const double *give_up, double deadline, timing *timings,
                         verdict *result, diag *d) {
    (void)p, (void)d;
    runner *runners = ARENA_NEW(a, runner, count);
    timed *subjects = ARENA_NEW(a, timed, count);
    for (int i = 0; i < count; i++) {
        runners[i].simulator = (simulator *)c;
        memcpy(&runners[i].program, codes[i].objects->code.data, sizeof(recorded_program));
        subjects[i] = (timed){.run = run_calls, .context = &runners[i]};
    }
    if (count == 1) {
        timings[0] = time_one(subjects, seconds, give_up ? give_up[0] : INFINITY);
    } else {
        time_interleaved(subjects, count, seconds, timings);
    }
    *result = verdict_by(deadline);
    return true;
}

roofline simulated_roofline_of(session *s, const roofline_query *query) {
    (void)s, (void)query;
    return (roofline){0};
}
