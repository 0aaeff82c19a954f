#include "cli/perf/commands.h"
#include "cli/perf/sitting.h"
#include "tuner/perf/budget.h"

#include <stdio.h>
#include <string.h>

static const char *const VERDICTS[] = {[CHANGE_SAME] = "same",
                                       [CHANGE_FASTER] = "faster",
                                       [CHANGE_SLOWER] = "slower",
                                       [CHANGE_UNSURE] = "unsure"};

static const table_column COLUMNS[] = {
    {"kernel", "kernel", AS_PLAIN},
    {"shape", "shape", AS_PLAIN},
    {"caches", "caches", AS_PLAIN},
    {"threads", "threads", AS_PLAIN},
    {"baseline_seconds", "baseline", AS_SECONDS},
    {"seconds", "library", AS_SECONDS},
    {"ratio", "change", AS_CHANGE},
    {"ratio_low", "from", AS_CHANGE},
    {"ratio_high", "to", AS_CHANGE},
    {"verdict", "verdict", AS_PLAIN},
    {"rounds", NULL, AS_PLAIN},
    {"baseline_threads", NULL, AS_PLAIN},
    {"baseline_variant", NULL, AS_PLAIN},
    {"variant", NULL, AS_PLAIN},
    {0},
};

static bool fill_row(study *s, const perf_case *c, fact *row, diag *d) {
    comparison found;
    if (!study_compare(s, c, &found, d)) {
        return false;
    }
    fact_add_number(row, "threads", found.library.threads);
    fact_add_number(row, "baseline_seconds", found.baseline.seconds);
    fact_add_number(row, "seconds", found.library.seconds);
    fact_add_number(row, "ratio", found.ratio.middle);
    fact_add_number(row, "ratio_low", found.ratio.low);
    fact_add_number(row, "ratio_high", found.ratio.high);
    fact_add_text(row, "verdict", VERDICTS[found.change]);
    fact_add_number(row, "rounds", found.rounds);
    fact_add_positive(row, "baseline_threads", found.baseline.threads);
    fact_add_text(row, "baseline_variant", found.baseline.variant);
    fact_add_text(row, "variant", found.library.variant);
    if (s->baseline && found.baseline.threads != found.library.threads) {
        diag_warn_at(d, (position){0}, "%s at %s: the baseline was tuned for %d threads, not %d",
                     c->kernel->name, fact_text(row, "shape"), found.baseline.threads,
                     found.library.threads);
    }
    return true;
}

static bool open_baseline(study *s, const options *o, case_list *cases, diag *d) {
    const char *path = o->line.operands[0];
    if (!specimen_is_at(path)) {
        return budget_read(s->arena, path, &o->wanted, s->library, s->machine.name, cases, d);
    }
    s->baseline = specimen_open(s->arena, path, s->library->clang, s->library, d);
    return s->baseline && cases_choose(s->arena, &o->wanted, s->library, s->baseline, cases, d);
}

static int count_verdicts(const fact *rows, change which) {
    int count = 0;
    for (int i = 0; i < rows->count; i++) {
        count += strcmp(fact_text(rows->parts[i], "verdict"), VERDICTS[which]) == 0;
    }
    return count;
}

int compare_libraries(arena *a, const options *o, diag *d) {
    study s;
    case_list cases;
    if (!sitting_open(a, o, &s, d) || !open_baseline(&s, o, &cases, d)) {
        return 0;
    }
    fact *top = versioned_record(a, "copt-comparison", 1);
    fact_add_text(top, "baseline", s.baseline ? s.baseline->path : o->line.operands[0]);
    fact_add_text(top, "library", s.library->path);
    fact_add_text(top, "machine", s.machine.name);
    fact_add_number(top, "threshold_percent", o->threshold);
    fact *rows = fact_add_list(top, "results");
    if (!sitting_go_through(&s, &cases, rows, fill_row, d)) {
        return 0;
    }
    int slower = count_verdicts(rows, CHANGE_SLOWER);
    int unsure = count_verdicts(rows, CHANGE_UNSURE);
    print_rows(top, rows, COLUMNS, o->format);
    if (o->format == OUTPUT_TABLE) {
        printf("%d of %d slower by more than %g%%.\n", slower, rows->count, o->threshold);
    }
    if (unsure > 0) {
        diag_warn_at(d, (position){0}, "%d of %d are too noisy to tell; more --seconds may do",
                     unsure, rows->count);
    }
    return slower > 0 ? STATUS_SLOWER : 0;
}
