#include "base/file.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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

const char *path_resolve(arena *a, const char *path) {
    char real[PATH_MAX];
    if (realpath(path, real)) {
        return arena_strdup(a, real);
    }
    const char *slash = strrchr(path, '/');
    return realpath(path_directory(a, path), real)
               ? arena_format(a, "%s/%s", real, slash ? slash + 1 : path)
               : path;
}
