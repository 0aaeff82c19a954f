/* What a worker and its emulated guest send each other for one call, each part as a message of
 * base/process.h. The worker sends an order, the sizes, and for each array a guest_array and then
 * its pages. The guest makes the call, and sends a guest_result and each array's pages. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t size_count, array_count, threads;
    uint64_t features; /* for a driver to find */
    int64_t is_driver;
    int64_t page_bytes;
    int64_t scratch_is_low; /* against the guard page below it, else the one above */
} guest_order;

typedef struct {
    int64_t bytes;  /* of the whole pages that hold it; 0 for a null pointer */
    int64_t offset; /* of the pointer in them */
} guest_array;

typedef struct {
    int64_t status;
    int64_t strayed; /* whether it wrote beside its scratch memory */
} guest_result;

enum { GUEST_CHANNEL = 3 };
