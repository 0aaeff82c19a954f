#include "tuner/schedule/strict.h"

#include "tuner/schedule/locking.h"

/* NULL if the job lacks nothing. */
static const char *shortfall(const session *s, const job *j, const lock *known) {
    const lock_entry *entry = job_find_entry(s, j, known);
    if (!entry) {
        return "no entry";
    }
    const char *cause = job_why_stale(s, j, entry);
    if (cause) {
        return arena_format(s->arena, "the entry at line %d is stale: %s", entry->at.line, cause);
    }
    return entry->is_timed || j->is_last_resort || j->is_stand_in
               ? NULL
               : arena_format(s->arena, "the entry at line %d is untimed", entry->at.line);
}

bool strict_check_entries(session *s, const roster *r, const lock *known, const char *path) {
    text lacking = text_new(s->arena);
    for (const job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        const char *cause = shortfall(s, j, known);
        if (cause) {
            text_format(&lacking, "\n  %s, %d thread%s: %s", j->work.name, j->work.threads,
                        j->work.threads == 1 ? "" : "s", cause);
        }
    }
    return lacking.size == 0 ||
           diag_fail(s->diag, FAULT_INPUT,
                     "%s lacks what --strict needs; tune with --lock on each target's machine:%s",
                     path, lacking.data);
}

bool strict_check_choices(session *s, const roster *r, const char *path) {
    for (const job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        if (!j->from_lock) {
            return diag_fail(s->diag, FAULT_INPUT,
                             "the choice of %s for %s cannot be used, and --strict takes no other; "
                             "delete its entry and tune again",
                             path, j->work.name);
        }
    }
    return true;
}
