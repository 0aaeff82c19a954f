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

static bool set_arguments(const copt_call *call, const copt_program *program, cl_kernel kernel) {
    copt_cl_stream *stream = call->device;
    cl_uint place = 0;
    for (int i = 0; i < program->size_count; i++) {
        copt_cl_check(stream,
                      copt_cl.SetKernelArg(kernel, place++, sizeof(cl_long), &call->sizes[i]));
    }
    for (int i = 0; i < program->array_count; i++) {
        size_t width = program->value_bytes[i];
        const void *value = width ? call->arrays[i] : (const void *)&call->arrays[i];
        copt_cl_check(stream,
                      copt_cl.SetKernelArg(kernel, place++, width ? width : sizeof(cl_mem), value));
    }
    return copt_cl_check(
        stream, copt_cl.SetKernelArg(kernel, place, sizeof(cl_mem), (const void *)&call->scratch));
}

static void note_launch(copt_cl_stream *stream, cl_event done) {
    if (stream->last != stream->first) {
        copt_cl.ReleaseEvent(stream->last);
    }
    stream->first = stream->has_begun ? stream->first : done;
    stream->last = done;
    stream->has_begun = true;
}

static void enqueue(copt_cl_stream *stream, cl_kernel kernel, const size_t *global,
                    const size_t *work_group) {
    cl_uint wait_count = stream->has_begun ? stream->is_unordered : stream->wait_count;
    const cl_event *wait_list = stream->has_begun ? &stream->last : stream->wait_list;
    cl_event done = NULL;
    cl_int error = copt_cl.EnqueueNDRangeKernel(
        stream->queue, kernel, DIMENSIONS, NULL, global, work_group, wait_count,
        wait_count ? wait_list : NULL, stream->keeps_events ? &done : NULL);
    if (copt_cl_check(stream, error)) {
        note_launch(stream, done);
    }
}

static void launch(const copt_call *call, const copt_program *program, const char *name,
                   const int64_t *global, const int64_t *work_group) {
    copt_cl_stream *stream = call->device;
    size_t items[DIMENSIONS];
    size_t group[DIMENSIONS];
    for (int i = 0; i < DIMENSIONS; i++) {
        if (global[i] <= 0 || stream->trouble) {
            return;
        }
        group[i] = work_group[i] > 0 ? (size_t)work_group[i] : 1;
        items[i] = ((size_t)global[i] + group[i] - 1) / group[i] * group[i];
    }
    copt_cl_built *built = copt_cl_lock_program(stream->site, program);
    if (!built) {
        copt_cl_check(stream, CL_OUT_OF_HOST_MEMORY);
        return;
    }
    const copt_cl_kernel *kernel = copt_cl_find_kernel(stream->site, built, name);
    if (!kernel) {
        stream->trouble = COPT_CL_UNBUILT;
        stream->log = built->log;
    } else if (!fits(stream->site, kernel, group)) {
        stream->trouble = COPT_CL_UNFIT;
    } else if (!stream->is_rehearsal && set_arguments(call, program, kernel->handle)) {
        enqueue(stream, kernel->handle, items, group);
    }
    pthread_mutex_unlock(&built->lock);
}

COPT_WEAK copt_call copt_cl_call(copt_cl_stream *stream, const int64_t *sizes, void *const *arrays,
                                 cl_mem scratch) {
    return (copt_call){sizes, arrays, (char *)scratch, .threads = 1, launch, stream};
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
