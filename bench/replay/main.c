/* Runs the tuner's search on a recorded space from the standard input, once for each seed. It
 * prints a line for each: the candidates that were compiled, and the program that was chosen.
 *
 * The search stops at the first candidate that takes at most GOAL nanoseconds. With no guesses, it
 * starts from a random point. */
#include "bench/replay/simulator.h"
#include "tuner/schedule/budget.h"

enum { CORES = 2 };

static bool has_met_goal(void *context) {
    return ((const simulator *)context)->has_met_goal;
}

/* Searches a job of one plan with one group, which one template accepts. */
static void search_once(session *s, simulator *m, uint64_t seed) {
    const template_info info = {.name = "recorded"};
    offer only = {.info = &info, .space = m->space};
    const workload work = {.name = "the recording",
                           .kernel = &(kernel){0},
                           .target = &(target){.name = "recorded"},
                           .threads = 1,
                           .shape_count = 1,
                           .shapes = &(shape){{0}}};
    unit u = {.work = work,
              .key = digest_of(&seed, sizeof seed),
              .expansion = (expansion *)m,
              .offer_count = 1,
              .offers = &only,
              .pace = &(double){0}};
    route way = {.plan = &(plan){.group_count = 1}, .units = &(unit *){&u}};
    job j = {.work = work, .route_count = 1, .routes = &way};
    simulator_start(m);
    budget_spend(s, &(open_job){.job = &j}, 1, simulated_clock_seconds() + s->kernel_budget);
    point chosen = point_nearest(m->space, unit_choice(s, &u)->parameters);
    printf("%d %d\n", m->trials, recording_program(m->recording, &chosen));
}

static void replay(const recording *r, uint64_t seed, double budget, double goal) {
    arena *a = arena_create();
    diag d = diag_new(a);
    space offered = r->space;
    simulator m = {.recording = r, .space = &offered, .random = {hash_mix(seed, 1)}, .goal = goal};
    if (offered.guess_count == 0) {
        offered.guess_count = 1;
        offered.guesses = &r->points[rng_below(&m.random, r->point_count)];
    }
    session s = {.arena = a,
                 .crew = (crew *)&m,
                 .store = store_open(NULL),
                 .machine = {.cores = CORES},
                 .observer = {.cancelled = has_met_goal, .context = &m},
                 .kernel_budget = budget,
                 .diag = &d};
    search_once(&s, &m, seed);
    store_close(s.store);
    arena_destroy(a);
}

int main(int argc, char **argv) {
    int64_t seeds = 0;
    double budget = 0;
    double goal = 0;
    arena *a = arena_create();
    recording r;
    bool is_sound = argc == 4 && parse_integer(argv[1], &seeds) && parse_real(argv[2], &budget) &&
                    parse_real(argv[3], &goal) && recording_read(a, stdin, &r);
    if (!is_sound) {
        fputs("usage: bench-replay SEEDS BUDGET GOAL < SPACE; see simulator.h\n", stderr);
    }
    for (int64_t seed = 0; is_sound && seed < seeds; seed++) {
        replay(&r, (uint64_t)seed, budget, 1e-9 * goal);
    }
    arena_destroy(a);
    return is_sound ? FAULT_NONE : FAULT_USAGE;
}
