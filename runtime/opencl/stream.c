#include "runtime/opencl/stream.h"

enum { DIMENSIONS = 3 };

COPT_WEAK bool copt_cl_check(copt_cl_stream *stream, cl_int error) {
    if (error != CL_SUCCESS && !stream->trouble) {
        stream->trouble = COPT_CL_FAILED;
        stream->error = error;
    }
    return !stream->trouble;
}

static bool fits(const copt_cl_site *site, const copt_cl_kernel *kernel, const size_t *work_group) {
    for (int i = 0; i < DIMENSIONS; i++) {
        if (work_group[i] > site->max_work_items[i]) {
            return false;
        }
    }
    return work_group[0] * work_group[1] * work_group[2] <= kernel->max_work_group;
}

typedef struct {
    copt_cl_stream *stream;
    cl_kernel kernel;
    cl_uint count;
} argument_list;

static void pass(argument_list *list, size_t bytes, const void *value) {
    copt_cl_check(list->stream, copt_cl.SetKernelArg(list->kernel, list->count++, bytes, value));
}

static bool set_arguments(argument_list *list, const copt_call *call, const copt_cl_slice *slice) {
    const copt_program *program = slice->launch->program;
    for (int i = 0; i < program->size_count; i++) {
        pass(list, sizeof(cl_long), &call->sizes[i]);
    }
    for (int i = 0; i < program->array_count; i++) {
        size_t width = program->value_bytes[i];
        pass(list, width ? width : sizeof(cl_mem),
             width ? call->arrays[i] : (const void *)&call->arrays[i]);
    }
    pass(list, sizeof(cl_mem), (const void *)&call->scratch);
    if (slice->launch->bands) {
        pass(list, sizeof(cl_long), &slice->first);
    }
    if (slice->launch->has_counters) {
        pass(list, sizeof(cl_mem), (const void *)&list->stream->counters);
    }
    return !list->stream->trouble;
}

static void note_launch(copt_cl_stream *stream, cl_event done) {
    if (stream->last != stream->first) {
        copt_cl.ReleaseEvent(stream->last);
    }
    stream->first = stream->has_begun ? stream->first : done;
    stream->last = done;
    stream->has_begun = true;
}

static copt_cl_turn next_turn(const copt_cl_stream *stream) {
    return stream->has_begun ? (copt_cl_turn){stream->queue, stream->is_unordered, &stream->last}
                             : (copt_cl_turn){stream->queue, stream->wait_count, stream->wait_list};
}

static void submit(copt_cl_stream *stream, cl_kernel kernel, const size_t *global,
                   const size_t *work_group, copt_cl_turn turn) {
    cl_event done = NULL;
    cl_int error = copt_cl.EnqueueNDRangeKernel(
        turn.queue, kernel, DIMENSIONS, NULL, global, work_group, turn.wait_count,
        turn.wait_count ? turn.wait_list : NULL, stream->keeps_events ? &done : NULL);
    if (copt_cl_check(stream, error)) {
        note_launch(stream, done);
    }
}

COPT_WEAK void copt_cl_enqueue(copt_cl_stream *stream, const copt_call *call,
                               const copt_cl_slice *slice, const copt_cl_turn *turn) {
    const copt_launch *launch = slice->launch;
    size_t items[DIMENSIONS];
    size_t group[DIMENSIONS];
    for (int i = 0; i < DIMENSIONS; i++) {
        group[i] = (size_t)launch->work_group[i];
        items[i] = group[i] * (i == 0 ? (size_t)(slice->end - slice->first)
                                      : ((size_t)launch->global[i] + group[i] - 1) / group[i]);
    }
    copt_cl_built *built =
        stream->trouble ? NULL : copt_cl_lock_program(stream->site, launch->program);
    if (!built) {
        copt_cl_check(stream, CL_OUT_OF_HOST_MEMORY);
        return;
    }
    const copt_cl_kernel *kernel = copt_cl_find_kernel(stream->site, built, launch->kernel);
    if (!kernel) {
        stream->trouble = COPT_CL_UNBUILT;
        stream->log = built->log;
    } else if (!fits(stream->site, kernel, group)) {
        stream->trouble = COPT_CL_UNFIT;
    } else if (stream->is_rehearsal) {
        stream->wants_counters |= launch->has_counters;
    } else if (set_arguments(&(argument_list){stream, kernel->handle, 0}, call, slice)) {
        submit(stream, kernel->handle, items, group, turn ? *turn : next_turn(stream));
    }
    pthread_mutex_unlock(&built->lock);
}

COPT_WEAK void copt_cl_join(copt_cl_stream *stream, cl_command_queue queue, cl_event other) {
    const cl_event both[] = {stream->last, other};
    cl_event done = NULL;
    if (!stream->trouble &&
        copt_cl_check(stream, copt_cl.EnqueueMarkerWithWaitList(queue, 2, both, &done))) {
        note_launch(stream, done);
    }
}

static void launch_whole(const copt_call *call, const copt_launch *launch) {
    if (copt_cl_most_slices(launch) > 0) {
        copt_cl_slice whole = copt_cl_slice_of(launch, 0, 1);
        copt_cl_enqueue(call->device, call, &whole, NULL);
    }
}

COPT_WEAK copt_call copt_cl_call(copt_cl_stream *stream, const int64_t *sizes, void *const *arrays,
                                 cl_mem scratch) {
    return (copt_call){.sizes = sizes,
                       .arrays = arrays,
                       .scratch = (char *)scratch,
                       .threads = 1,
                       .launch = launch_whole,
                       .device = stream,
                       .capability = stream->is_portable ? 0 : stream->site->capability};
}

COPT_WEAK void copt_cl_stream_end(copt_cl_stream *stream) {
    if (stream->last != stream->first) {
        copt_cl.ReleaseEvent(stream->last);
    }
    if (stream->first) {
        copt_cl.ReleaseEvent(stream->first);
    }
    stream->first = stream->last = NULL;
    stream->has_begun = false;
}
