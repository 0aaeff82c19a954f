#include "tuner/emulate/emulator.h"

#include "base/file.h"
#include "base/process.h"
#include "runtime/cpu.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* What `-cpu max` runs, from a version of qemu on: 702 is 7.2. */
static const struct {
    int version;
    uint64_t features;
} emulated[] = {
    {0, COPT_CPU_LEVEL_2},
    {400, COPT_CPU_DOTPROD | COPT_CPU_FULLFP16},
    {601, COPT_CPU_BF16 | COPT_CPU_I8MM},
    {702, COPT_CPU_LEVEL_3},
};

/* What follows `word` in the program's version text, or NULL. */
static const char *ask_version(arena *a, const char *program, const char *word) {
    diag missing = diag_new(a);
    process_result run;
    bool ran = process_run(a, (const char *const[]){program, "--version", NULL}, (bytes){"", 0},
                           &run, &missing);
    const char *found = ran && run.status == 0 ? strstr(run.output.data, word) : NULL;
    return found ? found + strlen(word) : NULL;
}

static uint64_t emulated_features(const char *version) {
    char *rest = NULL;
    long number = 100 * strtol(version, &rest, 10);
    number += *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    uint64_t features = 0;
    for (int i = 0; i < COUNT_OF(emulated); i++) {
        features |= number >= emulated[i].version ? emulated[i].features : 0;
    }
    return features;
}

/* A bundle has lld beside its clang, as `ld`. */
static const char *find_linker(arena *a, const char *clang) {
    char real[PATH_MAX];
    const char *folder = realpath(clang, real) ? path_directory(a, real) : "/usr/bin";
    const char *const names[] = {arena_format(a, "%s/ld.lld", folder), "ld.lld-19", "ld.lld",
                                 arena_format(a, "%s/ld", folder)};
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (ask_version(a, names[i], "LLD")) {
            return names[i];
        }
    }
    return NULL;
}

const emulator *emulator_find(arena *a, const target *t, const char *clang,
                              const char *runtime_folder, const char **why_not) {
    const char *architecture_name = arena_strndup(a, t->triple, strcspn(t->triple, "-"));
    emulator found = {.qemu = arena_format(a, "qemu-%s", architecture_name),
                      .guest = arena_format(a, "%s/%s/guest.o", runtime_folder, architecture_name),
                      .features = t->features};
    const char *version = ask_version(a, found.qemu, "version ");
    if (!version) {
        *why_not = arena_format(a, "%s is not installed (Debian: qemu-user)", found.qemu);
    } else if (t->features & ~emulated_features(version)) {
        *why_not = arena_format(a, "%s lacks its instructions", found.qemu);
    } else if (!file_exists(found.guest)) {
        *why_not = arena_format(a, "%s is missing", found.guest);
    } else if (!(found.linker = find_linker(a, clang))) {
        *why_not = "lld is not installed (Debian: lld-19)";
    }
    return found.linker ? arena_copy(a, &found, sizeof found) : NULL;
}
