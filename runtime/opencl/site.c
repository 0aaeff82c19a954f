#include "runtime/opencl/site.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_SITES = 16, MOST_DIMENSIONS = 16 };

static struct {
    pthread_mutex_t lock, own_lock;
    copt_cl_site *latest;
    copt_cl_site *own[COPT_CL_MAX_DEVICES];
} sites = {.lock = PTHREAD_MUTEX_INITIALIZER, .own_lock = PTHREAD_MUTEX_INITIALIZER};

static size_t memory_cap(cl_device_id device) {
    const char *setting = getenv("COPT_DEVICE_MEMORY");
    char *end = NULL;
    long megabytes = setting ? strtol(setting, &end, 10) : -1;
    if (megabytes >= 0 && megabytes <= INT32_MAX && end != setting && !*end) {
        return (size_t)megabytes << 20;
    }
    return copt_cl_number(device, CL_DEVICE_GLOBAL_MEM_SIZE) / 2;
}

static copt_cl_site *create(cl_context context, cl_device_id device) {
    copt_cl_site *site = malloc(sizeof *site);
    if (!site) {
        return NULL;
    }
    *site = (copt_cl_site){.context = context,
                           .device = device,
                           .capability = copt_cl_capability(device),
                           .memory_cap = memory_cap(device),
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    size_t items[MOST_DIMENSIONS] = {0};
    copt_cl.GetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items, NULL);
    memcpy(site->max_work_items, items, sizeof site->max_work_items);
    copt_cl.RetainContext(context);
    return site;
}

/* Makes room for one more. */
static void drop_old_sites(void) {
    int place = 0;
    for (copt_cl_site **link = &sites.latest; *link; place++) {
        copt_cl_site *site = *link;
        if (place < KEPT_SITES - 1 || site->users > 0) {
            link = &site->next;
            continue;
        }
        *link = site->next;
        copt_cl_trim(site, 0);
        copt_cl_drop_programs(site);
        copt_cl.ReleaseContext(site->context);
        free(site);
    }
}

COPT_WEAK copt_cl_site *copt_cl_site_enter(cl_context context, cl_device_id device) {
    pthread_mutex_lock(&sites.lock);
    copt_cl_site **link = &sites.latest;
    while (*link && ((*link)->context != context || (*link)->device != device)) {
        link = &(*link)->next;
    }
    copt_cl_site *site = *link;
    if (site) {
        *link = site->next;
    } else {
        drop_old_sites();
        site = create(context, device);
    }
    if (site) {
        site->users++;
        site->next = sites.latest;
        sites.latest = site;
    }
    pthread_mutex_unlock(&sites.lock);
    return site;
}

COPT_WEAK void copt_cl_site_leave(copt_cl_site *site) {
    pthread_mutex_lock(&sites.lock);
    site->users--;
    pthread_mutex_unlock(&sites.lock);
}

COPT_WEAK copt_cl_site *copt_cl_own_site(int device_index) {
    int index = copt_cl_find_device(device_index);
    if (index < 0) {
        return NULL;
    }
    pthread_mutex_lock(&sites.own_lock);
    cl_device_id device = copt_cl_device(index);
    cl_context context =
        sites.own[index] ? NULL : copt_cl.CreateContext(NULL, 1, &device, NULL, NULL, NULL);
    if (context) {
        sites.own[index] = copt_cl_site_enter(context, device);
        copt_cl.ReleaseContext(context);
    }
    copt_cl_site *site = sites.own[index];
    pthread_mutex_unlock(&sites.own_lock);
    return site;
}

/* Another copy of the same source may still be in use: it builds the program again. */
COPT_WEAK void copt_cl_forget_sources(const void *start, size_t bytes) {
    if (copt_cl_is_forked()) {
        return;
    }
    pthread_mutex_lock(&sites.lock);
    for (copt_cl_site *site = sites.latest; site; site = site->next) {
        pthread_mutex_lock(&site->lock);
        copt_cl_built *built = site->programs;
        pthread_mutex_unlock(&site->lock);
        for (; built; built = built->next) {
            pthread_mutex_lock(&built->lock);
            if ((uintptr_t)built->source - (uintptr_t)start < bytes) {
                copt_cl_unbuild(built);
            }
            pthread_mutex_unlock(&built->lock);
        }
    }
    pthread_mutex_unlock(&sites.lock);
}
