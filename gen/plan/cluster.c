/* Cuts the stages into clusters, from the last to the first: tries each rule of join.h, and keeps
 * the first cluster that is worth having. */
#include "gen/plan/join.h"

enum {
    DEEP_PRODUCT = 256,       /* terms of each result */
    CACHED_WEIGHTS = 1 << 16, /* elements that a strip of rows can read again at no cost */
};

/* A lone stage is a map. */
static cluster grow(cutter k, join_rule rule) {
    k.rule = rule;
    cluster c = {.kind = CLUSTER_MAP, .count = 1, .members = {k.last}};
    for (int joining = k.last - 1; joining >= 0; joining--) {
        cluster trial = c;
        if (cluster_join(&k, &trial, joining)) {
            c = trial;
            joining = k.last; /* the new members may want what was passed over */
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
static bool is_worthy_chain(const draft *d, const cluster *c, bool any_chain) {
    const stage *last = cluster_member(d, c, c->count - 1);
    for (int m = 0; !any_chain && cluster_contraction_count(d, c) > 1 && m < c->count - 1; m++) {
        if (has_heavy_weights(d, cluster_member(d, c, m))) {
            return false;
        }
    }
    for (int m = 0; m < c->count - 1; m++) {
        const stage *s = cluster_member(d, c, m);
        int array = s->statement.array;
        if (s->contracts && draft_is_temporary(d, array) && !cluster_exports(d, c, array) &&
            (any_chain || last->contracts || points_of(d, s) > points_of(d, last))) {
            return true;
        }
    }
    return false;
}

static bool has_recurrence(const draft *d, const cluster *c) {
    bool found = false;
    for (int m = 0; m < c->count; m++) {
        found |= cluster_member(d, c, m)->recurs;
    }
    return found;
}

static bool has_reduction(const draft *d, const cluster *c) {
    bool found = false;
    for (int m = 0; m < c->count; m++) {
        found |= cluster_member(d, c, m)->reduction_count > 0;
    }
    return found;
}

static cluster cut(cutter k, const policy *p) {
    const draft *d = k.draft;
    if (p->fusing == FUSE_SIBLINGS) {
        return grow(k, JOIN_MAP);
    }
    cluster c = grow(k, JOIN_LINES);
    if (c.count > 1 && has_recurrence(d, &c)) {
        return c;
    }
    c = grow(k, JOIN_PIPELINE);
    if (cluster_reads_neighbours(d, &c)) {
        return c;
    }
    if (p->fusing >= FUSE_ATTENTION) {
        bool any_chain = p->fusing == FUSE_CHAINS;
        c = grow(k, any_chain ? JOIN_CHAINS : JOIN_ATTENTION);
        if (is_worthy_chain(d, &c, any_chain)) {
            return c;
        }
    }
    c = grow(k, JOIN_ROWS);
    if (c.count > 1 && has_reduction(d, &c) && !cluster_is_map(d, &c)) {
        return c;
    }
    return grow(k, JOIN_MAP);
}

/* Adds to scalars the element-wise statements that they reduce, and siblings of those. A statement
 * that would end rows or a pipeline stays there, which saves it a pass too. */
static cluster grow_tally(cutter k, const policy *p, const cluster *scalars) {
    const draft *d = k.draft;
    k.rule = JOIN_TALLY;
    cluster c = *scalars;
    bool *taken = arena_copy(d->arena, k.taken, sizeof(bool) * d->stage_count);
    for (int joining = c.members[0] - 1; joining >= 0; joining--) {
        for (int m = 0; m < c.count; m++) {
            taken[c.members[m]] = true;
        }
        cluster trial = c;
        if (cluster_join(&k, &trial, joining) &&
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
                *first = grow_tally(k, p, first);
            }
            for (int m = 0; m < first->count; m++) {
                taken[first->members[m]] = true;
            }
        }
    }
    *clusters = first;
    return (int)(end - first);
}
