#include "cli/gen/options.h"

#include "cli/arguments/command.h"
#include "cli/gen/manual.h"
#include "tuner/lock/lock.h"

#include <string.h>

static bool take_another(const argument *given) {
    string_list *list = given->field;
    ARENA_PUSH(given->arena, list->items, list->count, given->value);
    return true;
}

static bool take_targets(const argument *given) {
    string_list *list = given->field;
    for (const char *at = given->value;; at++) {
        size_t length = strcspn(at, ",");
        if (length == 0) {
            return diag_fail(given->diag, FAULT_USAGE, "--target has an empty name in '%s'",
                             given->value);
        }
        ARENA_PUSH(given->arena, list->items, list->count, arena_strndup(given->arena, at, length));
        at += length;
        if (!*at) {
            return true;
        }
    }
}

static bool take_size(const argument *given) {
    generate_request *r = given->field;
    const char *value = given->value;
    size_t length = strcspn(value, "=");
    if (length == 0 || !value[length] || !value[length + 1]) {
        return argument_refuse(given, "SIZE=VALUE");
    }
    size_setting setting = {arena_strndup(given->arena, value, length), value + length + 1, false};
    for (int i = 0; i < r->setting_count; i++) {
        if (strcmp(r->settings[i].name, setting.name) == 0) {
            r->settings[i] = setting;
            return true;
        }
    }
    ARENA_PUSH(given->arena, r->settings, r->setting_count, setting);
    return true;
}

static bool take_threads(const argument *given) {
    return argument_number(given, 1, LOCK_MAX_THREADS, given->field);
}

static bool take_stage(const argument *given) {
    int place = 0;
    bool known = argument_word(given, &place);
    *(emit_stage *)given->field = (emit_stage)(EMIT_PLAN + place);
    return known;
}

static const char *const STAGES[] = {"plan", "c", "opencl", "llvm", "asm", NULL};
static const char *const COMMON_TARGETS[] = {
    "native", "opencl", "x86-64",         "x86-64-v2",   "x86-64-v3",   "x86-64-v4", "apple-m1",
    "znver3", "znver4", "sapphirerapids", "neoverse-n1", "neoverse-v2", NULL};

#define FIELD(member) .field = offsetof(options, member)

static const option OPTIONS[] = {
    {"-o", "DIR", "where to write the library (default: copt-out)", take_text,
     FIELD(request.output_folder)},
    {"--name", "LIB", "the library's name (default: the one kernel's)", take_text,
     FIELD(request.name)},
    {"--target", "T[,T...]", "native (default), CPUs or levels, opencl[:INDEX]", take_targets,
     FIELD(request.targets), COMMON_TARGETS},
    {"--budget", "SECONDS", "for the whole command (default: 30 for each kernel)", take_seconds,
     FIELD(request.budget)},
    {"--threads", "N", "the count to tune for (default: the usable cores)", take_threads,
     FIELD(request.threads)},
    {"--set", "SIZE=VALUE", "replace a size of the specs; may be repeated", take_size,
     FIELD(request)},
    {"--lock", "FILE", "take choices from FILE, tune the rest, write it back", take_text,
     FIELD(request.lock_path)},
    {"--no-tune", NULL, "time nothing: the lock's choices, else first guesses", take_switch,
     FIELD(request.no_tune)},
    {"--strict", NULL, "as --no-tune, but fail if the lock lacks a timed entry", take_switch,
     FIELD(request.strict)},
    {"--explore", NULL, "measure the changes that the report suggests", take_switch,
     FIELD(request.explore)},
    {"--merge", NULL, "take lock files in place of specs, and merge them into --lock", take_switch,
     FIELD(merges)},
    {"--mpi", NULL, "share the tuning among the ranks of mpirun or srun", take_switch,
     FIELD(request.mpi)},
    {"--shared", NULL, "also write libLIB.so", take_switch, FIELD(request.shared)},
    {"--python", NULL, "also write the Python module LIB.py, and libLIB.so", take_switch,
     FIELD(request.python)},
    {"--fortran", NULL, "also write the Fortran module LIB.f90", take_switch,
     FIELD(request.fortran)},
    {"--profile", "FILE", "tune for the shapes that a run recorded in FILE", take_text,
     FIELD(request.profile_path)},
    {"--blas", NULL, "add drop-in gemm and gemv; it needs no SPEC", take_switch,
     FIELD(request.blas)},
    {"--blas-shape", "CALL", "the same, tuned for dgemm:nt:64x48x32; may be repeated", take_another,
     FIELD(request.blas_shapes)},
    {"--templates", "DIR", "add the Lua templates in DIR; may be repeated", take_another,
     FIELD(request.template_folders)},
    {"--depfile", "FILE", "list the library's sources in FILE, for a build tool", take_text,
     FIELD(request.depfile_path)},
    {"--emit", "STAGE", "print plan, c, opencl, llvm or asm and write no files", take_stage,
     FIELD(request.emit), STAGES},
    {0},
};

static const help_entry ENVIRONMENT[] = {
    {"COPT_CACHE_DIR", "the folder where measurements are kept"},
    {"COPT_CLANG", "the clang 19 to compile with"},
    {"COPT_TIMING_LOCK", "the file whose lock lets only one process time at once"},
    {0},
};

static const command PROGRAM = {
    .name = "copt-gen",
    .summary = "Tunes the kernels that the YAML specs describe, and writes one C library.",
    .operands = "SPEC...",
    .options = OPTIONS,
    .environment = ENVIRONMENT,
    .manual = GEN_MANUAL,
};

bool options_parse(arena *a, char *const *arguments, options *result, diag *d) {
    *result = (options){.request = {.output_folder = "copt-out", .budget = -1}};
    command_line line;
    if (!command_parse(a, &PROGRAM, arguments, result, &line, d)) {
        return false;
    }
    result->reply = line.reply;
    result->request.specs = (string_list){line.operand_count, line.operands};
    return line.operand_count > 0 || result->request.blas ||
           result->request.blas_shapes.count > 0 || line.reply ||
           diag_fail(d, FAULT_USAGE, "no %s was given; see copt-gen --help",
                     result->merges ? "lock" : "spec");
}
