#include "runtime/opencl/api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

enum { MAX_PLATFORMS = 16 };

COPT_WEAK copt_cl_api copt_cl;

static struct {
    pthread_once_t opening, listing;
    bool was_asked, is_open, is_forked, is_lost;
    int device_count;
    cl_device_id devices[COPT_CL_MAX_DEVICES];
} loader = {.opening = PTHREAD_ONCE_INIT, .listing = PTHREAD_ONCE_INIT};

static void note_fork(void) {
    loader.is_forked = true;
    loader.is_lost = loader.was_asked;
}

COPT_WEAK bool copt_cl_is_forked(void) {
    return loader.is_forked;
}

/* Before any call, since the parent may have used OpenCL without this library. */
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

/* The loader is never closed: drivers keep threads of their own. */
static void open_loader(void) {
    loader.was_asked = true;
    void *library = RTLD_DEFAULT;
    if (!dlsym(library, "clGetPlatformIDs")) {
        library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            return;
        }
    }
    int missing = 0;
#define FIND(name)                                                                                 \
    copt_cl.name = (__typeof__(copt_cl.name))dlsym(library, "cl" #name);                           \
    missing += !copt_cl.name;
    COPT_CL_FUNCTIONS(FIND)
    loader.is_open = missing == 0;
}

COPT_WEAK bool copt_cl_open(void) {
    return !loader.is_lost && pthread_once(&loader.opening, open_loader) == 0 && loader.is_open;
}

/* If the program has used OpenCL already, the list's length is lost. Among the variables that the
 * process started with, which lie between these two marks, its pieces are those with no name. */
static void rejoin_pieces(char *drivers) {
    uintptr_t end = getauxval(AT_EXECFN);
    if ((uintptr_t)drivers < getauxval(AT_RANDOM)) {
        return;
    }
    for (char *piece = drivers + strlen(drivers) + 1;
         (uintptr_t)piece < end && *piece && !strchr(piece, '='); piece += strlen(piece) + 1) {
        piece[-1] = ':';
    }
}

/* Some of Khronos's loaders, CUDA's among them, split this list inside the environment itself. A
 * child process would then see only the first driver, so the separators are put back. */
static bool list_platforms(cl_platform_id *platforms, cl_uint *count) {
    char *drivers = getenv("OCL_ICD_FILENAMES");
    if (drivers) {
        rejoin_pieces(drivers);
    }
    size_t length = drivers ? strlen(drivers) : 0;
    cl_int status = copt_cl.GetPlatformIDs(MAX_PLATFORMS, platforms, count);
    for (size_t i = 0; i < length; i++) {
        if (!drivers[i]) {
            drivers[i] = ':';
        }
    }
    return status == CL_SUCCESS;
}

static void list_devices(void) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (!list_platforms(platforms, &platform_count)) {
        return;
    }
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS; i++) {
        cl_uint room = (cl_uint)(COPT_CL_MAX_DEVICES - loader.device_count);
        cl_uint found = 0;
        if (room > 0 &&
            copt_cl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room,
                                 loader.devices + loader.device_count, &found) == CL_SUCCESS) {
            loader.device_count += (int)(found < room ? found : room);
        }
    }
}

COPT_WEAK int copt_cl_device_count(void) {
    return copt_cl_open() && pthread_once(&loader.listing, list_devices) == 0 ? loader.device_count
                                                                              : 0;
}

COPT_WEAK cl_device_id copt_cl_device(int index) {
    return index >= 0 && index < copt_cl_device_count() ? loader.devices[index] : NULL;
}

COPT_WEAK int copt_cl_find_device(int wanted) {
    int count = copt_cl_device_count();
    if (wanted != COPT_CL_DEFAULT_DEVICE) {
        return wanted < count ? wanted : -1;
    }
    for (int i = 0; i < count; i++) {
        if (copt_cl_number(loader.devices[i], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) {
            return i;
        }
    }
    return count > 0 ? 0 : -1;
}

/* Every architecture of copt's is little-endian, so a narrower property fills the low bytes. */
COPT_WEAK cl_ulong copt_cl_number(cl_device_id device, cl_device_info property) {
    cl_ulong value = 0;
    cl_int error = copt_cl.GetDeviceInfo(device, property, sizeof value, &value, NULL);
    return error == CL_SUCCESS ? value : 0;
}

COPT_WEAK int copt_cl_capability(cl_device_id device) {
    enum { NVIDIA = 0x10de, MAJOR = 0x4000, MINOR = 0x4001 }; /* cl_nv_device_attribute_query */
    if (copt_cl_number(device, CL_DEVICE_VENDOR_ID) != NVIDIA) {
        return 0;
    }
    return (int)((10 * copt_cl_number(device, MAJOR)) + copt_cl_number(device, MINOR));
}

COPT_WEAK copt_cl_identity copt_cl_identify(cl_device_id device) {
    static const cl_device_info parts[] = {CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION,
                                           CL_DRIVER_VERSION};
    copt_cl_identity identity = {""};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        char part[250] = "";
        copt_cl.GetDeviceInfo(device, parts[i], sizeof part - 1, part, NULL);
        size_t used = strlen(identity.text);
        (void)snprintf(identity.text + used, sizeof identity.text - used, "%s%s", i ? ", " : "",
                       part);
    }
    return identity;
}
