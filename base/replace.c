/* files_replace. A temporary is locked for as long as its writer lives, which tells it from one
 * that was left behind, also across containers and hosts. */
#include "base/descriptor.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *place;     /* with links followed, so that a link stays a link */
    const char *temporary; /* NULL if nothing waits to be renamed */
    int file;              /* the temporary, open and locked */
    int old_file;          /* open, so that renaming need not wait for its blocks to be freed */
} staged_file;

static bool cannot_write(const char *path, const char *cause, diag *d) {
    return diag_fail(d, FAULT_ENVIRONMENT, "cannot write %s: %s", path, cause);
}

static void remove_if_abandoned(int folder, const char *name) {
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) {
        return;
    }
    struct stat held, named;
    if (flock(file, LOCK_SH | LOCK_NB) == 0 && fstat(file, &held) == 0 &&
        fstatat(folder, name, &named, 0) == 0 && held.st_ino == named.st_ino) {
        unlinkat(folder, name, 0);
    }
    close(file);
}

static void sweep(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (fnmatch(".copt-[0-9]*-[0-9]*.tmp", entry->d_name, 0) == 0) {
            remove_if_abandoned(dirfd(folder), entry->d_name);
        }
    }
    closedir(folder);
}

static staged_file *find_places(arena *a, const file_update *updates, int count) {
    staged_file *staged = ARENA_NEW(a, staged_file, count);
    const char *swept = "";
    for (int i = 0; i < count; i++) {
        const char *place = path_resolve(a, updates[i].path);
        staged[i] = (staged_file){place, NULL, -1, -1};
        const char *folder = path_directory(a, place);
        if (strcmp(folder, swept) != 0) {
            sweep(folder);
            swept = folder;
        }
    }
    return staged;
}

static bool already_holds(arena *a, int file, bytes content) {
    bytes old = {0};
    return descriptor_read_all(a, file, &old) && old.size == content.size &&
           (old.size == 0 || memcmp(old.data, content.data, old.size) == 0);
}

/* False if another run's sweep came before the lock. */
static bool lock_temporary(int file) {
    struct stat status;
    return TEMP_FAILURE_RETRY(flock(file, LOCK_EX)) != 0 || fstat(file, &status) != 0 ||
           status.st_nlink > 0;
}

/* Not mkstemp, whose files ignore the umask. */
static bool create_temporary(arena *a, staged_file *staged) {
    const char *folder = path_directory(a, staged->place);
    for (int attempt = 0;; attempt++) {
        const char *name = arena_format(a, "%s/.copt-%d-%d.tmp", folder, gettid(), attempt);
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file < 0 && errno != EEXIST && errno != EINTR) {
            return false;
        }
        if (file >= 0 && lock_temporary(file)) {
            staged->temporary = name;
            staged->file = file;
            return true;
        }
        if (file >= 0) {
            close(file);
        }
    }
}

static bool stage(arena *a, const file_update *update, staged_file *staged, diag *d) {
    struct stat old;
    bool exists = stat(staged->place, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        return cannot_write(update->path, "it is not a regular file", d);
    }
    staged->old_file = exists ? open(staged->place, O_RDONLY | O_CLOEXEC) : -1;
    if (staged->old_file >= 0 && old.st_mtime != 0 && (size_t)old.st_size == update->content.size &&
        already_holds(a, staged->old_file, update->content)) {
        return true;
    }
    if (!create_temporary(a, staged)) {
        return cannot_write(update->path, strerror(errno), d);
    }
    if (exists) {
        fchmod(staged->file, old.st_mode & 0777); /* some file systems have no modes to keep */
    }
    return (descriptor_write_all(staged->file, update->content) && fsync(staged->file) == 0) ||
           cannot_write(update->path, strerror(errno), d);
}

static bool rename_all(const file_update *updates, staged_file *staged, int count, diag *d) {
    if (count > 1 && staged[0].temporary) {
        const struct timespec in_1970[2] = {{0}};
        utimensat(AT_FDCWD, staged[0].place, in_1970, 0);
    }
    for (int i = count - 1; i >= 0; i--) {
        if (staged[i].temporary && rename(staged[i].temporary, staged[i].place) != 0) {
            return cannot_write(updates[i].path, strerror(errno), d);
        }
        staged[i].temporary = NULL;
    }
    return true;
}

static void release(const staged_file *staged) {
    if (staged->temporary) {
        unlink(staged->temporary);
    }
    if (staged->file >= 0) {
        close(staged->file);
    }
    if (staged->old_file >= 0) {
        close(staged->old_file);
    }
}

bool files_replace(const file_update *updates, int count, diag *d) {
    arena *a = arena_create();
    staged_file *staged = find_places(a, updates, count);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool ok = true;
    for (int i = count - 1; ok && i >= 0; i--) { /* so that none is newer than the first */
        ok = stage(a, &updates[i], &staged[i], d);
    }
    ok = ok && rename_all(updates, staged, count, d);
    for (int i = 0; i < count; i++) {
        release(&staged[i]);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    arena_destroy(a);
    return ok;
}
