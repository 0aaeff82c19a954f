#include "tuner/verify/recipe.h"

#include "gen/kernel/half.h"
#include "tuner/reference/integer.h"
#include "tuner/reference/real.h"
#include "tuner/verify/files.h"

#include <string.h>

enum { CHUNK = 1024 };

/* A double's bits for a float type, else the integer. */
typedef union {
    double real;
    int64_t integer;
} number;

static inline uint64_t draw(uint64_t seed, int64_t offset) {
    uint64_t bits = (seed + (uint64_t)offset) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93U;
    return bits ^ (bits >> 32);
}

static inline double unit_of(uint64_t bits) {
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

static inline int64_t below(uint64_t bits, uint64_t limit) {
    return (int64_t)(((unsigned __int128)bits * limit) >> 64);
}

static inline number in_range(bool is_float, interval range, uint64_t bits) {
    if (is_float) {
        const double width = range.high - range.low;
        return (number){.real = width > 0 ? range.low + (width * unit_of(bits)) : range.low};
    }
    const uint64_t count = (uint64_t)range.last - (uint64_t)range.first + 1;
    return (number){.integer = (int64_t)((uint64_t)range.first + (uint64_t)below(bits, count))};
}

static inline number whole(const recipe *r, uint64_t bits) {
    const int64_t low = (int64_t)r->range.low;
    const int64_t high = (int64_t)r->range.high;
    const bool skips_zero = low < 0 && high > 0;
    int64_t value = low + below(bits, (uint64_t)(high - low + !skips_zero));
    value += skips_zero & (value >= 0);
    value *= (int64_t)(bits & 0xffff) >= (int64_t)(r->sparsity * 0x10000);
    return (number){.real = (double)value};
}

/* Steps of uneven length, about one in eight of them empty. */
static number sorted(const recipe *r, int64_t span, int64_t offset) {
    if (offset == 0 || offset == span - 1) {
        return (number){.integer = offset ? r->range.last : r->range.first};
    }
    offset -= offset % 2 && draw(~r->seed, offset) % 4 == 0;
    const double place = offset ? (double)offset + unit_of(draw(r->seed, offset)) - 0.5 : 0;
    const double length = (double)(r->range.last - r->range.first);
    return (number){.integer = r->range.first + (int64_t)(place / (double)(span - 1) * length)};
}

static number wide(const recipe *r, value_type type, uint64_t bits) {
    if (!type_table[type].is_float) {
        return (number){.integer = integer_wrap(type, bits)};
    }
    return (number){.real = ldexp(in_range(true, r->range, bits).real, (int)(bits % 25) - 12)};
}

static bool is_extreme(double size) {
    return isfinite(size) && size != 0 && (size < 0x1p-8 || size > 0x1p8);
}

static number edge(const recipe *r, value_type type, uint64_t bits) {
    const bool is_float = type_table[type].is_float;
    const bool negative = bits & 1;
    const int pick = (int)((bits >> 1) % 16);
    if (is_float) {
        const real_format *f = real_format_of(type);
        const double values[] = {0,   0.5, 1,    2.5,           100,        1e-20,
                                 3e9, NAN, 1e30, f->normal / 4, f->largest, INFINITY};
        if (pick < COUNT_OF(values) && !(r->is_mild && is_extreme(values[pick]))) {
            return (number){.real = negative ? -values[pick] : values[pick]};
        }
    } else {
        const wide_integer values[] = {0, 1, 8 * type_table[type].bytes, integer_lowest(type),
                                       integer_highest(type)};
        if (pick < 2 * COUNT_OF(values)) {
            const uint64_t value = (uint64_t)values[pick / 2];
            return (number){.integer = integer_wrap(type, negative ? -value : value)};
        }
    }
    return in_range(is_float, r->range, bits);
}

static number from_file(const recipe *r, const layout *l, int64_t offset) {
    coordinates p;
    layout_point(l, offset, &p);
    const int64_t source_offset = layout_offset(&r->file->layout, &p);
    return (number){.integer = data_file_value(r->file, l->type, source_offset).first};
}

static number rare_value(const recipe *r, const layout *l, int64_t offset) {
    switch (r->kind) {
    case FILL_SORTED:
        return sorted(r, l->span, offset);
    case FILL_WIDE:
        return wide(r, l->type, draw(r->seed, offset));
    case FILL_EDGES:
        return edge(r, l->type, draw(r->seed, offset));
    default:
        return from_file(r, l, offset);
    }
}

/* A NaN with a payload that no operation makes, in any float type. An integer's bytes are all from
 * 0x80 to 0xbf, so none is a bool, and differ with the seed. */
static number poison(const recipe *r, value_type type) {
    if (type_table[type].is_float) {
        return (number){.integer = 0x7ffdeadbe0000000};
    }
    return (number){.integer =
                        (int64_t)((draw(r->seed, 0) & 0x3f3f3f3f3f3f3f3fU) | 0x8080808080808080U)};
}

static void make_numbers(const recipe *r, const layout *l, int64_t first, int count,
                         number *restrict out) {
    const bool is_float = type_table[l->type].is_float;
    if (r->kind == FILL_POISON || (r->kind == FILL_RANGE && r->range.first == r->range.last)) {
        const number value =
            r->kind == FILL_POISON ? poison(r, l->type) : (number){.integer = r->range.first};
        for (int i = 0; i < count; i++) {
            out[i] = value;
        }
    } else if (r->kind == FILL_RANGE) {
        for (int i = 0; i < count; i++) {
            out[i] = in_range(is_float, r->range, draw(r->seed, first + i));
        }
    } else if (r->kind == FILL_WHOLE) {
        for (int i = 0; i < count; i++) {
            out[i] = whole(r, draw(r->seed, first + i));
        }
    } else {
        for (int i = 0; i < count; i++) {
            out[i] = rare_value(r, l, first + i);
        }
    }
}

static int64_t nearer(int64_t best, int64_t from, int64_t cut) {
    const int64_t place = cut - 1 >= from ? cut - 1 : cut;
    return place >= from && place < best ? place : best;
}

/* The first subscript from `from` on that lies beside a likely cut: either end, the first and last
 * multiple of a likely tile size, or an even split among threads. `extent` if there is none. */
static int64_t next_tile_edge(int64_t extent, int64_t from) {
    int64_t best = nearer(nearer(extent, from, 0), from, extent);
    for (int64_t tile = 8; tile < extent; tile *= 2) {
        best = nearer(nearer(best, from, tile), from, extent / tile * tile);
        best = nearer(best, from, tile >= 64 ? tile / 2 * 3 : 0);
    }
    for (int64_t part = 1; part < 4; part++) {
        best = nearer(best, from, extent * part / 4);
    }
    return best;
}

/* Whether there is a spike at an offset, and for how many offsets from there on that surely stays
 * so. */
static bool is_spike(const recipe *r, const layout *l, int64_t offset, int64_t *length) {
    coordinates p;
    *length = 1;
    if (!layout_point(l, offset, &p)) {
        return false;
    }
    int64_t shortest = INT64_MAX;
    int64_t longest = 0;
    for (int d = 0; d < l->rank; d++) {
        const int64_t stride = l->strides[d];
        if (!(r->spiked_dimensions >> d & 1) || stride <= 0) {
            continue;
        }
        int64_t within = 0;
        for (int inner = 0; inner < l->rank; inner++) {
            within += l->strides[inner] < stride ? p.at[inner] * l->strides[inner] : 0;
        }
        const int64_t steps = next_tile_edge(l->extents[d], p.at[d]) - p.at[d];
        shortest = stride - within < shortest ? stride - within : shortest;
        longest = (steps * stride) - within > longest ? (steps * stride) - within : longest;
    }
    *length = longest ? longest : shortest;
    *length = *length < 1 || *length > l->span ? 1 : *length;
    return longest == 0;
}

static void add_spikes(const recipe *r, const layout *l, int64_t first, int count, number *out) {
    for (int64_t i = 0, length = 0; i < count; i += length) {
        const bool spiked = is_spike(r, l, first + i, &length);
        for (int64_t j = i; spiked && j < i + length && j < count; j++) {
            out[j].real = r->spike * (1 + (unit_of(draw(~r->seed, first + j)) / 16));
        }
    }
}

#define STORE_AS(c_type, member)                                                                   \
    for (int i = 0; i < count; i++) {                                                              \
        ((c_type *)out)[i] = (c_type)values[i].member;                                             \
    }

static void store(value_type type, const number *restrict values, int count, void *restrict out) {
    const int width = type_table[type].bytes;
    if (type == TYPE_F32) {
        STORE_AS(float, real)
    } else if (type_is_half(type)) {
        for (int i = 0; i < count; i++) {
            ((uint16_t *)out)[i] = half_encode(type, values[i].real);
        }
    } else if (width == 1) {
        STORE_AS(uint8_t, integer)
    } else if (width == 2) {
        STORE_AS(uint16_t, integer)
    } else if (width == 4) {
        STORE_AS(uint32_t, integer)
    } else {
        memcpy(out, values, sizeof *values * (size_t)count);
    }
}

void recipe_make(const recipe *r, const layout *l, int64_t first, int64_t count, void *out) {
    number values[CHUNK];
    for (int64_t done = 0; done < count; done += CHUNK) {
        const int64_t start = first + done;
        const int length = count - done < CHUNK ? (int)(count - done) : CHUNK;
        make_numbers(r, l, start, length, values);
        if (r->spiked_dimensions) {
            add_spikes(r, l, start, length, values);
        }
        for (int i = 0; i < r->planted_count; i++) {
            const int64_t place = r->planted[i].offset - start;
            if (place >= 0 && place < length) {
                values[place].integer = r->planted[i].value.first;
            }
        }
        store(l->type, values, length, (unsigned char *)out + (done * type_table[l->type].bytes));
    }
}
