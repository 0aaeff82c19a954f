#include "gen/compile/loader.h"
#include "tests/gen/compile/fixture.h"

#include <criterion/criterion.h>
#include <string.h>

static int twice(int x) {
    return 2 * x;
}

static const void *resolve(const char *name) {
    return strcmp(name, "twice") == 0 ? (const void *)twice : NULL;
}

static object driver(arena *a, const char *source, diag *d) {
    compile_job job = {COPT_CLANG, target_resolve(a, "native", d), source, NULL, STAGE_OBJECT};
    object result;
    cr_assert(compile(a, &job, &result, d), "%s", d->error.data);
    return result;
}

Test(loader, links_hidden_symbols_of_objects_and_of_this_program) {
    arena *a = arena_create();
    diag d = diag_new(a);
    object objects[3];
    cr_assert(compile_for(a, "native",
                          "static const int primes[] = {2, 3, 5, 7};\n"
                          "int copt_run(int (*f)(int), int n) { int copy[4];\n"
                          "__builtin_memcpy(copy, primes, 4 * n); return f(copy[n - 1]); }",
                          STAGE_OBJECT, &objects[1], &d));
    objects[2] = objects[1];
    objects[0] = driver(a,
                        arena_format(a,
                                     "#pragma GCC visibility push(hidden)\n"
                                     "int twice(int), %s(int (*)(int), int), calls;\n"
                                     "static int relay(int n) { return twice(n); }\n"
                                     "int outer(int n) { return %s(relay, n) + calls++; }",
                                     objects[1].entry, objects[1].entry),
                        &d);
    image *loaded = image_load(objects, 3, resolve, &d);
    cr_assert(loaded, "%s", d.error.data);
    int (*outer)(int) = (int (*)(int))image_find(loaded, "outer", &d);
    cr_assert(outer, "%s", d.error.data);
    cr_expect_eq(outer(3), 10);
    cr_expect_eq(outer(4), 15);
    image_unload(loaded);
    arena_destroy(a);
}

Test(loader, names_a_missing_symbol) {
    arena *a = arena_create();
    diag d = diag_new(a);
    object o = driver(a, "void nowhere(void); void outer(void) { nowhere(); }", &d);
    image *loaded = image_load(&o, 1, NULL, &d);
    cr_assert(loaded);
    cr_expect(!image_find(loaded, "outer", &d));
    cr_expect(strstr(d.error.data, "nowhere"), "%s", d.error.data);
    image_unload(loaded);
    arena_destroy(a);
}

Test(loader, refuses_what_is_no_object) {
    arena *a = arena_create();
    diag d = diag_new(a);
    object o = {.code = {"not an object", 13}};
    cr_expect_null(image_load(&o, 1, NULL, &d));
    cr_expect_eq(d.fault, FAULT_INTERNAL);
    arena_destroy(a);
}
