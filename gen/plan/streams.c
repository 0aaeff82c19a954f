/* Helps statements that read the same large array to share one pass over it. */
#include "gen/plan/passes.h"

/* Whether each term of a reduction reads an element of its own there. */
static bool is_stream(const stage *s, const site *at) {
    bool uses_all = at->around.depth > s->statement.loop_count;
    for (int level = 0; level < at->around.depth; level++) {
        uses_all &= expr_uses(at->load, OP_INDEX, level);
    }
    return uses_all && (at->load->type == TYPE_F32 || at->load->type == TYPE_F64);
}

static bool has_same_read(const stage *s, const site *wanted) {
    for (const site *at = s->sites; at < s->sites + s->site_count; at++) {
        if (expr_equal(at->load, wanted->load) && scope_equal(at->around, wanted->around)) {
            return true;
        }
    }
    return false;
}

static bool is_shared(const draft *d, const stage *s, const site *at) {
    for (const stage *other = d->stages; other < d->stages + d->stage_count; other++) {
        if (other != s && other->statement.loop_count == s->statement.loop_count &&
            has_same_read(other, at)) {
            return true;
        }
    }
    return false;
}

void draft_find_streams(draft *d) {
    bool *shared = ARENA_NEW(d->arena, bool, d->array_count);
    bool found = false;
    for (const stage *s = d->stages; s < d->stages + d->stage_count; s++) {
        for (const site *at = s->sites; s->contracts && at < s->sites + s->site_count; at++) {
            if (is_stream(s, at) && is_shared(d, s, at)) {
                found = shared[at->load->id] = true;
            }
        }
    }
    d->shared_streams = shared;
    for (int i = 0; found && i < d->stage_count; i++) {
        stage_survey(d, &d->stages[i]);
    }
}

static bool share_temporary(const draft *d, const stage *x, const stage *y) {
    for (const site *at = x->sites; at < x->sites + x->site_count; at++) {
        if (at->load->arg_count > 0 && draft_is_temporary(d, at->load->id) &&
            stage_reads(y, at->load->id)) {
            return true;
        }
    }
    return false;
}

void draft_sink_totals(draft *d) {
    for (int place = d->stage_count - 2; place >= 0; place--) {
        stage total = d->stages[place];
        if (total.statement.loop_count > 0 || total.reduction_count == 0) {
            continue;
        }
        int last = place;
        for (int i = place + 1; i < d->stage_count && !stages_conflict(&total, &d->stages[i]);
             i++) {
            const stage *s = &d->stages[i];
            last = s->statement.loop_count > 0 && share_temporary(d, &total, s) ? i : last;
        }
        for (int i = place; i < last; i++) {
            d->stages[i] = d->stages[i + 1];
        }
        d->stages[last] = total;
    }
}
