#include "runtime/opencl/pipeline.h"

/* With fewer bytes to move for a slice, its commands would cost more than it gains. */
enum { CHUNKS_A_SLICE = 2, MOST_SLICES = 64 };

typedef struct {
    copt_cl_run *run;
    copt_cl_lane *lane;
    const copt_step *step;
} pipeline;

static bool travels(const copt_cl_run *run, int operand, int use) {
    return run->work->operands[operand].use & use && run->places[operand].block;
}

/* Sends an operand that is COPT_READ, or fetches one that is COPT_WRITTEN, as far as byte `to`. */
static void advance(const pipeline *p, int operand, int use, size_t to) {
    copt_cl_place *place = &p->run->places[operand];
    size_t *done = use == COPT_READ ? &place->sent : &place->fetched;
    /* What was not sent of an output has not been written either. */
    if (use == COPT_WRITTEN && travels(p->run, operand, COPT_READ) && to > place->sent) {
        to = place->sent;
    }
    if (travels(p->run, operand, use) && to > *done) {
        copt_window part = {&place->region, p->run->work->operands[operand].data, .from = *done,
                            .to = to, .to_array = use == COPT_WRITTEN};
        copt_cl_lane_move(p->lane, &p->run->stream, &part, place->buffer);
        *done = to;
    }
}

/* Whether this step's word on what is finished of an array is final. Several may write its parts.
 */
static bool is_last_use(const pipeline *p, int array) {
    const copt_device_work *work = p->run->work;
    for (const copt_step *later = p->step + 1; later < work->steps + work->step_count; later++) {
        for (int i = 0; i < later->array_count; i++) {
            if (later->operands[i] == p->step->operands[array]) {
                return false;
            }
        }
    }
    return true;
}

static size_t span_of(const pipeline *p, int array) {
    return p->run->places[p->step->operands[array]].region.span;
}

/* The bytes that could move while the launch runs, if it had a slice for each band. */
static size_t movable_bytes(const pipeline *p, const copt_launch *launch, int64_t bands) {
    copt_cl_slice first = copt_cl_slice_of(launch, 0, bands);
    copt_cl_slice last_but_one = copt_cl_slice_of(launch, bands - 2, bands);
    size_t bytes = 0;
    for (int i = 0; i < p->step->array_count; i++) {
        int operand = p->step->operands[i];
        if (travels(p->run, operand, COPT_READ) && p->run->places[operand].sent == 0) {
            bytes += span_of(p, i) - copt_cl_touched(&first, i, span_of(p, i));
        }
        if (travels(p->run, operand, COPT_WRITTEN) && is_last_use(p, i)) {
            bytes += copt_cl_finished(&last_but_one, i, span_of(p, i));
        }
    }
    return bytes;
}

static int64_t lesser(int64_t x, int64_t y) {
    return x < y ? x : y;
}

static int64_t slice_count(const pipeline *p, const copt_launch *launch) {
    int64_t bands = copt_cl_most_slices(launch);
    if (bands <= 1) {
        return bands;
    }
    size_t slice_bytes = CHUNKS_A_SLICE * p->lane->up.chunk_bytes;
    int64_t count = lesser(bands, (int64_t)(movable_bytes(p, launch, bands) / slice_bytes) + 1);
    int64_t filled = copt_cl_slice_of(launch, 0, 1).end / (p->lane->compute_units + 1);
    return lesser(lesser(count, filled + 1), MOST_SLICES);
}

/* Slices take two queues by turns, so that one fills the units that the end of another leaves idle.
 * Afterwards the stream's last event follows all launches so far. */
static void enqueue_slice(const pipeline *p, const copt_call *call, const copt_cl_slice *slice,
                          cl_command_queue queue, bool follows_last) {
    copt_cl_stream *stream = &p->run->stream;
    cl_event before = stream->last;
    cl_event waits[2] = {copt_cl_lane_uploaded(p->lane)};
    copt_cl_turn turn = {queue, waits[0] != NULL, waits};
    if (before) {
        copt_cl.RetainEvent(before);
        waits[turn.wait_count] = before;
        turn.wait_count += follows_last;
    }
    copt_cl_enqueue(stream, call, slice, &turn);
    if (before && !follows_last) {
        copt_cl_join(stream, queue, before);
    }
    if (before) {
        copt_cl.ReleaseEvent(before);
    }
    copt_cl.Flush(queue);
}

static void launch_in_slices(const copt_call *call, const copt_launch *launch) {
    const pipeline *p = call->device;
    const int64_t count = slice_count(p, launch);
    for (int64_t number = 0; number < count && !p->run->stream.trouble; number++) {
        copt_cl_slice slice = copt_cl_slice_of(launch, number, count);
        for (int i = 0; i < p->step->array_count; i++) {
            advance(p, p->step->operands[i], COPT_READ, copt_cl_touched(&slice, i, span_of(p, i)));
        }
        /* The first on each queue waits for the earlier launches. */
        enqueue_slice(p, call, &slice, p->lane->queues[number % 2], number < 2);
        for (int i = 0; i < p->step->array_count; i++) {
            if (is_last_use(p, i)) {
                advance(p, p->step->operands[i], COPT_WRITTEN,
                        copt_cl_finished(&slice, i, span_of(p, i)));
            }
        }
    }
}

COPT_WEAK void copt_cl_pipeline(copt_cl_run *run, copt_cl_lane *lane) {
    const copt_device_work *work = run->work;
    size_t bytes = 0;
    for (int i = 0; i < work->operand_count; i++) {
        bytes += travels(run, i, COPT_READ | COPT_WRITTEN) ? run->places[i].region.span : 0;
    }
    copt_cl_lane_begin(lane, bytes);
    pipeline p = {run, lane, NULL};
    for (int i = 0; i < work->step_count; i++) {
        p.step = &work->steps[i];
        void *arrays[p.step->array_count];
        copt_call call = copt_cl_step_call(run, p.step, arrays);
        call.launch = launch_in_slices;
        call.device = &p;
        p.step->entry(&call);
    }
    for (int i = 0; i < work->operand_count; i++) {
        advance(&p, i, COPT_WRITTEN, run->places[i].region.span);
    }
}
