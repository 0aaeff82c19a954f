#include "gen/compile/clang.h"

#include "base/process.h"
#include "runtime/cpu.h"

#include <signal.h>
#include <string.h>

/* -cc1 skips the driver, its search for a gcc and its configuration files, so nothing of the host
 * reaches the code. -ffreestanding also keeps LLVM from turning loops into library calls. */
static const char *const fixed_options[] = {
    "-cc1",
    "-emit-llvm-bc",
    "-O2",
    "-disable-llvm-passes",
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
    "-mrelocation-model",
    "pic",
    "-pic-level",
    "2",
    "-fhalf-no-semantic-interposition",
    "-mframe-pointer=none",
    "-funwind-tables=2",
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

bool clang_bitcode(arena *a, const compile_job *job, bytes *bitcode, diag *d) {
    command c = {.arena = a};
    add_word(&c, job->clang);
    for (int i = 0; i < COUNT_OF(fixed_options); i++) {
        add_word(&c, fixed_options[i]);
    }
    add_target(&c, job->target);
    if (job->label) {
        add_word(&c, "-fwarn-stack-size=98304");
    }
    add_word(&c, NULL);

    process_result run;
    if (!process_run(a, c.words, (bytes){job->source, strlen(job->source)}, &run, d)) {
        return false;
    }
    if (run.status == -SIGKILL || run.status == 127) {
        return diag_fail(d, FAULT_ENVIRONMENT, "%s was killed, or could not start\n%s", job->clang,
                         (const char *)run.errors.data);
    }
    if (run.status != 0) {
        return diag_fail(d, FAULT_INTERNAL, "generated C does not compile:\n%s",
                         run.status < 0 ? strsignal(-run.status) : (const char *)run.errors.data);
    }
    *bitcode = run.output;
    return true;
}
