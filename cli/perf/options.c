#include "cli/perf/options.h"

#include "runtime/runtime.h"

#include <math.h>
#include <string.h>

static bool take_kernel(const argument *given) {
    selection *s = given->field;
    ARENA_PUSH(given->arena, s->kernels, s->kernel_count, given->value);
    return true;
}

static bool take_size(const argument *given) {
    selection *s = given->field;
    char *rest = arena_strdup(given->arena, given->value);
    size_choice choice = {strsep(&rest, "="), 0};
    if (!*choice.name || !rest || !parse_integer(rest, &choice.value) || choice.value < 0) {
        return argument_refuse(given, "a size and a whole number, as in M=64");
    }
    ARENA_PUSH(given->arena, s->sizes, s->size_count, choice);
    return true;
}

static bool take_threads(const argument *given) {
    return argument_number(given, 1, COPT_MAX_THREADS, given->field);
}

static bool take_format(const argument *given) {
    int place = 0;
    bool known = argument_word(given, &place);
    *(output_format *)given->field = (output_format)place;
    return known;
}

static bool take_amount(const argument *given) {
    double *amount = given->field;
    return (parse_real(given->value, amount) && isfinite(*amount) && *amount >= 0) ||
           argument_refuse(given, "a number from 0 up");
}

static const char *const MACHINE_FORMATS[] = {"table", "json", NULL};
static const char *const FORMATS[] = {"table", "json", "csv", NULL};
static const char *const RUN_FORMATS[] = {"table", "json", "csv", "budget", NULL};

#define FIELD(name) offsetof(options, name)
#define FORMAT_ROW(help, words) {"--format", "FORMAT", help, take_format, FIELD(format), words}
#define KERNEL_ROW                                                                                 \
    {"--kernel", "NAME", "only this kernel; may be repeated", take_kernel, FIELD(wanted), NULL}
#define MEASURING_ROWS                                                                             \
    KERNEL_ROW,                                                                                    \
        {"--set", "SIZE=VALUE", "a run-time size to measure at", take_size, FIELD(wanted), NULL},  \
        {"--threads",           "N", "threads (default: as the library chooses)", take_threads,    \
         FIELD(wanted.threads), NULL},                                                             \
        {"--cold", NULL, "empty the caches before each call", take_switch, FIELD(wanted.is_cold),  \
         NULL},                                                                                    \
    {                                                                                              \
        "--seconds", "SECONDS", "time for each shape (default: 1)", take_seconds, FIELD(seconds),  \
            NULL                                                                                   \
    }

static const option MACHINE_OPTIONS[] = {
    {"--threads", "N", "threads to measure beside one (default: all cores)", take_threads,
     FIELD(wanted.threads), NULL},
    FORMAT_ROW("table (the default) or json", MACHINE_FORMATS),
    {0},
};

static const option RUN_OPTIONS[] = {
    MEASURING_ROWS,
    FORMAT_ROW("table (the default), json, csv or budget", RUN_FORMATS),
    {0},
};

static const option COMPARE_OPTIONS[] = {
    MEASURING_ROWS,
    {"--threshold", "PERCENT", "the slow-down that passes (default: 5)", take_amount,
     FIELD(threshold), NULL},
    FORMAT_ROW("table (the default), json or csv", FORMATS),
    {0},
};

static const option CACHE_OPTIONS[] = {
    KERNEL_ROW,
    {"--older-than", "DAYS", "only what is this old; 0 is everything", take_amount, FIELD(days),
     NULL},
    FORMAT_ROW("table, json or csv (default: table; json for export)", FORMATS),
    {0},
};

static const command COMMANDS[] = {
    {.name = "machine",
     .summary = "Show this machine's cores, caches and devices, and measure their speed.",
     .options = MACHINE_OPTIONS},
    {.name = "run",
     .summary = "Time a library: an output folder of copt-gen, libNAME.a or libNAME.so.",
     .operands = "LIBRARY",
     .options = RUN_OPTIONS},
    {.name = "compare",
     .summary = "Fail if LIBRARY is slower than BASELINE, a library or a budget file.",
     .operands = "BASELINE LIBRARY",
     .options = COMPARE_OPTIONS},
    {.name = "cache",
     .summary = "List, export or prune the database of measurements.",
     .operands = "list|export|prune",
     .options = CACHE_OPTIONS},
    {0},
};

static const help_entry ENVIRONMENT[] = {
    {"COPT_CACHE_DIR", "the folder of the database of measurements"},
    {"COPT_NUM_THREADS", "the threads of a library, unless --threads is given"},
    {"COPT_DEVICE", "where a library with an OpenCL target runs"},
    {0},
};

static const help_entry MANUAL[] = {
    {"USAGE",
     "copt-gen writes NAME.perf beside each library. From it copt-perf knows the kernels, the "
     "shapes that they were tuned for, and how to make valid data, so it needs no other input.\n"
     "Timing goes in rounds, each in a new process with code and data at new places. Two libraries "
     "take turns of under a millisecond, in random order. A kernel is slower if its confidence "
     "interval lies above the baseline and its median is past the threshold."},
    {"EXIT STATUS", "    0  done, and nothing is slower\n"
                    "    1  a faulty library or budget file\n"
                    "    2  a faulty command line\n"
                    "    3  a fault of the environment\n"
                    "    4  a fault of copt's own\n"
                    "    5  compare found a slow-down"},
    {"EXAMPLES", "Time every kernel of a library, and then one shape with cold caches:\n"
                 "    copt-perf run copt-out\n"
                 "    copt-perf run copt-out --kernel dense --set M=4 --cold\n"
                 "Fail if a new build is over 5% slower than the old one:\n"
                 "    copt-perf compare old/libdense.a copt-out/libdense.a\n"
                 "Record a budget, and hold a later build to it:\n"
                 "    copt-perf run copt-out --format budget > budget.yaml\n"
                 "    copt-perf compare budget.yaml copt-out --threshold 20\n"
                 "Forget what has not been tuned for a month:\n"
                 "    copt-perf cache prune --older-than 30"},
    {"SEE ALSO", "copt-gen(1), and docs/perf.md in share/doc/copt under copt's prefix."},
    {0},
};

static const command PROGRAM = {
    .name = "copt-perf",
    .summary = "Measure this machine and the libraries that copt-gen writes.",
    .subcommands = COMMANDS,
    .environment = ENVIRONMENT,
    .manual = MANUAL,
};

bool options_parse(arena *a, char *const *arguments, options *o, diag *d) {
    *o = (options){.seconds = 1, .threshold = 5, .days = -1};
    if (!command_parse(a, &PROGRAM, arguments, o, &o->line, d)) {
        return false;
    }
    const command *chosen = o->line.command;
    if (o->line.reply || !chosen->operands) {
        return true;
    }
    return o->line.operand_count == (strchr(chosen->operands, ' ') ? 2 : 1) ||
           diag_fail(d, FAULT_USAGE, "%s takes %s; see copt-perf %s --help", chosen->name,
                     chosen->operands, chosen->name);
}
