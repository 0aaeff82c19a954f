/* Built programs on disk, in the folder `opencl` of copt's cache. Any failure is a miss. */
#pragma once

#include "runtime/opencl/api.h"

#include <stdint.h>

/* Of the source, the build options, the device and its driver's version. */
uint64_t copt_cl_cache_key(cl_device_id device, const char *options, const char *source)
    COPT_INNER(copt_cl_cache_key);

/* The binary, for the caller to free. NULL unless the file is whole and was written for `key`. */
unsigned char *copt_cl_cache_load(uint64_t key, size_t *size) COPT_INNER(copt_cl_cache_load);

/* Replaces the file at once. Past 256 MB in all, the files unused for longest are deleted. */
void copt_cl_cache_save(uint64_t key, const unsigned char *binary, size_t size)
    COPT_INNER(copt_cl_cache_save);
