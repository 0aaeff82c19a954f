/* A site's pool of device buffers. The driver frees a buffer only after its pending commands. */
#include "runtime/opencl/site.h"

#include <stdlib.h>

/* Small needs may take any small block. */
enum { SLACK_BYTES = 1 << 16 };

static void forget_use(copt_cl_block *block) {
    if (block->last_use) {
        copt_cl.ReleaseEvent(block->last_use);
        block->last_use = NULL;
    }
}

static bool is_free_for(const copt_cl_block *block, cl_command_queue ordered) {
    if (!block->last_use || (ordered && block->queue == ordered)) {
        return true;
    }
    cl_int state = CL_QUEUED;
    copt_cl.GetEventInfo(block->last_use, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                         NULL);
    return state == CL_COMPLETE;
}

static copt_cl_block *take_idle(copt_cl_site *site, size_t bytes, bool zeroed,
                                cl_command_queue ordered) {
    pthread_mutex_lock(&site->lock);
    copt_cl_block **best = NULL;
    for (copt_cl_block **link = &site->idle; *link; link = &(*link)->next) {
        size_t size = (*link)->bytes;
        if (size >= bytes && size / 2 <= bytes + SLACK_BYTES && (!best || size < (*best)->bytes) &&
            (*link)->is_zeroed == zeroed && is_free_for(*link, ordered)) {
            best = link;
        }
    }
    copt_cl_block *block = best ? *best : NULL;
    if (block) {
        *best = block->next;
    }
    pthread_mutex_unlock(&site->lock);
    return block;
}

COPT_WEAK void copt_cl_trim(copt_cl_site *site, size_t bytes) {
    pthread_mutex_lock(&site->lock);
    while (site->idle && site->pooled_bytes > bytes) {
        copt_cl_block **oldest = &site->idle;
        while ((*oldest)->next) {
            oldest = &(*oldest)->next;
        }
        site->pooled_bytes -= (*oldest)->bytes;
        forget_use(*oldest);
        copt_cl.ReleaseMemObject((*oldest)->buffer);
        free(*oldest);
        *oldest = NULL;
    }
    pthread_mutex_unlock(&site->lock);
}

static cl_mem allocate(copt_cl_site *site, const copt_cl_block *block, size_t kept_bytes) {
    copt_cl_trim(site, kept_bytes);
    void *zeros = block->is_zeroed ? calloc(block->bytes, 1) : NULL;
    cl_mem_flags flags = CL_MEM_READ_WRITE | (block->is_zeroed ? CL_MEM_COPY_HOST_PTR : 0);
    cl_mem buffer = copt_cl.CreateBuffer(site->context, flags, block->bytes, zeros, NULL);
    free(zeros);
    return buffer;
}

COPT_WEAK copt_cl_block *copt_cl_borrow(copt_cl_site *site, size_t bytes, bool zeroed,
                                        cl_command_queue ordered) {
    copt_cl_block *block = take_idle(site, bytes, zeroed, ordered);
    if (block) {
        return block;
    }
    block = calloc(1, sizeof *block);
    if (!block) {
        return NULL;
    }
    block->bytes = bytes;
    block->is_zeroed = zeroed;
    block->buffer = allocate(site, block, site->memory_cap > bytes ? site->memory_cap - bytes : 0);
    block->buffer = block->buffer ? block->buffer : allocate(site, block, 0);
    if (!block->buffer) {
        free(block);
        return NULL;
    }
    pthread_mutex_lock(&site->lock);
    site->pooled_bytes += bytes;
    pthread_mutex_unlock(&site->lock);
    return block;
}

COPT_WEAK void copt_cl_give_back(copt_cl_site *site, copt_cl_block *block, cl_command_queue ordered,
                                 cl_event last_use) {
    /* If this borrower enqueued nothing, an earlier use may still be pending. */
    if (last_use) {
        forget_use(block);
        copt_cl.RetainEvent(last_use);
        block->last_use = last_use;
        block->queue = ordered;
    }
    pthread_mutex_lock(&site->lock);
    block->next = site->idle;
    site->idle = block;
    pthread_mutex_unlock(&site->lock);
    copt_cl_trim(site, site->memory_cap);
}
