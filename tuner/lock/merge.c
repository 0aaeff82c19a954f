#include "tuner/lock/merge.h"

#include <string.h>

int lock_precedence(const lock_entry *x, const lock_entry *y) {
    if (x->is_timed != y->is_timed) {
        return x->is_timed - y->is_timed;
    }
    return x->revision != y->revision ? x->revision - y->revision : y->is_borrowed - x->is_borrowed;
}

void lock_offer(arena *a, lock *l, const lock_entry *entry) {
    const lock_entry *old = lock_find(l, entry);
    if (!old || lock_precedence(entry, old) >= 0) {
        lock_put(a, l, entry);
    }
}

static const char *choice_text(arena *a, lock_entry entry) {
    entry.revision = 0;
    entry.is_verified = false;
    return lock_text(a, &(lock){1, &entry});
}

bool lock_same_choice(arena *a, const lock_entry *x, const lock_entry *y) {
    return strcmp(choice_text(a, *x), choice_text(a, *y)) == 0;
}

/* A total order, so that no tie is left to the order of the files. */
static bool outranks(arena *a, const lock_entry *x, const lock_entry *y) {
    int order = lock_precedence(x, y);
    order = order ? order : x->is_verified - y->is_verified;
    return order ? order > 0 : strcmp(choice_text(a, *x), choice_text(a, *y)) < 0;
}

static bool have_other_sources(const lock_entry *x, const lock_entry *y) {
    bool differ = strcmp(x->hash, y->hash) != 0;
    bool same_plan = strcmp(x->plan_name, y->plan_name) == 0 && x->group_count == y->group_count;
    for (int g = 0; same_plan && g < x->group_count; g++) {
        differ = differ || (strcmp(x->groups[g].template_name, y->groups[g].template_name) == 0 &&
                            strcmp(x->groups[g].hash, y->groups[g].hash) != 0);
    }
    return differ;
}

static const char *place_text(arena *a, const lock_entry *e) {
    return e->at.source ? arena_format(a, "%s:%d", e->at.source->path, e->at.line) : "another lock";
}

static bool judge_loser(arena *a, const lock_entry *winner, const lock_entry *loser, text *notes,
                        diag *d) {
    if (!loser->is_timed || lock_same_choice(a, winner, loser)) {
        return true;
    }
    const char *name =
        arena_format(a, "%s %s for %s", loser->kernel_name, loser->shape_name, loser->target_name);
    bool ties = lock_precedence(winner, loser) == 0;
    if (ties && have_other_sources(winner, loser)) {
        return diag_fail_at(d, loser->at,
                            "%s was tuned from another spec or template than at %s; delete the "
                            "entry that is out of date",
                            name, place_text(a, winner));
    }
    const char *reason =
        winner->revision > loser->revision ? "a later revision" : "timed on its own kind of CPU";
    text_format(notes, "%s: kept %s (%s), not %s\n", name, place_text(a, winner),
                ties ? "either would do" : reason, place_text(a, loser));
    return true;
}

bool locks_merge(arena *a, const lock *parts, int count, lock *result, text *notes, diag *d) {
    *result = (lock){0};
    for (const lock *part = parts; part < parts + count; part++) {
        for (int i = 0; i < part->entry_count; i++) {
            const lock_entry *held = lock_find(result, &part->entries[i]);
            if (!held || outranks(a, &part->entries[i], held)) {
                lock_put(a, result, &part->entries[i]);
            }
        }
    }
    for (const lock *part = parts; part < parts + count; part++) {
        for (int i = 0; i < part->entry_count; i++) {
            const lock_entry *e = &part->entries[i];
            if (!judge_loser(a, lock_find(result, e), e, notes, d)) {
                return false;
            }
        }
    }
    return true;
}
