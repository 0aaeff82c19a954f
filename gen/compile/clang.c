#include "gen/compile/clang.h"

#include "base/process.h"
#include "runtime/cpu.h"

#include <signal.h>
#include <string.h>

/* -cc1 skips the driver, its search for a gcc and its configuration files, so nothing of the host
 * reaches the code. -ffreestanding also keeps LLVM from turning loops into library calls. */
static const char *const fixed_options[] = {
    "-cc1",
    "-O2",
    "-disable-llvm-verifier",
    "-disable-free",
    "-discard-value-names",
    "-std=gnu17",
    "-fgnuc-version=4.2.1",
    "-fbracket-depth",
    "2048",
    "-ffreestanding",
    "-nostdsysteminc",
    "-nobuiltininc",
    "-fwrapv",
    "-relaxed-aliasing",
    "-ffp-contract=on",
    "-Qn",
    "-Werror=return-type",
    "-Wno-psabi",
    "-ferror-limit",
    "5",
    "-o",
    "-",
    "-x",
    "c",
    "-",
};

static const char *const cpu_options[] = {
    "-emit-llvm-bc",
    "-disable-llvm-passes",
    "-mrelocation-model",
    "pic",
    "-pic-level",
    "2",
    "-fhalf-no-semantic-interposition",
    "-mframe-pointer=none",
    "-funwind-tables=2",
};

/* Drivers that take PTX 8.5 agree on the unit of a tensor map's strides; older ones do not. */
static const char *const ptx_options[] = {
    "-S",
    "-triple",
    "nvptx64-nvidia-nvcl",
    "-target-feature",
    "+ptx85",
    "-fconvergent-functions",
    "-fno-verbose-asm",
};

typedef struct {
    arena *arena;
    const char **words;
    int count;
} command;

static void add_word(command *c, const char *word) {
    ARENA_PUSH(c->arena, c->words, c->count, word);
}

static void add_option(command *c, const char *option, const char *value) {
    add_word(c, option);
    add_word(c, value);
}

const char *baseline_cpu(architecture arch) {
    return arch == ARCH_X86_64 ? "x86-64" : "generic";
}

/* Naming the CPU itself would enable features that a library cannot check for. */
static void add_target(command *c, const target *t) {
    add_option(c, "-triple", t->triple);
    add_option(c, "-target-cpu", baseline_cpu(t->architecture));
    add_option(c, "-tune-cpu", t->cpu);
    for (int i = 0; i < t->feature_count; i++) {
        add_option(c, "-target-feature", arena_format(c->arena, "+%s", t->feature_names[i]));
    }
    if (t->features & COPT_CPU_AVX512F) {
        add_option(c, "-target-feature", "+evex512");
        /* Intel's tunings would otherwise split 512-bit vectors in two. */
        add_word(c, "-mprefer-vector-width=512");
    }
}

static command command_with(arena *a, const char *clang, const char *const *options, int count) {
    command c = {.arena = a};
    add_word(&c, clang);
    for (int i = 0; i < COUNT_OF(fixed_options); i++) {
        add_word(&c, fixed_options[i]);
    }
    for (int i = 0; i < count; i++) {
        add_word(&c, options[i]);
    }
    return c;
}

/* What a failed run lacked, which is no fault of its source; or NULL. */
static const char *shortage_of(const process_result *run) {
    const char *errors = run->errors.data;
    if (run->status == -SIGXFSZ || strstr(errors, "File too large")) {
        return "its output is past the limit on a file's size";
    }
    return strstr(errors, "out of memory") || strstr(errors, "bad_alloc")
               ? "there is not enough memory"
               : NULL;
}

static bool run_clang(command *c, standby *next, const char *source, bytes *output, diag *d) {
    add_word(c, NULL);
    process_result run;
    bytes input = {source, strlen(source)};
    if (!(next ? process_run_ahead(c->arena, next, c->words, input, &run, d)
               : process_run(c->arena, c->words, input, &run, d))) {
        return false;
    }
    if (process_was_stopped(run.status) || run.status == 127) {
        return diag_fail(d, FAULT_ENVIRONMENT, "%s was killed, or could not start\n%s", c->words[0],
                         (const char *)run.errors.data);
    }
    const char *shortage = run.status == 0 ? NULL : shortage_of(&run);
    if (shortage) {
        return diag_fail(d, FAULT_ENVIRONMENT, "cannot run %s: %s", c->words[0], shortage);
    }
    if (run.status != 0) {
        return diag_fail(d, FAULT_INTERNAL, "generated C does not compile:\n%s",
                         run.status < 0 ? strsignal(-run.status) : (const char *)run.errors.data);
    }
    *output = run.output;
    return true;
}

bool clang_bitcode(arena *a, const compile_job *job, standby *next, bytes *bitcode, diag *d) {
    command c = command_with(a, job->clang, cpu_options, COUNT_OF(cpu_options));
    add_target(&c, job->target);
    if (job->label) {
        add_word(&c, "-fwarn-stack-size=98304");
    }
    return run_clang(&c, next, job->source, bitcode, d);
}

bool clang_ptx(arena *a, const char *clang, const char *card, const char *source, bytes *ptx,
               diag *d) {
    command c = command_with(a, clang, ptx_options, COUNT_OF(ptx_options));
    add_option(&c, "-target-cpu", card);
    return run_clang(&c, NULL, source, ptx, d);
}
