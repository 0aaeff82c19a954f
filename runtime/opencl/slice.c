#include "runtime/opencl/slice.h"

static int64_t ceiling_of(int64_t x, int64_t divisor) {
    return (x + divisor - 1) / divisor;
}

static int64_t work_groups(const copt_launch *launch) {
    return ceiling_of(launch->global[0], launch->work_group[0]);
}

COPT_WEAK int64_t copt_cl_most_slices(const copt_launch *launch) {
    for (int i = 0; i < 3; i++) {
        if (launch->global[i] <= 0 || launch->work_group[i] <= 0) {
            return 0;
        }
    }
    return launch->bands ? ceiling_of(work_groups(launch), launch->bands->work_groups) : 1;
}

static int64_t start_of(const copt_launch *launch, int64_t number, int64_t count) {
    if (number == 0 || number == count) {
        return number == 0 ? 0 : work_groups(launch);
    }
    return copt_cl_most_slices(launch) * number / count * launch->bands->work_groups;
}

COPT_WEAK copt_cl_slice copt_cl_slice_of(const copt_launch *launch, int64_t number, int64_t count) {
    return (copt_cl_slice){launch, start_of(launch, number, count),
                           start_of(launch, number + 1, count)};
}

static int64_t points_done(const copt_cl_slice *slice) {
    const copt_bands *bands = slice->launch->bands;
    return ceiling_of(slice->end, bands->work_groups) * bands->points;
}

static size_t place_after(copt_frontier frontier, int64_t steps, size_t span) {
    double bytes = frontier.start + ((double)steps * frontier.pitch);
    return bytes < (double)span ? (size_t)(bytes > 0 ? bytes : 0) : span;
}

COPT_WEAK size_t copt_cl_touched(const copt_cl_slice *slice, int array, size_t span) {
    const copt_bands *bands = slice->launch->bands;
    if (slice->end == work_groups(slice->launch)) {
        return span;
    }
    int64_t steps = ceiling_of(points_done(slice), bands->step_points);
    return place_after(bands->touched[array], steps, span);
}

COPT_WEAK size_t copt_cl_finished(const copt_cl_slice *slice, int array, size_t span) {
    const copt_bands *bands = slice->launch->bands;
    if (!bands) {
        return 0;
    }
    return place_after(bands->finished[array], points_done(slice) / bands->step_points, span);
}
