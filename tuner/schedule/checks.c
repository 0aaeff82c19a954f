#include "tuner/schedule/checks.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

enum { MOST_LANES = 3 };

/* Arrays larger than this are held by one worker at a time. */
static const double SHARED_FOOTPRINT = 64e6;

typedef struct {
    check *check;
    digest key;  /* of all that the verdict depends on */
    digest data; /* of the kernel and first shape: one worker can reuse its data */
    bytes found; /* in its lane's arena, if the check wants findings */
    atomic_bool taken;
} task;

/* A thread with a worker of its own. */
typedef struct {
    task *tasks;
    int task_count;
    const char *worker_program;
    arena *arena;
    diag diag;
    pthread_t thread;
} lane;

static void describe(const session *s, arena *a, task *t) {
    const check *c = t->check;
    text all = text_new(a);
    kernel_encode(c->problem.kernel, &all);
    for (int i = 0; i < c->problem.shape_count; i++) {
        wire_put_string(&all, shape_text(a, c->problem.kernel, &c->problem.shapes[i]));
        t->data = i == 0 ? digest_of(all.data, all.size) : t->data;
    }
    for (int i = 0; i < c->code.object_count; i++) {
        wire_put_bytes(&all, c->code.objects[i].code);
        text_add(&all, c->code.objects[i].for_device && s->device ? s->device : "");
    }
    text_add(&all, c->emulator ? "emulated" : "");
    t->key = session_key("verified %d %d %s", c->depth, c->problem.threads,
                         digest_of(all.data, all.size).hex);
}

static bool is_large(const problem *p) {
    for (int i = 0; i < p->shape_count; i++) {
        if (kernel_estimate(p->kernel, &p->shapes[i]).footprint > SHARED_FOOTPRINT) {
            return true;
        }
    }
    return false;
}

static bool run_check(lane *l, crew *workers, task *t) {
    check *c = t->check;
    return crew_examine(workers, l->arena, &c->problem, &c->code, c->emulator, c->depth,
                        &c->verdict, c->findings ? &t->found : NULL, &l->diag);
}

/* Whoever takes the first task with some data runs them all. */
static void work(lane *l, crew *workers) {
    for (task *first = l->tasks; first < l->tasks + l->task_count; first++) {
        bool is_first = true;
        for (const task *t = l->tasks; t < first; t++) {
            is_first = is_first && !digest_equal(t->data, first->data);
        }
        if (!is_first || atomic_exchange(&first->taken, true)) {
            continue;
        }
        bool all_passed = true;
        for (task *t = first; t < l->tasks + l->task_count; t++) {
            check *c = t->check;
            if (!digest_equal(t->data, first->data)) {
                continue;
            }
            if (c->code.is_driver && !all_passed) {
                c->verdict = (verdict){OUTCOME_ABANDONED, "an earlier check failed"};
            } else if (!run_check(l, workers, t)) {
                return;
            }
            all_passed = all_passed && c->verdict.outcome == OUTCOME_OK;
        }
    }
}

static void *work_apart(void *context) {
    lane *l = context;
    crew *workers = crew_create(l->worker_program, 1);
    work(l, workers);
    crew_destroy(workers);
    return NULL;
}

static lane make_lane(const session *s, task *tasks, int count) {
    arena *a = arena_create();
    return (lane){.tasks = tasks,
                  .task_count = count,
                  .worker_program = s->worker_program,
                  .arena = a,
                  .diag = diag_new(a)};
}

static void run_tasks(session *s, task *tasks, int count, int lane_count) {
    lane lanes[MOST_LANES];
    bool started[MOST_LANES] = {false};
    for (int i = 0; i < lane_count; i++) {
        lanes[i] = make_lane(s, tasks, count);
        started[i] = i > 0 && pthread_create(&lanes[i].thread, NULL, work_apart, &lanes[i]) == 0;
    }
    work(&lanes[0], s->crew);
    for (int i = 0; i < lane_count; i++) {
        if (started[i]) {
            pthread_join(lanes[i].thread, NULL);
        }
    }
    for (int i = 0; i < count; i++) {
        verdict *v = &tasks[i].check->verdict;
        v->detail = v->detail ? arena_strdup(s->arena, v->detail) : NULL;
        bytes *found = &tasks[i].found;
        found->data = found->size ? arena_copy(s->arena, found->data, found->size) : NULL;
    }
    for (int i = 0; i < lane_count; i++) {
        if (lanes[i].diag.fault && !s->diag->fault) {
            s->diag->fault = lanes[i].diag.fault;
            text_add(&s->diag->error, lanes[i].diag.error.data);
        }
        arena_destroy(lanes[i].arena);
    }
}

/* Findings are kept in an object's place, since they are bytes that want a checksum too. */
static bool has_passed(session *s, const task *t) {
    double passed = 0;
    object kept;
    if (!t->check->findings) {
        return store_number(s->store, t->key, &passed);
    }
    bool is_kept = store_object(s->store, s->arena, t->key, &kept);
    *t->check->findings = is_kept ? findings_decode(s->arena, kept.code) : (findings){0};
    return t->check->findings->is_known;
}

static void note_pass(session *s, const task *t) {
    store_put_number(s->store, t->key, 1);
    if (t->found.data) {
        store_put_object(s->store, t->key, &(object){.code = t->found, .entry = FINDINGS_ENTRY});
        *t->check->findings = findings_decode(s->arena, t->found);
    }
}

bool checks_run(session *s, check *checks, int count) {
    arena *scratch = arena_create();
    task *tasks = ARENA_NEW(scratch, task, count);
    int task_count = 0;
    int lane_count = s->machine.cores < MOST_LANES ? s->machine.cores : MOST_LANES;
    for (check *c = checks; c < checks + count; c++) {
        c->verdict = (verdict){OUTCOME_OK, NULL};
        tasks[task_count].check = c;
        describe(s, scratch, &tasks[task_count]);
        if (!has_passed(s, &tasks[task_count])) {
            task_count++;
            lane_count = is_large(&c->problem) ? 1 : lane_count;
        }
    }
    run_tasks(s, tasks, task_count, lane_count > 1 && task_count > 1 ? lane_count : 1);
    for (int i = 0; i < task_count && !s->diag->fault; i++) {
        if (tasks[i].check->verdict.outcome == OUTCOME_OK) {
            note_pass(s, &tasks[i]);
        }
    }
    arena_destroy(scratch);
    return !s->diag->fault;
}
