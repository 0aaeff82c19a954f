/* Lines up the loops of a cluster's members, by following one loop of the last member through the
 * arrays that pass between them. */
#include "gen/plan/passes.h"

#include <string.h>

enum { UNKNOWN = -1 };

/* Derives the level of the reader or of the writer from the other's. False if they disagree. */
static bool follow_load(const expr *load, const statement *reader, int *reader_level,
                        const statement *writer, int *writer_level) {
    for (int d = 0; *writer_level == UNKNOWN && d < load->arg_count; d++) {
        if (expr_is_index(load->args[d], *reader_level)) {
            *writer_level = writer->subscripts[d];
        }
    }
    if (*writer_level == UNKNOWN) {
        return *reader_level == UNKNOWN;
    }
    const expr *subscript = load->args[statement_dimension(writer, *writer_level)];
    if (*reader_level == UNKNOWN && subscript->op == OP_INDEX &&
        subscript->id < reader->loop_count) {
        *reader_level = subscript->id;
    }
    return expr_is_index(subscript, *reader_level);
}

static bool follow_loads(const draft *d, const cluster *c, int *levels) {
    for (int r = 0; r < c->count; r++) {
        const stage *reader = &d->stages[c->members[r]];
        for (int i = 0; i < reader->site_count; i++) {
            const expr *load = reader->sites[i].load;
            for (int w = 0; w < c->count; w++) {
                const statement *writer = &d->stages[c->members[w]].statement;
                if (writer->array == load->id &&
                    !follow_load(load, &reader->statement, &levels[r], writer, &levels[w])) {
                    return false;
                }
            }
        }
    }
    return true;
}

static bool follow_loop(const draft *d, const cluster *c, const loop *l, int *levels) {
    for (int m = 0; m < MAX_MEMBERS; m++) {
        levels[m] = m == c->count - 1 ? l->index : UNKNOWN;
    }
    int before[MAX_MEMBERS];
    do {
        memcpy(before, levels, sizeof(before));
        if (!follow_loads(d, c, levels)) {
            return false;
        }
    } while (memcmp(before, levels, sizeof(before)) != 0);
    for (int m = 0; m < c->count; m++) {
        const statement *s = &d->stages[c->members[m]].statement;
        if (levels[m] == UNKNOWN || !loop_same_range(l, &s->loops[levels[m]]) ||
            loop_uses(l, OP_LOAD, s->array)) {
            return false;
        }
        for (int o = 0; o < c->outer_count; o++) {
            if (c->outer[o][m] == levels[m]) {
                return false;
            }
        }
    }
    return true;
}

void cluster_align(const draft *d, cluster *c) {
    const statement *last = &d->stages[c->members[c->count - 1]].statement;
    c->outer_count = 0;
    for (int level = 0; level < last->loop_count; level++) {
        const loop *l = &last->loops[level];
        if (!loop_uses(l, OP_INDEX, -1) && follow_loop(d, c, l, c->outer[c->outer_count])) {
            c->outer_count++;
        }
    }
}
