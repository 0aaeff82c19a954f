/* What every library that copt generates has in common. */
#ifndef COPT_INTERFACE_1
#define COPT_INTERFACE_1

#include <stddef.h>
#include <stdint.h>

/* A kernel returns 0 or one of these. A refused call touches no output. */
#define COPT_ERROR_SIZE (-1)      /* a negative size or extent, or a span past 63 bits */
#define COPT_ERROR_OVERLAP (-2)   /* strides that make an output overlap itself */
#define COPT_ERROR_RANGE (-3)     /* the formula would read or write outside an array */
#define COPT_ERROR_POINTER (-4)   /* a null or misaligned pointer to an array that has elements */
#define COPT_ERROR_MEMORY (-5)    /* no memory for scratch space */
#define COPT_ERROR_NO_DEVICE (-6) /* the OpenCL device is missing, or cannot run the kernel */
#define COPT_ERROR_DEVICE (-7)    /* it failed midway: this alone may leave outputs half written */
#define COPT_ERROR_PACKED (-8)    /* a buffer packed for other sizes or another layout */

/* Describes any status, in static text. */
const char *copt_strerror(int /* status */);

/* Sets the most threads that a call may use, for every copt library in the program. 0 restores the
 * default: COPT_NUM_THREADS, else the count tuned for, capped by the cores at hand. Returns 0, or
 * COPT_ERROR_SIZE for a negative count. */
int copt_set_threads(int /* count */);

/* An executor calls work(job, i) once for each i from 0 to count - 1, and returns when all have
 * returned. It may use any threads and any order, or call one after another: none waits for
 * another. It is called on the thread that called the kernel, so perhaps on several at once. */
typedef void (*copt_work)(void * /* job */, int /* i */);
typedef void (*copt_executor)(void * /* pool */, int /* count */, copt_work, void * /* job */);

/* Hands all parallel work to an executor, which gets `pool` back as its first argument. A null
 * executor restores copt's own threads. Calls already under way may still use the old one. */
void copt_set_executor(copt_executor, void * /* pool */);

/* Keeps each of copt's threads within one NUMA node, or with 0 lets them go anywhere, as they do at
 * first. Call it after copt_set_threads. Returns the number of nodes that they are pinned to. */
int copt_set_pinning(int /* on */);

/* Memory aligned to 64 bytes, or null. Its content is undefined. A large block has huge pages,
 * first touched by copt's threads. A freed one is kept for a later request. */
void *copt_alloc_array(size_t /* bytes */);
void copt_free_array(void *);

/* Sets the most bytes that those blocks may take, in use or kept. 0, as at first, means no cap. */
void copt_set_memory_cap(size_t /* bytes */);

/* Gives the kept blocks back to the system, and returns the bytes still in use. */
size_t copt_trim_memory(void);

/* The calls of one kernel at one shape. Its pointers stay valid while copt's runtime is loaded. */
typedef struct {
    const char *kernel;
    const char *shape; /* "M=4 N=64" */
    int size_count;
    const int64_t *sizes;
    int64_t calls, nanoseconds;
} copt_counter;

/* Starts or stops counting, for every copt library in the program. It is off at first, unless
 * COPT_PROFILE names the file that the counters are added to at exit. */
void copt_set_counting(int /* on */);

/* Returns the number of counters, and stores as many as fit: if all do, the most time first. */
int64_t copt_read_counters(copt_counter *, int64_t /* capacity */);

void copt_reset_counters(void);

#endif
