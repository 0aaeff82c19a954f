#include "tuner/timer/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not under TMPDIR, which differs between users and between jobs. */
static const char default_path[] = "/tmp/copt-timing.lock";

/* All users share the file: locking needs only the right to read. Linux may refuse O_CREAT on
 * another user's file in /tmp, so an existing one is opened without it. */
static int open_lock(const char *suffix) {
    const char *chosen = getenv("COPT_TIMING_LOCK");
    char lock_path[PATH_MAX];
    snprintf(lock_path, sizeof lock_path, "%s%s", chosen && *chosen ? chosen : default_path,
             suffix);
    const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    const mode_t readable = S_IRUSR | S_IRGRP | S_IROTH;
    int lock = open(lock_path, flags | O_CREAT | O_EXCL, readable);
    if (lock < 0) {
        return open(lock_path, flags);
    }
    fchmod(lock, readable);
    return lock;
}

int timing_lock(void) {
    int lock = open_lock("");
    if (lock >= 0) {
        TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
    }
    return lock;
}

bool search_lock_try(int *lock) {
    *lock = open_lock(".search");
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(*lock);
        return false;
    }
    return true;
}

void timing_unlock(int lock) {
    if (lock >= 0) {
        /* Closing alone would leave it locked by any child forked meanwhile. */
        flock(lock, LOCK_UN);
        close(lock);
    }
}
