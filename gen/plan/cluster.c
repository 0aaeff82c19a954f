/* Cuts the stages into clusters, from the last to the first. A cluster runs where its last member
 * stood, so each other member must be free to move down to it. */
#include "gen/kernel/recurrence.h"
#include "gen/plan/passes.h"
#include "gen/prove/prove.h"

enum {
    MAX_CLUSTER_WEIGHT = 16384,
    DEEP_PRODUCT = 256,       /* terms of each result */
    CACHED_WEIGHTS = 1 << 16, /* elements that a strip of rows can read again at no cost */
};

typedef struct {
    const draft *draft;
    const bool *taken; /* by stage: it belongs to a cluster that runs later */
    int last;
    bool chains; /* contractions may join rows */
    bool any_chain;
    bool lines; /* recurrences may join */
} cutter;

static const stage *member(const draft *d, const cluster *c, int m) {
    return &d->stages[c->members[m]];
}

bool cluster_has(const cluster *c, int stage_number) {
    for (int m = 0; m < c->count; m++) {
        if (c->members[m] == stage_number) {
            return true;
        }
    }
    return false;
}

bool cluster_exports(const draft *d, const cluster *c, int array) {
    for (int i = 0; i < d->stage_count; i++) {
        if (stage_reads(&d->stages[i], array) && !cluster_has(c, i)) {
            return true;
        }
    }
    return false;
}

static bool cluster_reads(const draft *d, const cluster *c, int array, int first, int end) {
    for (int m = first; m < end; m++) {
        if (stage_reads(member(d, c, m), array)) {
            return true;
        }
    }
    return false;
}

static bool add_member(cluster *c, int stage_number) {
    if (c->count == MAX_MEMBERS) {
        return false;
    }
    int m = c->count++;
    for (; m > 0 && c->members[m - 1] > stage_number; m--) {
        c->members[m] = c->members[m - 1];
    }
    c->members[m] = stage_number;
    return true;
}

static bool is_free(const cutter *k, const cluster *c, int stage_number) {
    return !k->taken[stage_number] && !cluster_has(c, stage_number);
}

/* What every kind of cluster needs. */
static bool is_sound(const cutter *k, const cluster *c) {
    int64_t weight = 0;
    int swept = c->kind == CLUSTER_TALLY ? cluster_swept_count(k->draft, c) : 0;
    for (int m = 0; m < c->count; m++) {
        const stage *s = member(k->draft, c, m);
        /* Equal loads are one expression to a template, so they must give one value. A tally's
         * reductions have indices of their own, so their loads equal none of its sweep's. */
        int end = m < swept ? swept : c->count;
        bool reads_old = cluster_reads(k->draft, c, s->statement.array, 0, m + !s->recurs) ||
                         (s->recurs && statement_reads_own_point(&s->statement));
        bool reads_both_values =
            reads_old && cluster_reads(k->draft, c, s->statement.array, m + 1, end);
        if ((s->recurs && !k->lines) || s->scans || s->transform || s->scatters ||
            reads_both_values || s->statement.value->weight > MAX_CLUSTER_WEIGHT - weight) {
            return false;
        }
        weight += s->statement.value->weight;
        for (int passed = c->members[m] + 1; passed < k->last; passed++) {
            if (is_free(k, c, passed) && stages_conflict(s, &k->draft->stages[passed])) {
                return false;
            }
        }
    }
    return true;
}

/* Whether `test` holds for each read, by another member, of what a member writes. */
typedef bool (*read_test)(const site *at, const stage *reader, const stage *writer);

static bool all_reads(const draft *d, const cluster *c, read_test test) {
    for (int r = 0; r < c->count; r++) {
        const stage *reader = member(d, c, r);
        for (int i = 0; i < reader->site_count; i++) {
            for (int w = 0; w < c->count; w++) {
                const stage *writer = member(d, c, w);
                if (w != r && reader->sites[i].load->id == writer->statement.array &&
                    !test(&reader->sites[i], reader, writer)) {
                    return false;
                }
            }
        }
    }
    return true;
}

static int count_contractions(const draft *d, const cluster *c) {
    int count = 0;
    for (int m = 0; m < c->count; m++) {
        count += member(d, c, m)->contracts;
    }
    return count;
}

static bool is_sibling_read(const site *at, const stage *reader, const stage *writer) {
    return at->around.depth == reader->statement.loop_count && reads_own_point(at->load, writer);
}

static bool is_map(const draft *d, const cluster *c) {
    const statement *first = &member(d, c, 0)->statement;
    for (int m = 1; m < c->count; m++) {
        const statement *s = &member(d, c, m)->statement;
        if (!scope_equal((scope){first->loops, first->loop_count},
                         (scope){s->loops, s->loop_count})) {
            return false;
        }
    }
    return count_contractions(d, c) == 0 && all_reads(d, c, is_sibling_read);
}

static bool touches_same_array(const draft *d, const cluster *c, const stage *s) {
    for (int i = 0; i < s->site_count; i++) {
        const expr *load = s->sites[i].load;
        if (load->arg_count >= (s->statement.loop_count > 0) &&
            cluster_reads(d, c, load->id, 0, c->count)) {
            return true;
        }
    }
    for (int m = 0; m < c->count; m++) {
        if (stages_conflict(s, member(d, c, m))) {
            return true;
        }
    }
    return false;
}

static bool join_map(const cutter *k, cluster *c, int joining) {
    return touches_same_array(k->draft, c, &k->draft->stages[joining]) && add_member(c, joining) &&
           is_map(k->draft, c);
}

/* A producer brings along its other readers, since it could not move past them. */
static bool add_producer(const cutter *k, cluster *c, int joining) {
    int array = k->draft->stages[joining].statement.array;
    if (!cluster_reads(k->draft, c, array, 0, c->count) || !add_member(c, joining)) {
        return false;
    }
    for (int i = joining + 1; i < k->last; i++) {
        if (is_free(k, c, i) && stage_reads(&k->draft->stages[i], array) && !add_member(c, i)) {
            return false;
        }
    }
    return true;
}

static bool is_stencil_read(const site *at, const stage *reader, const stage *writer) {
    return writer < reader && at->around.depth >= reader->statement.loop_count &&
           reads_neighbour(at->load, reader);
}

static bool is_unshifted_read(const site *at, const stage *reader, const stage *writer) {
    (void)writer;
    return reads_own_point(at->load, reader);
}

/* Tiles overlap and so repeat work, which only a temporary that stays inside can bear. */
static bool join_pipeline(const cutter *k, cluster *c, int joining) {
    const draft *d = k->draft;
    if (!draft_is_temporary(d, d->stages[joining].statement.array) ||
        !add_producer(k, c, joining)) {
        return false;
    }
    for (int m = 0; m < c->count; m++) {
        const statement *s = &member(d, c, m)->statement;
        bool stays = draft_is_temporary(d, s->array) && !cluster_exports(d, c, s->array);
        if (!stays && cluster_reads(d, c, s->array, m + 1, c->count)) {
            return false;
        }
        for (int i = 0; i < s->loop_count; i++) {
            if (!expr_is_uniform(s->loops[i].start) || !expr_is_uniform(s->loops[i].end)) {
                return false;
            }
        }
    }
    cluster_align(d, c);
    return count_contractions(d, c) == 0 && all_reads(d, c, is_stencil_read);
}

static bool is_row_read(const site *at, const stage *reader, const stage *writer) {
    (void)writer;
    for (int d = 0; d < at->load->arg_count; d++) {
        const expr *subscript = at->load->args[d];
        for (int level = 0; level < reader->statement.loop_count; level++) {
            if (subscript->op != OP_INDEX && expr_uses(subscript, OP_INDEX, level)) {
                return false;
            }
        }
    }
    return at->around.depth >= reader->statement.loop_count;
}

/* Only row-wise work may lie before a contraction, unless any chain is wanted; so attention takes
 * in neither the projections before it nor the one after. */
static bool contraction_fits(const cutter *k, const cluster *before, int joining) {
    const stage *s = &k->draft->stages[joining];
    bool read_by_rows = false;
    for (int m = 0; m < before->count; m++) {
        const stage *reader = member(k->draft, before, m);
        if (stage_reads(reader, s->statement.array)) {
            if (reader->contracts && m < before->count - 1) {
                return false;
            }
            read_by_rows |= !reader->contracts;
        }
    }
    return !s->contracts || read_by_rows || (k->any_chain && before->count == 1);
}

static bool join_rows(const cutter *k, cluster *c, int joining) {
    const draft *d = k->draft;
    bool narrowed = c->count > 1 && c->outer_count < d->stages[k->last].statement.loop_count;
    int outer_before = c->outer_count;
    if (!contraction_fits(k, c, joining) || !add_producer(k, c, joining) ||
        (!k->chains && count_contractions(d, c) > 0) || !all_reads(d, c, is_row_read)) {
        return false;
    }
    /* Scalars that feed one another, such as a mean and a variance, are a single row. */
    bool scalars = true;
    for (int m = 0; m < c->count; m++) {
        scalars &= member(d, c, m)->statement.loop_count == 0;
    }
    cluster_align(d, c);
    return c->outer_count >= (narrowed ? outer_before : !scalars);
}

static bool reads_recurrence(const draft *d, int reader) {
    bool found = false;
    for (int i = 0; i < reader; i++) {
        found |=
            d->stages[i].recurs && stage_reads(&d->stages[reader], d->stages[i].statement.array);
    }
    return found;
}

static bool has_recurrence(const draft *d, const cluster *c) {
    bool found = false;
    for (int m = 0; m < c->count; m++) {
        found |= member(d, c, m)->recurs;
    }
    return found;
}

/* Recurrences that feed one another along the same independent lines, and the element-wise work
 * between and after them. */
static bool join_lines(const cutter *k, cluster *c, int joining) {
    const draft *d = k->draft;
    if (!add_producer(k, c, joining)) {
        return false;
    }
    cluster_align(d, c);
    bool fits = c->outer_count > 0 && (d->stages[joining].recurs || reads_recurrence(d, joining));
    for (int m = 0; m < c->count; m++) {
        const stage *s = member(d, c, m);
        fits &= s->statement.loop_count == c->outer_count + 1 && s->reduction_count == 0;
        for (const loop *l = s->statement.loops; l < s->statement.loops + s->statement.loop_count;
             l++) {
            fits &= is_size_expression(l->start) && is_size_expression(l->end);
        }
    }
    return fits;
}

static cluster grow(const cutter *k, int kind, bool (*join)(const cutter *, cluster *, int)) {
    cluster c = {.kind = kind, .count = 1, .members = {k->last}};
    for (int joining = k->last - 1; joining >= 0; joining--) {
        cluster trial = c;
        if (is_free(k, &c, joining) && join(k, &trial, joining) && is_sound(k, &trial)) {
            c = trial;
            joining = k->last; /* the new members may want what was passed over */
        }
    }
    return c;
}

static double points_of(const draft *d, const stage *s) {
    return scope_trips(d->arena, stage_scope(d->arena, s), d->typical);
}

/* Whether a contraction is a large dense layer. Every strip of rows would read its weights again,
 * which costs more than storing results that take so long to compute. */
static bool has_heavy_weights(const draft *d, const stage *s) {
    const statement *product = &s->statement;
    if (!s->contracts || product->loop_count == 0) {
        return false;
    }
    double rows = scope_trips(d->arena, (scope){product->loops, 1}, d->typical);
    for (const site *at = s->sites; at < s->sites + s->site_count; at++) {
        double terms = scope_trips(d->arena, at->around, d->typical);
        if (!expr_uses(at->load, OP_INDEX, 0) && terms >= DEEP_PRODUCT * points_of(d, s) &&
            terms > CACHED_WEIGHTS * rows) {
            return true;
        }
    }
    return false;
}

/* Whether fusing saves storing a contraction's result: any, or one that is reduced away. */
static bool is_worthy_chain(const cutter *k, const cluster *c) {
    const draft *d = k->draft;
    const stage *last = &d->stages[k->last];
    for (int m = 0; !k->any_chain && count_contractions(d, c) > 1 && m < c->count - 1; m++) {
        if (has_heavy_weights(d, member(d, c, m))) {
            return false;
        }
    }
    for (int m = 0; m < c->count - 1; m++) {
        const stage *s = member(d, c, m);
        int array = s->statement.array;
        if (s->contracts && draft_is_temporary(d, array) && !cluster_exports(d, c, array) &&
            (k->any_chain || last->contracts || points_of(d, s) > points_of(d, last))) {
            return true;
        }
    }
    return false;
}

static bool has_reduction(const draft *d, const cluster *c) {
    bool found = false;
    for (int m = 0; m < c->count; m++) {
        found |= member(d, c, m)->reduction_count > 0;
    }
    return found;
}

static cluster cut(cutter k, const policy *p) {
    const draft *d = k.draft;
    if (p->fusing >= FUSE_ROWS) {
        cutter along_lines = {d, k.taken, k.last, .lines = true};
        cluster c = grow(&along_lines, CLUSTER_ROWS, join_lines);
        if (c.count > 1 && has_recurrence(d, &c)) {
            return c;
        }
    }
    if (p->fusing >= FUSE_ROWS) {
        cluster c = grow(&k, CLUSTER_PIPELINE, join_pipeline);
        if (!all_reads(d, &c, is_unshifted_read)) {
            return c;
        }
    }
    if (p->fusing >= FUSE_ATTENTION) {
        cutter chaining = {d, k.taken, k.last, true, p->fusing == FUSE_CHAINS, false};
        cluster c = grow(&chaining, CLUSTER_ROWS, join_rows);
        if (is_worthy_chain(&chaining, &c)) {
            return c;
        }
    }
    if (p->fusing >= FUSE_ROWS) {
        cluster c = grow(&k, CLUSTER_ROWS, join_rows);
        if (c.count > 1 && has_reduction(d, &c) && !is_map(d, &c)) {
            return c;
        }
    }
    return grow(&k, CLUSTER_MAP, join_map);
}

/* Adds to scalars the element-wise statements that they reduce, and siblings of those. A statement
 * that would end rows or a pipeline stays there, which saves it a pass too. */
static cluster grow_tally(const cutter *k, const policy *p, const cluster *scalars) {
    const draft *d = k->draft;
    cluster c = *scalars;
    bool *taken = arena_copy(d->arena, k->taken, sizeof(bool) * d->stage_count);
    for (int joining = c.members[0] - 1; joining >= 0; joining--) {
        for (int m = 0; m < c.count; m++) {
            taken[c.members[m]] = true;
        }
        cluster trial = c;
        trial.kind = CLUSTER_TALLY;
        if (!taken[joining] && touches_same_array(d, &c, &d->stages[joining]) &&
            add_member(&trial, joining) && cluster_is_tally(d, &trial) && is_sound(k, &trial) &&
            cut((cutter){.draft = d, .taken = taken, .last = joining}, p).kind == CLUSTER_MAP) {
            c = trial;
        }
    }
    return c;
}

int draft_cluster(const draft *d, const policy *p, cluster **clusters) {
    bool *taken = ARENA_NEW(d->arena, bool, d->stage_count);
    cluster *end = ARENA_NEW(d->arena, cluster, d->stage_count) + d->stage_count;
    cluster *first = end;
    for (int last = d->stage_count - 1; last >= 0; last--) {
        if (!taken[last]) {
            cutter k = {.draft = d, .taken = taken, .last = last};
            *--first = cut(k, p);
            if (p->fusing >= FUSE_ROWS && d->stages[last].statement.loop_count == 0) {
                *first = grow_tally(&k, p, first);
            }
            for (int m = 0; m < first->count; m++) {
                taken[first->members[m]] = true;
            }
        }
    }
    *clusters = first;
    return (int)(end - first);
}
