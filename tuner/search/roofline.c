#include "tuner/search/roofline.h"

#include "gen/kernel/half.h"
#include "tuner/machine/probe.h"

#include <math.h>

/* With more operations than this for each byte, no memory is the limit. */
static const double COMPUTE_BOUND_INTENSITY = 10;

/* The float type whose peak bounds the kernel: that of its widest elements. */
static value_type peak_type(const kernel *k) {
    for (int i = 0; i < k->array_count; i++) {
        if (k->arrays[i].type == TYPE_F64 && k->arrays[i].rank > 0) {
            return TYPE_F64;
        }
    }
    return TYPE_F32;
}

/* The most by which a card's tensor cores could pass its f32 peak on this kernel. */
static double tensor_gain(const roofline_query *q) {
    const kernel *k = q->kernel;
    if (!q->target->device || q->target->device->capability < 80 || peak_type(k) != TYPE_F32) {
        return 1;
    }
    bool is_narrow = k->numerics.multiply == MULTIPLY_BF16;
    for (int i = 0; i < k->array_count; i++) {
        is_narrow |= k->arrays[i].role == ROLE_INPUT && type_is_half(k->arrays[i].type);
    }
    if (is_narrow) {
        return 16;
    }
    return k->numerics.multiply == MULTIPLY_TF32 ? 8 : 1;
}

static double peak(session *s, const target *t, value_type type, int threads, bool again) {
    digest key = session_key("peak %s %s %d\n%s", t->name, type_table[type].name, threads,
                             session_hardware(s, t));
    double rate = 0;
    if ((!store_number(s->store, key, &rate) || again) && !session_cancelled(s)) {
        rate = fmax(rate, machine_peak(s->clang, t, type, threads));
        if (rate > 0) {
            store_put_number(s->store, key, rate);
        }
    }
    return rate;
}

static double bandwidth(session *s, const target *t, double footprint, int threads) {
    digest key = session_key("bandwidth %s %.0f %d\n%s", t->name, footprint, threads,
                             session_hardware(s, t));
    double rate = 0;
    if (!store_number(s->store, key, &rate) && !session_cancelled(s)) {
        rate = machine_bandwidth(s->clang, t, footprint, threads);
        if (rate > 0) {
            store_put_number(s->store, key, rate);
        }
    }
    return rate;
}

static roofline bound(session *s, const roofline_query *q, bool again) {
    kernel_cost cost = kernel_estimate(q->kernel, q->shape);
    cost.arithmetic = q->arithmetic > 0 ? q->arithmetic : cost.arithmetic;
    double rate = peak(s, q->target, peak_type(q->kernel), q->threads, again) * tensor_gain(q);
    roofline arithmetic = {rate > 0 ? cost.arithmetic / rate : 0, false};
    if (cost.bytes <= 0 || cost.arithmetic > COMPUTE_BOUND_INTENSITY * cost.bytes) {
        return arithmetic;
    }
    /* One figure serves a power of two, from within any first cache to well past any last. */
    double rounded = fmin(fmax(exp2(floor(log2(cost.footprint))), 0x1p13), 0x1p28);
    rate = bandwidth(s, q->target, rounded, q->threads);
    roofline memory = {rate > 0 ? cost.bytes / rate : 0, true};
    return memory.seconds > arithmetic.seconds ? memory : arithmetic;
}

roofline roofline_of(session *s, const roofline_query *query) {
    return bound(s, query, false);
}

roofline roofline_confirmed(session *s, const roofline_query *query) {
    return bound(s, query, true);
}

memory_levels roofline_levels(session *s, const target *t, int threads) {
    memory_levels all = machine_levels(&s->machine, t, threads);
    for (int i = 0; i < all.count; i++) {
        all.levels[i].bandwidth = bandwidth(s, t, all.levels[i].footprint, threads);
    }
    return all;
}

double roofline_kernel_peak(session *s, const roofline_query *query) {
    return peak(s, query->target, peak_type(query->kernel), query->threads, false) *
           tensor_gain(query);
}
