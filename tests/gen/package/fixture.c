#include "tests/gen/package/fixture.h"

#include "base/file.h"
#include "base/process.h"
#include "gen/spec/spec.h"

#include <stdlib.h>
#include <string.h>

arena *a;
diag d;
static char folder[] = "/tmp/copt package XXXXXX";

void set_up(void) {
    a = arena_create();
    d = diag_new(a);
    unsetenv("COPT_NUM_THREADS");
    cr_assert_not_null(mkdtemp(folder));
}

void tear_down(void) {
    process_result removal;
    process_run(a, (const char *[]){"rm", "-r", folder, NULL}, (bytes){"", 0}, &removal, &d);
    arena_destroy(a);
}

const kernel *parsed(const char *yaml) {
    const spec *s = spec_parse(a, "test.yaml", (bytes){yaml, strlen(yaml)}, NULL, 0, &d);
    cr_assert_not_null(s, "%s", d.error.data);
    return s->kernel;
}

const target *portable(void) {
    return target_portable(a, target_resolve(a, "native", &d)->architecture);
}

static object compiled(const target *t, const char *source, const char *label) {
    object result;
    compile_job job = {.clang = COPT_CLANG, .target = t, .source = source, .label = label};
    cr_assert(compile(a, &job, &result, &d), "%s", d.error.data);
    return result;
}

object group_object(const target *t, const char *extra, const char *body) {
    const char *source = arena_format(
        a,
        "typedef struct { const long *sizes; void *const *arrays; char *scratch;\n"
        "  void (*parallel)(int, long, void (*)(const void *, long, int), const void *);\n"
        "  int threads; } copt_call;\n"
        "#define INTS(number) ((int *)call->arrays[number])\n"
        "%s\nvoid copt_run(const copt_call *call) { %s }\n",
        extra, body);
    return compiled(t, source, "test");
}

variant whole_variant(const kernel *k, const target *t, const char *extra, const char *body) {
    int count = kernel_argument_count(k);
    int *numbers = ARENA_NEW(a, int, count);
    int *slots = ARENA_NEW(a, int, count);
    for (int i = 0; i < count; i++) {
        numbers[i] = i;
        slots[i] = -1;
    }
    group only = {k, numbers};
    plan p = {.array_count = count, .arrays = k->arrays, .slots = slots, .group_count = 1};
    p.groups = arena_copy(a, &only, sizeof only);
    object code = group_object(t, extra, body);
    return (variant){t,
                     shape_rule_general(),
                     arena_copy(a, &p, sizeof p),
                     arena_copy(a, &code, sizeof code),
                     "general",
                     NULL,
                     1};
}

library library_of(const kernel *k, int threads, const variant *variants, int count) {
    variant *copies = arena_copy(a, variants, sizeof(variant) * count);
    for (int i = 0; i < count; i++) {
        copies[i].threads = threads;
    }
    tuned_kernel tuned = {k, count, copies};
    object driver = compiled(variants[count - 1].target, driver_source(a, &tuned), NULL);
    driver.entry = driver_test_entry(a, k, false);
    return (library){k->name,
                     1,
                     arena_copy(a, &tuned, sizeof tuned),
                     arena_copy(a, &driver, sizeof driver),
                     COPT_BUILD_DIR "/lib/copt/runtime",
                     false};
}

void write_file(const char *name, bytes content) {
    file_update file = {arena_format(a, "%s/%s", folder, name), content};
    cr_assert(files_replace(&file, 1, &d), "%s", d.error.data);
}

void write_text(const char *name, const char *content) {
    write_file(name, (bytes){content, strlen(content)});
}

void install(const library *l) {
    bytes archive;
    cr_assert(library_archive(a, l, &archive, &d), "%s", d.error.data);
    write_file(arena_format(a, "lib%s.a", l->name), archive);
    write_text(arena_format(a, "%s.h", l->name), library_header(a, l));
}

const char *shell(const char *command) {
    const char *script = arena_format(a, "cd \"$0\" && CLANG=$1 && %s", command);
    process_result run;
    cr_assert(process_run(a, (const char *[]){"sh", "-c", script, folder, COPT_CLANG, NULL},
                          (bytes){"", 0}, &run, &d));
    cr_assert_eq(run.status, 0, "%s: status %d\n%s", command, run.status,
                 (const char *)run.errors.data);
    return run.output.data;
}
