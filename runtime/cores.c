/* How many threads a call gets. Nothing here allocates. */
#include "runtime/runtime.h"
#include "runtime/system.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

COPT_WEAK _Atomic int copt_thread_setting;

static int smaller(int x, int y) {
    return x < y ? x : y;
}

COPT_WEAK int64_t copt_take_number(const char **cursor) {
    int64_t value = 0;
    for (*cursor += strspn(*cursor, " "); **cursor >= '0' && **cursor <= '9'; ++*cursor) {
        value = 10 * value + (**cursor - '0');
        value = value > INT_MAX ? INT_MAX : value;
    }
    return value;
}

COPT_WEAK char *copt_read_start(const char *folder, const char *name, char *buffer, size_t size) {
    char path[PATH_MAX];
    bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path;
    int file = fits ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t length = 0;
    if (file >= 0) {
        length = read(file, buffer, size - 1);
        close(file);
    }
    buffer[length > 0 ? length : 0] = '\0';
    return buffer;
}

/* Version 2 of control groups has "QUOTA PERIOD" in one file, and version 1 a file for each. */
static int quota_of_group(const char *folder) {
    char buffer[64];
    const char *cursor = copt_read_start(folder, "cpu.max", buffer, sizeof buffer);
    int64_t quota = copt_take_number(&cursor);
    if (quota == 0) {
        cursor = copt_read_start(folder, "cpu.cfs_quota_us", buffer, sizeof buffer);
        quota = copt_take_number(&cursor);
        cursor = copt_read_start(folder, "cpu.cfs_period_us", buffer, sizeof buffer);
    }
    int64_t period = copt_take_number(&cursor);
    return quota > 0 && period > 0 ? (int)((quota + period - 1) / period) : INT_MAX;
}

/* The tightest quota of a group and those above it. Inside a container the group's own folder is
 * often missing, and the top one holds the quota. */
static int quota_of_path(const char *root, const char *mount, char *group) {
    int cores = INT_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        if (snprintf(folder, sizeof folder, "%s%s%s", root, mount, group) < (int)sizeof folder) {
            cores = smaller(cores, quota_of_group(folder));
        }
    }
    return cores;
}

static bool lists_cpu(char *controllers) {
    while (controllers) {
        if (strcmp(strsep(&controllers, ","), "cpu") == 0) {
            return true;
        }
    }
    return false;
}

COPT_WEAK int copt_quota_cores(const char *root) {
    char buffer[4096];
    char *lines = copt_read_start(root, "proc/self/cgroup", buffer, sizeof buffer);
    int cores = INT_MAX;
    while (lines) {
        char *rest = strsep(&lines, "\n"); /* NUMBER:CONTROLLERS:PATH */
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && *controllers == '\0') {
            cores = smaller(cores, quota_of_path(root, "/sys/fs/cgroup", rest));
        } else if (rest && lists_cpu(controllers)) {
            cores = smaller(cores, quota_of_path(root, "/sys/fs/cgroup/cpu", rest));
        }
    }
    return cores;
}

COPT_WEAK int copt_core_count(void) {
    /* The main thread's mask, since the first caller may be a thread that was pinned to one core.
     */
    cpu_set_t mask;
    bool known = sched_getaffinity(getpid(), sizeof mask, &mask) == 0;
    int cores = known ? CPU_COUNT(&mask) : (int)sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : smaller(cores, copt_quota_cores(""));
}

static int default_setting(void) {
    const char *cursor = getenv("COPT_NUM_THREADS");
    int asked = cursor ? (int)copt_take_number(&cursor) : 0;
    return asked > 0 && *cursor == '\0' ? smaller(asked, COPT_MAX_THREADS)
                                        : -smaller(copt_core_count(), COPT_MAX_THREADS);
}

COPT_WEAK int copt_thread_count(int tuned) {
    int setting = atomic_load(&copt_thread_setting);
    if (setting == 0) {
        int found = default_setting();
        if (atomic_compare_exchange_strong(&copt_thread_setting, &setting, found)) {
            setting = found;
        }
    }
    return setting > 0 ? setting : smaller(tuned < 1 ? 1 : tuned, -setting);
}

COPT_WEAK void copt_choose_threads(int count) {
    atomic_store(&copt_thread_setting, smaller(count, COPT_MAX_THREADS));
}
