#include "tuner/cluster/board.h"

typedef struct {
    digest key;
    int crowd;    /* ranks that are on it */
    int version;  /* counts its news */
    int *seen;    /* the version that each rank knows */
    bool is_done; /* it was handed out with `once` */
} task;

typedef struct {
    task *task;
    double urgency;
} wish;

typedef struct {
    arena *arena; /* of the wishes; NULL unless the rank waits */
    int team, team_size;
    bool once, is_dismissed;
    int wish_count;
    wish *wishes;
    task *task;
} member;

struct board {
    arena *arena;
    int rank_count;
    member *members;
    int task_count;
    task **tasks;
};

void wishes_encode(text *out, const wish_list *wishes) {
    wire_put_integer(out, wishes->team);
    wire_put_integer(out, wishes->team_size);
    wire_put_integer(out, wishes->has_news);
    wire_put_integer(out, wishes->once);
    for (int i = 0; i < wishes->count; i++) {
        wire_put_string(out, wishes->tasks[i].hex);
        wire_put_real(out, wishes->urgencies[i]);
    }
}

board *board_create(arena *a, int rank_count) {
    board *b = ARENA_NEW(a, board, 1);
    *b = (board){a, rank_count, .members = ARENA_NEW(a, member, rank_count)};
    return b;
}

/* Ranks list the same tasks in the same order, so the search starts after the last one found. */
static task *find_task(board *b, digest key, int *cursor) {
    for (int tried = 0; tried < b->task_count; tried++) {
        task *t = b->tasks[(*cursor)++ % b->task_count];
        if (digest_equal(t->key, key)) {
            return t;
        }
    }
    task *t = ARENA_NEW(b->arena, task, 1);
    *t = (task){key, .seen = ARENA_NEW(b->arena, int, b->rank_count)};
    ARENA_PUSH(b->arena, b->tasks, b->task_count, t);
    return t;
}

static void end_task(task *t, int rank, bool has_news) {
    t->crowd--;
    if (has_news) {
        t->seen[rank] += t->seen[rank] == t->version;
        t->version++;
    }
}

void board_ask(board *b, int rank, wire_reader *wishes) {
    member *m = &b->members[rank];
    task *last = m->task;
    *m = (member){.arena = arena_create(), .team = (int)wire_integer(wishes)};
    m->team_size = (int)wire_integer(wishes);
    bool has_news = wire_integer(wishes);
    m->once = wire_integer(wishes);
    if (last) {
        end_task(last, rank, has_news);
    }
    for (int cursor = 0; wishes->rest.size > 0 && !wishes->failed;) {
        const char *name = arena_format(m->arena, "%d %s", m->team, wire_string(wishes, m->arena));
        task *t = find_task(b, digest_of_string(name), &cursor);
        ARENA_PUSH(m->arena, m->wishes, m->wish_count, (wish){t, wire_real(wishes)});
    }
}

/* Ranks that search one unit at once cannot learn from each other, so they are spread. */
static int choose_place(const member *m, int rank) {
    int place = -1;
    double top = 0;
    for (int i = 0; i < m->wish_count; i++) {
        const task *t = m->wishes[i].task;
        double urgency = t->is_done ? 0 : m->wishes[i].urgency / (1 + t->crowd) / (1 + t->crowd);
        if (urgency > top || (place < 0 && !m->once && t->seen[rank] != t->version)) {
            place = i;
            top = urgency;
        }
    }
    return place;
}

static int answer(member *m, int rank, int place) {
    if (place >= 0) {
        m->task = m->wishes[place].task;
        m->task->crowd++;
        m->task->seen[rank] = m->task->version;
        m->task->is_done = m->once;
    }
    arena_destroy(m->arena);
    m->arena = NULL;
    return rank;
}

static void dismiss_if_all_wait(board *b, const member *one) {
    int waiting = 0;
    for (const member *m = b->members; m < b->members + b->rank_count; m++) {
        waiting += m->arena && m->team == one->team;
    }
    for (member *m = b->members; m < b->members + b->rank_count; m++) {
        m->is_dismissed |= m->team == one->team && waiting == one->team_size;
    }
}

int board_next(board *b, bool stopping, int *place) {
    for (int rank = 0; rank < b->rank_count; rank++) {
        member *m = &b->members[rank];
        bool may_work = m->arena && !m->is_dismissed && !stopping;
        *place = may_work ? choose_place(m, rank) : -1;
        if (*place >= 0) {
            return answer(m, rank, *place);
        }
    }
    for (int rank = 0; rank < b->rank_count; rank++) {
        member *m = &b->members[rank];
        if (m->arena) {
            dismiss_if_all_wait(b, m);
        }
        if (m->arena && (m->is_dismissed || stopping)) {
            return answer(m, rank, -1);
        }
    }
    return -1;
}
