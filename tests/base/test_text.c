#include "base/random.h"
#include "base/text.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static arena *a;

static void open_arena(void) {
    a = arena_create();
}

static void close_arena(void) {
    arena_destroy(a);
}

TestSuite(text, .init = open_arena, .fini = close_arena);

static const char *decimal(double value) {
    text t = text_new(a);
    text_add_real(&t, value);
    return t.data;
}

Test(text, may_be_appended_to_itself) {
    text t = text_new(a);
    text_add(&t, "ab");
    for (int i = 0; i < 10; i++) {
        text_format(&t, "%s", t.data);
    }
    cr_assert_eq(t.size, 2048);
    cr_assert_eq(strspn(t.data, "ab"), 2048);
}

Test(text, reals_are_written_short) {
    cr_assert_str_eq(decimal(0.1), "0.1");
    cr_assert_str_eq(decimal(100), "100");
    cr_assert_str_eq(decimal(-0.0), "-0");
    cr_assert_str_eq(decimal(1e30), "1e+30");
    cr_assert_str_eq(decimal(5e-324), "5e-324");
    cr_assert_str_eq(decimal(-INFINITY), "-inf");
    cr_assert_str_eq(decimal(-NAN), "nan");
}

Test(text, reals_read_back_exactly) {
    rng random = {1};
    for (int i = 0; i < 1000; i++) {
        double value = ldexp(rng_unit(&random), (int)rng_below(&random, 2080) - 1060), read = 0;
        cr_assert(parse_real(decimal(value), &read) && read == value, "%a", value);
    }
}

Test(text, only_one_whole_number_in_range_parses) {
    int64_t integer = 0;
    double real = 0;
    cr_assert(parse_integer("-9223372036854775808", &integer) && integer == INT64_MIN);
    cr_assert(parse_integer("010", &integer) && integer == 10);
    cr_assert_not(parse_integer("9223372036854775808", &integer));
    cr_assert_not(parse_integer("1.0", &integer));
    const char *faulty[] = {"", " 1", "1 ", "1,5", "-", "1e999", "nan"};
    for (int i = 0; i < COUNT_OF(faulty); i++) {
        cr_assert_not(parse_integer(faulty[i], &integer), "'%s'", faulty[i]);
        cr_assert_not(parse_real(faulty[i], &real), "'%s'", faulty[i]);
    }
}

Test(text, a_misspelling_finds_its_name_and_a_stranger_none) {
    const char *names[] = {"inputs", "outputs", "compute", "y", "X", "sum"};
    cr_assert_str_eq(nearest_name("ouputs", names, COUNT_OF(names)), "outputs");
    cr_assert_str_eq(nearest_name("smu", names, COUNT_OF(names)), "sum");
    cr_assert_str_eq(nearest_name("COMPUTE", names, COUNT_OF(names)), "compute");
    cr_assert_str_eq(nearest_name("x", names, COUNT_OF(names)), "X");
    cr_assert_null(nearest_name("q", names, COUNT_OF(names)));
    cr_assert_null(nearest_name("banana", names, COUNT_OF(names)));
    cr_assert_null(nearest_name(arena_format(a, "%0500d", 0), names, COUNT_OF(names)));
}
