#include "tuner/lock/hold.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const struct stat *x, const struct stat *y) {
    return x->st_dev == y->st_dev && x->st_ino == y->st_ino;
}

int lock_hold(const char *path) {
    for (;;) {
        /* NFS grants an exclusive lock only to a writer. */
        int handle = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
        struct stat held, named;
        if (handle < 0 || TEMP_FAILURE_RETRY(flock(handle, LOCK_EX)) != 0 ||
            fstat(handle, &held) != 0) {
            return handle;
        }
        /* The holder before this one may have renamed a new file into the place. */
        if (stat(path, &named) == 0 && is_same_file(&held, &named)) {
            return handle;
        }
        close(handle);
    }
}

void lock_release(const char *path, int handle) {
    if (handle < 0) {
        return;
    }
    struct stat held, named;
    if (fstat(handle, &held) == 0 && lstat(path, &named) == 0 && is_same_file(&held, &named) &&
        S_ISREG(named.st_mode) && named.st_size == 0) {
        unlink(path);
    }
    close(handle);
}
