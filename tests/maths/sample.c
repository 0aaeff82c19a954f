#include "tests/maths/sample.h"

#include "base/random.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BATCH = 256, KINDS = 8 };

/* Each is tried with both signs, and in every pair for a function of two arguments. */
/* clang-format off */
static const double edges[] = {
    0, INFINITY, NAN, DBL_TRUE_MIN, DBL_MIN, DBL_MAX, FLT_TRUE_MIN, FLT_MIN, FLT_MAX, 1e-310, 1e-40,
    1e-20, 0.1, 0.49999997, 0.49999999999999994, 0.5, 1 - 0x1p-53, 1 - 0x1p-24, 1, 1 + 0x1p-52,
    1 + 0x1p-23, 1.5, 2, 2.5, 3, 4, 6, 7, 10, 20, 40, M_PI_4, M_PI_2, M_PI, M_SQRT1_2, M_SQRT2,
    /* Where exp changes its path, overflows, turns subnormal and reaches 0. */
    70.7, 70.8, 87.4, 88.72283, 88.72284, 89, 100, 103.9, 104, 105.5, 200, 671.6, 671.7, 708.5,
    709.782712893384, 709.7827128933841, 745.13, 745.14, 746.6,
    /* The ends of the whole numbers, of the odd ones and of fast paths. */
    127, 128, 149, 1023, 1024, 1074, 0x1p12, 0x1p17, 0x1p22, 0x1p23 - 0.5, 0x1p23 + 1, 0x1p24 - 1,
    0x1p24, 0x1p31, 1e10, 0x1p52 - 0.5, 0x1p52 + 1, 0x1p53 - 1, 0x1p53, 0x1p63, 1e30, 0x1p100, 1e300,
    /* Very near multiples of pi / 2. */
    0x1.f9cbe2p7, 0x1.f37c8ap95, 0x1.6c6cbc45dc8dep5, 0x1.6ac5b262ca1ffp849,
};
/* clang-format on */

enum { SIGNED_EDGES = 2 * sizeof edges / sizeof edges[0] };

typedef union {
    float singles[BATCH];
    double doubles[BATCH];
} values;

typedef struct {
    const subject *subject;
    const reference *reference;
    values first, second;
    int count;
    finding worst;
} batch;

static double value_at(const values *v, int bytes, int i) {
    return bytes == 4 ? v->singles[i] : v->doubles[i];
}

static void flush(batch *b) {
    int bytes = b->subject->bytes;
    values results[SUBJECT_WIDTHS];
    for (int width = 0; width < SUBJECT_WIDTHS; width++) {
        b->subject->loops[width](&b->first, &b->second, &results[width], BATCH);
    }
    for (int i = 0; i < b->count; i++) {
        finding seen = {INFINITY, value_at(&b->first, bytes, i), value_at(&b->second, bytes, i),
                        value_at(&results[0], bytes, i)};
        reference_judge(b->reference, bytes, seen, &b->worst);
        for (int width = 1; width < SUBJECT_WIDTHS; width++) {
            double other = value_at(&results[width], bytes, i);
            bool same = other == seen.got && !signbit(other) == !signbit(seen.got);
            if (!same && !(isnan(other) && isnan(seen.got))) {
                b->worst = (finding){INFINITY, seen.first, seen.second, other};
            }
        }
    }
    b->count = 0;
}

static void add_case(batch *b, double first, double second) {
    if (b->subject->bytes == 4) {
        b->first.singles[b->count] = (float)first;
        b->second.singles[b->count] = (float)second;
    } else {
        b->first.doubles[b->count] = first;
        b->second.doubles[b->count] = second;
    }
    if (++b->count == BATCH) {
        flush(b);
    }
}

static double signed_edge(int i) {
    return i % 2 ? -edges[i / 2] : edges[i / 2];
}

/* Any bits but a signalling NaN's, which the C library does not treat as it does a quiet one. */
static double any_bits(rng *r, int bytes) {
    union {
        uint64_t bits;
        float single;
        double wide;
    } any = {rng_next(r)};
    double value = bytes == 4 ? any.single : any.wide;
    return isnan(value) ? NAN : value;
}

/* Evenly spread over the binades from 2^low to 2^high, with either sign. */
static double spread(rng *r, int low, int high) {
    double size = ldexp(1 + rng_unit(r), low + (int)rng_below(r, high - low));
    return rng_below(r, 2) ? size : -size;
}

/* Where exp is neither 0 nor infinite, and a little beyond. */
static double any_exponent(rng *r, int bytes) {
    return (2 * rng_unit(r) - 1) * (bytes == 4 ? 106 : 750);
}

static double draw_first(rng *r, int kind, int bytes) {
    switch (kind) {
    case 0:
        return any_bits(r, bytes);
    case 1:
        return any_exponent(r, bytes);
    case 2:
        return spread(r, -30, 30);
    case 3:
        return spread(r, -50, -1) + (rng_below(r, 2) ? 1 : -1);
    case 4:
        return (double)(rint(spread(r, 0, 24)) * acosl(0));
    case 5:
        return rint(spread(r, 0, 12)) / 2;
    default:
        return spread(r, -4, 3);
    }
}

static double draw_second(rng *r, double first, int kind, int bytes) {
    switch (kind) {
    case 0: /* a power anywhere in the type's range */
        return any_exponent(r, bytes) / log(fabs(first));
    case 1: /* a nearly whole quotient */
        return first / rint(spread(r, 0, bytes == 4 ? 26 : 55));
    case 2:
        return first * spread(r, -3, 3);
    default:
        return draw_first(r, (int)rng_below(r, KINDS), bytes);
    }
}

finding sample_check(const subject *s, const reference *r, int64_t count) {
    batch b = {.subject = s, .reference = r};
    for (int i = 0; i < SIGNED_EDGES; i++) {
        for (int j = 0; j < (r->binary ? SIGNED_EDGES : 1); j++) {
            add_case(&b, signed_edge(i), signed_edge(j));
        }
    }
    /* Runs of one kind keep to the fast paths; mixed runs drag ordinary lanes into slow ones. */
    rng random = {1};
    for (int64_t i = 0; i < count; i++) {
        int kind = (int)(i / BATCH % 2 ? rng_below(&random, KINDS) : i / BATCH / 2 % KINDS);
        double first = reference_narrow(draw_first(&random, kind, s->bytes), s->bytes);
        int second_kind = (int)rng_below(&random, 4);
        add_case(&b, first, r->binary ? draw_second(&random, first, second_kind, s->bytes) : 0);
    }
    flush(&b);
    return b.worst;
}
