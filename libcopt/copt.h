/* libcopt: compiles a spec in the running process. docs/libcopt.md is its manual.
 *
 * Every function is safe from many threads at once. None prints or exits. */
#ifndef COPT_H
#define COPT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "runtime/public.h"

/* The library's version, such as "0.1.0". */
const char *copt_version(void);

/* Why a spec gave no kernel. The first four are copt-gen's exit statuses. */
enum {
    COPT_FAULT_SPEC = 1,
    COPT_FAULT_USAGE = 2,
    COPT_FAULT_ENVIRONMENT = 3,
    COPT_FAULT_INTERNAL = 4,
    COPT_FAULT_CANCELLED = 5
};

/* Only the library makes these, and a later version may add fields at the end. */
typedef struct {
    int fault;
    int line, column;    /* in the spec, from 1; 0 if the fault lies at no place in it */
    const char *cause;   /* the reason alone */
    const char *message; /* as copt-gen prints it, with the line and a caret */
} copt_error;

enum {
    COPT_PROGRESS_STATUS, /* what is going on now; the next message supersedes it */
    COPT_PROGRESS_NOTE,   /* a step that is done */
    COPT_PROGRESS_WARNING
};

/* Start from COPT_OPTIONS_INIT, in which every field has its default. A later version may add
 * fields at the end, and reads only the `size` bytes that the caller knows of. */
typedef struct {
    size_t size;
    const char *target;       /* "native" by default, another CPU that runs here, or "opencl[:N]" */
    const char *cache_folder; /* by default copt-gen's; "" keeps nothing */
    double budget;            /* seconds of tuning for each spec; 0 is the quick, untuned tier */
    int threads;              /* that calls will use; by default the cores at hand */

    /* Either may be NULL. They are called only on the thread that asked for the compilation. Once
     * `cancelled` gives other than 0, a search ends with its best so far, and specs that are yet
     * to be compiled fail with COPT_FAULT_CANCELLED. */
    void (*progress)(void *context, int kind, const char *message);
    int (*cancelled)(void *context);
    void *context;
} copt_options;

#define COPT_OPTIONS_INIT {sizeof(copt_options), NULL, NULL, 0, 0, NULL, NULL, NULL}

/* The outcome of compiling one spec: code, or an error. It is never NULL. */
typedef struct copt_kernel copt_kernel;

/* `spec_text` is YAML. `options` may be NULL. */
copt_kernel *copt_compile(const char *spec_text, const copt_options *options);

/* Gives a kernel for each spec, and returns how many of them hold an error. With no budget, it is
 * many times faster than compiling them one by one. */
size_t copt_compile_many(size_t count, const char *const *specs, const copt_options *options,
                         copt_kernel **kernels);

/* Releases the kernel, and all that was got from it. No call of it may be under way. NULL is
 * allowed. Kernels of one copt_compile_many may share pages of code, which go with the last. */
void copt_free(copt_kernel *handle);

/* NULL if the kernel can be called. */
const copt_error *copt_kernel_error(const copt_kernel *handle);

/* A function that a generated library would have, to be cast to its type there. `suffix` follows
 * the spec's name: "" for the kernel itself, "_variant", "_cl", "_pack_W" or "_pack_W_size". NULL
 * if there is no such function. */
typedef void (*copt_address)(void);
copt_address copt_function(const copt_kernel *handle, const char *suffix);

enum { COPT_PARAMETER_SIZE, COPT_PARAMETER_INPUT, COPT_PARAMETER_OUTPUT };

/* Only the library makes these, and a later version may add fields at the end. */
typedef struct {
    const char *name;
    const char *type; /* of an element, as a spec has it: "f32" */
    int role;
    int rank; /* 0 for a size or a scalar */
    int is_packed;
} copt_parameter;

/* The kernel's parameters in order, from 0: sizes, inputs, outputs. NULL past the last. */
const copt_parameter *copt_kernel_parameter(const copt_kernel *handle, int number);

/* Calls any kernel. `sizes` holds the `any` sizes, and `arrays` the inputs and then the outputs,
 * with scalars by their address. The result is the kernel's status; one that holds an error gives
 * COPT_ERROR_POINTER. */
int copt_invoke(const copt_kernel *handle, const int64_t *sizes, void *const *arrays);

/* The same for NAME_cl, where each array but a scalar input is a cl_mem. A kernel for a CPU target
 * gives COPT_ERROR_NO_DEVICE. */
struct _cl_command_queue; /* NOLINT(bugprone-reserved-identifier): OpenCL's own name */
struct _cl_event;         /* NOLINT(bugprone-reserved-identifier) */
int copt_invoke_cl(const copt_kernel *handle, struct _cl_command_queue *queue, const int64_t *sizes,
                   void *const *arrays, uint32_t wait_count, struct _cl_event *const *wait_list,
                   struct _cl_event **event);

#ifdef __cplusplus
}
#endif

#endif
