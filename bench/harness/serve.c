#include "base/clock.h"
#include "bench/harness/harness.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* NULL if the argument sets another name. */
static const char *value_of(const char *argument, const char *name) {
    size_t length = strlen(name);
    bool named = strncmp(argument, name, length) == 0 && argument[length] == '=';
    return named ? argument + length + 1 : NULL;
}

const char *job_text(const job *j, const char *name) {
    for (char **argument = j->arguments; *argument; argument++) {
        const char *value = value_of(*argument, name);
        if (value) {
            return value;
        }
    }
    return "";
}

int64_t job_integer(const job *j, const char *name) {
    return strtoll(job_text(j, name), NULL, 10);
}

bool job_says(const job *j, const char *name, const char *value) {
    return strcmp(job_text(j, name), value) == 0;
}

static bool map_array(job *j, const char *description) {
    long offset = 0;
    size_t size = 0;
    char role[8];
    if (j->array_count == MAX_ARRAYS ||
        sscanf(description, "%ld:%zu:%7s", &offset, &size, role) != 3) {
        return false;
    }
    int i = j->array_count++;
    j->bytes[i] = size;
    j->is_read[i] = strstr(role, "in") != NULL;
    j->is_written[i] = strstr(role, "out") != NULL;
    j->arrays[i] = mmap(NULL, size, PROT_READ | (j->is_written[i] ? PROT_WRITE : 0),
                        MAP_SHARED | MAP_POPULATE, (int)job_integer(j, "memory"), offset);
    return j->arrays[i] != MAP_FAILED;
}

bool job_open(job *j, char **arguments) {
    *j = (job){.arguments = arguments};
    for (; *arguments; arguments++) {
        const char *description = value_of(*arguments, "array");
        if (description && !map_array(j, description)) {
            return false;
        }
    }
    return true;
}

static double time_call(const timed *subject, double seconds) {
    double start = clock_seconds();
    if (seconds <= 0) {
        subject->run(subject->context, 1);
        return clock_seconds() - start;
    }
    /* The whole turn is used: threads that have just been woken can be steadily slow at first. */
    double fastest = INFINITY;
    do {
        fastest = fmin(fastest, time_one(subject, seconds / 2, INFINITY).typical);
    } while (clock_seconds() - start < seconds);
    return fastest;
}

void harness_serve(void (*run)(void *context, int64_t calls), void *context) {
    /* Between its turns a contestant is stopped, and would not see the driver hang up. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    timed subject = {.run = run, .context = context};
    dprintf(STDIN_FILENO, "ready\n");
    char line[64];
    while (fgets(line, sizeof line, stdin)) {
        dprintf(STDIN_FILENO, "%.9e\n", time_call(&subject, strtod(line, NULL)));
    }
}
