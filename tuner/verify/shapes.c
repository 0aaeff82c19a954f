#include "tuner/verify/shapes.h"

#include "tuner/verify/setting.h"
#include "tuner/verify/sizing.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { VARIANTS = 6, MAX_CHECKING = 26, LEAST_CHECKING = 5, MAX_TILES = 5, MAX_TILE = 8192 };

/* What well-optimised code does in a second, and the most memory that a chosen shape may take. */
static const double OPERATION_RATE = 100e9;
static const double ENTANGLED_RATE = 2e9;
static const double BYTE_RATE = 20e9;
static const double MAX_FOOTPRINT = 256 << 20;

/* A checking shape shrinks towards this many operations; all together may take this long. */
static const double CHECKING_OPERATIONS = 1e5;
static const double CHECKING_SECONDS = 0.3;

typedef struct {
    arena *arena;
    sizing sizing;
    int tolerated; /* doubts about subscripts that no shape was found to be without */
    int count;
    shape *shapes;
    double spent; /* seconds that verifying them will take */
} picker;

static double seconds_at(const kernel *k, const shape *s) {
    const kernel_cost cost = kernel_estimate(k, s);
    if (cost.footprint > MAX_FOOTPRINT) {
        return INFINITY;
    }
    const double computing =
        fmax(cost.operations / OPERATION_RATE, cost.entangled / ENTANGLED_RATE);
    return fmax(computing, cost.bytes / BYTE_RATE);
}

/* INT_MAX if the shape has no valid call. */
static int doubts_at(const kernel *k, const shape *s) {
    arena *a = arena_create();
    const setting *at = setting_create(a, k, s, NULL, 0);
    const int doubts = at ? at->doubts : INT_MAX;
    arena_destroy(a);
    return doubts;
}

static bool add_shape(picker *p, const shape *s) {
    for (int i = 0; i < p->count; i++) {
        if (memcmp(&p->shapes[i], s, sizeof *s) == 0) {
            return true;
        }
    }
    if (doubts_at(p->sizing.kernel, s) > p->tolerated) {
        return false;
    }
    ARENA_PUSH(p->arena, p->shapes, p->count, *s);
    return true;
}

/* Unequal extents near `scale`. The variants differ in which are the longer ones. */
static bool scaled_shape(const sizing *z, double scale, int variant, int64_t gap, shape *s) {
    static const double ratios[] = {1, 1.19, 0.83, 1.09, 0.91, 1.3, 0.75};
    *s = (shape){0};
    int extents = 0;
    for (int i = 0; i < z->kernel->size_count; i++) {
        if (z->roles[i] == SIZE_EXTENT) {
            const double ratio = ratios[(extents++ + variant) % COUNT_OF(ratios)];
            const int64_t length = (int64_t)fmax(1, scale * ratio);
            s->sizes[i] = length + (length > 2 && (length & (length - 1)) == 0);
        } else {
            s->sizes[i] = z->roles[i] == SIZE_TAP ? 3 : 1 + (variant % 2);
        }
    }
    return sizing_settle(z, s, -1, gap);
}

/* The largest scale, up to `most`, at which a call takes no longer than `seconds`. */
static double scale_for(const sizing *z, double seconds, double most) {
    double low = 1;
    double high = fmax(most, 1);
    while (high > low * 1.02) {
        const double middle = sqrt(low * high);
        shape s;
        if (scaled_shape(z, middle, 0, 0, &s) && seconds_at(z->kernel, &s) <= seconds) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

static double largest_scale(const sizing *z) {
    double most = 1;
    for (int i = 0; i < z->kernel->size_count; i++) {
        most = z->roles[i] == SIZE_EXTENT ? fmax(most, (double)z->rule.high.sizes[i]) : most;
    }
    return fmin(most, MAX_FOOTPRINT);
}

static picker picker_of(arena *a, const kernel *k, const shape_rule *rule) {
    picker p = {.arena = a, .sizing = sizing_of(k, rule), .tolerated = INT_MAX - 1};
    for (int variant = 0; variant < VARIANTS && p.tolerated; variant++) {
        shape s;
        if (scaled_shape(&p.sizing, 50, variant, 0, &s)) {
            const int doubts = doubts_at(k, &s);
            p.tolerated = doubts < p.tolerated ? doubts : p.tolerated;
        }
    }
    return p;
}

/* Long extents become multiples of `grain`, if the kernel and the rule allow. */
static shape rounded(const sizing *z, const shape *s, int64_t grain) {
    shape even = *s;
    for (int i = 0; i < z->kernel->size_count; i++) {
        if (z->roles[i] == SIZE_EXTENT && even.sizes[i] > 4 * grain) {
            even.sizes[i] -= even.sizes[i] % grain;
        }
    }
    return grain > 1 && sizing_settle(z, &even, -1, 0) ? even : *s;
}

static void add_scaled(picker *p, double scale, int64_t grain) {
    for (int variant = 0; variant < VARIANTS; variant++) {
        shape s;
        if (scaled_shape(&p->sizing, scale, variant, 0, &s)) {
            s = rounded(&p->sizing, &s, grain);
            if (add_shape(p, &s)) {
                return;
            }
        }
    }
}

/* Fixes the one free size of an extent so that the extent is `length`, if there is such a value. */
static void fix_extent(const kernel *k, shape_rule *rule, const expr *extent, int64_t length) {
    int size = -1;
    for (int i = 0; i < k->size_count; i++) {
        if (rule->low.sizes[i] < rule->high.sizes[i] && expr_uses(extent, OP_SIZE, i)) {
            size = size == -1 ? i : -2;
        }
    }
    if (size < 0 || expr_uses(extent, OP_LOAD, -1)) {
        return;
    }
    shape s = rule->low;
    for (int64_t step = (int64_t)1 << 40; step; step /= 2) {
        int64_t value = 0;
        s.sizes[size] += step;
        if (!expr_evaluate(extent, &(bindings){.sizes = s.sizes}, &value) || value > length) {
            s.sizes[size] -= step;
        }
    }
    if (s.sizes[size] <= rule->high.sizes[size]) {
        rule->low.sizes[size] = rule->high.sizes[size] = s.sizes[size];
    }
}

/* Narrows the rule to the extents of the data files, or warns that they do not fit it. */
static bool follow_files(arena *a, const kernel *k, shape_rule *rule, diag *d) {
    data_files files;
    if (!data_files_open(a, k, &files, d)) {
        data_files_close(&files);
        return false;
    }
    shape_rule narrowed = *rule;
    for (int i = 0; i < 2 * k->array_count; i++) {
        const layout *l = &files.files[i % k->array_count].layout;
        for (int n = 0; n < l->rank; n++) {
            fix_extent(k, &narrowed, k->arrays[i % k->array_count].extents[n], l->extents[n]);
        }
    }
    implied_extent *implied = NULL;
    for (int i = 0, count = data_files_imply(a, &files, &implied); i < count; i++) {
        fix_extent(k, &narrowed, implied[i].extent, implied[i].length);
    }
    const int64_t *scalars = ARENA_NEW(a, int64_t, k->array_count);
    const int misfit = data_files_misfit(&files, &(bindings){narrowed.low.sizes, scalars, NULL});
    if (misfit < 0) {
        *rule = narrowed;
    } else {
        const array *x = &k->arrays[misfit];
        diag_warn_at(d, x->data.at,
                     "%s does not have the extents of %s at %s; default data is used", x->data.path,
                     x->name, shape_rule_text(a, k, rule));
    }
    data_files_close(&files);
    return true;
}

/* `factor` scales the work. All but the small shape are rounded to `grain`. */
static int timing_shapes(arena *a, const kernel *k, const shape_rule *rule, double factor,
                         int64_t grain, const shape **shapes, diag *d) {
    shape_rule narrowed = *rule;
    if (!follow_files(a, k, &narrowed, d)) {
        return 0;
    }
    picker p = picker_of(a, k, &narrowed);
    const double large = scale_for(&p.sizing, factor * 7e-3, largest_scale(&p.sizing));
    const double medium = scale_for(&p.sizing, factor * 0.5e-3, large / 1.5);
    add_scaled(&p, medium, grain);
    add_scaled(&p, scale_for(&p.sizing, factor * 20e-6, medium / 1.5), 1);
    add_scaled(&p, large, grain);
    if (p.count == 0) {
        diag_fail_at(d, rule->at.source ? rule->at : k->at,
                     "found no sizes and scalars that %s accepts (%s); list some under tune.shapes",
                     k->name, shape_rule_text(a, k, rule));
    }
    *shapes = p.shapes;
    return p.count;
}

int shapes_for_timing(arena *a, const kernel *k, const shape_rule *rule, const shape **shapes,
                      diag *d) {
    return timing_shapes(a, k, rule, 1, 1, shapes, d);
}

int shapes_for_gpu(arena *a, const kernel *k, const shape_rule *rule, const shape **shapes,
                   diag *d) {
    return timing_shapes(a, k, rule, 16, 4, shapes, d);
}

/* A rough model of a thorough check: the reference up to its budget, the data, and the calls. */
static double seconds_to_verify(const kernel *k, const shape *s) {
    const kernel_cost cost = kernel_estimate(k, s);
    return fmin(cost.operations * 15e-9, 0.05) + (cost.footprint * 3e-9) +
           (cost.operations * 3e-10) + (cost.entangled * 1e-7);
}

static void add_checking(picker *p, const shape *s) {
    const double seconds = seconds_to_verify(p->sizing.kernel, s);
    const double left = p->count < LEAST_CHECKING ? CHECKING_SECONDS : CHECKING_SECONDS - p->spent;
    const int before = p->count;
    if (p->count < MAX_CHECKING && (seconds <= left || p->count == 0) && add_shape(p, s)) {
        p->spent += p->count > before ? seconds : 0;
    }
}

/* Shrinks the longest extent but `focus` until the shape is cheap, or none is long. */
static void add_wish(picker *p, shape wish, int focus) {
    const sizing *z = &p->sizing;
    for (;;) {
        shape s = wish;
        if (!sizing_settle(z, &s, focus, p->count % 3 == 2 ? 0 : 1 + (p->count % 3 * 2))) {
            return;
        }
        int longest = -1;
        for (int i = 0; i < z->kernel->size_count; i++) {
            const bool may_shrink = i != focus && z->roles[i] == SIZE_EXTENT && wish.sizes[i] > 3;
            longest =
                may_shrink && (longest < 0 || wish.sizes[i] > wish.sizes[longest]) ? i : longest;
        }
        const kernel_cost cost = kernel_estimate(z->kernel, &s);
        const double operations = fmax(cost.operations, cost.entangled);
        if (longest < 0 || operations + (cost.footprint / 2) <= CHECKING_OPERATIONS) {
            add_checking(p, &s);
            return;
        }
        wish.sizes[longest] = (wish.sizes[longest] / 2) | 1;
    }
}

/* The extents take `lengths` in turn, starting with number `turn`. */
static shape wish_of(const sizing *z, const int64_t *lengths, int length_count, int turn) {
    static const int64_t taps[] = {3, 2, 5, 1, 4};
    static const int64_t modifiers[] = {1, 2, 1, 3};
    shape s = {0};
    for (int i = 0, extents = 0; i < z->kernel->size_count; i++) {
        if (z->roles[i] == SIZE_EXTENT) {
            s.sizes[i] = lengths[(turn + extents++) % length_count];
        } else {
            s.sizes[i] = z->roles[i] == SIZE_TAP ? taps[(turn + i) % COUNT_OF(taps)]
                                                 : modifiers[(turn + i) % COUNT_OF(modifiers)];
        }
    }
    return s;
}

/* Gives each size of the role the value in turn, beside `others`. */
static void add_each(picker *p, size_role role, int64_t value, const int64_t others[3]) {
    for (int i = 0; i < p->sizing.kernel->size_count; i++) {
        if (p->sizing.roles[i] == role) {
            shape wish = wish_of(&p->sizing, others, 3, i);
            wish.sizes[i] = value;
            add_wish(p, wish, i);
        }
    }
}

static void add_tile_edges(picker *p, int64_t tile, int *focus) {
    const sizing *z = &p->sizing;
    const int64_t around[] = {tile + 1, tile, tile - 1};
    for (int turn = 0; turn < COUNT_OF(around); turn++) {
        for (int tried = 0; tried < z->kernel->size_count; tried++) {
            *focus = (*focus + 1) % z->kernel->size_count;
            if (z->roles[*focus] == SIZE_EXTENT) {
                break;
            }
        }
        shape wish = wish_of(z, around, COUNT_OF(around), turn);
        if (z->roles[*focus] == SIZE_EXTENT) {
            wish.sizes[*focus] = around[turn];
        }
        add_wish(p, wish, *focus);
    }
}

/* The largest tile below `limit`, or 0. */
static int64_t next_tile(const int64_t *tiles, int count, int64_t limit) {
    int64_t largest = 0;
    for (int i = 0; i < count; i++) {
        largest = tiles[i] < limit && tiles[i] > largest ? tiles[i] : largest;
    }
    return largest;
}

int shapes_for_checking(arena *a, const kernel *k, const shape_rule *rule, const int64_t *tiles,
                        int tile_count, const shape **shapes) {
    static const int64_t small[] = {5, 3, 7};
    static const int64_t primes[] = {19, 37, 13, 67, 29};
    picker p = picker_of(a, k, rule);
    shape ones = {0};
    for (int i = 0; i < k->size_count; i++) {
        ones.sizes[i] = 1;
    }
    add_wish(&p, wish_of(&p.sizing, primes, COUNT_OF(primes), 0), -1);
    add_wish(&p, ones, -1);
    int64_t tile = next_tile(tiles, tile_count, MAX_TILE + 1);
    add_each(&p, SIZE_EXTENT, tile > 128 ? (2 * tile) + 11 : 263, primes);
    add_each(&p, SIZE_EXTENT, 0, small);
    add_each(&p, SIZE_TAP, 0, small);
    add_each(&p, SIZE_TAP, 11, small);
    add_each(&p, SIZE_MODIFIER, 0, small);
    shape threaded; /* small calls stay on one thread */
    if (scaled_shape(&p.sizing, scale_for(&p.sizing, 100e-6, largest_scale(&p.sizing)), 1, 1,
                     &threaded)) {
        add_checking(&p, &threaded);
    }
    for (int n = 0, focus = 0; n < MAX_TILES && tile > 1; n++) {
        add_tile_edges(&p, tile, &focus);
        tile = next_tile(tiles, tile_count, tile);
    }
    add_wish(&p, wish_of(&p.sizing, small, COUNT_OF(small), 1), -1);
    add_wish(&p, wish_of(&p.sizing, (int64_t[]){32, 64, 16}, 3, 2), -1);
    add_each(&p, SIZE_EXTENT, 1, primes);
    *shapes = p.shapes;
    return p.count;
}
