#include "tuner/reference/history.h"

#include "base/random.h"
#include "gen/kernel/recurrence.h"
#include "tuner/reference/real.h"

#include <stdlib.h>

enum {
    SHADOWS = 4, /* the low ends, the high ends, and two at random */
    MARGIN = 16,
    LINES_ABREAST = 16,
    LONG_LINE = 1 << 13,
    MAX_KEPT = 1 << 22, /* elements, in the tables of one statement */
};

/* The points that are run together: all of the coupled dimensions, and a few lines side by side. */
typedef struct sheet {
    coordinates low, sides;
    int64_t count;
    interval *values;
    struct sheet *next;
} sheet;

struct history {
    unsigned coupled; /* dimensions, a bit each */
    sheet *sheets;
    cache by_corner;
    int64_t kept;
    const sheet *running;
};

static bool sheet_place(const sheet *s, int rank, const coordinates *p, int64_t *place) {
    *place = 0;
    for (int d = 0; d < rank; d++) {
        const int64_t along = p->at[d] - s->low.at[d];
        if (along < 0 || along >= s->sides.at[d]) {
            return false;
        }
        *place = (*place * s->sides.at[d]) + along;
    }
    return true;
}

/* Point number `n` of those that have this value in dimension `fixed`, which may be -1. */
static coordinates sheet_point(const sheet *s, int rank, int64_t n, int fixed, int64_t value) {
    coordinates p = {0};
    for (int d = rank - 1; d >= 0; d--) {
        p.at[d] = d == fixed ? value : s->low.at[d] + (n % s->sides.at[d]);
        n /= d == fixed ? 1 : s->sides.at[d];
    }
    return p;
}

static sheet sheet_around(const statement *s, unsigned coupled, const layout *l,
                          const coordinates *p) {
    sheet made = {.count = 1};
    int64_t abreast =
        coupled == 1U << s->ordered && l->extents[s->ordered] <= LONG_LINE ? LINES_ABREAST : 1;
    for (int d = l->rank - 1; d >= 0; d--) {
        const int64_t side = coupled >> d & 1U ? l->extents[d] : abreast;
        abreast = coupled >> d & 1U ? abreast : 1;
        made.low.at[d] = p->at[d] - (p->at[d] % side);
        const int64_t left = l->extents[d] - made.low.at[d];
        made.sides.at[d] = side < left ? side : left;
        made.count *= made.sides.at[d];
    }
    return made;
}

static bool is_jump(op o) {
    return o == OP_FLOOR || o == OP_CEIL || o == OP_ROUND || o == OP_SIGN || o == OP_MOD ||
           o == OP_FLOORDIV || o == OP_ATAN2 || o == OP_TAN || o == OP_BITCAST;
}

typedef struct {
    int array, reads;
    bool is_smooth;
} smoothness;

static bool note_smoothness(const expr *e, void *context) {
    smoothness *found = context;
    if (!expr_uses(e, OP_LOAD, found->array)) {
        return false;
    }
    found->is_smooth &= (e->type == TYPE_F32 || e->type == TYPE_F64) && !is_jump(e->op);
    found->reads += e->op == OP_LOAD || e->op == OP_REDUCE;
    return true;
}

static bool needs_shadows(const statement *s) {
    smoothness found = {.array = s->array, .is_smooth = true};
    expr_walk(s->value, note_smoothness, &found);
    return found.is_smooth && found.reads > 1;
}

typedef struct {
    reference *r;
    int number;
    const statement *statement;
    const layout *layout;
    sheet *sheet;
    int shadow;    /* or -1 for whole intervals */
    interval *all; /* the hull of every shadow's intervals */
    rng random;
} run;

static interval one_end(run *w, interval x) {
    const bool high = w->shadow < 2 ? w->shadow : rng_below(&w->random, 2);
    return real_is_finite(x) ? interval_real(high ? x.high : x.low) : x;
}

static void run_batch(run *w, int64_t step, int64_t first, int lanes) {
    const int rank = w->layout->rank;
    const int mark = w->r->blocks_used;
    interval *at[MAX_RANK];
    column subscripts[MAX_RANK];
    int64_t places[MAX_LANES];
    for (int d = 0; d < rank; d++) {
        at[d] = evaluator_block(w->r);
        subscripts[d] =
            (column){at[d], d != w->statement->ordered && w->sheet->sides.at[d] > 1, false};
    }
    for (int i = 0; i < lanes; i++) {
        const coordinates p = sheet_point(w->sheet, rank, first + i, w->statement->ordered, step);
        sheet_place(w->sheet, rank, &p, &places[i]);
        for (int d = 0; d < rank; d++) {
            at[d][i] = interval_integer(p.at[d]);
        }
    }
    interval *values = evaluator_block(w->r);
    evaluate_formula(w->r, w->number, subscripts, lanes, values);
    for (int i = 0; i < lanes; i++) {
        w->sheet->values[places[i]] = w->shadow < 0 ? values[i] : one_end(w, values[i]);
        if (w->shadow >= 0) {
            w->all[places[i]] = w->shadow ? real_hull(w->all[places[i]], values[i]) : values[i];
        }
    }
    w->r->blocks_used = mark;
}

static int64_t step_at(const run *w, int64_t turn) {
    const int64_t steps = w->layout->extents[w->statement->ordered];
    return w->statement->direction == DIRECTION_FORWARD ? turn : steps - 1 - turn;
}

/* What is remembered of the statement's own reads holds for one run alone. */
static void forget_own_reads(reference *r, int array) {
    for (int i = 0; i < r->graph.node_count; i++) {
        const node *n = r->graph.nodes[i];
        if (n->e->op == OP_REDUCE && expr_uses(n->e, OP_LOAD, array)) {
            cache_clear(&r->states[i].cache);
            cache_clear(&r->states[i].sorted);
        }
    }
}

static void run_steps(run *w) {
    const layout *l = w->layout;
    const int array = w->statement->array;
    const bool is_given = w->r->kernel->arrays[array].role != ROLE_TEMPORARY;
    for (int64_t n = 0; n < w->sheet->count; n++) {
        const coordinates p = sheet_point(w->sheet, l->rank, n, -1, 0);
        w->sheet->values[n] = is_given
                                  ? element_read(l->type, w->r->data[array], layout_offset(l, &p))
                                  : interval_integer(0);
    }
    const int64_t steps = l->extents[w->statement->ordered];
    const int64_t points = w->sheet->count / steps;
    for (int64_t turn = 0; turn < steps; turn++) {
        for (int64_t first = 0; first < points; first += MAX_LANES) {
            run_batch(w, step_at(w, turn), first,
                      points - first < MAX_LANES ? (int)(points - first) : MAX_LANES);
        }
    }
}

/* The spread is shared by all points of a step that can reach one another, and never shrinks. */
static void widen_shadows(run *w) {
    const int rank = w->layout->rank;
    const int ordered = w->statement->ordered;
    const int64_t points = w->sheet->count / w->layout->extents[ordered];
    const bool meet = w->r->histories[w->number]->coupled != 1U << ordered;
    double spreads[LINES_ABREAST] = {0};
    for (int64_t turn = 0; turn < w->layout->extents[ordered]; turn++) {
        for (int64_t n = 0; n < 2 * points; n++) {
            const coordinates p =
                sheet_point(w->sheet, rank, n % points, ordered, step_at(w, turn));
            int64_t place = 0;
            sheet_place(w->sheet, rank, &p, &place);
            interval x = w->all[place];
            double *spread = &spreads[meet ? 0 : n % points];
            *spread = real_is_finite(x) ? fmax(*spread, x.high - x.low) : *spread;
            if (n >= points && *spread > 0) {
                x.low -= MARGIN * *spread;
                x.high += MARGIN * *spread;
            }
            w->sheet->values[place] = interval_cast(w->layout->type, TYPE_F64, x);
        }
    }
}

static void drop_sheets(history *h) {
    while (h->sheets) {
        sheet *dropped = h->sheets;
        h->sheets = dropped->next;
        free(dropped->values);
        free(dropped);
    }
    h->kept = 0;
    cache_clear(&h->by_corner);
}

/* NULL if there is no memory for it. */
static const sheet *add_sheet(reference *r, int number, sheet made) {
    history *h = r->histories[number];
    const statement *s = &r->kernel->statements[number];
    run w = {r, number, s, &r->layouts[s->array], malloc(sizeof(sheet)), .shadow = -1};
    if (h->kept + made.count > MAX_KEPT) {
        drop_sheets(h);
    }
    const bool shadowed = needs_shadows(s);
    made.values = malloc(sizeof(interval) * (size_t)made.count);
    w.all = shadowed ? calloc((size_t)made.count, sizeof(interval)) : NULL;
    if (!w.sheet || !made.values || (shadowed && !w.all)) {
        free(w.sheet);
        free(made.values);
        free(w.all);
        return NULL;
    }
    made.next = h->sheets;
    *w.sheet = made;
    h->running = h->sheets = w.sheet;
    h->kept += made.count;
    /* Another thread's reference would run the steps again for itself. */
    const bool was_piece = r->is_piece;
    r->is_piece = true;
    for (w.shadow = shadowed ? 0 : -1; w.shadow < (shadowed ? SHADOWS : 0); w.shadow++) {
        forget_own_reads(r, s->array);
        run_steps(&w);
    }
    r->is_piece = was_piece;
    if (shadowed) {
        widen_shadows(&w);
    }
    free(w.all);
    h->running = NULL;
    return w.sheet;
}

static const sheet *find_sheet(reference *r, int number, const coordinates *p) {
    const statement *s = &r->kernel->statements[number];
    const layout *l = &r->layouts[s->array];
    history *h = r->histories[number];
    const sheet wanted = sheet_around(s, h->coupled, l, p);
    uint64_t key = 0;
    for (int d = 0; d < l->rank; d++) {
        key = cache_key(key, wanted.low.at[d]);
    }
    const sheet *const *known = (const sheet *const *)cache_find(&h->by_corner, key);
    const sheet *found = known ? *known : add_sheet(r, number, wanted);
    cache_store(&h->by_corner, key, (const void *)&found);
    return found;
}

interval history_read(reference *r, int number, const coordinates *p) {
    const statement *s = &r->kernel->statements[number];
    const layout *l = &r->layouts[s->array];
    if (!r->histories[number]) {
        r->histories[number] = ARENA_NEW(r->arena, history, 1);
        r->histories[number]->coupled = statement_coupled_dimensions(s);
        r->histories[number]->by_corner = (cache){.item_bytes = sizeof(sheet *),
                                                  .max_capacity = MAX_KEPT,
                                                  .spare_bytes = &r->spare_bytes};
    }
    const sheet *running = r->histories[number]->running;
    const sheet *holder = running ? running : find_sheet(r, number, p);
    int64_t place = 0;
    return holder && sheet_place(holder, l->rank, p, &place) ? holder->values[place]
                                                             : interval_anything(l->type);
}

void history_release(reference *r) {
    for (int i = 0; i < r->kernel->statement_count; i++) {
        if (r->histories[i]) {
            drop_sheets(r->histories[i]);
            cache_release(&r->histories[i]->by_corner);
        }
    }
}
