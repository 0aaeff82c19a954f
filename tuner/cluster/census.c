#include "tuner/cluster/census.h"

#include "gen/compile/dispatch.h"

#include <string.h>
#include <unistd.h>

rank_facts census_facts(const session *s, const target *const *targets, int count) {
    arena *a = s->arena;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    rank_facts own = {.host = arena_strdup(a, host),
                      .hardware = session_hardware(s, targets[0]),
                      .cores = s->machine.cores,
                      .threads = s->machine.threads};
    sched_getaffinity(0, sizeof own.allowed, &own.allowed);
    const target *home = dispatch_here(a, targets, count);
    for (int i = 0; i < count; i++) {
        bool runs = target_runs_here(targets[i]);
        ARENA_PUSH(
            a, own.targets, own.target_count,
            (rank_target){targets[i]->name, runs, targets[i]->device ? runs : targets[i] == home});
    }
    return own;
}

static bytes encode(arena *a, const rank_facts *f) {
    text out = text_new(a);
    wire_put_string(&out, f->inputs);
    wire_put_string(&out, f->host);
    wire_put_string(&out, f->hardware);
    wire_put_bytes(&out, (bytes){&f->allowed, sizeof f->allowed});
    wire_put_integer(&out, f->cores);
    wire_put_integer(&out, f->threads);
    for (int i = 0; i < f->target_count; i++) {
        wire_put_string(&out, f->targets[i].name);
        wire_put_integer(&out, f->targets[i].runs);
        wire_put_integer(&out, f->targets[i].serves);
    }
    return (bytes){out.data, out.size};
}

static rank_facts decode(arena *a, bytes message) {
    wire_reader in = {message, false};
    rank_facts f = {.inputs = wire_string(&in, a)};
    f.host = wire_string(&in, a);
    f.hardware = wire_string(&in, a);
    bytes allowed = wire_bytes(&in);
    if (allowed.size == sizeof f.allowed) {
        memcpy(&f.allowed, allowed.data, allowed.size);
    }
    f.cores = (int)wire_integer(&in);
    f.threads = (int)wire_integer(&in);
    while (in.rest.size > 0 && !in.failed) {
        rank_target t = {.name = wire_string(&in, a)};
        t.runs = wire_integer(&in);
        t.serves = wire_integer(&in);
        ARENA_PUSH(a, f.targets, f.target_count, t);
    }
    return f;
}

const rank_facts *census_take(peers *p, arena *a, const rank_facts *own, diag *d) {
    const bytes *messages = peers_gather(p, a, d->fault ? (bytes){"", 0} : encode(a, own), d);
    rank_facts *all = ARENA_NEW(a, rank_facts, peers_count(p));
    for (int i = 0; messages && i < peers_count(p); i++) {
        all[i] = decode(a, messages[i]);
        if (strcmp(all[i].inputs, all[0].inputs) != 0) {
            diag_fail(d, FAULT_INPUT,
                      "rank %d, at %s, has other specs, templates, options, lock or version of "
                      "copt than rank 0",
                      i, all[i].host);
        }
    }
    return d->fault ? NULL : all;
}

static bool are_alike(const rank_facts *x, const rank_facts *y) {
    bool alike = strcmp(x->hardware, y->hardware) == 0 && x->threads == y->threads &&
                 x->target_count == y->target_count;
    for (int i = 0; alike && i < x->target_count; i++) {
        const rank_target *t = &x->targets[i];
        const rank_target *u = &y->targets[i];
        alike = strcmp(t->name, u->name) == 0 && t->runs == u->runs && t->serves == u->serves;
    }
    return alike;
}

/* The ranks that may run on one of this rank's cores, itself among them. */
static int count_sharers(const rank_facts *all, int count, int rank) {
    int sharers = 0;
    for (int i = 0; i < count; i++) {
        cpu_set_t both;
        CPU_AND(&both, &all[i].allowed, &all[rank].allowed);
        sharers += i == rank || (strcmp(all[i].host, all[rank].host) == 0 && CPU_COUNT(&both) > 0);
    }
    return sharers;
}

int census_cores(const rank_facts *all, int count, int rank) {
    int share = all[rank].cores / count_sharers(all, count, rank);
    return share > 0 ? share : 1;
}

standing census_standing(const rank_facts *all, int count, int rank) {
    standing place = {0};
    for (int i = count - 1; i >= 0; i--) {
        if (are_alike(&all[i], &all[rank])) {
            place.team = i;
            place.team_size++;
        }
        if (strcmp(all[i].host, all[rank].host) == 0) {
            int sharers = count_sharers(all, count, i);
            place.host = i;
            place.is_crowded |= sharers > 1 && sharers * all[i].threads > all[i].cores;
        }
    }
    return place;
}

static rank_target find_target(const rank_facts *f, const char *name) {
    for (int i = 0; i < f->target_count; i++) {
        if (strcmp(f->targets[i].name, name) == 0) {
            return f->targets[i];
        }
    }
    return (rank_target){name, false, false};
}

bool census_tunes(const rank_facts *all, int count, int rank, const char *target_name) {
    int first_runner = -1;
    bool serves_any = false;
    for (int i = count - 1; i >= 0; i--) {
        rank_target t = find_target(&all[i], target_name);
        first_runner = t.runs ? i : first_runner;
        serves_any = serves_any || t.serves;
    }
    return serves_any ? find_target(&all[rank], target_name).serves
                      : first_runner >= 0 && are_alike(&all[first_runner], &all[rank]);
}
