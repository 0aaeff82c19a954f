#include "cli/perf/commands.h"
#include "cli/perf/sitting.h"
#include "tuner/perf/budget.h"

#include <stdio.h>

static const table_column TIMES[] = {
    {"kernel", "kernel", AS_PLAIN},
    {"shape", "shape", AS_PLAIN},
    {"caches", NULL, AS_PLAIN},
    {"threads", "threads", AS_PLAIN},
    {"minimum", "minimum", AS_SECONDS},
    {"median", "median", AS_SECONDS},
    {"median_low", "95% from", AS_SECONDS},
    {"median_high", "to", AS_SECONDS},
    {"mean", "mean", AS_SECONDS},
    {"deviation", "deviation", AS_SECONDS},
    {"p95", "P95", AS_SECONDS},
    {"p99", "P99", AS_SECONDS},
    {"flops", "GFLOP/s", AS_GIGA},
    {"bandwidth", "GB/s", AS_GIGA},
    {"rounds", NULL, AS_PLAIN},
    {"samples", NULL, AS_PLAIN},
    {"calls_per_sample", NULL, AS_PLAIN},
    {"variant", NULL, AS_PLAIN},
};

enum { NAMING_COLUMNS = 2 };

static bool fill_row(study *s, const perf_case *c, fact *row, diag *d) {
    measurement m;
    if (!study_measure(s, c, &m, d)) {
        return false;
    }
    kernel_cost cost = kernel_estimate(c->kernel, &c->shape);
    fact_add_number(row, "threads", m.library.threads);
    fact_add_number(row, "minimum", m.spread.minimum);
    fact_add_number(row, "median", m.median.middle);
    fact_add_number(row, "median_low", m.median.low);
    fact_add_number(row, "median_high", m.median.high);
    fact_add_number(row, "mean", m.spread.mean);
    fact_add_number(row, "deviation", m.spread.deviation);
    fact_add_number(row, "p95", m.spread.p95);
    fact_add_number(row, "p99", m.spread.p99);
    fact_add_positive(row, "flops", cost.arithmetic / m.median.middle);
    fact_add_positive(row, "bandwidth", cost.bytes / m.median.middle);
    fact_add_number(row, "rounds", m.rounds);
    fact_add_number(row, "samples", m.samples);
    fact_add_number(row, "calls_per_sample", (double)m.batch_calls);
    fact_add_text(row, "variant", m.library.variant);
    for (int i = 0; i < EVENT_COUNT; i++) {
        fact_add_number(row, event_name(i), m.event_counts[i]);
    }
    fact_add_text(row, "no_hardware_counters",
                  m.event_refusal ? events_excuse(m.event_refusal) : NULL);
    return true;
}

/* The first `count` of TIMES, and then perhaps the counters. */
static const table_column *columns_of(arena *a, int count, bool with_counters) {
    table_column *columns = ARENA_NEW(a, table_column, count + EVENT_COUNT + 1);
    for (int i = 0; i < count; i++) {
        columns[i] = TIMES[i];
    }
    for (int i = 0; with_counters && i < EVENT_COUNT; i++) {
        columns[count + i] = (table_column){event_name(i), event_name(i), AS_PLAIN};
    }
    return columns;
}

static void print_tables(const fact *rows) {
    const fact *first = rows->parts[0];
    printf("A call, with %s caches:\n", fact_text(first, "caches"));
    print_table(rows, columns_of(rows->arena, COUNT_OF(TIMES), false));
    printf("\n");
    if (fact_find(first, event_name(EVENT_COUNT - 1))) {
        printf("Counts a call, over all threads:\n");
        print_table(rows, columns_of(rows->arena, NAMING_COLUMNS, true));
    }
    if (fact_find(first, "no_hardware_counters")) {
        printf("No hardware counters: %s.\n", fact_text(first, "no_hardware_counters"));
    }
}

static void print_budget(const fact *top, const fact *rows) {
    printf(BUDGET_FORMAT ": %d\nmachine: %slimits:\n", BUDGET_VERSION,
           fact_json(fact_find(top, "machine")));
    for (int i = 0; i < rows->count; i++) {
        const fact *row = rows->parts[i];
        printf("  - {kernel: %s, shape: %s, threads: %.0f, caches: %s, seconds: %.3e}\n",
               fact_text(row, "kernel"), fact_text(row, "shape"), fact_number(row, "threads"),
               fact_text(row, "caches"), fact_number(row, "median_high"));
    }
}

int run_library(arena *a, const options *o, diag *d) {
    study s;
    case_list cases;
    if (!sitting_open(a, o, &s, d) || !cases_choose(a, &o->wanted, s.library, NULL, &cases, d)) {
        return 0;
    }
    fact *top = versioned_record(a, RESULTS_FORMAT, RESULTS_VERSION);
    fact_add_text(top, "library", s.library->path);
    fact_add_text(top, "machine", s.machine.name);
    fact *rows = fact_add_list(top, "results");
    if (!sitting_go_through(&s, &cases, rows, fill_row, d)) {
        return 0;
    }
    if (o->format == OUTPUT_BUDGET) {
        print_budget(top, rows);
    } else if (o->format == OUTPUT_TABLE) {
        print_tables(rows);
    } else {
        print_rows(top, rows, columns_of(a, COUNT_OF(TIMES), true), o->format);
    }
    return 0;
}
