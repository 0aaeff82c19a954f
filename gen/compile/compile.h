/* From freestanding C to an object: clang's front end makes bitcode, and LLVM does the rest. */
#pragma once

#include "base/hash.h"
#include "base/process.h"
#include "gen/compile/target.h"

/* A position-independent ELF object. The same source, target and toolchain give the same bytes. */
typedef struct {
    bytes code;
    const char *entry;   /* see runtime/call.h */
    const char *scratch; /* NULL if it needs none */
    bool threaded;       /* whether it may call `parallel` or read `threads` */
    bool for_device;     /* an OpenCL group, for the device of this index */
    int device_index;
    const char *opencl; /* the source's `copt_opencl`, or NULL. Only `compile` itself sets it */
} object;

typedef enum { STAGE_OBJECT, STAGE_LLVM, STAGE_ASSEMBLY } compile_stage;

typedef struct {
    const char *clang; /* the program */
    const target *target;
    const char *source;
    /* For a group: its template's name. The source defines `copt_run`, perhaps `copt_scratch`, and
     * the constant `copt_threaded` if it uses threads. The functions become weak, hidden
     * `copt_LABEL_HASH` symbols, by a hash of the optimised code, so equal code has equal names.
     * Writable data, any outside symbol but memcpy, memmove and memset, and a stack frame past
     * 96 KiB (a caller's thread may have only 128) are refused.
     * NULL for a driver, whose symbols stay as written. */
    const char *label;
    compile_stage stage; /* past STAGE_OBJECT, `code` is text */
} compile_job;

/* LLVM unrolls and vectorises only the loops that ask for it by `#pragma unroll` or `#pragma clang
 * loop`, and contracts a multiply and an add only within one expression.
 *
 * A source that does not compile is FAULT_INTERNAL, with the compiler's words; a missing clang is
 * FAULT_ENVIRONMENT. Safe from many threads. */
bool compile(arena *a, const compile_job *job, object *result, diag *d);

/* The same, with a clang that waits in `next` from one call to the next, unless that is NULL. */
bool compile_ahead(arena *a, const compile_job *job, standby *next, object *result, diag *d);

/* Sets the fields that follow from the target. */
void object_set_target(object *o, const target *t);

/* Names the compiler and the options, for keys of stored results. */
const char *compiler_identity(void);
