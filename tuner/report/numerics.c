/* A variant's error against the reference's bound, and the hazards of its formulas. */
#include "gen/kernel/complex.h"
#include "tuner/report/study.h"

/* Of the largest value. A wider bound vouches for fewer than two digits. */
static const double LOOSE_BOUND = 0.01;

static void add_error(const array *x, const output_error *e, fact *f) {
    fact_add_text(f, "output", x->name);
    fact_add_text(f, "type", array_type_name(x));
    fact_add_number(f, "compared", e->compared);
    fact_add_number(f, "exact", e->exact);
    fact_add_number(f, "measured", e->measured);
    if (e->measured > 0) {
        fact_add_number(f, "largest_error", e->largest_error);
        fact_add_number(f, "largest_bound", e->largest_bound);
        fact_add_number(f, "largest_value", e->largest_value);
        fact_add_number(f, "relative_error", e->largest_error / e->largest_value);
        fact_add_flag(f, "bound_is_loose", e->largest_bound > LOOSE_BOUND * e->largest_value);
        fact_add_number(f, "mean_share_of_bound", e->mean_share);
        fact_add_number(f, "largest_share_of_bound", e->largest_share);
    }
}

/* `numbers` gives each argument of `k` its place in `arrays`; NULL if those are its own. */
static void add_errors(const kernel *k, const array *arrays, const int *numbers,
                       const findings *found, fact *list) {
    for (int i = 0, output = 0; i < k->array_count && output < found->error_count; i++) {
        if (k->arrays[i].role == ROLE_OUTPUT) {
            add_error(&arrays[numbers ? numbers[i] : i], &found->errors[output++],
                      fact_add_record(list, NULL));
        }
    }
}

/* The library's entry is checked only for the target that it picks here. Any other has its groups
 * checked one by one. */
static void add_measured(const job *j, fact *numerics) {
    const plan *p = j->chosen->plan;
    const findings *whole = &j->findings[p->group_count];
    fact *errors = fact_add_list(numerics, "errors");
    add_errors(j->whole, j->whole->arrays, NULL, whole, errors);
    for (int g = 0; g < p->group_count && !whole->is_known; g++) {
        add_errors(p->groups[g].kernel, p->arrays, p->groups[g].arrays, &j->findings[g], errors);
    }
    fact_add_flag(numerics, "group_by_group",
                  errors->count && !whole->is_known && p->group_count > 1);
    if (errors->count == 0) {
        fact_add_text(numerics, "not_measured",
                      j->emulator ? "under qemu, only small shapes were verified"
                                  : "this machine cannot run the code");
    }
}

void add_numerics(const study *y, fact *variant) {
    const kernel *k = y->job->whole;
    fact *f = fact_add_record(variant, "numerics");
    fact_add_text(f, "accumulate", accumulate_names[k->numerics.accumulate]);
    fact_add_text(f, "multiply", multiply_names[k->numerics.multiply]);
    fact_add_flag(f, "deterministic", k->numerics.deterministic);
    fact_add_positive(f, "longest_sum",
                      y->accesses.has_ranges_from_data ? 0 : y->accesses.longest_sum);
    add_measured(y->job, f);
    fact *hazards = fact_add_list(f, "hazards");
    for (int i = 0; i < k->hazard_count; i++) {
        fact *one = fact_add_record(hazards, NULL);
        fact_add_text(one, "message", k->hazards[i].message);
        add_place(one, k->hazards[i].at);
    }
}
