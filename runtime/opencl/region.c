#include "runtime/opencl/region.h"

#include "runtime/runtime.h"

#include <string.h>

/* One core copies at a fraction of the rate of a bus to a device. */
enum { PIECE_BYTES = 256 << 10, COPYING_THREADS = 16 };

static void add_dimension(copt_region *r, size_t extent, size_t stride) {
    if (r->rank == 0 && stride <= r->run) {
        r->run += (extent - 1) * stride;
    } else {
        r->dimensions[r->rank].extent = extent;
        r->dimensions[r->rank].stride = stride;
        r->dimensions[r->rank++].reach = r->span;
    }
    r->span += (extent - 1) * stride;
}

COPT_WEAK copt_region copt_region_of(const copt_operand *operand) {
    int order[COPT_MAX_RANK];
    int count = 0;
    for (int d = 0; d < operand->rank; d++) {
        if (operand->extents[d] <= 0) {
            return (copt_region){0};
        }
        if (operand->extents[d] > 1) {
            int at = count++;
            for (; at > 0 && operand->strides[order[at - 1]] > operand->strides[d]; at--) {
                order[at] = order[at - 1];
            }
            order[at] = d;
        }
    }
    copt_region region = {.span = (size_t)operand->element_bytes,
                          .run = (size_t)operand->element_bytes};
    for (int i = 0; i < count; i++) {
        add_dimension(&region, (size_t)operand->extents[order[i]],
                      (size_t)operand->strides[order[i]] * (size_t)operand->element_bytes);
    }
    return region;
}

static void copy_run(const copt_window *w, size_t start) {
    size_t end = start + w->region->run < w->to ? start + w->region->run : w->to;
    start = start > w->from ? start : w->from;
    char *in_window = w->window + (start - w->from);
    memcpy(w->to_array ? w->array + start : in_window, w->to_array ? in_window : w->array + start,
           end - start);
}

/* The part of `rank` dimensions that starts at `start` reaches into the window. */
static void copy_part(const copt_window *w, int rank, size_t start) {
    if (rank == 0) {
        copy_run(w, start);
        return;
    }
    size_t stride = w->region->dimensions[rank - 1].stride;
    size_t end = start + w->region->dimensions[rank - 1].reach;
    for (size_t i = end > w->from ? 0 : ((w->from - end) / stride) + 1;
         i < w->region->dimensions[rank - 1].extent && start + (i * stride) < w->to; i++) {
        copy_part(w, rank - 1, start + (i * stride));
    }
}

static void copy_piece(const void *whole, int64_t piece, int worker) {
    (void)worker;
    copt_window w = *(const copt_window *)whole;
    w.window += piece * PIECE_BYTES;
    w.from += (size_t)piece * PIECE_BYTES;
    w.to = w.to - w.from > PIECE_BYTES ? w.from + PIECE_BYTES : w.to;
    copy_part(&w, w.region->rank, 0);
}

COPT_WEAK void copt_window_copy(const copt_window *w) {
    int64_t pieces = (int64_t)((w->to - w->from + PIECE_BYTES - 1) / PIECE_BYTES);
    if (pieces == 1) {
        copy_piece(w, 0, 0);
    } else {
        copt_shared.parallel(copt_shared.thread_count(COPYING_THREADS), pieces, copy_piece, w);
    }
}
