#include "tuner/machine/device.h"

#include "base/arena.h"
#include "tuner/timer/lock.h"

#include <math.h>

enum { WORK_GROUP = 256, CHAINS = 8, SAMPLES = 8, MOST_TRIPS = 1 << 22 };

static const double SAMPLE_SECONDS = 4e-3;

/* Eight chains hide the latency of a multiply-add. The store never happens. */
static const char peak_source[] =
    "%s\ntypedef %s T;\n"
    "#define STEP a = mad(a, x, y); b = mad(b, x, y); c = mad(c, x, y); d = mad(d, x, y); \\\n"
    "    e = mad(e, x, y); f = mad(f, x, y); g = mad(g, x, y); h = mad(h, x, y);\n"
    "__kernel void probe(long trips, __global T *out) {\n"
    "    const T x = (T)(1.0f / (trips + 2)), y = (T)(get_global_id(0) + 1.0f);\n"
    "    T a = y, b = a + y, c = b + y, d = c + y, e = d + y, f = e + y, g = f + y, h = g + y;\n"
    "    for (int i = 0; i < (int)trips; i += 8) { STEP STEP STEP STEP STEP STEP STEP STEP }\n"
    "    if (%s(a + b + c + d + e + f + g + h < (T)0)) *out = a;\n"
    "}\n";

static const char copy_source[] = "__kernel void probe(long count, __global float4 *data) {\n"
                                  "    data[count + get_global_id(0)] = data[get_global_id(0)];\n"
                                  "}\n";

double stream_seconds(copt_cl_stream *stream) {
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (stream->first && copt_cl_check(stream, copt_cl.WaitForEvents(1, &stream->last))) {
        copt_cl.GetEventProfilingInfo(stream->first, CL_PROFILING_COMMAND_START, sizeof start,
                                      &start, NULL);
        copt_cl.GetEventProfilingInfo(stream->last, CL_PROFILING_COMMAND_END, sizeof end, &end,
                                      NULL);
    }
    /* Events count in steps of up to a microsecond, and a time of 0 has no logarithm. */
    return fmax(end > start ? 1e-9 * (double)(end - start) : 0, 1e-7);
}

/* A kernel that takes one size and a buffer. */
typedef struct {
    copt_cl_stream stream;
    copt_program program;
    cl_mem buffer;
    int lock;
} probe;

static probe probe_open(copt_cl_site *site, const char *source, uint64_t key, size_t bytes) {
    probe p = {.stream = {site, .keeps_events = true}, .program = {key, source, .size_count = 1}};
    cl_int error = CL_SUCCESS;
    p.stream.queue =
        copt_cl.CreateCommandQueue(site->context, site->device, CL_QUEUE_PROFILING_ENABLE, &error);
    if (copt_cl_check(&p.stream, error)) {
        p.buffer = copt_cl.CreateBuffer(site->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    }
    const cl_float fill = 1;
    if (copt_cl_check(&p.stream, error)) {
        copt_cl_check(&p.stream, copt_cl.EnqueueFillBuffer(p.stream.queue, p.buffer, &fill,
                                                           sizeof fill, 0, bytes, 0, NULL, NULL));
    }
    p.lock = timing_lock();
    return p;
}

static void probe_close(probe *p) {
    timing_unlock(p->lock);
    if (p->buffer) {
        copt_cl.ReleaseMemObject(p->buffer);
    }
    if (p->stream.queue) {
        copt_cl.ReleaseCommandQueue(p->stream.queue);
    }
}

/* The least of some samples; INFINITY after any trouble. */
static double probe_seconds(probe *p, int64_t size, int64_t items, int samples) {
    double least = INFINITY;
    for (int i = 0; i < samples && !p->stream.trouble; i++) {
        copt_call call = copt_cl_call(&p->stream, &size, NULL, p->buffer);
        call.launch(
            &call,
            &(copt_launch){&p->program, "probe", {items, 1, 1}, .work_group = {WORK_GROUP, 1, 1}});
        least = fmin(least, stream_seconds(&p->stream));
        copt_cl_stream_end(&p->stream);
    }
    return p->stream.trouble ? INFINITY : least;
}

double device_peak(int device_index, value_type type) {
    copt_cl_site *site = copt_cl_own_site(device_index);
    if (!site) {
        return 0;
    }
    bool is_double = type == TYPE_F64;
    int lanes = (int)copt_cl_number(site->device, is_double ? CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE
                                                            : CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    lanes = lanes > 1 ? lanes : 1;
    arena *a = arena_create();
    const char *element = is_double ? "double" : "float";
    const char *source = arena_format(
        a, peak_source, is_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable" : "",
        lanes > 1 ? arena_format(a, "%s%d", element, lanes) : element, lanes > 1 ? "any" : "");
    probe p = probe_open(site, source, 1 + is_double, sizeof(cl_double16));
    int64_t items =
        (int64_t)copt_cl_number(site->device, CL_DEVICE_MAX_COMPUTE_UNITS) * 16 * WORK_GROUP;
    int64_t trips = 64;
    while (trips < MOST_TRIPS && probe_seconds(&p, trips, items, 2) < SAMPLE_SECONDS / 2) {
        trips *= 2;
    }
    double rate =
        2.0 * CHAINS * lanes * (double)(trips * items) / probe_seconds(&p, trips, items, SAMPLES);
    probe_close(&p);
    arena_destroy(a);
    return rate;
}

double device_bandwidth(int device_index, double footprint) {
    copt_cl_site *site = copt_cl_own_site(device_index);
    if (!site) {
        return 0;
    }
    int64_t count = (int64_t)ceil(footprint / (2 * sizeof(cl_float4) * WORK_GROUP)) * WORK_GROUP;
    size_t bytes = 2 * sizeof(cl_float4) * (size_t)count;
    probe p = probe_open(site, copy_source, 0, bytes);
    double rate = (double)bytes / probe_seconds(&p, count, count, SAMPLES);
    probe_close(&p);
    return rate;
}
