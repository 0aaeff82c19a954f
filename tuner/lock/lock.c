#include "tuner/lock/lock.h"

#include <stdlib.h>
#include <string.h>

static int compare_names(const void *left, const void *right) {
    const lock_entry *x = left;
    const lock_entry *y = right;
    int order = strcmp(x->kernel_name, y->kernel_name);
    order = order ? order : strcmp(x->target_name, y->target_name);
    order = order ? order : x->threads - y->threads;
    return order ? order : strverscmp(x->shape_name, y->shape_name);
}

const lock_entry *lock_find(const lock *l, const lock_entry *name) {
    for (int i = 0; i < l->entry_count; i++) {
        if (compare_names(&l->entries[i], name) == 0) {
            return &l->entries[i];
        }
    }
    return NULL;
}

void lock_put(arena *a, lock *l, const lock_entry *entry) {
    const lock_entry *old = lock_find(l, entry);
    if (old) {
        l->entries[old - l->entries] = *entry;
    } else {
        ARENA_PUSH(a, l->entries, l->entry_count, *entry);
    }
}

static void write_entry(text *out, const lock_entry *e) {
    text_format(out, "\n  - kernel: %s\n    shape: %s\n    target: %s\n    threads: %d\n",
                e->kernel_name, e->shape_name, e->target_name, e->threads);
    text_format(out, "    hash: \"%s\"\n    timed: %s\n    verified: %s\n", e->hash,
                e->is_timed ? "true" : "false", e->is_verified ? "true" : "false");
    if (e->is_borrowed) {
        text_add(out, "    borrowed: true\n");
    }
    if (e->revision > 0) {
        text_format(out, "    revision: %d\n", e->revision);
    }
    if (e->offload) {
        text_format(out, "    offload: %s\n", e->offload);
    }
    text_format(out, "    plan: %s\n    groups:%s\n", e->plan_name, e->group_count ? "" : " []");
    for (int i = 0; i < e->group_count; i++) {
        const lock_group *g = &e->groups[i];
        text_format(out, "      - template: %s\n        hash: \"%s\"\n        parameters: \"%s\"\n",
                    g->template_name, g->hash, g->parameters);
    }
}

const char *lock_text(arena *a, const lock *l) {
    text out = text_new(a);
    text_format(&out,
                "# What copt-gen chose. Pass this file to --lock to build the same library.\n"
                "copt-lock: %d\nentries:%s\n",
                LOCK_VERSION, l->entry_count ? "" : " []");
    if (l->entry_count > 0) {
        lock_entry *sorted = arena_copy(a, l->entries, (size_t)l->entry_count * sizeof *sorted);
        qsort(sorted, (size_t)l->entry_count, sizeof *sorted, compare_names);
        for (int i = 0; i < l->entry_count; i++) {
            write_entry(&out, &sorted[i]);
        }
    }
    return out.data;
}
