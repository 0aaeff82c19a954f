#include "tuner/machine/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* INFINITY if the file is missing or says "max". */
static double read_limit(const char *path) {
    char line[32] = "";
    FILE *file = fopen(path, "re");
    if (!file) {
        return INFINITY;
    }
    long long limit = fgets(line, sizeof line, file) ? strtoll(line, NULL, 10) : 0;
    fclose(file);
    return limit > 0 ? (double)limit : INFINITY;
}

double machine_memory(void) {
    double most = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
        most = fmin(most, (double)space.rlim_cur);
    }
    most = fmin(most, read_limit("/sys/fs/cgroup/memory.max"));
    return fmin(most, read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes"));
}
