#include "libcopt/cluster.h"

#include "libcopt/lineup.h"
#include "libcopt/pipeline.h"
#include "tuner/cluster/census.h"
#include "tuner/lock/merge.h"
#include "tuner/schedule/choose.h"
#include "tuner/schedule/locking.h"

#include <string.h>

/* One rank's view of the job. */
typedef struct {
    pipeline pipeline;
    peers *peers;
    const rank_facts *ranks;
    inputs whole; /* with the targets of all ranks */
    roster own;   /* the jobs of this rank's team */
} campaign;

/* Ranks that disagreed on these would wait for tasks that the others do not have. */
static const char *hash_inputs(const pipeline *p) {
    arena *a = p->session.arena;
    text all = text_new(a);
    text_format(&all, "%a\n%s", request_budget(p->request), lock_text(a, &p->in.lock));
    for (int i = 0; i < p->in.spec_count; i++) {
        const spec *one = p->in.specs[i];
        text_add(&all, kernel_digest(one->kernel).hex);
        for (int n = 0; n < one->rule_count; n++) {
            text_add(&all, shape_rule_text(a, one->kernel, &one->rules[n]));
        }
    }
    const template_info *templates = NULL;
    int count = templates_list(p->session.templates, &templates);
    for (int i = 0; i < count; i++) {
        text_add(&all, templates[i].text.hex);
    }
    return arena_strdup(a, session_key("%s", all.data).hex);
}

static void announce_team(campaign *c, const inputs *own, standing place) {
    session *s = &c->pipeline.session;
    text names = text_new(s->arena);
    for (int i = 0; i < own->target_count; i++) {
        text_format(&names, "%s%s", i ? ", " : "", own->targets[i]->name);
    }
    session_tell(s, MESSAGE_NOTE, "%d rank%s like rank %d (%s): %s, %d thread%s", place.team_size,
                 place.team_size == 1 ? "" : "s", place.team, s->machine.name,
                 names.size ? names.data : "no target to tune", s->machine.threads,
                 s->machine.threads == 1 ? "" : "s");
}

/* `native` stands for the native target of every rank. */
static bool unite_targets(campaign *c) {
    session *s = &c->pipeline.session;
    string_list names = {0};
    for (const rank_facts *f = c->ranks; f < c->ranks + peers_count(c->peers); f++) {
        for (int i = 0; i < f->target_count; i++) {
            ARENA_PUSH(s->arena, names.items, names.count, f->targets[i].name);
        }
    }
    c->whole = c->pipeline.in;
    return inputs_retarget(s->arena, &c->whole, &names, s->diag);
}

/* Gives the team's entries, which only its leader has. */
static lock tune_for_team(campaign *c) {
    session *s = &c->pipeline.session;
    int count = peers_count(c->peers);
    int rank = peers_rank(c->peers);
    standing place = census_standing(c->ranks, count, rank);
    peers_set_standing(c->peers, place);
    s->machine.cores = census_cores(c->ranks, count, rank);

    inputs own = c->whole;
    own.targets = NULL;
    own.target_count = 0;
    for (int i = 0; i < c->whole.target_count; i++) {
        if (census_tunes(c->ranks, count, rank, c->whole.targets[i]->name)) {
            ARENA_PUSH(s->arena, own.targets, own.target_count, c->whole.targets[i]);
        }
    }
    announce_team(c, &own, place);
    const generate_request *request = c->pipeline.request;
    lock entries = {0};
    library unused;
    if (own.target_count > 0 && lineup_build(s, request, &own, &c->own) &&
        pipeline_build(&c->pipeline, &own.lock, request_budget(request), &c->own, &unused) &&
        peers_leads(c->peers)) {
        record_choices(s, &c->own, &entries);
    }
    return entries;
}

static bool merge_reports(const campaign *c, const bytes *reports, lock *merged) {
    const session *s = &c->pipeline.session;
    int count = peers_count(c->peers);
    lock *parts = ARENA_NEW(s->arena, lock, count);
    for (int i = 0; i < count; i++) {
        source *file = ARENA_NEW(s->arena, source, 1);
        *file = (source){arena_format(s->arena, "the lock of rank %d", i),
                         arena_strndup(s->arena, reports[i].data, reports[i].size)};
        if (!lock_parse(s->arena, file, &parts[i], s->diag)) {
            return false;
        }
    }
    text notes = text_new(s->arena);
    return locks_merge(s->arena, parts, count, merged, &notes, s->diag);
}

/* What a team has timed hides the old entries for its other thread counts. */
static lock lay_over(arena *a, const lock *fresh, const lock *old) {
    lock result = {0};
    for (const lock_entry *e = old->entries; e < old->entries + old->entry_count; e++) {
        bool is_hidden = false;
        for (const lock_entry *f = fresh->entries; f < fresh->entries + fresh->entry_count; f++) {
            is_hidden |= f->is_timed && strcmp(f->kernel_name, e->kernel_name) == 0 &&
                         strcmp(f->target_name, e->target_name) == 0;
        }
        if (!is_hidden) {
            lock_put(a, &result, e);
        }
    }
    for (int i = 0; i < fresh->entry_count; i++) {
        lock_put(a, &result, &fresh->entries[i]);
    }
    return result;
}

/* Rank 0's own team has speeds to show. */
static variant_summary summarise(campaign *c, const job *j) {
    session *s = &c->pipeline.session;
    lock_entry entry = job_entry(s, j);
    for (const job *own = c->own.jobs; own < c->own.jobs + c->own.job_count; own++) {
        lock_entry chosen = job_entry(s, own);
        if (lock_same_choice(s->arena, &entry, &chosen)) {
            return job_summary(s, own);
        }
    }
    const lock_entry *old = lock_find(&c->pipeline.in.lock, &entry);
    variant_summary v = job_summary(s, j);
    v.from_lock = old && lock_same_choice(s->arena, &entry, old);
    return v;
}

static bool assemble(campaign *c, const bytes *reports, generate_result *result) {
    pipeline *p = &c->pipeline;
    arena *a = p->session.arena;
    roster r = {0};
    if (!merge_reports(c, reports, &r.other_choices)) {
        return false;
    }
    c->whole.lock = lay_over(a, &r.other_choices, &p->in.lock);
    generate_request untimed = *p->request;
    untimed.no_tune = true;
    untimed.threads = request_budget(p->request) > 0 ? 0 : untimed.threads;
    p->session.peers = NULL;
    library l;
    if (!pipeline_line_up(p, &untimed, &c->whole, &r) ||
        !pipeline_build(p, &c->whole.lock, 0, &r, &l)) {
        return false;
    }
    for (int i = 0; i < r.job_count; i++) {
        ARENA_PUSH(a, result->variants, result->variant_count, summarise(c, &r.jobs[i]));
    }
    return pipeline_deliver(p, &r, &l, result);
}

/* Every rank comes to the same gatherings, whatever fails on it. */
static void take_part(campaign *c, arena *a, const generate_request *request,
                      generate_result *result, diag *d) {
    pipeline *p = &c->pipeline;
    bool is_first = peers_rank(c->peers) == 0;
    rank_facts own = {0};
    if (pipeline_open(p, a, request, c->peers, d) && (!is_first || pipeline_prepare(p))) {
        own = census_facts(&p->session, p->in.targets, p->in.target_count);
        own.inputs = hash_inputs(p);
    }
    c->ranks = census_take(c->peers, a, &own, d);
    lock entries = c->ranks && unite_targets(c) ? tune_for_team(c) : (lock){0};
    const char *report = lock_text(a, &entries);
    if (!is_first) {
        pipeline_close(p);
    }
    const bytes *reports = peers_gather(c->peers, a, (bytes){report, strlen(report)}, d);
    if (is_first) {
        if (reports) {
            assemble(c, reports, result);
        }
        pipeline_close(p);
    }
}

bool generate_on_cluster(arena *a, const generate_request *request, generate_result *result,
                         diag *d) {
    if (request->emit != EMIT_LIBRARY) {
        return diag_fail(d, FAULT_USAGE, "--emit tunes nothing, and so does not go with --mpi");
    }
    campaign c = {
        .peers = peers_join(request->tools.relay, request->cache_folder, request->observer, d)};
    if (!c.peers) {
        return false;
    }
    /* A launcher kills the job when one rank fails, maybe before rank 0 has said why. */
    diag unsaid = diag_new(a);
    take_part(&c, a, request, result, peers_rank(c.peers) == 0 ? d : &unsaid);
    peers_leave(c.peers);
    return !d->fault;
}
