#include "base/file.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(arena *a, const char *path, bytes *content, fault kind, diag *d) {
    int file = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC));
    bool read = file >= 0 && descriptor_read_all(a, file, content);
    if (!read) {
        diag_fail(d, kind, "cannot read %s: %s", path, strerror(errno));
    }
    if (file >= 0) {
        close(file);
    }
    return read;
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

static bool make_directory(const char *path, diag *d) {
    if (mkdir(path, 0777) == 0) {
        return true;
    }
    int cause = errno == EEXIST ? ENOTDIR : errno;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        return true;
    }
    return diag_fail(d, FAULT_ENVIRONMENT, "cannot make the folder %s: %s", path, strerror(cause));
}

bool make_directories(const char *path, diag *d) {
    arena *a = arena_create();
    bool made = true;
    for (size_t end = 1; made && end < strlen(path); end++) {
        if (path[end] == '/') {
            made = make_directory(arena_strndup(a, path, end), d);
        }
    }
    arena_destroy(a);
    return made && make_directory(path, d);
}

const char *path_directory(arena *a, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash) {
        return ".";
    }
    return slash == path ? "/" : arena_strndup(a, path, (size_t)(slash - path));
}

typedef struct {
    const char *place;     /* with links followed, so that a link stays a link */
    const char *temporary; /* NULL if nothing waits to be renamed */
} staged_file;

static bool cannot_write(const char *path, const char *cause, diag *d) {
    return diag_fail(d, FAULT_ENVIRONMENT, "cannot write %s: %s", path, cause);
}

static bool already_holds(arena *a, const char *path, bytes content) {
    diag ignored = diag_new(a);
    bytes old = {0};
    return file_read(a, path, &old, FAULT_ENVIRONMENT, &ignored) && old.size == content.size &&
           (old.size == 0 || memcmp(old.data, content.data, old.size) == 0);
}

/* Not mkstemp, whose files ignore the umask. */
static int create_temporary(arena *a, staged_file *staged) {
    const char *folder = path_directory(a, staged->place);
    for (int attempt = 0;; attempt++) {
        const char *name = arena_format(a, "%s/.copt-%d-%d.tmp", folder, gettid(), attempt);
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0) {
            staged->temporary = name;
            return file;
        }
        if (errno != EEXIST && errno != EINTR) {
            return -1;
        }
    }
}

static bool stage(arena *a, const file_update *update, staged_file *staged, diag *d) {
    char *resolved = realpath(update->path, NULL);
    staged->place = resolved ? arena_strdup(a, resolved) : update->path;
    free(resolved);

    struct stat old;
    bool exists = stat(staged->place, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        return cannot_write(update->path, "it is not a regular file", d);
    }
    if (exists && (size_t)old.st_size == update->content.size &&
        already_holds(a, staged->place, update->content)) {
        return true;
    }
    int file = create_temporary(a, staged);
    if (file < 0) {
        return cannot_write(update->path, strerror(errno), d);
    }
    if (exists) {
        fchmod(file, old.st_mode & 0777); /* some file systems have no modes to keep */
    }
    int cause = descriptor_write_all(file, update->content) && fsync(file) == 0 ? 0 : errno;
    close(file);
    return cause == 0 || cannot_write(update->path, strerror(cause), d);
}

bool files_replace(const file_update *updates, int count, diag *d) {
    arena *a = arena_create();
    staged_file *staged = ARENA_NEW(a, staged_file, count);
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = stage(a, &updates[i], &staged[i], d);
    }
    for (int i = 0; i < count; i++) {
        if (!staged[i].temporary) {
            continue;
        }
        if (ok && rename(staged[i].temporary, staged[i].place) != 0) {
            ok = cannot_write(updates[i].path, strerror(errno), d);
        }
        if (!ok) {
            unlink(staged[i].temporary);
        }
    }
    arena_destroy(a);
    return ok;
}
