#include "gen/package/entry.h"

#include "gen/package/signature.h"

#include <inttypes.h>
#include <stdlib.h>

/* runtime/profile.h's signature, and the start of its table. Until the first call the setting is
 * one that is always on, so a single test covers both that call and counting. */
static const char prelude[] =
    "\ntypedef struct { uint64_t key; const char *names; int size_count; } copt_signature;\n"
    "extern const struct {\n"
    "    uint64_t size;\n"
    "    const int *(*setting)(void);\n"
    "    int64_t (*now)(void);\n"
    "    void (*count)(const copt_signature *, const int64_t *sizes, int64_t start);\n"
    "} copt_profiler;\n"
    "static const int copt_not_yet_called = 1;\n"
    "static const int *copt_counting = &copt_not_yet_called;\n"
    "#define COUNTING __atomic_load_n(&copt_counting, __ATOMIC_ACQUIRE)\n";

static text quoted_names(arena *a, const kernel *k) {
    text names = text_new(a);
    text_format(&names, "\"%s\"", k->name);
    for (int i = 0; i < k->size_count; i++) {
        text_format(&names, " \"\\0%s\"", k->size_names[i]);
    }
    return names;
}

uint64_t entry_counter_key(arena *a, const kernel *k) {
    digest names = digest_of_string(quoted_names(a, k).data);
    return strtoull(arena_strndup(a, names.hex, 16), NULL, 16);
}

static void write_signature(const kernel *k, text *out) {
    text_format(out, "static const copt_signature copt_kernel = {0x%016" PRIx64 "ULL, %s, %d};\n",
                entry_counter_key(out->arena, k), quoted_names(out->arena, k).data, k->size_count);
}

void entry_write(const kernel *k, text *out) {
    arena *a = out->arena;
    list_form form = {.style = NAMES_DRIVER};
    const char *declared = parameter_list(a, k, form);
    form.as_call = true;
    const char *passed = parameter_list(a, k, form);
    form.sizes_only = true;
    const char *sizes = k->size_count ? parameter_list(a, k, form) : "0";
    text_add(out, prelude);
    write_signature(k, out);
    text_format(out, "static int copt_counted(%s) __asm__(\"copt_%s_counted\");\n", declared,
                k->name);
    text_format(
        out,
        "__attribute__((noinline, cold)) static int copt_counted(%s) {\n"
        "    if (COUNTING == &copt_not_yet_called) {\n"
        "        __atomic_store_n(&copt_known_features, copt_survey(), __ATOMIC_RELAXED);\n"
        "        __atomic_store_n(&copt_counting, copt_profiler.setting(), __ATOMIC_RELEASE);\n"
        "    }\n"
        "    const int64_t start = PEEK(COUNTING) ? copt_profiler.now() : -1;\n"
        "    const int status = copt_dispatch(%s);\n"
        "    if (start >= 0 && status == 0)\n"
        "        copt_profiler.count(&copt_kernel, (const int64_t[]){%s}, start);\n"
        "    return status;\n}\n",
        declared, passed, sizes);
    text_format(out,
                "int copt_entry(%s) __asm__(\"%s\");\n"
                "__attribute__((noinline)) int copt_entry(%s) {\n"
                "    if (RARELY(PEEK(COUNTING))) return copt_counted(%s);\n"
                "    return copt_dispatch(%s);\n}\n",
                declared, k->name, declared, passed, passed);
}
