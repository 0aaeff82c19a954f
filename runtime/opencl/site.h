/* What is kept for one device of one context: built programs, and buffers to use again. All of it
 * is safe from many threads. */
#pragma once

#include "runtime/call.h"
#include "runtime/opencl/api.h"

#include <pthread.h>

typedef struct copt_cl_kernel {
    struct copt_cl_kernel *next;
    cl_kernel handle;
    size_t max_work_group;
    char name[];
} copt_cl_kernel;

typedef struct copt_cl_built {
    struct copt_cl_built *next;
    uint64_t key;
    pthread_mutex_t lock; /* over the rest, and over the kernels' arguments */
    const char *source;   /* that it was built from; NULL if it has not been tried */
    cl_program handle;    /* NULL if the build failed */
    char *log;            /* the driver's words if it did, or NULL */
    copt_cl_kernel *kernels;
} copt_cl_built;

typedef struct copt_cl_block {
    struct copt_cl_block *next;
    cl_mem buffer;
    size_t bytes;
    bool is_zeroed;         /* it was made so, and every user leaves it so */
    cl_event last_use;      /* or NULL */
    cl_command_queue queue; /* of that use, if it runs in order */
} copt_cl_block;

typedef struct copt_cl_site {
    struct copt_cl_site *next;
    int users;
    cl_context context;
    cl_device_id device;
    int capability;
    size_t max_work_items[3];
    size_t memory_cap;    /* COPT_DEVICE_MEMORY, else half of the device's memory */
    pthread_mutex_t lock; /* over the rest */
    copt_cl_built *programs;
    copt_cl_block *idle; /* the latest used first */
    size_t pooled_bytes; /* idle and borrowed */
} copt_cl_site;

/* site.c. A site holds on to its context, so only the 16 latest outlive their users. NULL if memory
 * runs out. */
copt_cl_site *copt_cl_site_enter(cl_context context, cl_device_id device)
    COPT_INNER(copt_cl_site_enter);
void copt_cl_site_leave(copt_cl_site *site) COPT_INNER(copt_cl_site_leave);

/* The site of copt's own context on a device, which stays for good. NULL if there is none. */
copt_cl_site *copt_cl_own_site(int device_index) COPT_INNER(copt_cl_own_site);

/* Releases what was built from sources that lie in this memory, which is about to go. */
void copt_cl_forget_sources(const void *start, size_t bytes) COPT_INNER(copt_cl_forget_sources);

/* program.c. Builds on first use, from the disk cache if it can; a failure is remembered too. The
 * result is locked, for the caller to unlock. NULL if memory runs out. */
copt_cl_built *copt_cl_lock_program(copt_cl_site *site, const copt_program *program)
    COPT_INNER(copt_cl_lock_program);

/* Of a locked program. NULL if its build failed, or it has no such kernel. */
const copt_cl_kernel *copt_cl_find_kernel(const copt_cl_site *site, copt_cl_built *built,
                                          const char *name) COPT_INNER(copt_cl_find_kernel);
void copt_cl_unbuild(copt_cl_built *built) COPT_INNER(copt_cl_unbuild);
void copt_cl_drop_programs(copt_cl_site *site) COPT_INNER(copt_cl_drop_programs);

/* blocks.c. A buffer of at least `bytes` that no pending command uses, unless that command is on
 * `ordered`, an in-order queue or NULL. NULL if it cannot be had. */
copt_cl_block *copt_cl_borrow(copt_cl_site *site, size_t bytes, bool zeroed,
                              cl_command_queue ordered) COPT_INNER(copt_cl_borrow);

/* The block is in use until `last_use`, which may be NULL, completes. */
void copt_cl_give_back(copt_cl_site *site, copt_cl_block *block, cl_command_queue ordered,
                       cl_event last_use) COPT_INNER(copt_cl_give_back);

/* Frees idle blocks, the longest unused first, until the pool holds at most `bytes`. */
void copt_cl_trim(copt_cl_site *site, size_t bytes) COPT_INNER(copt_cl_trim);
