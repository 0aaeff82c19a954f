#include "tuner/reference/layout.h"

#include "gen/kernel/half.h"

#include <stdlib.h>

bool layout_of(const array *x, const bindings *values, layout *l) {
    *l = (layout){.type = x->type, .rank = x->rank, .count = 1, .span = 1};
    bool overflows = false;
    for (int d = 0; d < x->rank; d++) {
        if (!expr_evaluate(x->extents[d], values, &l->extents[d]) || l->extents[d] < 0 ||
            !expr_evaluate(x->strides[d], values, &l->strides[d])) {
            return false;
        }
        int64_t reach = 0;
        overflows |= __builtin_mul_overflow(l->count, l->extents[d], &l->count) ||
                     __builtin_mul_overflow(l->extents[d] - 1, llabs(l->strides[d]), &reach) ||
                     __builtin_add_overflow(l->span, reach, &l->span);
        l->origin += l->strides[d] < 0 ? reach : 0;
    }
    for (int d = 0; d < x->rank; d++) {
        if (l->extents[d] == 0) {
            l->origin = l->count = l->span = 0;
            return true;
        }
    }
    return !overflows && l->span <= INT64_MAX / type_table[x->type].bytes;
}

size_t layout_bytes(const layout *l) {
    return (size_t)l->span * (size_t)type_table[l->type].bytes;
}

int64_t layout_offset(const layout *l, const coordinates *p) {
    int64_t offset = l->origin;
    for (int d = 0; d < l->rank; d++) {
        offset += p->at[d] * l->strides[d];
    }
    return offset;
}

bool layout_point(const layout *l, int64_t offset, coordinates *p) {
    *p = (coordinates){0};
    for (unsigned done = 0;;) {
        int widest = -1;
        int64_t stride = 0;
        for (int d = 0; d < l->rank; d++) {
            if (!(done >> d & 1) && l->extents[d] > 1 && llabs(l->strides[d]) > stride) {
                widest = d;
                stride = llabs(l->strides[d]);
            }
        }
        if (widest < 0) {
            return offset == 0;
        }
        const int64_t last = l->extents[widest] - 1;
        const int64_t steps = offset / stride < last ? offset / stride : last;
        p->at[widest] = l->strides[widest] < 0 ? last - steps : steps;
        offset -= steps * stride;
        done |= 1U << widest;
    }
}

#define READ_AS(c_type, make)                                                                      \
    for (int i = 0; i < count; i++) {                                                              \
        out[i] = make(((const c_type *)data)[offset + (i * step)]);                                \
    }                                                                                              \
    return

static void read_signed(int width, const void *data, int64_t offset, int64_t step, int count,
                        interval *out) {
    switch (width) {
    case 1:
        READ_AS(int8_t, interval_integer);
    case 2:
        READ_AS(int16_t, interval_integer);
    case 4:
        READ_AS(int32_t, interval_integer);
    default:
        READ_AS(int64_t, interval_integer);
    }
}

void elements_read(value_type type, const void *data, int64_t offset, int64_t step, int count,
                   interval *out) {
    switch (type) {
    case TYPE_F32:
        READ_AS(float, interval_real);
    case TYPE_F64:
        READ_AS(double, interval_real);
    case TYPE_F16:
    case TYPE_BF16:
        for (int i = 0; i < count; i++) {
            out[i] =
                interval_real(half_decode(type, ((const uint16_t *)data)[offset + (i * step)]));
        }
        return;
    case TYPE_BOOL:
    case TYPE_U8:
        READ_AS(uint8_t, interval_integer);
    case TYPE_U16:
        READ_AS(uint16_t, interval_integer);
    case TYPE_U32:
        READ_AS(uint32_t, interval_integer);
    default:
        read_signed(type_table[type].bytes, data, offset, step, count, out);
    }
}

interval element_read(value_type type, const void *data, int64_t offset) {
    interval value;
    elements_read(type, data, offset, 0, 1, &value);
    return value;
}

interval array_outside_value(const array *x) {
    /* The integer 0 is also the bits of 0.0. */
    return x->boundary == BOUNDARY_PAD ? interval_constant(x->pad) : interval_integer(0);
}
