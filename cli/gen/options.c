#include "cli/gen/options.h"

#include "tuner/lock/lock.h"

#include <math.h>
#include <string.h>

typedef enum {
    FLAG_OUTPUT,
    FLAG_NAME,
    FLAG_TARGET,
    FLAG_BUDGET,
    FLAG_THREADS,
    FLAG_SET,
    FLAG_LOCK,
    FLAG_NO_TUNE,
    FLAG_SHARED,
    FLAG_TEMPLATES,
    FLAG_EMIT,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT
} flag;

static const struct {
    const char *name, *value, *help; /* no `value` for a switch */
} FLAGS[FLAG_COUNT] = {
    [FLAG_OUTPUT] = {"-o", "DIR", "where to write the library (default: copt-out)"},
    [FLAG_NAME] = {"--name", "LIB", "the library's name (default: the one kernel's)"},
    [FLAG_TARGET] = {"--target", "T[,T...]", "native (default), CPUs (best first), opencl[:INDEX]"},
    [FLAG_BUDGET] = {"--budget", "SECONDS", "for the whole command (default: 30 for each kernel)"},
    [FLAG_THREADS] = {"--threads", "N", "the count to tune for (default: the usable cores)"},
    [FLAG_SET] = {"--set", "SIZE=VALUE", "replace a size of the specs; may be repeated"},
    [FLAG_LOCK] = {"--lock", "FILE", "take choices from FILE, tune the rest, write it back"},
    [FLAG_NO_TUNE] = {"--no-tune", NULL, "time nothing: the lock's choices, else first guesses"},
    [FLAG_SHARED] = {"--shared", NULL, "also write libLIB.so"},
    [FLAG_TEMPLATES] = {"--templates", "DIR", "add the Lua templates in DIR; may be repeated"},
    [FLAG_EMIT] = {"--emit", "STAGE", "print plan, c, opencl, llvm or asm and write no files"},
    [FLAG_HELP] = {"--help", NULL, "print this text"},
    [FLAG_VERSION] = {"--version", NULL, "print the version"},
};

const char *options_help(arena *a) {
    text out = text_new(a);
    text_add(&out, "usage: copt-gen SPEC... [OPTION]...\n\n"
                   "Tunes the kernels that the YAML specs describe, and writes one C library.\n\n");
    for (int i = 0; i < FLAG_COUNT; i++) {
        const char *value = FLAGS[i].value ? FLAGS[i].value : "";
        text_format(&out, "  %-20s%s\n", arena_format(a, "%s %s", FLAGS[i].name, value),
                    FLAGS[i].help);
    }
    text_add(&out, "\nCOPT_CACHE_DIR names the folder where measurements are kept.\n");
    return out.data;
}

/* The word's place among the names, or -1 after a failure that suggests the nearest. */
static int look_up(const char *what, const char *word, const char *const *names, int count,
                   diag *d) {
    for (int i = 0; i < count; i++) {
        if (strcmp(word, names[i]) == 0) {
            return i;
        }
    }
    const char *nearest = nearest_name(word, names, count);
    if (nearest) {
        diag_fail(d, FAULT_USAGE, "unknown %s '%s'; did you mean '%s'?", what, word, nearest);
    } else {
        diag_fail(d, FAULT_USAGE, "unknown %s '%s'; see copt-gen --help", what, word);
    }
    return -1;
}

static bool set_targets(arena *a, generate_request *r, const char *value, diag *d) {
    for (const char *at = value;; at++) {
        size_t length = strcspn(at, ",");
        if (length == 0) {
            return diag_fail(d, FAULT_USAGE, "--target has an empty name in '%s'", value);
        }
        ARENA_PUSH(a, r->targets.items, r->targets.count, arena_strndup(a, at, length));
        at += length;
        if (!*at) {
            return true;
        }
    }
}

static bool set_size(arena *a, generate_request *r, const char *value, diag *d) {
    size_t length = strcspn(value, "=");
    if (length == 0 || !value[length] || !value[length + 1]) {
        return diag_fail(d, FAULT_USAGE, "--set takes SIZE=VALUE, not '%s'", value);
    }
    size_setting setting = {arena_strndup(a, value, length), value + length + 1, false};
    for (int i = 0; i < r->setting_count; i++) {
        if (strcmp(r->settings[i].name, setting.name) == 0) {
            r->settings[i] = setting;
            return true;
        }
    }
    ARENA_PUSH(a, r->settings, r->setting_count, setting);
    return true;
}

static bool set_threads(generate_request *r, const char *value, diag *d) {
    int64_t count = 0;
    if (!parse_integer(value, &count) || count < 1 || count > LOCK_MAX_THREADS) {
        return diag_fail(d, FAULT_USAGE, "--threads takes a whole number from 1 to %d, not '%s'",
                         LOCK_MAX_THREADS, value);
    }
    r->threads = (int)count;
    return true;
}

static bool set_stage(generate_request *r, const char *value, diag *d) {
    static const char *const STAGES[] = {"plan", "c", "opencl", "llvm", "asm"};
    int place = look_up("stage", value, STAGES, COUNT_OF(STAGES), d);
    r->emit = (emit_stage)(EMIT_PLAN + place);
    return place >= 0;
}

static bool apply(arena *a, options *o, flag which, const char *value, diag *d) {
    generate_request *r = &o->request;
    switch (which) {
    case FLAG_OUTPUT:
        r->output_folder = value;
        return true;
    case FLAG_NAME:
        r->name = value;
        return true;
    case FLAG_TARGET:
        return set_targets(a, r, value, d);
    case FLAG_BUDGET:
        return (parse_real(value, &r->budget) && r->budget >= 0 && isfinite(r->budget)) ||
               diag_fail(d, FAULT_USAGE, "--budget takes a number of seconds, not '%s'", value);
    case FLAG_THREADS:
        return set_threads(r, value, d);
    case FLAG_SET:
        return set_size(a, r, value, d);
    case FLAG_LOCK:
        r->lock_path = value;
        return true;
    case FLAG_TEMPLATES:
        ARENA_PUSH(a, r->template_folders.items, r->template_folders.count, value);
        return true;
    case FLAG_EMIT:
        return set_stage(r, value, d);
    default:
        r->no_tune = r->no_tune || which == FLAG_NO_TUNE;
        r->shared = r->shared || which == FLAG_SHARED;
        o->wants_help = o->wants_help || which == FLAG_HELP;
        o->wants_version = o->wants_version || which == FLAG_VERSION;
        return true;
    }
}

/* Reads the flag at `*rest`, as `--flag`, `--flag value` or `--flag=value`, and moves past it. */
static bool parse_flag(arena *a, options *o, char *const **rest, diag *d) {
    const char *word = *(*rest)++;
    size_t length = strcspn(word, "=");
    const char *names[FLAG_COUNT];
    for (int i = 0; i < FLAG_COUNT; i++) {
        names[i] = FLAGS[i].name;
    }
    const char *name = strcmp(word, "-h") == 0 ? "--help" : arena_strndup(a, word, length);
    int which = look_up("option", name, names, FLAG_COUNT, d);
    if (which < 0) {
        return false;
    }
    if (!FLAGS[which].value) {
        return word[length] ? diag_fail(d, FAULT_USAGE, "%s takes no value", name)
                            : apply(a, o, (flag)which, "", d);
    }
    const char *value = word[length] ? word + length + 1 : "";
    if (!word[length] && **rest && strncmp(**rest, "--", 2) != 0) {
        value = *(*rest)++;
    }
    return *value ? apply(a, o, (flag)which, value, d)
                  : diag_fail(d, FAULT_USAGE, "%s needs a value: %s %s", name, name,
                              FLAGS[which].value);
}

bool options_parse(arena *a, char *const *arguments, options *result, diag *d) {
    *result = (options){.request = {.output_folder = "copt-out", .budget = -1}};
    string_list *specs = &result->request.specs;
    bool flags_ended = false;
    while (*arguments) {
        if (flags_ended || (*arguments)[0] != '-') {
            ARENA_PUSH(a, specs->items, specs->count, *arguments++);
        } else if (strcmp(*arguments, "--") == 0) {
            flags_ended = true;
            arguments++;
        } else if (!parse_flag(a, result, &arguments, d)) {
            return false;
        }
    }
    return specs->count > 0 || result->wants_help || result->wants_version ||
           diag_fail(d, FAULT_USAGE, "no spec was given; see copt-gen --help");
}
