#include "tuner/schedule/locking.h"

#include "tuner/lock/merge.h"
#include "tuner/schedule/offload.h"

#include <string.h>

static const char *short_hash(arena *a, digest hash) {
    return arena_strndup(a, hash.hex, LOCK_HASH_DIGITS);
}

static const char *group_hash(arena *a, const unit *u, const offer *o) {
    const char *both =
        arena_format(a, "%s %s", kernel_digest(u->work.kernel).hex, o->info->text.hex);
    return short_hash(a, digest_of_string(both));
}

static lock_entry entry_head(const session *s, const job *j) {
    return (lock_entry){.kernel_name = j->whole->name,
                        .shape_name = shape_rule_text(s->arena, j->whole, &j->work.rule),
                        .target_name = j->work.target->name,
                        .threads = j->work.threads,
                        .hash = short_hash(s->arena, kernel_digest(j->work.kernel))};
}

const lock_entry *job_find_entry(const session *s, const job *j, const lock *l) {
    lock_entry head = entry_head(s, j);
    return lock_find(l, &head);
}

static const route *find_route(const job *j, const lock_entry *entry) {
    for (int i = 0; i < j->route_count; i++) {
        const plan *p = j->routes[i].plan;
        if (strcmp(p->name, entry->plan_name) == 0 && p->group_count == entry->group_count) {
            return &j->routes[i];
        }
    }
    return NULL;
}

const char *job_why_stale(const session *s, const job *j, const lock_entry *entry) {
    if (strcmp(entry->hash, entry_head(s, j).hash) != 0) {
        return "the kernel has changed";
    }
    const route *way = find_route(j, entry);
    if (!way) {
        return arena_format(s->arena, "there is no such plan '%s' any more", entry->plan_name);
    }
    for (int g = 0; g < entry->group_count; g++) {
        const lock_group *choice = &entry->groups[g];
        const offer *o = unit_offer(way->units[g], choice->template_name);
        if (!o || strcmp(choice->hash, group_hash(s->arena, way->units[g], o)) != 0) {
            return arena_format(s->arena, "template %s %s", choice->template_name,
                                o ? "has changed" : "is gone, or declines the kernel");
        }
    }
    return NULL;
}

bool job_adopt_entry(session *s, job *j) {
    const lock_entry *entry = j->entry;
    const char *cause = job_why_stale(s, j, entry);
    if (cause) {
        session_tell(s, MESSAGE_WARNING, "%s:%d:%d: warning: the entry for %s is stale: %s",
                     entry->at.source->path, entry->at.line, entry->at.column, j->work.name, cause);
        return false;
    }
    j->chosen = find_route(j, entry);
    j->picks = ARENA_NEW(s->arena, trial *, entry->group_count);
    for (int g = 0; g < entry->group_count; g++) {
        unit *u = j->chosen->units[g];
        const lock_group *choice = &entry->groups[g];
        j->picks[g] = unit_trial(s, u, unit_offer(u, choice->template_name), choice->parameters);
        j->picks[g]->from_lock = true;
    }
    j->from_lock = true;
    j->is_timed = entry->is_timed;
    j->is_verified = entry->is_verified;
    if (entry->offload && j->work.target->device) {
        offload_parse(s->arena, j, entry->offload);
    }
    return true;
}

lock_entry job_entry(const session *s, const job *j) {
    lock_entry entry = entry_head(s, j);
    entry.plan_name = j->chosen->plan->name;
    entry.is_timed = j->is_timed;
    entry.is_verified = j->is_verified;
    entry.offload = offload_text(s->arena, j);
    entry.group_count = j->chosen->plan->group_count;
    lock_group *groups = ARENA_NEW(s->arena, lock_group, entry.group_count);
    for (int g = 0; g < entry.group_count; g++) {
        const trial *t = j->picks[g];
        groups[g] = (lock_group){t->offer->info->name, group_hash(s->arena, t->unit, t->offer),
                                 t->parameters};
    }
    entry.groups = groups;
    entry.is_borrowed = j->from_lock ? j->entry->is_borrowed : j->is_timed && j->is_guest;
    if (j->entry) {
        entry.revision = j->entry->revision + !lock_same_choice(s->arena, &entry, j->entry);
    }
    return entry;
}

static int standing(const lock_entry *e) {
    return e->is_timed ? 2 - e->is_borrowed : 0;
}

int lock_threads(const lock *l, const kernel *k, const target *t) {
    const lock_entry *best = NULL;
    for (int i = 0; i < l->entry_count; i++) {
        const lock_entry *e = &l->entries[i];
        if (strcmp(e->kernel_name, k->name) != 0 || strcmp(e->target_name, t->name) != 0) {
            continue;
        }
        if (!best || (standing(e) == standing(best) ? e->threads > best->threads
                                                    : standing(e) > standing(best))) {
            best = e;
        }
    }
    return best ? best->threads : 0;
}
