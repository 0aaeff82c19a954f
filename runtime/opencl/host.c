/* A call with host pointers: arrays are wrapped where the device shares the host's memory, and
 * else go through a lane to buffers of the pool. */
#include "runtime/opencl/pipeline.h"
#include "runtime/public.h"

static bool is_wrapped(const copt_cl_place *place) {
    return place->buffer && !place->block;
}

/* OpenCL leaves buffers over the same host memory undefined, and inputs may overlap. */
static bool overlaps_wrapped(const copt_cl_run *run, int which) {
    uintptr_t start = (uintptr_t)run->work->operands[which].data;
    for (int i = 0; i < which; i++) {
        uintptr_t other = (uintptr_t)run->work->operands[i].data;
        if (is_wrapped(&run->places[i]) && start < other + run->places[i].region.span &&
            other < start + run->places[which].region.span) {
            return true;
        }
    }
    return false;
}

/* A driver may copy all of a buffer there and back, so one with gaps is not wrapped. */
static void wrap_arrays(copt_cl_run *run) {
    for (int i = 0; i < run->work->operand_count; i++) {
        const copt_operand *operand = &run->work->operands[i];
        copt_cl_place *place = &run->places[i];
        if (operand->use && place->region.span > 0 && place->region.rank == 0 &&
            (uintptr_t)operand->data % COPT_BUFFER_ALIGNMENT == 0 && !overlaps_wrapped(run, i)) {
            cl_mem_flags access =
                operand->use & COPT_WRITTEN ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
            place->buffer =
                copt_cl.CreateBuffer(run->stream.site->context, CL_MEM_USE_HOST_PTR | access,
                                     place->region.span, operand->data, NULL);
        }
    }
}

static bool fits_under_cap(const copt_cl_run *run) {
    size_t room = run->stream.site->memory_cap;
    for (const copt_cl_place *p = run->places; p < run->places + run->place_count; p++) {
        if (!p->buffer && __builtin_sub_overflow(room, p->region.span, &room)) {
            return false;
        }
    }
    return true;
}

/* Mapping is what makes a device's writes to a wrapped array show. */
static void reveal(copt_cl_stream *stream, const copt_cl_place *place) {
    cl_int error = CL_SUCCESS;
    void *mapped = copt_cl.EnqueueMapBuffer(stream->queue, place->buffer, CL_TRUE, CL_MAP_READ, 0,
                                            place->region.span, 0, NULL, NULL, &error);
    if (copt_cl_check(stream, error)) {
        copt_cl_check(stream, copt_cl.EnqueueUnmapMemObject(stream->queue, place->buffer, mapped, 0,
                                                            NULL, NULL));
        copt_cl_check(stream, copt_cl.Finish(stream->queue));
    }
}

static int prepare(copt_cl_run *run, copt_cl_lane *lane) {
    int status = copt_cl_rehearse(run);
    if (status != 0) {
        return status;
    }
    if (lane->shares_memory) {
        wrap_arrays(run);
    }
    return fits_under_cap(run) && copt_cl_furnish(run) ? 0 : COPT_ERROR_MEMORY;
}

/* A kernel that faults shows in its own event, and perhaps in no later command. */
static void await_kernels(copt_cl_stream *stream) {
    if (stream->last) {
        copt_cl_check(stream, copt_cl.WaitForEvents(1, &stream->last));
    }
}

static void unwrap_arrays(copt_cl_run *run, bool were_written) {
    for (int i = 0; i < run->work->operand_count; i++) {
        const copt_cl_place *place = &run->places[i];
        if (!is_wrapped(place)) {
            continue;
        }
        if (were_written && run->work->operands[i].use & COPT_WRITTEN) {
            reveal(&run->stream, place);
        }
        copt_cl.ReleaseMemObject(place->buffer);
    }
}

static int carry_out(copt_cl_run *run, copt_cl_lane *lane) {
    int status = prepare(run, lane);
    if (status == 0) {
        copt_cl_pipeline(run, lane);
    }
    copt_cl_lane_finish(lane, &run->stream);
    await_kernels(&run->stream);
    unwrap_arrays(run, status == 0 && !run->stream.trouble);
    if (status == 0 && run->stream.trouble) {
        /* Some drivers allocate a buffer only when it is first used. */
        status = run->stream.has_begun ? COPT_ERROR_DEVICE : COPT_ERROR_MEMORY;
    }
    copt_cl_conclude(run);
    return status;
}

static int inquire(copt_cl_run *run, const copt_cl_lane *lane) {
    int status = copt_cl_rehearse(run);
    return status == 0 && !lane->shares_memory && !fits_under_cap(run) ? COPT_ERROR_MEMORY : status;
}

COPT_WEAK int copt_cl_run_from_host(copt_cl_run *run, const copt_device_order *order) {
    copt_cl_lane *lane = copt_cl_lane_take(order->device_index);
    if (!lane) {
        return COPT_ERROR_NO_DEVICE;
    }
    run->stream = (copt_cl_stream){lane->site, lane->queues[0], .keeps_events = true};
    int status = order->kind == COPT_ORDER_INQUIRY ? inquire(run, lane) : carry_out(run, lane);
    copt_cl_lane_leave(lane);
    return status;
}
