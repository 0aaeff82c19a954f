#include "base/random.h"
#include "tests/gen/check/formulas.h"

#include <criterion/criterion.h>

static bool count_guard(const expr *e, void *context) {
    *(int *)context += e->op == OP_LOAD && e->outside;
    return true;
}

/* `checks` lists the range requirements, each followed by ';'. */
static void expect_bounds(const char *statements, const char *checks, int guarded_reads) {
    arena *a = arena_create();
    const kernel *k = kernel_from(a, formula_spec(a, statements));
    text found = text_new(a);
    for (int i = 0; i < k->requirement_count; i++) {
        if (k->requirements[i].refusal == REFUSE_RANGE) {
            expr_print(k, k->requirements[i].holds, &found);
            text_add(&found, ";");
        }
    }
    int guards = 0;
    for (int i = 0; i < k->statement_count; i++) {
        expr_walk(k->statements[i].value, count_guard, &guards);
    }
    cr_expect_str_eq(found.data, checks, "%s: %s", statements, found.data);
    cr_expect_eq(guards, guarded_reads, "%s: %d guards", statements, guards);
    arena_destroy(a);
}

Test(bounds, what_is_proved_costs_nothing) {
    expect_bounds("y[i] = x[i - 1] + x[i + 1] for i in 1..N - 1", "", 0);
    expect_bounds("y[i] = x[N - 1 - i] + x[(i + 1) % N] + x[i // 2] + x[i - i % 4]", "", 0);
    expect_bounds("y[i] = x[min(i + 1, N - 1)] + x[where(i > 0, i - 1, i)]", "", 0);
    expect_bounds("y[i] = sum(x[i - j] + x[i - 1] for j in 0..i)", "", 0);
    expect_bounds("y[i] = sum(x[j] for j in max(0, i - S)..min(N, i + S + 1))", "", 0);
    expect_bounds("y[i] = sum(c[j] + z[M - 1 - j] for j)", "", 0);
}

Test(bounds, only_the_strongest_requirement_stays) {
    expect_bounds("y[i] = w[i + 1] + w[i + 2] + w[i] + w[i + 2]", "M >= N + 2 or N <= 0;", 0);
    expect_bounds("y[t] = 1 for t in pos..pos + 1", "i64(pos) >= 0;N > i64(pos);", 0);
    expect_bounds("j[i] = i + 1 for i in 0..N; y[i] = w[j[i]]", "M > N or N <= 0;", 0);
}

Test(bounds, an_access_that_always_strays_is_an_error) {
    expect_error("y[i] = x[i + 1]", "5:10: error: x[i + 1] reads past the end of x");
    expect_error("y[i] = A[i, i - 1]", "5:15: error: A[i, i - 1] reads before the start of A");
    expect_error("y[i] = 0 for i in 0..N + 1", "y[i] writes past the end of y");
    expect_error("t[i] = x[i] for i in 1..N; y[i] = t[i]", "before the start of t");
    expect_error("y[i] = where(i > 0, x[i - 2], 0)", "reads before the start of x");
    expect_warning("t[i, j] = A[i, j] for j in 0..i + 1; y[i] = sum(t[i, j] for j)",
                   "unless N <= 1");
}

Test(bounds, boundary_words_guard_only_what_may_leave) {
    expect_bounds("y[i] = z[i - 1]", "", 1);
    expect_bounds("y[i] = c[i - 1]", "N <= 0 or M > 0;", 1);
    expect_bounds("y[i] = z[k[i]]", "", 1);
}

Test(bounds, a_branch_is_guarded_and_its_chosen_side_checked) {
    expect_bounds("y[i] = where(i > 0 and i < N - 1, x[i - 1] + x[i + 1], x[i])", "", 2);
    expect_bounds("y[i] = where(not (i < 1 or i > M), w[i - 1], 0)", "", 1);
    expect_bounds("y[i] = where(i > 0, w[i - 1], 0)", "M + 1 >= N;", 1);
    expect_bounds("y[i] = where(flag[i], x[i + 1], 0)", "", 1);
    expect_bounds("y[i] = where(k[i] >= 0, w[k[i]], 0)", "", 1);
}

Test(bounds, integer_arrays_are_the_callers_promise) {
    expect_bounds("y[i] = sum(w[p] * x[col[p]] for p in row[i]..row[i + 1])", "", 0);
    expect_bounds("y[i] = w[k[i]]", "N <= 0 or M > 0;", 0);
}

Test(bounds, what_nobody_promised_is_guarded) {
    expect_bounds("best = argmax(w[j] for j); y[i] = w[best]", "", 1);
    expect_bounds("y[i] = w[i32(x[i])]", "", 1);
    expect_bounds("y[i] = w[clip(i32(i * 0.5), 0, M - 1)]", "N <= 0 or M > 0;", 0);
    expect_warning("y[i] = w[i32(i * 0.5)]", "each read is checked");
    expect_bounds("y[i] = sum(w[i * N - i * (i + 1) // 2 + j] for j in i..N)", "", 1);
    expect_error("y[i] = 0 for i in 0..i32(sqrt(N))", "cannot tell whether y[i] stays inside");
}

Test(bounds, a_call_that_would_wrap_a_subscript_or_range_is_refused) {
    static const char *const formulas[] = {"y[i] = x[min(i + S, N - 1)]",
                                           "y[i] = sum(x[j] for j in i + S..N)"};
    arena *a = arena_create();
    for (int i = 0; i < COUNT_OF(formulas); i++) {
        const kernel *k = kernel_from(a, formula_spec(a, formulas[i]));
        cr_expect_null(kernel_refusal(k, &(shape){{4, 4, 1000}}, NULL));
        cr_expect_not_null(kernel_refusal(k, &(shape){{4, 4, INT64_MAX}}, NULL));
    }
    arena_destroy(a);
}

/* Random subscripts and ranges, against a visit to every point. */

static const char *pick(rng *r, const char *const *choices, int count) {
    return choices[rng_below(r, count)];
}

static const char *random_subscript(arena *a, rng *r, int depth, bool affine, bool inner) {
    static const char *const leaves[] = {"j", "j", "i", "i", "N", "S", "pos", "1", "2", "3"};
    static const char *const forms[][3] = {
        {"(", " + ", ")"}, {"(", " - ", ")"},  {"min(", ", ", ")"},  {"max(", ", ", ")"},
        {"(", " * ", ")"}, {"(", " // ", ")"}, {"(", " % ", ")"},    {"(", " & ", ")"},
        {"(", " ^ ", ")"}, {"(", " >> ", ")"}, {"abs(", " - ", ")"}, {"where(i < 2, ", ", ", ")"},
    };
    if (depth == 0 || rng_below(r, 5) == 0) {
        return inner ? pick(r, leaves, COUNT_OF(leaves))
                     : pick(r, leaves + 2, COUNT_OF(leaves) - 2);
    }
    const char *const *form = forms[rng_below(r, affine ? 2 : COUNT_OF(forms))];
    const char *left = random_subscript(a, r, depth - 1, affine, inner);
    const char *right = random_subscript(a, r, depth - 1, affine, inner);
    return arena_format(a, "%s%s%s%s%s", form[0], left, form[1], right, form[2]);
}

static int64_t value_of(const expr *e, const bindings *values) {
    int64_t result = 0;
    cr_assert(expr_evaluate(e, values, &result));
    return result;
}

/* Whether y[i] = sum(w[...] for j in ...) reads outside w. */
static bool strays(const kernel *k, const shape *s, const int64_t *scalars) {
    const expr *total = k->statements[0].value;
    int64_t indices[2];
    bindings values = {s->sizes, scalars, indices};
    for (indices[0] = 0; indices[0] < s->sizes[0]; indices[0]++) {
        int64_t end = value_of(total->loops[0].end, &values);
        for (indices[1] = value_of(total->loops[0].start, &values); indices[1] < end;
             indices[1]++) {
            int64_t place = value_of(total->args[0]->args[0], &values);
            if (place < 0 || place >= s->sizes[1]) {
                return true;
            }
        }
    }
    return false;
}

/* Gives how many of the calls tried were accepted with no guard. */
static int compare_with_every_point(rng *r, bool affine) {
    arena *a = arena_create();
    const char *subscript = random_subscript(a, r, 3, affine, true);
    const char *start = rng_below(r, 2) ? "0" : random_subscript(a, r, 1, affine, false);
    const char *formula = arena_format(a, "y[i] = sum(w[%s] for j in %s..%s)", subscript, start,
                                       random_subscript(a, r, 1, affine, false));
    const char *yaml = formula_spec(a, formula);
    const kernel *k = spec_diagnosis(a, yaml).fault == FAULT_NONE ? kernel_from(a, yaml) : NULL;
    int accepted = 0;
    for (int call = 0; k && !k->statements[0].value->args[0]->outside && call < 60; call++) {
        shape s = {{rng_below(r, 6), rng_below(r, 14), rng_below(r, 5)}};
        int64_t scalars[16] = {[5] = rng_below(r, 8) - 3};
        bool refused = kernel_refusal(k, &s, scalars) != NULL;
        bool stray = strays(k, &s, scalars);
        cr_assert(refused || !stray, "%s strays at %s", formula, shape_text(a, k, &s));
        cr_assert(!affine || !refused || stray, "%s is refused at %s", formula,
                  shape_text(a, k, &s));
        accepted += !refused;
    }
    arena_destroy(a);
    return accepted;
}

Test(bounds, no_accepted_call_strays) {
    rng r = {1};
    int accepted = 0;
    for (int i = 0; i < 300; i++) {
        accepted += compare_with_every_point(&r, false);
    }
    cr_assert_gt(accepted, 4000);
}

Test(bounds, sums_of_indices_are_refused_only_if_they_stray) {
    rng r = {2};
    int accepted = 0;
    for (int i = 0; i < 300; i++) {
        accepted += compare_with_every_point(&r, true);
    }
    cr_assert_gt(accepted, 4000);
}
