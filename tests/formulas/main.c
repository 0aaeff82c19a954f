/* random-formulas: compares compiled kernels with the reference, on random specs or a given one. */
#include "base/clock.h"
#include "base/file.h"
#include "libcopt/toolchain.h"
#include "tests/formulas/trial.h"
#include "tests/formulas/writer.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 120, DEFAULT_CASES = 50 };

/* The product of a random spec's sizes. */
enum { COMPILED_POINTS = 1500000, INTERPRETED_POINTS = 8000 };

static const char usage[] =
    "usage: random-formulas [OPTION]...\n"
    "  --seed N             case i uses the seed N + i (default 1)\n"
    "  --cases N            stop after N cases (default 50)\n"
    "  --seconds N          stop after N seconds\n"
    "  --family NAME        write only specs of this family\n"
    "  --points N           the most for the product of a random spec's sizes\n"
    "  --spec FILE          try this spec in every case, in place of random ones\n"
    "  --set SIZE=VALUE     change a size of the spec\n"
    "  --template NAME      try only this template, on the groups that it accepts\n"
    "  --parameters 'A=1 B=2'  hold these parameters\n"
    "  --templates DIR      take the built-in templates from this folder\n"
    "  --target NAME        compile only for this target, which may be opencl\n"
    "  --plans              check only the planner: the reference runs the groups of every plan\n"
    "  --thorough           every kind of data and every edge shape, however large\n"
    "  --source FILE        write the C or OpenCL of a failing case there\n"
    "  --keep-going         go on after a failure\n"
    "  --verbose            print every case\n"
    "families:";

typedef struct {
    trial_options trial;
    int64_t seed, cases, seconds, points;
    const char *family, *spec, *folder, *source;
    bool keep_going, verbose;
} options;

static bool add_setting(arena *a, trial_options *o, const char *setting) {
    const char *value = strchr(setting, '=');
    if (value) {
        ARENA_PUSH(a, o->settings, o->setting_count,
                   (size_setting){arena_strndup(a, setting, value - setting), value + 1, false});
    }
    return value != NULL;
}

static bool read_options(arena *a, int argc, char **argv, options *o) {
    const char *setting = NULL;
    const struct {
        const char *name;
        int64_t *number;
        const char **string;
        bool *flag;
    } known[] = {
        {"seed", .number = &o->seed},
        {"cases", .number = &o->cases},
        {"seconds", .number = &o->seconds},
        {"points", .number = &o->points},
        {"family", .string = &o->family},
        {"spec", .string = &o->spec},
        {"set", .string = &setting},
        {"template", .string = &o->trial.template},
        {"parameters", .string = &o->trial.parameters},
        {"templates", .string = &o->folder},
        {"target", .string = &o->trial.target},
        {"source", .string = &o->source},
        {"plans", .flag = &o->trial.plans_only},
        {"thorough", .flag = &o->trial.thorough},
        {"keep-going", .flag = &o->keep_going},
        {"verbose", .flag = &o->verbose},
    };
    struct option table[COUNT_OF(known) + 1] = {0};
    for (int i = 0; i < COUNT_OF(known); i++) {
        table[i] = (struct option){known[i].name, !known[i].flag, NULL, i};
    }
    for (int i = 0; (i = getopt_long(argc, argv, "", table, NULL)) != -1; setting = NULL) {
        if (i >= COUNT_OF(known) || (known[i].number && !parse_integer(optarg, known[i].number))) {
            return false;
        }
        if (known[i].string) {
            *known[i].string = optarg;
        } else if (known[i].flag) {
            *known[i].flag = true;
        }
        if (setting && !add_setting(a, &o->trial, setting)) {
            return false;
        }
    }
    o->cases = o->cases ? o->cases : o->seconds ? INT64_MAX : DEFAULT_CASES;
    if (o->points <= 0) {
        o->points = o->trial.plans_only ? INTERPRETED_POINTS : COMPILED_POINTS;
    }
    return optind == argc;
}

static const family *find_family(const char *name) {
    for (int i = 0; i < family_count; i++) {
        if (strcmp(families[i].name, name) == 0) {
            return &families[i];
        }
    }
    return NULL;
}

/* Gives the signal that ended the trial, or 0. */
static int run_apart(const options *o, bytes content, rng *random, trial_record *record) {
    record->outcome = TRIAL_FAILED;
    record->log[0] = record->source[0] = record->used[0] = 0;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        run_trial(&o->trial, o->spec ? o->spec : "trial.yaml", content, random, record);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void run_case(const options *o, int64_t seed, bytes content, trial_record *record) {
    static const char *const verdicts[] = {"FAILED", "passed", "refused", "idle"};
    arena *a = arena_create();
    rng random = {(uint64_t)seed};
    random.state = rng_next(&random);
    if (!o->spec) {
        const family *kind = o->family ? find_family(o->family) : &families[seed % family_count];
        const char *written = random_spec(a, &random, kind, o->points);
        content = (bytes){written, strlen(written)};
    }
    double start = clock_seconds();
    int signal_number = run_apart(o, content, &random, record);
    bool failed = record->outcome == TRIAL_FAILED;
    if (failed || o->verbose) {
        printf("==== %s in %.1f s: the same options with --seed %" PRId64
               " --cases 1 repeat it\n%s%s%s\n",
               verdicts[record->outcome], clock_seconds() - start, seed,
               o->spec ? "" : (const char *)content.data, record->log,
               signal_number ? strsignal(signal_number) : "");
    }
    if (failed && o->source) {
        diag d = diag_new(a);
        files_replace(&(file_update){o->source, {record->source, strlen(record->source)}}, 1, &d);
        fputs(d.error.data, stdout);
    }
    arena_destroy(a);
}

static bool run_cases(arena *a, const options *o, bytes content, trial_record *record) {
    const template_info *templates = NULL;
    int template_count = templates_list(o->trial.templates, &templates);
    int *passes = ARENA_NEW(a, int, template_count);
    int counts[TRIAL_OUTCOMES] = {0};
    double start = clock_seconds();
    for (int64_t i = 0; i < o->cases && (o->keep_going || !counts[TRIAL_FAILED]) &&
                        (!o->seconds || clock_seconds() - start < (double)o->seconds);
         i++) {
        run_case(o, o->seed + i, content, record);
        counts[record->outcome]++;
        for (int t = 0; t < template_count; t++) {
            passes[t] += strstr(record->used, arena_format(a, " %s ", templates[t].name)) != NULL;
        }
    }
    printf("%d passed, %d failed, %d with nothing to check, %d refused as specs\n",
           counts[TRIAL_PASSED], counts[TRIAL_FAILED], counts[TRIAL_IDLE], counts[TRIAL_REFUSED]);
    for (int t = 0; t < template_count; t++) {
        if (passes[t] > 0) {
            printf("  with %s: %d\n", templates[t].name, passes[t]);
        }
    }
    if (counts[TRIAL_PASSED] + counts[TRIAL_FAILED] == 0) {
        printf("Nothing was checked. The last case:\n%s", record->log);
    }
    return counts[TRIAL_FAILED] == 0 && counts[TRIAL_PASSED] > 0;
}

int main(int argc, char **argv) {
    arena *a = arena_create();
    options o = {.seed = 1};
    if (!read_options(a, argc, argv, &o) || o.seed < 0 || (o.family && !find_family(o.family))) {
        fputs(usage, stderr);
        for (int i = 0; i < family_count; i++) {
            fprintf(stderr, " %s", families[i].name);
        }
        fputs("\n", stderr);
        return FAULT_USAGE;
    }
    diag d = diag_new(a);
    bytes content = {0};
    trial_record *record =
        mmap(NULL, sizeof(*record), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    toolchain tools;
    if (toolchain_find(a, &tools, &d)) {
        o.trial.clang = tools.clang;
        o.trial.templates = templates_open(o.folder ? o.folder : tools.templates, NULL, 0, &d);
    }
    if (record == MAP_FAILED) {
        diag_fail(&d, FAULT_ENVIRONMENT, "out of memory");
    } else if (o.spec) {
        file_read(a, o.spec, &content, FAULT_INPUT, &d);
    }
    fputs(d.error.data, stderr);
    int status = d.fault != FAULT_NONE ? (int)d.fault : !run_cases(a, &o, content, record);
    templates_close(o.trial.templates);
    arena_destroy(a);
    return status;
}
