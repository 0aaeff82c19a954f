#include "tuner/verify/scalars.h"

#include "base/random.h"
#include "tuner/reference/integer.h"

#include <math.h>

enum { MAX_CANDIDATES = 48, RANDOM_TRIES = 400 };

typedef struct {
    const kernel *kernel;
    bindings values;
    const shape *shape;
    int64_t *scalars;
    int candidate_count;
    int64_t candidates[MAX_CANDIDATES];
} chooser;

bool array_is_integer_scalar(const array *x) {
    return x->role == ROLE_INPUT && x->rank == 0 && !type_table[x->type].is_float;
}

static void add_candidate(chooser *c, int64_t value) {
    for (int i = 0; i < c->candidate_count; i++) {
        if (c->candidates[i] == value) {
            return;
        }
    }
    if (c->candidate_count < MAX_CANDIDATES) {
        c->candidates[c->candidate_count++] = value;
    }
}

/* Small numbers first, since they win ties; then numbers near each extent. */
static void list_candidates(chooser *c) {
    static const int64_t small[] = {3, 2, 1, 0, 5, 8, -1, -2};
    for (int i = 0; i < COUNT_OF(small); i++) {
        add_candidate(c, small[i]);
    }
    for (const array *x = c->kernel->arrays; x < c->kernel->arrays + c->kernel->array_count; x++) {
        for (int d = 0; d < x->rank; d++) {
            int64_t extent = 0;
            if (expr_evaluate(x->extents[d], &c->values, &extent) && extent > 0) {
                add_candidate(c, extent);
                add_candidate(c, extent - 1);
                add_candidate(c, extent / 2);
                add_candidate(c, extent - (extent / 5));
            }
        }
    }
}

static void set(chooser *c, int number, int64_t value) {
    c->scalars[number] = integer_saturate(c->kernel->arrays[number].type, value);
}

static bool is_valid(const chooser *c) {
    return !kernel_refusal(c->kernel, c->shape, c->scalars);
}

typedef struct {
    const bindings *values;
    double trips;
} tally;

static void count_loops(tally *t, const loop *loops, int count) {
    for (const loop *l = loops; l < loops + count; l++) {
        int64_t start = 0;
        int64_t end = 0;
        if (expr_evaluate(l->start, t->values, &start) && expr_evaluate(l->end, t->values, &end)) {
            t->trips += end > start ? 1 + log((double)end - (double)start) : -100;
        }
    }
}

static bool count_reduction(const expr *e, void *context) {
    count_loops(context, e->loops, e->loop_count);
    return true;
}

/* Grows with the length of each loop. */
static double work_score(const chooser *c) {
    tally t = {.values = &c->values};
    for (int i = 0; i < c->kernel->statement_count; i++) {
        const statement *s = &c->kernel->statements[i];
        count_loops(&t, s->loops, s->loop_count);
        expr_walk(s->value, count_reduction, &t);
    }
    return t.trips;
}

static bool find_valid(chooser *c, rng *random, bool at_random) {
    for (int attempt = at_random ? c->candidate_count : 0; attempt < RANDOM_TRIES; attempt++) {
        for (int i = 0; i < c->kernel->array_count; i++) {
            if (array_is_integer_scalar(&c->kernel->arrays[i])) {
                const bool all_alike = attempt < c->candidate_count;
                set(c, i,
                    c->candidates[all_alike ? attempt : rng_below(random, c->candidate_count)]);
            }
        }
        if (is_valid(c)) {
            return true;
        }
    }
    return false;
}

static void maximise_work(chooser *c, int number) {
    int64_t best = c->scalars[number];
    double most = work_score(c);
    for (int i = 0; i < c->candidate_count; i++) {
        set(c, number, c->candidates[i]);
        if (is_valid(c) && work_score(c) > most) {
            most = work_score(c);
            best = c->scalars[number];
        }
    }
    c->scalars[number] = best;
}

static bool given_value(const chooser *c, const data_files *files, int number, int64_t *value) {
    const array *x = &c->kernel->arrays[number];
    if (x->data.kind == DATA_FILE && files) {
        *value = data_file_value(&files->files[number], x->type, 0).first;
        return true;
    }
    const double middle =
        x->data.kind == DATA_UNIFORM ? ceil((x->data.low + x->data.high - 1) / 2) : x->data.low;
    *value = interval_cast(x->type, TYPE_F64, interval_real(middle)).first;
    return x->data.kind == DATA_UNIFORM || x->data.kind == DATA_CONSTANT;
}

/* Takes all the given values if they are valid together, else each that is valid in turn. */
static void take_given(chooser *c, const data_files *files, bool together) {
    const int count = c->kernel->array_count;
    int64_t before[count > 0 ? count : 1];
    for (int i = 0; i < count; i++) {
        int64_t value = 0;
        before[i] = c->scalars[i];
        if (array_is_integer_scalar(&c->kernel->arrays[i]) && given_value(c, files, i, &value)) {
            c->scalars[i] = value;
            c->scalars[i] = together || is_valid(c) ? value : before[i];
        }
    }
    if (!is_valid(c)) {
        for (int i = 0; i < count; i++) {
            c->scalars[i] = before[i];
        }
        take_given(c, files, false);
    }
}

bool scalars_choose(const kernel *k, const shape *s, const data_files *files, uint64_t seed,
                    int64_t *scalars) {
    int64_t indices[k->index_count + 1];
    for (int i = 0; i < k->index_count; i++) {
        indices[i] = 0;
    }
    for (int i = 0; i < k->array_count; i++) {
        scalars[i] = 0;
    }
    chooser c = {
        .kernel = k, .values = {s->sizes, scalars, indices}, .shape = s, .scalars = scalars};
    rng random = {seed};
    list_candidates(&c);
    if (seed && find_valid(&c, &random, true)) {
        return true;
    }
    random = (rng){0};
    if (!find_valid(&c, &random, false)) {
        return false;
    }
    for (int i = 0; i < 2 * k->array_count; i++) {
        if (array_is_integer_scalar(&k->arrays[i % k->array_count])) {
            maximise_work(&c, i % k->array_count);
        }
    }
    take_given(&c, files, true);
    return true;
}
