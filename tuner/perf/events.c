#include "tuner/perf/events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} EVENTS[EVENT_COUNT] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"l1_misses", PERF_TYPE_HW_CACHE,
     PERF_COUNT_HW_CACHE_L1D | (PERF_COUNT_HW_CACHE_RESULT_MISS << 16)},
    {"cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"tlb_misses", PERF_TYPE_HW_CACHE,
     PERF_COUNT_HW_CACHE_DTLB | (PERF_COUNT_HW_CACHE_RESULT_MISS << 16)},
    {"page_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"cpu_nanoseconds", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
};

const char *event_name(int event) {
    return EVENTS[event].name;
}

events events_open(void) {
    events all = {0};
    for (int i = 0; i < EVENT_COUNT; i++) {
        struct perf_event_attr wish = {.type = EVENTS[i].type,
                                       .size = sizeof wish,
                                       .config = EVENTS[i].config,
                                       .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                      PERF_FORMAT_TOTAL_TIME_RUNNING,
                                       .disabled = 1,
                                       .inherit = 1,
                                       .exclude_kernel = 1,
                                       .exclude_hv = 1};
        all.files[i] = (int)syscall(SYS_perf_event_open, &wish, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
        all.refusal = i == 0 && all.files[i] < 0 ? errno : all.refusal;
    }
    return all;
}

void events_switch(const events *all, bool on) {
    for (int step = 0; step < EVENT_COUNT; step++) {
        /* The clock is the last on and the first off, so it sees least of the switching. */
        int file = all->files[on ? step : EVENT_COUNT - 1 - step];
        if (file >= 0) {
            ioctl(file, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
        }
    }
}

void events_read(const events *all, double counts[EVENT_COUNT]) {
    for (int i = 0; i < EVENT_COUNT; i++) {
        struct {
            uint64_t count, enabled, running;
        } got;
        bool known = all->files[i] >= 0 && read(all->files[i], &got, sizeof got) == sizeof got &&
                     got.running > 0;
        counts[i] = known ? (double)got.count * (double)got.enabled / (double)got.running : NAN;
    }
}

const char *events_excuse(int refusal) {
    switch (refusal) {
    case EACCES:
    case EPERM:
        return "perf_event_open is not allowed; see /proc/sys/kernel/perf_event_paranoid";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return "this processor or virtual machine offers none";
    case ENOSYS:
        return "this kernel has no perf_event_open";
    default:
        return strerror(refusal);
    }
}
