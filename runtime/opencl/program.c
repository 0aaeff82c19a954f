/* A site's built programs and their kernels. */
#include "runtime/opencl/cache.h"
#include "runtime/opencl/site.h"

#include <stdlib.h>
#include <string.h>

/* OpenCL otherwise lets a division be 2.5 units in the last place off. */
static const char *build_options(cl_device_id device) {
    cl_ulong abilities = copt_cl_number(device, CL_DEVICE_SINGLE_FP_CONFIG);
    return abilities & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
               ? "-w -cl-fp32-correctly-rounded-divide-sqrt"
               : "-w";
}

static bool compiles(const copt_cl_site *site, cl_program program) {
    return copt_cl.BuildProgram(program, 1, &site->device, build_options(site->device), NULL,
                                NULL) == CL_SUCCESS;
}

static cl_program from_binary(const copt_cl_site *site, const unsigned char *binary, size_t size) {
    return copt_cl.CreateProgramWithBinary(site->context, 1, &site->device, &size, &binary, NULL,
                                           NULL);
}

static cl_program from_source(const copt_cl_site *site, const char *source) {
    if (strncmp(source, COPT_PTX_START, strlen(COPT_PTX_START)) == 0) {
        return from_binary(site, (const unsigned char *)source, strlen(source) + 1);
    }
    return copt_cl.CreateProgramWithSource(site->context, 1, &source, NULL, NULL);
}

static cl_program build_cached(const copt_cl_site *site, uint64_t key) {
    size_t size = 0;
    unsigned char *binary = copt_cl_cache_load(key, &size);
    if (!binary) {
        return NULL;
    }
    cl_program program = from_binary(site, binary, size);
    free(binary);
    if (program && !compiles(site, program)) {
        copt_cl.ReleaseProgram(program);
        return NULL;
    }
    return program;
}

/* A program has a binary for each device of its context, built or not. */
static void save_binary(const copt_cl_site *site, cl_program program, uint64_t key) {
    cl_device_id devices[COPT_CL_MAX_DEVICES] = {0};
    size_t sizes[COPT_CL_MAX_DEVICES] = {0};
    unsigned char *binaries[COPT_CL_MAX_DEVICES] = {0};
    copt_cl.GetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, (void *)devices, NULL);
    copt_cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL);
    int ours = 0;
    while (ours < COPT_CL_MAX_DEVICES && devices[ours] != site->device) {
        ours++;
    }
    if (ours == COPT_CL_MAX_DEVICES || sizes[ours] == 0) {
        return;
    }
    binaries[ours] = malloc(sizes[ours]);
    if (binaries[ours] && copt_cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries,
                                                 (void *)binaries, NULL) == CL_SUCCESS) {
        copt_cl_cache_save(key, binaries[ours], sizes[ours]);
    }
    free(binaries[ours]);
}

static char *build_log(const copt_cl_site *site, cl_program program) {
    size_t size = 0;
    copt_cl.GetProgramBuildInfo(program, site->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log) {
        copt_cl.GetProgramBuildInfo(program, site->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    }
    return log;
}

static void build(const copt_cl_site *site, copt_cl_built *built, const char *source) {
    uint64_t key = copt_cl_cache_key(site->device, build_options(site->device), source);
    built->handle = build_cached(site, key);
    cl_program program = built->handle ? NULL : from_source(site, source);
    if (!program) {
        return;
    }
    if (compiles(site, program)) {
        save_binary(site, program, key);
        built->handle = program;
    } else {
        built->log = build_log(site, program);
        copt_cl.ReleaseProgram(program);
    }
}

static copt_cl_built *find_or_add(copt_cl_site *site, uint64_t key) {
    for (copt_cl_built *known = site->programs; known; known = known->next) {
        if (known->key == key) {
            return known;
        }
    }
    copt_cl_built *built = malloc(sizeof *built);
    if (built) {
        *built = (copt_cl_built){site->programs, key, .lock = PTHREAD_MUTEX_INITIALIZER};
        site->programs = built;
    }
    return built;
}

COPT_WEAK copt_cl_built *copt_cl_lock_program(copt_cl_site *site, const copt_program *program) {
    pthread_mutex_lock(&site->lock);
    copt_cl_built *built = find_or_add(site, program->key);
    pthread_mutex_unlock(&site->lock);
    if (!built) {
        return NULL;
    }
    pthread_mutex_lock(&built->lock);
    if (!built->source) {
        built->source = program->source;
        build(site, built, program->source);
    }
    return built;
}

/* None, if the kernel needs more local memory than there is. A GPU may have more than it says, and
 * refuses the build otherwise. */
static size_t max_work_group(const copt_cl_site *site, cl_kernel kernel) {
    size_t items = 0;
    cl_ulong local_bytes = 0;
    copt_cl.GetKernelWorkGroupInfo(kernel, site->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof items,
                                   &items, NULL);
    copt_cl.GetKernelWorkGroupInfo(kernel, site->device, CL_KERNEL_LOCAL_MEM_SIZE,
                                   sizeof local_bytes, &local_bytes, NULL);
    bool is_enforced = !(copt_cl_number(site->device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU);
    return is_enforced && local_bytes > copt_cl_number(site->device, CL_DEVICE_LOCAL_MEM_SIZE)
               ? 0
               : items;
}

COPT_WEAK const copt_cl_kernel *copt_cl_find_kernel(const copt_cl_site *site, copt_cl_built *built,
                                                    const char *name) {
    for (const copt_cl_kernel *known = built->kernels; known; known = known->next) {
        if (strcmp(known->name, name) == 0) {
            return known;
        }
    }
    copt_cl_kernel *kernel = built->handle ? malloc(sizeof *kernel + strlen(name) + 1) : NULL;
    cl_kernel handle = kernel ? copt_cl.CreateKernel(built->handle, name, NULL) : NULL;
    if (!handle) {
        free(kernel);
        return NULL;
    }
    *kernel = (copt_cl_kernel){built->kernels, handle, max_work_group(site, handle)};
    memcpy(kernel->name, name, strlen(name) + 1);
    built->kernels = kernel;
    return kernel;
}

COPT_WEAK void copt_cl_unbuild(copt_cl_built *built) {
    while (built->kernels) {
        copt_cl_kernel *kernel = built->kernels;
        built->kernels = kernel->next;
        copt_cl.ReleaseKernel(kernel->handle);
        free(kernel);
    }
    if (built->handle) {
        copt_cl.ReleaseProgram(built->handle);
    }
    free(built->log);
    built->source = built->log = NULL;
    built->handle = NULL;
}

COPT_WEAK void copt_cl_drop_programs(copt_cl_site *site) {
    while (site->programs) {
        copt_cl_built *built = site->programs;
        site->programs = built->next;
        copt_cl_unbuild(built);
        free(built);
    }
}
