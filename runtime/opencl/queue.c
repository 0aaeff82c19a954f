/* NAME_cl: the caller's queue and buffers. */
#include "runtime/opencl/run.h"
#include "runtime/public.h"

static bool join_queue(copt_cl_stream *stream, const copt_device_order *order) {
    cl_command_queue queue = order->queue;
    cl_context context = NULL;
    cl_device_id device = NULL;
    cl_command_queue_properties properties = 0;
    if (!queue ||
        copt_cl.GetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), (void *)&context,
                                    NULL) ||
        copt_cl.GetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), (void *)&device,
                                    NULL) ||
        copt_cl.GetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                    NULL)) {
        return false;
    }
    bool is_unordered = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    *stream = (copt_cl_stream){.site = copt_cl_site_enter(context, device),
                               .queue = queue,
                               .keeps_events = is_unordered || order->event,
                               .is_unordered = is_unordered,
                               .wait_count = order->wait_count,
                               .wait_list =
                                   order->wait_count ? (const cl_event *)order->wait_list : NULL};
    return stream->site != NULL;
}

static int adopt_buffer(const copt_cl_site *site, copt_cl_place *place, cl_mem buffer) {
    cl_context context = NULL;
    size_t size = 0;
    void *wrapped = NULL;
    if (copt_cl.GetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context), (void *)&context,
                                 NULL) ||
        copt_cl.GetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL) ||
        copt_cl.GetMemObjectInfo(buffer, CL_MEM_HOST_PTR, sizeof wrapped, (void *)&wrapped, NULL) ||
        (uintptr_t)wrapped % COPT_BUFFER_ALIGNMENT != 0 || context != site->context) {
        return COPT_ERROR_POINTER;
    }
    place->buffer = buffer;
    return size < place->region.span ? COPT_ERROR_RANGE : 0;
}

/* The header cannot be read without a wait, so only the size tells a buffer that is not packed. A
 * sub-buffer has none of its own, so that of its parent stands in. */
static int skip_header(copt_cl_place *place) {
    size_t size = 0;
    cl_mem parent = NULL;
    cl_buffer_region elements = {0, place->region.span};
    cl_int error = copt_cl.GetMemObjectInfo(place->buffer, CL_MEM_SIZE, sizeof size, &size, NULL) ||
                   copt_cl.GetMemObjectInfo(place->buffer, CL_MEM_ASSOCIATED_MEMOBJECT,
                                            sizeof(cl_mem), (void *)&parent, NULL) ||
                   copt_cl.GetMemObjectInfo(place->buffer, CL_MEM_OFFSET, sizeof elements.origin,
                                            &elements.origin, NULL);
    if (!error && size < COPT_PACKED_START + elements.size) {
        return COPT_ERROR_PACKED;
    }
    elements.origin += COPT_PACKED_START;
    place->view = error ? NULL
                        : copt_cl.CreateSubBuffer(parent ? parent : place->buffer, 0,
                                                  CL_BUFFER_CREATE_TYPE_REGION, &elements, &error);
    place->buffer = place->view;
    return place->view ? 0 : COPT_ERROR_POINTER;
}

static int prepare(copt_cl_run *run) {
    int status = copt_cl_rehearse(run);
    for (int i = 0; status == 0 && i < run->work->operand_count; i++) {
        const copt_operand *operand = &run->work->operands[i];
        if (operand->use && run->places[i].region.span > 0) {
            status = adopt_buffer(run->stream.site, &run->places[i], operand->data);
            if (status == 0 && operand->use & COPT_PACKED) {
                status = skip_header(&run->places[i]);
            }
        }
    }
    return status == 0 && !copt_cl_furnish(run) ? COPT_ERROR_MEMORY : status;
}

/* A call that launches nothing still gives an event, and still holds up an in-order queue. */
static bool signal_end(copt_cl_stream *stream, cl_event *event) {
    if (!stream->has_begun && (event || stream->wait_count > 0)) {
        return copt_cl_check(stream,
                             copt_cl.EnqueueMarkerWithWaitList(stream->queue, stream->wait_count,
                                                               stream->wait_list, event));
    }
    if (event) {
        copt_cl.RetainEvent(stream->last);
        *event = stream->last;
    }
    return true;
}

COPT_WEAK int copt_cl_run_on_queue(copt_cl_run *run, const copt_device_order *order) {
    if (order->wait_count > 0 && !order->wait_list) {
        return COPT_ERROR_POINTER;
    }
    if (!join_queue(&run->stream, order)) {
        return COPT_ERROR_NO_DEVICE;
    }
    int status = prepare(run);
    if (status == 0 &&
        !(copt_cl_perform(run) && signal_end(&run->stream, (cl_event *)order->event))) {
        status = COPT_ERROR_DEVICE;
    }
    for (int i = 0; i < run->work->operand_count; i++) {
        if (run->places[i].view) {
            copt_cl.ReleaseMemObject(run->places[i].view);
        }
    }
    copt_cl_conclude(run);
    copt_cl_site_leave(run->stream.site);
    return status;
}
