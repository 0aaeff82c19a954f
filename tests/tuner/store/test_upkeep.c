#include "tests/support/workspace.h"
#include "tuner/store/database.h"
#include "tuner/store/upkeep.h"

#include <criterion/criterion.h>
#include <math.h>

static store *s;

static void put_search(const char *name) {
    digest unit = digest_of_string(name);
    store_put_trial(s, unit, &(stored_trial){"map", "h", "n=1", {OUTCOME_OK, NULL}, 0.5});
    store_put_trial(s, unit, &(stored_trial){"map", "h", "n=2", {OUTCOME_WRONG, "odd"}, INFINITY});
    store_put_search(
        s, unit, &(stored_search){.templates = "t", .template_name = "map", .parameters = "n=1"});
    store_put_label(s, unit, name, 2, "a CPU");
}

/* What is written first is 40 days old. */
static void set_up(void) {
    workspace_enter();
    s = store_open("cache");
    put_search("sum N=4 for x86-64");
    store_put_number(s, digest_of_string("old"), 1);
    database_write(s, "UPDATE dates SET written = written - 40 * 86400", NULL, 0);
    put_search("sum_rows general for x86-64");
    store_put_number(s, digest_of_string("new"), 1);
}

static void tear_down(void) {
    cr_expect_null(store_trouble(s), "%s", store_trouble(s));
    store_close(s);
    workspace_leave();
}

TestSuite(upkeep, .init = set_up, .fini = tear_down);

static const fact *listed(void (*list)(store *, const store_filter *, fact *),
                          store_filter filter) {
    fact *rows = fact_add_list(fact_new_record(workspace_arena()), "rows");
    list(s, &filter, rows);
    return rows;
}

static void expect_totals(int searches, int trials, int facts) {
    fact *totals = fact_new_record(workspace_arena());
    store_add_totals(s, totals);
    cr_expect_eq(fact_number(totals, "searches"), searches);
    cr_expect_eq(fact_number(totals, "trials"), trials);
    cr_expect_eq(fact_number(totals, "facts"), facts);
}

Test(upkeep, a_search_is_listed_with_its_name_and_best_and_a_trial_with_its_failure) {
    store_filter sum = {1, (const char *[]){"sum"}, 0};
    const fact *searches = listed(store_list_searches, sum);
    cr_assert_eq(searches->count, 1);
    cr_expect_str_eq(fact_text(searches->parts[0], "name"), "sum N=4 for x86-64");
    cr_expect_eq(fact_number(searches->parts[0], "seconds"), 0.5);
    const fact *trials = listed(store_list_trials, sum);
    cr_assert_eq(trials->count, 2);
    cr_expect_null(fact_find(trials->parts[1], "seconds"));
    cr_expect_str_eq(fact_text(trials->parts[1], "failure"), "odd");
}

Test(upkeep, pruning_by_age_keeps_what_is_newer) {
    store_prune(s, &(store_filter){.days = 50});
    expect_totals(2, 4, 2);
    store_prune(s, &(store_filter){.days = 30});
    expect_totals(1, 2, 1);
    double value = 0;
    cr_expect(store_number(s, digest_of_string("new"), &value));
    store_prune(s, &(store_filter){0});
    expect_totals(0, 0, 0);
}

Test(upkeep, pruning_a_kernel_keeps_the_others_and_the_machines_facts) {
    store_prune(s, &(store_filter){2, (const char *[]){"sum_rows", "' OR 1 --"}, 0});
    expect_totals(1, 2, 2);
    cr_expect_eq(listed(store_list_searches, (store_filter){.days = 30})->count, 1);
}

Test(upkeep, writing_a_search_again_renews_it) {
    put_search("sum N=4 for x86-64");
    cr_expect_eq(listed(store_list_searches, (store_filter){.days = 30})->count, 0);
}
