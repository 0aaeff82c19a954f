/* From chosen objects to what users get: the driver, the header and the library. */
#pragma once

#include "gen/compile/compile.h"
#include "gen/plan/plan.h"

/* One way to run a kernel. */
typedef struct {
    const target *target;
    shape_rule rule;
    const plan *plan;
    const object *objects;   /* one for each group */
    const char *description; /* what NAME_variant returns */
    /* For an OpenCL target: the least sizes at which NAME uses the device, or NULL for none. */
    const shape *offload_from;
    int threads; /* tuned for */
} variant;

/* A call runs the first variant whose rule matches, of the target that gen/compile/dispatch.h
 * gives the CPU. The last is the
 * general one for the portable target. Those of the one OpenCL target, if there is any, come first,
 * and end in a general one too. */
typedef struct {
    const kernel *kernel;
    int variant_count;
    const variant *variants;
} tuned_kernel;

/* Freestanding C, to compile for the portable target, that defines NAME, NAME_variant and any
 * NAME_cl: size checks, dispatch, scratch memory and the order of groups. */
const char *driver_source(arena *a, const tuned_kernel *k);

/* The driver's hidden `int SYMBOL(const copt_call *)`, which calls NAME with the call's sizes and
 * arrays, so that the verifier can run the very code that ships. With `on_device`, the one that
 * sends the call to the OpenCL device whatever its sizes. */
const char *driver_test_entry(arena *a, const kernel *k, bool on_device);

typedef struct {
    const char *name;
    int kernel_count;
    const tuned_kernel *kernels;
    const object *drivers;      /* one for each kernel */
    const char *runtime_folder; /* holds a folder of objects for each architecture */
    bool has_blas; /* it holds the kernels of specs/blas, and gets the routines that call them */
} library;

/* Each gives the same bytes for the same library, on any host and in any folder. */
const char *library_header(arena *a, const library *l);
const char *library_pkg_config(arena *a, const library *l);
bool library_archive(arena *a, const library *l, bytes *archive, diag *d);

/* libNAME.so, linked by `clang`. */
bool library_shared(arena *a, const library *l, const char *clang, bytes *shared, diag *d);
