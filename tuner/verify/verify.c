#include "tuner/verify/verify.h"
#include "tuner/machine/memory.h"

#include "runtime/runtime.h"
#include "tuner/reference/graph.h"
#include "tuner/verify/bulk.h"
#include "tuner/verify/trial.h"

#include <math.h>
#include <stdlib.h>

enum { QUICK_SETS = 3, ESSENTIAL_SETS = 5, MIXED_PALETTES = 24, TINY_EXTENT = 8 };

/* In the reference's units of work: for the typical data of large and of small shapes, which
 * come by the dozen, and for data on trial. */
static const double FULL_BUDGET = 15e6;
static const double SMALL_BUDGET = 2e6;
static const double DRAFT_BUDGET = 0.3e6;

/* Up to the first, a call counts as cheap. Past the second, the arrays exist only once. */
static const double CHEAP_BYTES = 4 << 20;
static const double LARGE_BYTES = 64 << 20;
static const double CHEAP_OPERATIONS = 1e8;

/* Sampling saves the reference nothing of entangled work, so all data sets together may hold about
 * this much of it. */
static const double ENTANGLED_OPERATIONS = 1e8;

/* About the most that the samples of all data sets take. */
static const double SAMPLE_BYTES = 6 << 20;

struct verifier {
    arena *arena;
    const kernel *kernel;
    shape shape;
    data_files files;
    bool uses_files, lacked_memory;
    bool was_lent; /* code has been timed on the first stage since the last check */
    int palette;
    double bytes, budget;
    int quick_sets, thorough_sets; /* each quick one has a stage, and the others share the last */
    stage stages[QUICK_SETS];
    trial trials[DATASET_COUNT];
    void **timing;
    bool *is_read;        /* by array: an output whose old values count */
    output_error *errors; /* where the next check leaves them, or NULL */
};

static bool is_large(const verifier *v) {
    return v->bytes > LARGE_BYTES;
}

static stage *stage_for(verifier *v, dataset_kind kind) {
    return &v->stages[(int)kind < v->quick_sets ? (int)kind : v->quick_sets - 1];
}

/* Large arrays serve for timing as they lie after a quick check. */
static placement placement_for(const verifier *v, dataset_kind kind) {
    return kind == DATASET_TYPICAL && is_large(v) ? PLACE_TIMING : (placement)(kind % PLACE_TIMING);
}

static bool prepare(verifier *v, dataset_kind kind, const setting *at, double budget, diag *d) {
    diag repeats = diag_new(v->arena);
    const recipe *recipes =
        dataset_recipes(v->arena, at, kind, v->palette, v->uses_files ? &v->files : NULL,
                        v->trials[kind].outputs ? &repeats : d);
    stage *s = stage_for(v, kind);
    trial_release(&v->trials[kind]);
    if (!stage_load(s, at, recipes, placement_for(v, kind)) ||
        !trial_prepare(&v->trials[kind], v->arena, s, budget)) {
        trial_release(&v->trials[kind]);
        return diag_fail(d, FAULT_ENVIRONMENT, "not enough memory for the arrays of %s at %s",
                         v->kernel->name, shape_text(v->arena, v->kernel, &v->shape));
    }
    return true;
}

/* How well the typical data serves its worst output, which has `share` of telling samples. */
typedef struct {
    double share;
    bool is_constant;
    int output;
} merit;

static merit merit_of(const verifier *v) {
    merit worst = {.share = 1};
    for (int i = 0; i < v->kernel->array_count; i++) {
        const expectation *e = &v->trials[DATASET_TYPICAL].outputs[i];
        if (e->sample_count && e->telling_count < worst.share * e->sample_count) {
            worst.share = (double)e->telling_count / e->sample_count;
            worst.output = i;
        }
        worst.is_constant |= e->is_constant;
    }
    return worst;
}

static double score(merit m) {
    return m.share * (m.is_constant ? 0.5 : 1);
}

/* At a tiny shape, an empty mean or one value's spread is rightly not finite. A size may bound a
 * range and be no array's extent, as a count of random draws does. */
static bool has_tiny_extent(const setting *at) {
    for (int size = 0; size < at->kernel->size_count; size++) {
        if (at->shape.sizes[size] == 0) {
            return true;
        }
    }
    for (const layout *l = at->layouts; l < at->layouts + at->kernel->array_count; l++) {
        for (int d = 0; d < l->rank; d++) {
            if (l->extents[d] < TINY_EXTENT) {
                return true;
            }
        }
    }
    return false;
}

/* An output that NaN in every input does not reach owes its infinities to the formula. */
static bool excuse(verifier *v, const setting *at, int output, diag *d) {
    const kernel *k = v->kernel;
    const statement *writer = &k->statements[kernel_writer(k, output, k->statement_count)];
    if (has_tiny_extent(at) || !expr_uses(writer->value, OP_LOAD, -1)) {
        return true;
    }
    v->palette = PALETTE_OF_NAN;
    if (!prepare(v, DATASET_TYPICAL, at, DRAFT_BUDGET, d)) {
        return false;
    }
    const expectation *e = &v->trials[DATASET_TYPICAL].outputs[output];
    bool given = false;
    for (int i = 0; i < k->array_count; i++) {
        given |= k->arrays[i].data.kind != DATA_DEFAULT && k->arrays[i].data.kind != DATA_RISING;
    }
    for (int i = 0; i < e->sample_count; i++) {
        const interval allowed = e->samples[i].allowed;
        if (!allowed.maybe_nan && isinf(allowed.low)) {
            return true;
        }
    }
    return diag_fail_at(d, writer->at,
                        "%s is not finite on %s, so it cannot be checked; give the inputs a range "
                        "that suits the formula under tune.data, such as uniform(1, 2)",
                        k->arrays[output].name, given ? "the data given" : "any default data");
}

/* Redraws the typical data until the outputs are mostly finite and not constant. */
static bool choose_palette(verifier *v, const setting *at, diag *d) {
    if (!prepare(v, DATASET_TYPICAL, at, v->budget, d)) {
        return false;
    }
    merit best = merit_of(v);
    int best_palette = 0;
    double spent = 0;
    while (score(best) < 0.9 && (best.share == 0 || spent < 2 * v->budget) &&
           v->palette + 1 < PLAIN_PALETTES + (best.share < 0.5 ? MIXED_PALETTES : 0)) {
        v->palette++;
        if (!prepare(v, DATASET_TYPICAL, at, DRAFT_BUDGET, d)) {
            return false;
        }
        spent += v->trials[DATASET_TYPICAL].work + (v->bytes / 2);
        const merit drawn = merit_of(v);
        if (score(drawn) > score(best) * 1.1) {
            best = drawn;
            best_palette = v->palette;
        }
    }
    if (v->palette == 0) {
        return true;
    }
    if (best.share == 0 && type_table[v->kernel->arrays[best.output].type].is_float &&
        !excuse(v, at, best.output, d)) {
        return false;
    }
    v->palette = best_palette;
    return prepare(v, DATASET_TYPICAL, at, v->budget, d);
}

static bool plan_checks(verifier *v, const setting *at, diag *d) {
    for (int i = 0; i < kernel_argument_count(v->kernel); i++) {
        v->bytes += (double)layout_bytes(&at->layouts[i]);
        v->is_read[i] =
            v->kernel->arrays[i].role == ROLE_OUTPUT && kernel_reads_old_values(v->kernel, i);
    }
    const kernel_cost cost = kernel_estimate(v->kernel, &v->shape);
    const bool is_cheap = v->bytes <= CHEAP_BYTES && cost.operations <= CHEAP_OPERATIONS;
    const double affordable = fmax(1, ENTANGLED_OPERATIONS / fmax(cost.entangled, 1));
    v->budget = fmin(SMALL_BUDGET + (4 * cost.operations), FULL_BUDGET);
    v->quick_sets = (int)fmin(affordable, is_large(v) ? 1 : is_cheap ? QUICK_SETS : 2);
    v->thorough_sets = (int)fmin(affordable, is_cheap ? DATASET_COUNT : ESSENTIAL_SETS);
    /* The system would grant more than it has, and kill the process later. */
    const double memory = machine_memory();
    if (v->bytes > memory) {
        return diag_fail(
            d, FAULT_ENVIRONMENT,
            "the arrays of %s at %s take %.1f GB, but this machine's memory is %.1f GB",
            v->kernel->name, shape_text(v->arena, v->kernel, &v->shape), v->bytes / 1e9,
            memory / 1e9);
    }
    return true;
}

static bool set_up(verifier *v, diag *d) {
    const kernel *k = v->kernel;
    if (!data_files_open(v->arena, k, &v->files, d)) {
        return false;
    }
    const setting *at = setting_create(v->arena, k, &v->shape, &v->files, 0);
    if (!at) {
        const requirement *broken = kernel_refusal(k, &v->shape, NULL);
        return diag_fail_at(d, broken ? broken->at : k->at, "%s cannot be called at %s: %s",
                            k->name, shape_text(v->arena, k, &v->shape),
                            broken ? broken->message : "no valid scalar inputs were found");
    }
    v->uses_files =
        data_files_misfit(&v->files, &(bindings){v->shape.sizes, at->scalars, NULL}) < 0;
    return plan_checks(v, at, d) && choose_palette(v, at, d);
}

verifier *verifier_create(const kernel *k, const shape *s, diag *d) {
    arena *a = arena_create();
    verifier *v = ARENA_NEW(a, verifier, 1);
    *v = (verifier){
        .arena = a, .kernel = k, .shape = *s, .is_read = ARENA_NEW(a, bool, k->array_count)};
    for (int i = 0; i < QUICK_SETS; i++) {
        v->stages[i] = stage_new(a, k);
    }
    if (!set_up(v, d)) {
        verifier_destroy(v);
        return NULL;
    }
    return v;
}

static void free_timing_arrays(verifier *v) {
    for (int i = 0; v->timing && i < v->kernel->array_count; i++) {
        free(v->timing[i]);
    }
    v->timing = NULL;
}

void verifier_destroy(verifier *v) {
    if (!v) {
        return;
    }
    for (int i = 0; i < DATASET_COUNT; i++) {
        trial_release(&v->trials[i]);
    }
    for (int i = 0; i < QUICK_SETS; i++) {
        stage_release(&v->stages[i]);
    }
    free_timing_arrays(v);
    data_files_close(&v->files);
    arena_destroy(v->arena);
}

static bool load(verifier *v, dataset_kind kind) {
    const trial *t = &v->trials[kind];
    if (t->outputs) {
        return stage_load(stage_for(v, kind), t->setting, t->recipes, placement_for(v, kind));
    }
    const setting *at = v->trials[DATASET_TYPICAL].setting;
    if (kind > DATASET_PROBE && !is_large(v)) {
        const setting *other = setting_create(v->arena, v->kernel, &v->shape, NULL, kind);
        at = other && other->doubts <= at->doubts ? other : at;
    }
    /* Special values lie at the corners and edges, which even a small sample takes in. */
    const double budget = kind <= DATASET_PROBE ? v->budget / (1 + kind) : v->budget / 12;
    diag dropped = diag_new(v->arena);
    return prepare(v, kind, at, budget, &dropped);
}

void verifier_measure_next(verifier *v, output_error *errors) {
    v->errors = errors;
}

static void measure_errors(const verifier *v, const stage *s, output_error *errors) {
    for (int i = 0; i < v->kernel->array_count; i++) {
        if (v->kernel->arrays[i].role == ROLE_OUTPUT) {
            *errors++ = error_measure(&v->trials[DATASET_TYPICAL].outputs[i], s->arrays[i]);
        }
    }
}

static const char *check_on(verifier *v, arena *a, dataset_kind kind, subject run, void *context) {
    output_error *errors = v->errors;
    v->errors = NULL;
    if (!load(v, kind)) {
        v->lacked_memory = true;
        return "there is not enough memory to verify the kernel";
    }
    stage *s = stage_for(v, kind);
    const int status = run(context, v->shape.sizes, s->arrays);
    const char *wrong = stage_damage(s, a);
    if (status == COPT_ERROR_MEMORY) {
        v->lacked_memory = true;
        return "there is not enough memory for the kernel's scratch space";
    }
    if (status != 0) {
        return arena_format(a, "it refused a valid call with status %d", status);
    }
    if (errors && kind == DATASET_TYPICAL) {
        measure_errors(v, s, errors);
    }
    return wrong ? wrong : trial_judge(&v->trials[kind], a, s);
}

const char *verifier_check(verifier *v, arena *a, check_depth depth, subject run, void *context) {
    const int sets = depth == CHECK_QUICK ? v->quick_sets : v->thorough_sets;
    v->lacked_memory = false;
    if (v->was_lent && v->stages[0].recipes) {
        stage_damage(&v->stages[0], a); /* which is another's doing, and has the data made anew */
    }
    v->was_lent = false;
    for (int kind = 0; kind < sets; kind++) {
        const char *wrong = check_on(v, a, (dataset_kind)kind, run, context);
        if (wrong) {
            return arena_format(a, "%s (at %s, on %s)", wrong, shape_text(a, v->kernel, &v->shape),
                                dataset_names[kind]);
        }
    }
    return NULL;
}

bool verifier_lacked_memory(const verifier *v) {
    return v->lacked_memory;
}

void *const *verifier_timing_arrays(verifier *v) {
    const trial *t = &v->trials[DATASET_TYPICAL];
    if (is_large(v)) {
        v->was_lent = true;
        return load(v, DATASET_TYPICAL) ? v->stages[0].arrays : NULL;
    }
    if (v->timing) {
        return v->timing;
    }
    v->timing = ARENA_NEW(v->arena, void *, v->kernel->array_count);
    for (int i = 0; i < kernel_argument_count(v->kernel); i++) {
        const layout *l = &t->setting->layouts[i];
        const int promised = v->kernel->arrays[i].alignment;
        if (posix_memalign(&v->timing[i], promised > 64 ? (size_t)promised : 64,
                           layout_bytes(l) + 1) != 0) {
            free_timing_arrays(v);
            return NULL;
        }
        bulk_make(&t->recipes[i], l, v->timing[i]);
    }
    return v->timing;
}

void verifier_restore(verifier *v) {
    const trial *t = &v->trials[DATASET_TYPICAL];
    const bool is_staged = is_large(v) && v->stages[0].recipes == t->recipes;
    void *const *arrays = is_staged ? v->stages[0].arrays : v->timing;
    for (int i = 0; arrays && i < v->kernel->array_count; i++) {
        const layout *l = &t->setting->layouts[i];
        if (v->is_read[i]) {
            bulk_make(&t->recipes[i], l, arrays[i]);
        }
    }
}

bool verifier_guards_timing(const kernel *k, const shape *s) {
    const kernel_cost cost = kernel_estimate(k, s);
    return fmin(cost.bytes, cost.footprint) > 2 * LARGE_BYTES;
}

double verifier_estimate_bytes(const kernel *k, const shape *s) {
    const double arrays = kernel_estimate(k, s).footprint;
    const double copies = arrays > LARGE_BYTES ? 1 : arrays > CHEAP_BYTES ? 3 : QUICK_SETS + 1;
    return (copies * arrays) + fmin(32 * arrays, SAMPLE_BYTES);
}

double verifier_estimate_seconds(const kernel *k, const shape *s, check_depth depth) {
    const kernel_cost cost = kernel_estimate(k, s);
    const int quick_sets = cost.footprint > LARGE_BYTES ? 1 : 2;
    const int sets = depth == CHECK_QUICK ? quick_sets : ESSENTIAL_SETS + (2 * quick_sets);
    const double reference = 5e-9 * fmin(SMALL_BUDGET + (4 * cost.operations), FULL_BUDGET);
    const double byte_seconds = 0.3e-9 + (1.2e-9 / copt_core_count());
    return reference + (sets * ((cost.footprint * byte_seconds) + (cost.operations * 1.5e-11)));
}
