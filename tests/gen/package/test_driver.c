#include "base/random.h"
#include "gen/compile/loader.h"
#include "runtime/runtime.h"
#include "tests/gen/package/fixture.h"

#include <string.h>

static image *loaded;

static void unload(void) {
    image_unload(loaded);
    tear_down();
}

TestSuite(driver, .init = set_up, .fini = unload);

typedef int (*test_entry)(const copt_call *call);

static test_entry load(const kernel *k, int threads, const variant *variants, int count) {
    library l = library_of(k, threads, variants, count);
    object *objects = NULL;
    int object_count = 0;
    ARENA_PUSH(a, objects, object_count, l.drivers[0]);
    for (int i = 0; i < count; i++) {
        for (int g = 0; g < variants[i].plan->group_count; g++) {
            ARENA_PUSH(a, objects, object_count, variants[i].objects[g]);
        }
    }
    image_unload(loaded);
    loaded = image_load(objects, object_count, copt_runtime_symbol, &d);
    cr_assert_not_null(loaded, "%s", d.error.data);
    test_entry entry = (test_entry)image_find(loaded, l.drivers[0].entry, &d);
    cr_assert_not_null(entry, "%s", d.error.data);
    return entry;
}

#define SIZES(...)                                                                                 \
    .sizes = (const int64_t[]) {                                                                   \
        __VA_ARGS__                                                                                \
    }
#define ARRAYS(...)                                                                                \
    .arrays = (void *const[]) {                                                                    \
        __VA_ARGS__                                                                                \
    }

static const char copy_spec[] = "name: copy\nsizes: {N: any}\ninputs:\n  x: i32[N] align(64)\n"
                                "outputs:\n  y: i32[N]\ncompute: y[i] = x[i]\n";
static _Alignas(64) int input[5000] = {1, 2, 3};

static variant marker(const kernel *k, int mark, int64_t low, int64_t high) {
    variant v = whole_variant(k, portable(), "", arena_format(a, "INTS(1)[0] = %d;", mark));
    v.rule.low.sizes[0] = low;
    v.rule.high.sizes[0] = high;
    return v;
}

Test(driver, the_first_variant_that_fits_the_sizes_and_the_cpu_runs) {
    const kernel *k = parsed(copy_spec);
    variant variants[] = {marker(k, 1, 4, 4), marker(k, 2, 4, 4), marker(k, 3, 2, 8),
                          marker(k, 4, 0, INT64_MAX)};
    target impossible = *portable();
    impossible.features = UINT64_C(1) << 47;
    variants[0].target = &impossible;
    variants[1].description = "a \"quote\", \\ ?\?/ %s é1\n";
    test_entry entry = load(k, 1, variants, COUNT_OF(variants));
    static const int marks[] = {0, 4, 3, 3, 2, 3, 3, 3, 3, 4};
    for (int n = 0; n < COUNT_OF(marks); n++) {
        int mark = 0;
        cr_expect_eq(entry(&(copt_call){SIZES(n), ARRAYS(input, &mark)}), 0);
        cr_expect_eq(mark, marks[n], "N=%d", n);
    }
    const char *(*describe)(int64_t) =
        (const char *(*)(int64_t))image_find(loaded, "copy_variant", &d);
    cr_expect_str_eq(describe(4), variants[1].description);
    cr_expect_str_eq(describe(100), "general");
    cr_expect_eq(strncmp(describe(-1), "refused: ", 9), 0);
}

Test(driver, a_refused_call_gives_its_cause_and_writes_nothing) {
    const kernel *k = parsed("name: corner\nsizes: {M: any, N: any, L: any}\n"
                             "inputs:\n  x: i32[M] align(64)\n  at: i32\n"
                             "outputs:\n  y: i32[M, N] strides(L, 1)\n"
                             "compute: y[i, j] = x[at]\n");
    variant only = whole_variant(k, portable(), "", "INTS(2)[0] = *INTS(1);");
    test_entry entry = load(k, 1, &only, 1);
    int y = -1;
    const struct {
        shape sizes;
        int *x;
        int at, status;
    } cases[] = {
        {{{-1, 2, 2}}, input, 0, COPT_ERROR_SIZE},
        {{{1L << 31, 1L << 31, 1L << 31}}, input, 0, COPT_ERROR_SIZE},
        {{{2, 3, 2}}, input, 0, COPT_ERROR_OVERLAP},
        {{{2, 3, 3}}, input, 2, COPT_ERROR_RANGE},
        {{{2, 3, 3}}, NULL, 0, COPT_ERROR_POINTER},
        {{{2, 3, 3}}, input + 1, 0, COPT_ERROR_POINTER},
        {{{2, 0, 3}}, NULL, 0, 0},
        {{{2, 3, 3}}, input, 1, 0},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_eq(y, -1, "before case %d", i);
        copt_call call = {.sizes = cases[i].sizes.sizes,
                          ARRAYS(cases[i].x, (void *)&cases[i].at, &y)};
        cr_expect_eq(entry(&call), cases[i].status, "case %d", i);
    }
    cr_expect_eq(y, 1);
}

Test(driver, only_a_threaded_group_gets_threads) {
    const kernel *k = parsed(copy_spec);
    const char *body = "INTS(1)[0] = call->threads;";
    variant variants[] = {whole_variant(k, portable(), "", "INTS(1)[0] = -call->threads;"),
                          whole_variant(k, portable(), "const int copt_threaded = 1;", body)};
    variants[0].rule.high.sizes[0] = 1;
    test_entry entry = load(k, 1, variants, 2);
    int threads[3];
    entry(&(copt_call){SIZES(2), ARRAYS(input, &threads[0])});
    copt_set_threads(5);
    entry(&(copt_call){SIZES(2), ARRAYS(input, &threads[1])});
    entry(&(copt_call){SIZES(1), ARRAYS(input, &threads[2])});
    cr_expect_arr_eq(threads, ((int[]){1, 5, -1}), sizeof threads);
}

/* x -> t -> u -> y, each step adding 1 by way of its own scratch, which it then spoils. */
static variant chain(const kernel *k) {
    static const int slots[] = {-1, -1, 0, 1};
    static const int routes[3][2] = {{0, 2}, {2, 3}, {3, 1}};
    object step = group_object(
        portable(), "long copt_scratch(const copt_call *call) { return 4 * call->sizes[0]; }",
        "int *own = (int *)call->scratch; long n = call->sizes[0];\n"
        "for (long i = 0; i < n; i++) own[i] = INTS(0)[i] + 1 + (long)own % 64;\n"
        "for (long i = 0; i < n; i++) INTS(1)[n - 1 - i] = own[n - 1 - i] + INTS(0)[0];\n"
        "for (long i = 0; i < n; i++) own[i] = -99;");
    array arrays[] = {k->arrays[0], k->arrays[1], k->arrays[1], k->arrays[1]};
    arrays[2].role = arrays[3].role = ROLE_TEMPORARY;
    group groups[] = {{k, routes[0]}, {k, routes[1]}, {k, routes[2]}};
    plan p = {"stored", 4, arena_copy(a, arrays, sizeof arrays), slots,
              2,        3, arena_copy(a, groups, sizeof groups)};
    object steps[] = {step, step, step};
    return (variant){portable(),
                     shape_rule_general(),
                     arena_copy(a, &p, sizeof p),
                     arena_copy(a, steps, sizeof steps),
                     "chain",
                     NULL,
                     1};
}

Test(driver, temporaries_and_groups_get_separate_scratch) {
    const kernel *k = parsed(copy_spec);
    variant only = chain(k);
    test_entry entry = load(k, 1, &only, 1);
    int y[COUNT_OF(input)] = {0};
    cr_expect_eq(entry(&(copt_call){SIZES(1L << 60), ARRAYS(input, y)}), COPT_ERROR_MEMORY);
    cr_expect_eq(entry(&(copt_call){SIZES(1L << 55), ARRAYS(input, y)}), COPT_ERROR_MEMORY);
    cr_expect_eq(y[0], 0);
    static const int lengths[] = {17, COUNT_OF(input)}; /* on the stack, and from the runtime */
    for (int n = 0; n < COUNT_OF(lengths); n++) {
        cr_assert_eq(entry(&(copt_call){SIZES(lengths[n]), ARRAYS(input, y)}), 0);
        for (int i = 0; i < lengths[n]; i++) {
            cr_assert_eq(y[i], input[i] + 2 + 4 + 8);
        }
    }
}

static const expr *random_value(rng *r, value_type type, int depth) {
    static const op operations[] = {OP_NEG, OP_ADD,    OP_SUB,   OP_MUL,   OP_FLOORDIV, OP_MOD,
                                    OP_POW, OP_MIN,    OP_MAX,   OP_ABS,   OP_SIGN,     OP_SHL,
                                    OP_SHR, OP_BITAND, OP_BITOR, OP_BITXOR};
    if (depth == 0) {
        return expr_convert(a, rng_below(r, 2) ? OP_CAST : OP_BITCAST, type,
                            expr_size(a, (int)rng_below(r, 2)));
    }
    const expr *x = random_value(r, type, depth - 1);
    const expr *y = random_value(r, type, depth - 1);
    x = rng_below(r, 3) ? x : expr_unary(a, OP_NEG, x);
    y = rng_below(r, 3) ? y : expr_binary(a, OP_BITXOR, y, expr_integer(a, type, -1));
    op o = operations[rng_below(r, COUNT_OF(operations))];
    return op_table[o].arity == 1 ? expr_unary(a, o, x) : expr_binary(a, o, x, y);
}

enum { FORMULAS = 80, PRIME = 251 };

/* Size 2 picks a formula, and size 3 must be its value modulo a prime. */
static const expr *formula_check(rng *r, int number) {
    static const value_type types[] = {TYPE_I64, TYPE_I64, TYPE_U64, TYPE_I32, TYPE_U32};
    const expr *value = random_value(r, types[number % COUNT_OF(types)], 2);
    value = expr_convert(a, number % 2 ? OP_CAST : OP_BITCAST, TYPE_I64, value);
    value = expr_binary(a, OP_MOD, value, expr_i64(a, PRIME));
    return expr_binary(a, OP_OR, expr_binary(a, OP_NE, expr_size(a, 2), expr_i64(a, number)),
                       expr_binary(a, OP_EQ, value, expr_size(a, 3)));
}

Test(driver, size_arithmetic_agrees_with_the_evaluator) {
    kernel k = *parsed("name: sizes\nsizes: {P: any, Q: any, F: any, V: any}\n"
                       "outputs: {y: i32}\ncompute: y = 0\n");
    rng r = {1};
    k.requirement_count = FORMULAS;
    k.requirements = ARENA_NEW(a, requirement, FORMULAS);
    for (int i = 0; i < FORMULAS; i++) {
        k.requirements[i] = (requirement){.holds = formula_check(&r, i), .message = ""};
    }
    variant only = whole_variant(&k, portable(), "", "");
    test_entry entry = load(&k, 1, &only, 1);
    static const int64_t edges[] = {0, 1, 2, 7, 63, 1L << 31, 1L << 32, INT64_MAX};
    int y;
    for (int i = 0; i < FORMULAS * 64; i++) {
        shape s = {{edges[i % 8], edges[i / 8 % 8], i / 64}};
        const expr *value = k.requirements[i / 64].holds->args[1]->args[0];
        bool fits = expr_evaluate(value, &(bindings){.sizes = s.sizes}, &s.sizes[3]);
        cr_assert_eq(entry(&(copt_call){.sizes = s.sizes, ARRAYS(&y)}) == 0, fits, "case %d", i);
    }
}
