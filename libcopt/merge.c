#include "libcopt/merge.h"

#include "base/file.h"
#include "tuner/lock/hold.h"
#include "tuner/lock/merge.h"

#include <string.h>

/* `parts` has room for the lock at `path` after the `count` others. */
static const char *merge_into(arena *a, lock *parts, int count, const char *path, diag *d) {
    text notes = text_new(a);
    lock merged;
    if (!lock_read(a, path, &parts[count], d) ||
        !locks_merge(a, parts, count + 1, &merged, &notes, d)) {
        return NULL;
    }
    const char *content = lock_text(a, &merged);
    text_format(&notes, "wrote %s, with %d %s\n", path, merged.entry_count,
                merged.entry_count == 1 ? "entry" : "entries");
    return files_replace(&(file_update){path, {content, strlen(content)}}, 1, d) ? notes.data
                                                                                 : NULL;
}

const char *merge_lock_files(arena *a, const string_list *paths, const char *lock_path, diag *d) {
    if (!lock_path) {
        diag_fail(d, FAULT_USAGE, "--merge needs --lock FILE, the lock to merge into");
        return NULL;
    }
    lock *parts = ARENA_NEW(a, lock, paths->count + 1);
    for (int i = 0; i < paths->count; i++) {
        if (!file_exists(paths->items[i])) {
            diag_fail(d, FAULT_INPUT, "there is no lock %s", paths->items[i]);
        }
        if (d->fault || !lock_read(a, paths->items[i], &parts[i], d)) {
            return NULL;
        }
    }
    if (!make_directories(path_directory(a, lock_path), d)) {
        return NULL;
    }
    int handle = lock_hold(lock_path);
    const char *notes = merge_into(a, parts, paths->count, lock_path, d);
    lock_release(lock_path, handle);
    return notes;
}
