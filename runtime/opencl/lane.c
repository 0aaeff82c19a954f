#include "runtime/opencl/lane.h"

#include <stdlib.h>

static struct {
    pthread_mutex_t lock;
    copt_cl_lane *idle;
} lanes = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool open_queues(copt_cl_lane *lane) {
    for (int i = 0; i < COPT_LANE_QUEUES; i++) {
        lane->queues[i] =
            copt_cl.CreateCommandQueue(lane->site->context, lane->site->device, 0, NULL);
        if (!lane->queues[i]) {
            while (i > 0) {
                copt_cl.ReleaseCommandQueue(lane->queues[--i]);
            }
            return false;
        }
    }
    return true;
}

static copt_cl_lane *create(copt_cl_site *site) {
    copt_cl_lane *lane = calloc(1, sizeof *lane);
    if (!lane) {
        return NULL;
    }
    lane->site = site;
    lane->shares_memory = copt_cl_number(site->device, CL_DEVICE_HOST_UNIFIED_MEMORY);
    lane->compute_units = (int64_t)copt_cl_number(site->device, CL_DEVICE_MAX_COMPUTE_UNITS);
    if (!open_queues(lane)) {
        free(lane);
        return NULL;
    }
    return lane;
}

COPT_WEAK copt_cl_lane *copt_cl_lane_take(int device_index) {
    copt_cl_site *site = copt_cl_own_site(device_index);
    if (!site) {
        return NULL;
    }
    pthread_mutex_lock(&lanes.lock);
    copt_cl_lane **link = &lanes.idle;
    while (*link && (*link)->site != site) {
        link = &(*link)->next;
    }
    copt_cl_lane *lane = *link;
    if (lane) {
        *link = lane->next;
    }
    pthread_mutex_unlock(&lanes.lock);
    return lane ? lane : create(site);
}

COPT_WEAK void copt_cl_lane_leave(copt_cl_lane *lane) {
    pthread_mutex_lock(&lanes.lock);
    lane->next = lanes.idle;
    lanes.idle = lane;
    pthread_mutex_unlock(&lanes.lock);
}
