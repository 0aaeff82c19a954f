/* The reference as a subject, for checking plans apart from templates. */
#include "gen/kernel/half.h"
#include "tests/formulas/runner.h"
#include "tuner/reference/reference.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    arena *arena;
    reference *reference;
    int output;
    const layout *layout;
    char *results;
} evaluation;

static void store(value_type type, interval allowed, void *place) {
    double middle = (allowed.low / 2) + (allowed.high / 2);
    if (allowed.low <= 0 && allowed.high >= 0 && fabs(middle) < FLT_MIN) {
        /* The bounds of an underflow may have a sign that no real result has. */
        middle = copysign(0, allowed.high);
    }
    bool bounded = isfinite(allowed.low) && isfinite(allowed.high) && allowed.low != allowed.high;
    double real = bounded ? middle : isfinite(allowed.high) ? allowed.high : allowed.low;
    if (type == TYPE_F32) {
        *(float *)place = (float)real;
    } else if (type == TYPE_F64) {
        *(double *)place = real;
    } else if (type_is_half(type)) {
        *(uint16_t *)place = half_encode(type, real);
    } else {
        memcpy(place, &allowed.first, type_table[type].bytes); /* both hosts are little-endian */
    }
}

static void evaluate_run(void *context, const coordinates *start, int dimension, int64_t length) {
    const evaluation *e = context;
    coordinates *points = ARENA_NEW(e->arena, coordinates, length);
    interval *values = ARENA_NEW(e->arena, interval, length);
    for (int64_t i = 0; i < length; i++) {
        points[i] = *start;
        points[i].at[dimension] += i;
    }
    reference_evaluate(e->reference, e->output, points, (int)length, values);
    for (int64_t i = 0; i < length; i++) {
        int64_t offset = layout_offset(e->layout, &points[i]) * type_table[e->layout->type].bytes;
        store(e->layout->type, values[i], e->results + offset);
    }
}

int interpret_group(void *group_kernel, const int64_t *sizes, void *const *arrays) {
    const kernel *k = group_kernel;
    arena *a = arena_create();
    shape s = {0};
    memcpy(s.sizes, sizes, sizeof(int64_t) * k->size_count);
    bindings values = call_bindings(a, k->arrays, k->array_count, sizes, arrays);
    layout *layouts = ARENA_NEW(a, layout, k->array_count);
    void **before = ARENA_NEW(a, void *, k->array_count);
    for (int i = 0; i < k->array_count; i++) {
        layout_of(&k->arrays[i], &values, &layouts[i]);
        if (k->arrays[i].role != ROLE_TEMPORARY) {
            before[i] = arena_copy(a, arrays[i], layout_bytes(&layouts[i]));
        }
    }
    reference *r = reference_create(k, &s, layouts, before);
    for (int i = 0; i < k->array_count; i++) {
        if (k->arrays[i].role == ROLE_OUTPUT) {
            evaluation e = {a, r, i, &layouts[i], arrays[i]};
            reference_visit_written(r, i, evaluate_run, &e);
        }
    }
    reference_destroy(r);
    arena_destroy(a);
    return 0;
}
