/* Converts between a kernel's typed C functions and calls that hold their arguments in tables. */
#pragma once

#include "gen/kernel/kernel.h"
#include "runtime/opencl/device.h"

#include <ffi.h>

/* NAME, NAME_cl and NAME_variant. */
typedef enum { ENTRY_HOST, ENTRY_QUEUE, ENTRY_VARIANT, ENTRY_KINDS } entry_kind;

typedef struct {
    const int64_t *sizes;
    void *const *arrays;     /* scalars by address; unused for ENTRY_VARIANT */
    copt_device_order order; /* for ENTRY_QUEUE, its queue and events */
} table_call;

typedef struct {
    const kernel *kernel;
    entry_kind kind;
    ffi_cif form;
} signature;

void signature_prepare(arena *a, const kernel *k, entry_kind kind, signature *s);

/* Calls a typed function that gives a status. */
int signature_call(const signature *s, void (*function)(void), const table_call *call);

/* The arguments that libffi hands to a closure, as a call. It points into `sizes` and `arrays`,
 * which have room for the kernel's. */
table_call signature_gather(const signature *s, void *const *values, int64_t *sizes, void **arrays);
