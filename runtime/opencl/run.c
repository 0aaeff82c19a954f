#include "runtime/opencl/run.h"

#include "runtime/public.h"

#include <string.h>

enum { SCRATCH, COUNTERS, OWN_PLACES };

static copt_cl_place *own_place(const copt_cl_run *run, int which) {
    return &run->places[run->work->operand_count + which];
}

COPT_WEAK copt_call copt_cl_step_call(copt_cl_run *run, const copt_step *step, void **arrays) {
    const copt_device_work *work = run->work;
    for (int i = 0; i < step->array_count; i++) {
        const copt_operand *operand = &work->operands[step->operands[i]];
        arrays[i] = operand->use & COPT_BY_VALUE ? operand->data
                                                 : (void *)run->places[step->operands[i]].buffer;
    }
    return copt_cl_call(&run->stream, work->sizes, arrays, own_place(run, SCRATCH)->buffer);
}

/* Gives the bytes of scratch that the step needs. */
static int64_t take_step(copt_cl_run *run, const copt_step *step) {
    void *arrays[step->array_count];
    copt_call call = copt_cl_step_call(run, step, arrays);
    step->entry(&call);
    return step->scratch_size ? step->scratch_size(&call) : 0;
}

static int rehearse(copt_cl_run *run) {
    const copt_device_work *work = run->work;
    for (int i = 0; i < work->operand_count; i++) {
        if (!(work->operands[i].use & COPT_BY_VALUE)) {
            run->places[i].region = copt_region_of(&work->operands[i]);
        }
    }
    size_t *scratch = &own_place(run, SCRATCH)->region.span;
    run->stream.is_rehearsal = true;
    for (int i = 0; i < work->step_count; i++) {
        int64_t needed = take_step(run, &work->steps[i]);
        if (needed < 0) {
            return COPT_ERROR_MEMORY;
        }
        *scratch = (size_t)needed > *scratch ? (size_t)needed : *scratch;
    }
    run->stream.is_rehearsal = false;
    own_place(run, COUNTERS)->region.span =
        run->stream.wants_counters ? COPT_COUNTERS * sizeof(cl_uint) : 0;
    return run->stream.trouble ? COPT_ERROR_NO_DEVICE : 0;
}

/* A kernel that is made for this card may still be too new for its driver. */
COPT_WEAK int copt_cl_rehearse(copt_cl_run *run) {
    int status = rehearse(run);
    if (status == COPT_ERROR_NO_DEVICE && run->stream.site->capability > 0) {
        run->stream.trouble = COPT_CL_SOUND;
        run->stream.is_portable = true;
        status = rehearse(run);
    }
    return status;
}

static cl_command_queue ordered_queue(const copt_cl_stream *stream) {
    return stream->is_unordered ? NULL : stream->queue;
}

COPT_WEAK bool copt_cl_furnish(copt_cl_run *run) {
    for (copt_cl_place *p = run->places; p < run->places + run->place_count; p++) {
        if (!p->buffer && p->region.span > 0) {
            p->block = copt_cl_borrow(run->stream.site, p->region.span,
                                      p == own_place(run, COUNTERS), ordered_queue(&run->stream));
            if (!p->block) {
                return false;
            }
            p->buffer = p->block->buffer;
            run->stream.keeps_events = true;
        }
    }
    run->stream.counters = own_place(run, COUNTERS)->buffer;
    return true;
}

COPT_WEAK bool copt_cl_perform(copt_cl_run *run) {
    for (int i = 0; i < run->work->step_count; i++) {
        take_step(run, &run->work->steps[i]);
    }
    return !run->stream.trouble;
}

COPT_WEAK void copt_cl_conclude(copt_cl_run *run) {
    copt_cl_stream *stream = &run->stream;
    for (copt_cl_place *p = run->places; p < run->places + run->place_count; p++) {
        if (p->block) {
            copt_cl_give_back(stream->site, p->block, ordered_queue(stream), stream->last);
        }
    }
    copt_cl_stream_end(stream);
}

COPT_WEAK int copt_device_run(const copt_device_work *work, const copt_device_order *order) {
    if (!copt_cl_open()) {
        return COPT_ERROR_NO_DEVICE;
    }
    copt_cl_place places[work->operand_count + OWN_PLACES];
    memset(places, 0, sizeof places);
    copt_cl_run run = {
        .work = work, .place_count = work->operand_count + OWN_PLACES, .places = places};
    return order->kind == COPT_ORDER_QUEUE ? copt_cl_run_on_queue(&run, order)
                                           : copt_cl_run_from_host(&run, order);
}
