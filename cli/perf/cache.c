#include "base/file.h"
#include "cli/perf/commands.h"
#include "cli/perf/table.h"
#include "libcopt/toolchain.h"
#include "tuner/store/upkeep.h"

#include <math.h>
#include <stdio.h>

enum { CACHE_LIST, CACHE_EXPORT, CACHE_PRUNE };
static const char *const ACTIONS[] = {"list", "export", "prune"};

static const table_column SEARCHES[] = {
    {"search", NULL, AS_PLAIN},
    {"name", "search", AS_PLAIN},
    {"threads", "threads", AS_PLAIN},
    {"hardware", NULL, AS_PLAIN},
    {"trials", "trials", AS_PLAIN},
    {"seconds", "best", AS_SECONDS},
    {"template", "template", AS_PLAIN},
    {"parameters", NULL, AS_PLAIN},
    {"written", "written (UTC)", AS_PLAIN},
    {0},
};

static const table_column TRIALS[] = {
    {.key = "search"},   {.key = "name"},     {.key = "threads"},
    {.key = "hardware"}, {.key = "template"}, {.key = "parameters"},
    {.key = "seconds"},  {.key = "failure"},  {0},
};

static fact *totals_of(store *s, fact *parent, const char *key) {
    fact *totals = fact_add_record(parent, key);
    store_add_totals(s, totals);
    return totals;
}

static void print_totals(const char *label, const fact *totals) {
    printf("%s: %.0f searches, %.0f trials, %.0f objects and %.0f facts in %s\n", label,
           fact_number(totals, "searches"), fact_number(totals, "trials"),
           fact_number(totals, "objects"), fact_number(totals, "facts"),
           cell_text(totals, "bytes", AS_BYTES));
}

static void prune(store *s, const store_filter *filter, fact *top, output_format format) {
    const fact *before = totals_of(s, top, "before");
    store_prune(s, filter);
    const fact *after = totals_of(s, top, "totals");
    if (store_trouble(s)) {
        return;
    }
    if (format == OUTPUT_JSON) {
        fputs(fact_json(top), stdout);
    } else {
        print_totals("before", before);
        print_totals("after", after);
    }
}

static void show(store *s, const store_filter *filter, fact *top, int action,
                 output_format format) {
    const fact *totals = totals_of(s, top, "totals");
    fact *rows = fact_add_list(top, "searches");
    store_list_searches(s, filter, rows);
    if (action == CACHE_EXPORT) {
        rows = fact_add_list(top, "trials");
        store_list_trials(s, filter, rows);
        format = format == OUTPUT_TABLE ? OUTPUT_JSON : format;
    }
    if (store_trouble(s)) {
        return;
    }
    print_rows(top, rows, action == CACHE_EXPORT ? TRIALS : SEARCHES, format);
    if (format == OUTPUT_TABLE) {
        print_totals(fact_text(top, "folder"), totals);
    }
}

static bool check_request(arena *a, const options *o, int action, const char *folder, diag *d) {
    const char *word = o->line.operands[0];
    if (action < 0) {
        return diag_fail(d, FAULT_USAGE, "unknown action '%s'%s", word,
                         suggestion(a, word, ACTIONS, COUNT_OF(ACTIONS)));
    }
    if (action == CACHE_PRUNE && o->days < 0 && o->wanted.kernel_count == 0) {
        return diag_fail(d, FAULT_USAGE,
                         "prune needs --kernel or --older-than; --older-than 0 takes everything");
    }
    return folder ||
           diag_fail(d, FAULT_ENVIRONMENT, "there is no cache: set COPT_CACHE_DIR or HOME");
}

static void warn_of_unknown_kernels(arena *a, store *s, const store_filter *filter, diag *d) {
    for (int i = 0; i < filter->kernel_count; i++) {
        fact *found = fact_add_list(fact_new_record(a), "searches");
        store_list_searches(s, &(store_filter){1, &filter->kernels[i], 0}, found);
        if (found->count == 0 && !store_trouble(s)) {
            diag_warn_at(d, (position){0}, "the cache has no search of a kernel '%s'",
                         filter->kernels[i]);
        }
    }
}

int tend_cache(arena *a, const options *o, diag *d) {
    int action = name_position(o->line.operands[0], ACTIONS, COUNT_OF(ACTIONS));
    const char *folder = default_cache_folder(a);
    if (!check_request(a, o, action, folder, d)) {
        return 0;
    }
    store *s = store_open(file_exists(folder) ? folder : NULL);
    store_filter filter = {o->wanted.kernel_count, o->wanted.kernels, fmax(o->days, 0)};
    warn_of_unknown_kernels(a, s, &filter, d);
    fact *top = versioned_record(a, "copt-cache", 1);
    fact_add_text(top, "folder", folder);
    if (action == CACHE_PRUNE) {
        prune(s, &filter, top, o->format);
    } else {
        show(s, &filter, top, action, o->format);
    }
    if (store_trouble(s)) {
        diag_fail(d, FAULT_ENVIRONMENT, "%s", store_trouble(s));
    }
    store_close(s);
    return 0;
}
