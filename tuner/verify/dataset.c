#include "tuner/verify/dataset.h"

#include "base/hash.h"
#include "gen/kernel/half.h"
#include "tuner/reference/real.h"
#include "tuner/verify/factors.h"
#include "tuner/verify/scalars.h"

/* A reduction this long or longer gets probes. */
enum { LONG_REDUCTION = 128 };

const char *const dataset_names[DATASET_COUNT] = {
    [DATASET_TYPICAL] = "the tuning data",
    [DATASET_WHOLE] = "small whole numbers",
    [DATASET_PROBE] = "dominant terms at tile edges",
    [DATASET_NEGATIVE] = "negative data with a large last value",
    [DATASET_NAN_MIDDLE] = "a NaN or an extreme in the middle",
    [DATASET_NAN_FIRST] = "a NaN or an extreme first",
    [DATASET_NAN_LAST] = "a NaN or an extreme last",
    [DATASET_INFINITE] = "infinities or extremes at the ends",
    [DATASET_TIES] = "negative data with ties",
    [DATASET_WIDE] = "values of many magnitudes",
    [DATASET_EDGES] = "zeros, subnormals and extremes",
};

typedef struct {
    double low, high;
} ends;

/* For logarithms and roots; for 1 - x; for x - 1; for long products; for exponentials of sums; for
 * roots of -x; and for results that small values leave constant. */
static const struct {
    ends reals, integers;
} palettes[PLAIN_PALETTES] = {
    {{-1, 1}, {-128, 255}}, {{0.5, 1.5}, {1, 16}},      {{0.1, 0.9}, {1, 4}},
    {{2, 8}, {2, 8}},       {{0.9999, 1.0001}, {0, 1}}, {{0.001, 0.01}, {-2, 2}},
    {{1e-6, 1e-5}, {1, 2}}, {{-0.9, -0.1}, {-16, -1}},  {{-300, 300}, {-100000, 100000}},
};

static interval typed(value_type type, ends range) {
    if (type == TYPE_BOOL) {
        return (interval){.first = range.low > 0, .last = range.high > 0};
    }
    return interval_cast(type, TYPE_F64, (interval){.low = range.low, .high = range.high});
}

static ends default_range(value_type type, int palette, int number) {
    if (palette == PALETTE_OF_NAN) {
        return type_table[type].is_float ? (ends){NAN, NAN} : palettes[0].integers;
    }
    if (palette >= PLAIN_PALETTES) {
        palette = (int)(hash_mix(hash_mix(0, (uint64_t)palette), (uint64_t)number) % 6);
    }
    if (type == TYPE_BOOL) {
        return (ends){0, 1};
    }
    return type_table[type].is_float ? palettes[palette].reals : palettes[palette].integers;
}

static ends key_range(value_type type, const domain *limits) {
    const interval usual = interval_cast(TYPE_F64, type, limits->usual);
    return (ends){usual.low, usual.high};
}

/* Like NumPy's, a range of integers leaves out its end. */
static ends given_range(const array *x) {
    const data_rule *rule = &x->data;
    if (rule->kind == DATA_CONSTANT) {
        return (ends){rule->low, rule->low};
    }
    if (type_table[x->type].is_float) {
        return (ends){rule->low, rule->high};
    }
    return (ends){ceil(rule->low), fmax(ceil(rule->low), ceil(rule->high) - 1)};
}

static bool has_given_range(const array *x) {
    return x->data.kind == DATA_UNIFORM || x->data.kind == DATA_CONSTANT;
}

static interval file_range(const npy_file *file, value_type type) {
    interval all = interval_integer(0);
    for (int64_t i = 0; i < file->layout.count; i++) {
        const interval value = data_file_value(file, type, i);
        all = i ? interval_hull(type, all, value) : value;
    }
    return all;
}

/* Arrays that steer subscripts take their given data only if all of it is safe. */
static void take_given(arena *a, const setting *s, const data_files *files, recipe *recipes,
                       diag *d) {
    const kernel *k = s->kernel;
    interval *ranges = ARENA_NEW(a, interval, k->array_count);
    recipe *given = arena_copy(a, recipes, sizeof(recipe) * (size_t)k->array_count);
    const array *steering = NULL;
    for (int i = 0; i < k->array_count; i++) {
        const array *x = &k->arrays[i];
        const bool is_confined = s->domains[i].is_confined;
        ranges[i] = s->domains[i].range;
        if (array_is_integer_scalar(x) || recipes[i].kind == FILL_POISON) {
            continue;
        }
        if (x->data.kind == DATA_RISING && is_confined) {
            recipes[i].kind = given[i].kind = FILL_SORTED;
        }
        if (x->data.kind == DATA_FILE && files) {
            given[i].kind = FILL_FILE;
            given[i].file = &files->files[i];
            given[i].range = is_confined ? file_range(given[i].file, x->type) : ranges[i];
        } else if (has_given_range(x)) {
            given[i].range = typed(x->type, given_range(x));
        } else {
            continue;
        }
        ranges[i] = is_confined ? given[i].range : ranges[i];
        steering = is_confined ? x : steering;
    }
    const bool is_safe = !steering || setting_admits(a, s, ranges);
    for (int i = 0; i < k->array_count; i++) {
        recipes[i] = is_safe || !s->domains[i].is_confined ? given[i] : recipes[i];
    }
    if (!is_safe) {
        diag_warn_at(d, steering->data.at,
                     "the data given for %s may lead outside an array at %s; default data is used",
                     steering->name, shape_text(a, k, &s->shape));
    }
}

typedef struct {
    const kernel *kernel;
    bool *reduced;        /* by index */
    unsigned *dimensions; /* by array: those that some reduction runs along */
} reach;

static bool trace_reductions(const expr *e, void *context) {
    reach *r = context;
    for (int l = 0; l < e->loop_count; l++) {
        r->reduced[e->loops[l].index] = true;
    }
    for (int d = 0; e->op == OP_LOAD && d < e->arg_count; d++) {
        for (int index = 0; index < r->kernel->index_count; index++) {
            if (r->reduced[index] && expr_uses(e->args[d], OP_INDEX, index)) {
                r->dimensions[e->id] |= 1U << d;
            }
        }
    }
    return true;
}

static const unsigned *reduced_dimensions(arena *a, const kernel *k) {
    reach r = {k, ARENA_NEW(a, bool, k->index_count), ARENA_NEW(a, unsigned, k->array_count)};
    for (int i = k->statement_count - 1; i >= 0; i--) {
        const statement *s = &k->statements[i];
        for (int d = 0; d < s->loop_count; d++) {
            r.reduced[s->subscripts[d]] = r.dimensions[s->array] >> d & 1;
        }
        expr_walk(s->value, trace_reductions, &r);
    }
    return r.dimensions;
}

/* One array of the data set in the making. */
typedef struct {
    recipe *recipe;
    const layout *layout;
    ends range; /* in which the kernel is known to stay finite */
    unsigned reduced;
} draft;

static void use_whole(const draft *x, ends range) {
    x->recipe->kind = type_table[x->layout->type].is_float ? FILL_WHOLE : FILL_RANGE;
    x->recipe->range = typed(x->layout->type, range);
}

/* The longer a sum, the smaller and sparser its terms must be for f32 to hold it exactly. */
static void make_whole(const draft *x) {
    double terms = 1;
    for (int d = 0; d < x->layout->rank; d++) {
        terms *= x->reduced >> d & 1 ? (double)x->layout->extents[d] : 1;
    }
    const bool in_f32 = x->layout->type == TYPE_F32 || type_is_half(x->layout->type);
    const double most = in_f32 && terms > 0x1p19 ? 1 : 3;
    const double low = x->layout->type == TYPE_BOOL ? 0 : x->range.low < 0 ? -most : 1;
    use_whole(x, (ends){low, x->range.high > 0 ? most : -1});
    x->recipe->sparsity = in_f32 ? fmax(0, 1 - (0x1p23 / terms)) : 0;
}

static void make_probe(const draft *x) {
    for (int d = 0; d < x->layout->rank && type_table[x->layout->type].is_float; d++) {
        if (x->reduced >> d & 1 && x->layout->extents[d] >= LONG_REDUCTION) {
            x->recipe->spiked_dimensions |= 1U << d;
        }
    }
    if (x->recipe->spiked_dimensions) {
        /* Large enough to dominate even inside an exponential. */
        x->recipe->spike = x->range.high > 0 ? 20 : -20;
        x->recipe->range = x->range.low * x->range.high <= 0 ? interval_real(0) : x->recipe->range;
    }
}

typedef enum { FIRST, MIDDLE, LAST } place;

static void plant(const draft *x, place where, double real, double integer) {
    const layout *l = x->layout;
    coordinates p = {0};
    for (int d = 0; d < l->rank && where != FIRST; d++) {
        p.at[d] = where == LAST ? l->extents[d] - 1 : l->extents[d] / 2;
    }
    const double value = type_table[l->type].is_float ? real : integer;
    recipe *r = x->recipe;
    if (l->rank > 0) {
        r->planted[r->planted_count].offset = layout_offset(l, &p);
        r->planted[r->planted_count++].value = typed(l->type, (ends){value, value});
    }
    if (l->type == TYPE_BOOL && l->rank > 0) {
        r->range = interval_integer(value <= 0); /* so that one element decides `any` and `all` */
    }
}

static void vary(const draft *x, dataset_kind kind) {
    switch (kind) {
    case DATASET_WHOLE:
        make_whole(x);
        break;
    case DATASET_PROBE:
        make_probe(x);
        break;
    case DATASET_NEGATIVE:
        use_whole(x, (ends){-3, -1});
        plant(x, LAST, 50, 50);
        break;
    case DATASET_NAN_MIDDLE:
        plant(x, MIDDLE, NAN, -INFINITY);
        plant(x, LAST, NAN, -INFINITY);
        break;
    case DATASET_NAN_FIRST:
        plant(x, FIRST, NAN, INFINITY);
        break;
    case DATASET_NAN_LAST:
        plant(x, LAST, NAN, -INFINITY);
        break;
    case DATASET_INFINITE:
        plant(x, FIRST, -INFINITY, -INFINITY);
        plant(x, LAST, INFINITY, INFINITY);
        break;
    case DATASET_TIES:
        use_whole(x, (ends){-9, -1});
        break;
    case DATASET_WIDE:
        x->recipe->kind = FILL_WIDE;
        break;
    case DATASET_EDGES:
        x->recipe->kind = FILL_EDGES;
        break;
    default:
        break;
    }
}

recipe *dataset_recipes(arena *a, const setting *s, dataset_kind kind, int palette,
                        const data_files *files, diag *d) {
    const kernel *k = s->kernel;
    const unsigned *reduced = reduced_dimensions(a, k);
    const bool is_mild = kind == DATASET_EDGES && kernel_may_regroup(k);
    recipe *recipes = ARENA_NEW(a, recipe, k->array_count);
    for (int i = 0; i < kernel_argument_count(k); i++) {
        const array *x = &k->arrays[i];
        const domain *limits = &s->domains[i];
        recipe *r = &recipes[i];
        r->is_mild = is_mild;
        r->seed = hash_mix(hash_mix(1, kind), (uint64_t)i);
        if (x->role == ROLE_OUTPUT && !kernel_reads_old_values(k, i)) {
            r->kind = FILL_POISON;
        } else if (limits->is_confined) {
            r->kind = limits->is_sorted ? FILL_SORTED : FILL_RANGE;
            r->range = limits->range;
        } else {
            const ends range = has_given_range(x) ? given_range(x)
                               : limits->makes_keys && palette == 0
                                   ? key_range(x->type, limits)
                                   : default_range(x->type, palette, i);
            r->kind = FILL_RANGE;
            r->range = typed(x->type, range);
            vary(&(draft){r, &s->layouts[i], range, reduced[i]}, kind);
        }
    }
    if (kind == DATASET_TYPICAL) {
        take_given(a, s, files, recipes, d);
    }
    return recipes;
}
