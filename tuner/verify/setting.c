#include "tuner/verify/setting.h"

#include "tuner/verify/scalars.h"
#include "tuner/verify/survey.h"

/* A float's range moves in fractions, since it may be scaled on its way to a subscript. */
enum { FLOAT_STEPS = 64, LEAST_CAP = 16 };

/* A range in whole steps. */
typedef struct {
    int64_t low, high;
} window;

typedef struct {
    setting *setting;
    surveyor *surveyor;
    interval *ranges;
    window *windows;
    int count; /* of the arrays that steer */
    int *arrays;
    survey current;
} widener;

static int64_t steps_in_one(const widener *w, int number) {
    return type_table[w->setting->layouts[number].type].is_float ? FLOAT_STEPS : 1;
}

static void place(widener *w, int number, window to) {
    const value_type type = w->setting->layouts[number].type;
    const double steps = (double)steps_in_one(w, number);
    w->windows[number] = to;
    w->ranges[number] = interval_cast(
        type, TYPE_F64, (interval){.low = (double)to.low / steps, .high = (double)to.high / steps});
}

typedef enum { IF_BETTER, IF_NO_WORSE, IF_NO_MORE_FAULTS } condition;

static bool try_window(widener *w, int number, window to, condition keep) {
    const window before = w->windows[number];
    place(w, number, to);
    const survey after = surveyor_run(w->surveyor, w->ranges);
    const int faults = after.faults - w->current.faults;
    const int overhangs = keep == IF_NO_MORE_FAULTS ? 0 : after.overhangs - w->current.overhangs;
    if (faults < 0 || (faults == 0 && overhangs <= 0 && keep != IF_BETTER)) {
        w->current = after;
        return true;
    }
    place(w, number, before);
    return false;
}

/* Bounds start two values wide, or their loops would be empty and hide what is inside. */
static void find_start(widener *w, array_set bounding) {
    static const int64_t starts[] = {1, 2, 3, 4, 8, 16, 32, 64, 128, -1, -2};
    for (int i = 0; i < w->count; i++) {
        const int number = w->arrays[i];
        place(w, number,
              (window){0, bounding & array_set_of(number) ? steps_in_one(w, number) : 0});
    }
    w->current = surveyor_run(w->surveyor, w->ranges);
    for (int i = 0; i < w->count * COUNT_OF(starts) && w->current.faults; i++) {
        const int number = w->arrays[i % w->count];
        const int64_t low = starts[i / w->count] * steps_in_one(w, number);
        const window now = w->windows[number];
        try_window(w, number, (window){low, low + now.high - now.low}, IF_BETTER);
    }
    for (int i = 0; i < w->count; i++) {
        const int64_t low = w->windows[w->arrays[i]].low;
        try_window(w, w->arrays[i], (window){low, low}, IF_BETTER);
    }
}

static int64_t longest_extent(const setting *s) {
    int64_t longest = LEAST_CAP;
    for (const layout *l = s->layouts; l < s->layouts + s->kernel->array_count; l++) {
        for (int d = 0; d < l->rank; d++) {
            longest = l->extents[d] > longest ? l->extents[d] : longest;
        }
    }
    return longest;
}

/* All arrays grow in turn, by steps that double and then halve, so that they share the room. */
static void grow(widener *w) {
    const int64_t cap = longest_extent(w->setting) + 1;
    int top = 0;
    while ((int64_t)1 << top < cap * FLOAT_STEPS) {
        top++;
    }
    for (int round = -top; round <= top; round++) {
        const int64_t step = (int64_t)1 << (round < 0 ? top + round : top - round);
        for (int i = 0; i < w->count; i++) {
            const int number = w->arrays[i];
            const window to = {w->windows[number].low, w->windows[number].high + step};
            if (to.high <= cap * steps_in_one(w, number)) {
                try_window(w, number, to, IF_NO_WORSE);
            }
        }
    }
}

/* An array is free if no value of it does harm. One whose reads a boundary word catches gets to
 * reach a little outside. */
static domain settle(widener *w, int number, const survey *uses) {
    const value_type type = w->setting->layouts[number].type;
    const bool is_float = type_table[type].is_float;
    if (!(uses->bounding & array_set_of(number))) {
        const window inside = w->windows[number];
        const int64_t margin = 2 + ((inside.high - inside.low) / 16);
        const window wider = {inside.low - margin, inside.high + margin};
        const bool makes_keys = uses->keying & array_set_of(number);
        place(w, number, wider);
        const interval usual = w->ranges[number];
        w->ranges[number] = interval_anything(type);
        const survey loose = surveyor_run(w->surveyor, w->ranges);
        if (loose.faults <= w->current.faults &&
            (is_float || makes_keys || loose.overhangs <= w->current.overhangs)) {
            w->current = loose;
            return (domain){.makes_keys = makes_keys, .usual = usual, .range = w->ranges[number]};
        }
        if (!try_window(w, number, wider, IF_NO_MORE_FAULTS)) {
            place(w, number, inside);
        }
    }
    return (domain){.is_confined = true,
                    .is_sorted = !is_float && uses->enclosing & array_set_of(number),
                    .range = w->ranges[number]};
}

static void find_domains(arena *a, setting *s) {
    const kernel *k = s->kernel;
    widener w = {.setting = s,
                 .surveyor = surveyor_create(a, k, &s->shape, s->layouts),
                 .ranges = ARENA_NEW(a, interval, k->array_count),
                 .windows = ARENA_NEW(a, window, k->array_count)};
    for (int i = 0; i < k->array_count; i++) {
        const bool is_scalar = array_is_integer_scalar(&k->arrays[i]);
        w.ranges[i] =
            is_scalar ? interval_integer(s->scalars[i]) : interval_anything(k->arrays[i].type);
        s->domains[i] = (domain){.is_confined = is_scalar, .range = w.ranges[i]};
    }
    const survey uses = surveyor_run(w.surveyor, w.ranges);
    for (int i = 0; i < kernel_argument_count(k); i++) {
        if (uses.steering & array_set_of(i) && !s->domains[i].is_confined) {
            ARENA_PUSH(a, w.arrays, w.count, i);
        }
    }
    if (w.count) {
        find_start(&w, uses.bounding);
        grow(&w);
    }
    for (int i = 0; i < w.count; i++) {
        s->domains[w.arrays[i]] = settle(&w, w.arrays[i], &uses);
    }
    s->doubts = w.current.faults;
}

setting *setting_create(arena *a, const kernel *k, const shape *s, const data_files *files,
                        uint64_t seed) {
    setting *made = ARENA_NEW(a, setting, 1);
    *made = (setting){.kernel = k,
                      .shape = *s,
                      .scalars = ARENA_NEW(a, int64_t, k->array_count),
                      .layouts = ARENA_NEW(a, layout, k->array_count),
                      .domains = ARENA_NEW(a, domain, k->array_count)};
    if (kernel_refusal(k, s, NULL) || !scalars_choose(k, s, files, seed, made->scalars)) {
        return NULL;
    }
    const bindings values = {.sizes = s->sizes, .scalars = made->scalars};
    for (int i = 0; i < k->array_count; i++) {
        if (!layout_of(&k->arrays[i], &values, &made->layouts[i])) {
            return NULL;
        }
    }
    find_domains(a, made);
    return made;
}

bool setting_admits(arena *a, const setting *s, const interval *ranges) {
    return surveyor_run(surveyor_create(a, s->kernel, &s->shape, s->layouts), ranges).faults <=
           s->doubts;
}
