#include "gen/plan/join.h"

#include "gen/kernel/recurrence.h"

enum { MAX_CLUSTER_WEIGHT = 16384 };

const stage *cluster_member(const draft *d, const cluster *c, int m) {
    return &d->stages[c->members[m]];
}

static bool cluster_has(const cluster *c, int stage_number) {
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
        if (stage_reads(cluster_member(d, c, m), array)) {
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

/* Equal loads are one expression to a template, which may compute it once for several statements.
 * Only element-wise siblings are sure to be stored one after another. */
static bool may_read_both_values(const cutter *k, const cluster *c, int writer) {
    if (k->rule == JOIN_TALLY) {
        return writer < cluster_swept_count(k->draft, c);
    }
    bool may = k->rule == JOIN_MAP;
    for (int m = 0; m < c->count; m++) {
        const stage *s = cluster_member(k->draft, c, m);
        may &= s->reduction_count == 0 && s->statement.loop_count > 0;
    }
    return may;
}

static bool reads_both_values(const draft *d, const cluster *c, int m) {
    const stage *s = cluster_member(d, c, m);
    bool reads_old = cluster_reads(d, c, s->statement.array, 0, m + !s->recurs) ||
                     (s->recurs && statement_reads_own_point(&s->statement));
    return reads_old && cluster_reads(d, c, s->statement.array, m + 1, c->count);
}

/* What every kind of cluster needs. */
static bool is_sound(const cutter *k, const cluster *c) {
    int64_t weight = 0;
    for (int m = 0; m < c->count; m++) {
        const stage *s = cluster_member(k->draft, c, m);
        if ((s->recurs && k->rule != JOIN_LINES) || s->scans || s->transform || s->scatters ||
            (reads_both_values(k->draft, c, m) && !may_read_both_values(k, c, m)) ||
            s->statement.value->weight > MAX_CLUSTER_WEIGHT - weight) {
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
        const stage *reader = cluster_member(d, c, r);
        for (int i = 0; i < reader->site_count; i++) {
            for (int w = 0; w < c->count; w++) {
                const stage *writer = cluster_member(d, c, w);
                if (w != r && reader->sites[i].load->id == writer->statement.array &&
                    !test(&reader->sites[i], reader, writer)) {
                    return false;
                }
            }
        }
    }
    return true;
}

int cluster_contraction_count(const draft *d, const cluster *c) {
    int count = 0;
    for (int m = 0; m < c->count; m++) {
        count += cluster_member(d, c, m)->contracts;
    }
    return count;
}

static bool is_sibling_read(const site *at, const stage *reader, const stage *writer) {
    return at->around.depth == reader->statement.loop_count && reads_own_point(at->load, writer);
}

bool cluster_is_map(const draft *d, const cluster *c) {
    const statement *first = &cluster_member(d, c, 0)->statement;
    for (int m = 1; m < c->count; m++) {
        const statement *s = &cluster_member(d, c, m)->statement;
        if (!scope_equal(statement_scope(first), statement_scope(s))) {
            return false;
        }
    }
    return cluster_contraction_count(d, c) == 0 && all_reads(d, c, is_sibling_read);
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
        if (stages_conflict(s, cluster_member(d, c, m))) {
            return true;
        }
    }
    return false;
}

static bool join_map(const cutter *k, cluster *c, int joining) {
    return touches_same_array(k->draft, c, &k->draft->stages[joining]) && add_member(c, joining) &&
           cluster_is_map(k->draft, c);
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

bool cluster_reads_neighbours(const draft *d, const cluster *c) {
    return !all_reads(d, c, is_unshifted_read);
}

/* Tiles overlap and so repeat work, which only a temporary that stays inside can bear. */
static bool join_pipeline(const cutter *k, cluster *c, int joining) {
    const draft *d = k->draft;
    if (!draft_is_temporary(d, d->stages[joining].statement.array) ||
        !add_producer(k, c, joining)) {
        return false;
    }
    for (int m = 0; m < c->count; m++) {
        const statement *s = &cluster_member(d, c, m)->statement;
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
    return cluster_contraction_count(d, c) == 0 && all_reads(d, c, is_stencil_read);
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
        const stage *reader = cluster_member(k->draft, before, m);
        if (stage_reads(reader, s->statement.array)) {
            if (reader->contracts && m < before->count - 1) {
                return false;
            }
            read_by_rows |= !reader->contracts;
        }
    }
    return !s->contracts || read_by_rows || (k->rule == JOIN_CHAINS && before->count == 1);
}

static bool join_rows(const cutter *k, cluster *c, int joining) {
    const draft *d = k->draft;
    bool narrowed = c->count > 1 && c->outer_count < d->stages[k->last].statement.loop_count;
    int outer_before = c->outer_count;
    if (!contraction_fits(k, c, joining) || !add_producer(k, c, joining) ||
        (k->rule == JOIN_ROWS && cluster_contraction_count(d, c) > 0) ||
        !all_reads(d, c, is_row_read)) {
        return false;
    }
    /* Scalars that feed one another, such as a mean and a variance, are a single row. */
    bool scalars = true;
    for (int m = 0; m < c->count; m++) {
        scalars &= cluster_member(d, c, m)->statement.loop_count == 0;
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
        const stage *s = cluster_member(d, c, m);
        fits &= s->statement.loop_count == c->outer_count + 1 && s->reduction_count == 0;
        fits &= scope_is_sized(statement_scope(&s->statement));
    }
    return fits;
}

static bool join_tally(const cutter *k, cluster *c, int joining) {
    return touches_same_array(k->draft, c, &k->draft->stages[joining]) && add_member(c, joining) &&
           cluster_is_tally(k->draft, c);
}

bool cluster_join(const cutter *k, cluster *c, int joining) {
    static const struct {
        int kind;
        bool (*join)(const cutter *k, cluster *c, int joining);
    } rules[] = {
        [JOIN_MAP] = {CLUSTER_MAP, join_map},
        [JOIN_PIPELINE] = {CLUSTER_PIPELINE, join_pipeline},
        [JOIN_ROWS] = {CLUSTER_ROWS, join_rows},
        [JOIN_ATTENTION] = {CLUSTER_ROWS, join_rows},
        [JOIN_CHAINS] = {CLUSTER_ROWS, join_rows},
        [JOIN_LINES] = {CLUSTER_ROWS, join_lines},
        [JOIN_TALLY] = {CLUSTER_TALLY, join_tally},
    };
    c->kind = rules[k->rule].kind;
    return is_free(k, c, joining) && rules[k->rule].join(k, c, joining) && is_sound(k, c);
}
