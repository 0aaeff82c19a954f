#include "tests/support/workspace.h"
#include "tuner/store/store.h"

#include <criterion/criterion.h>
#include <math.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(store, .init = workspace_enter, .fini = workspace_leave);

static void run_sql(const char *sql) {
    sqlite3 *connection = NULL;
    sqlite3_open("copt.db", &connection);
    cr_assert_eq(sqlite3_exec(connection, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(connection);
}

/* The store must name the trouble, still work, and leave the file's bytes alone. */
static void expect_left_alone(const char *cause) {
    bytes before = workspace_read("copt.db");
    store *s = store_open(".");
    double value = 0;
    store_put_number(s, digest_of_string("key"), 7);
    cr_assert(store_trouble(s) && strstr(store_trouble(s), cause), "%s", store_trouble(s));
    store_put_number(s, digest_of_string("key"), 7);
    cr_expect(store_number(s, digest_of_string("key"), &value) && value == 7);
    store_close(s);
    bytes after = workspace_read("copt.db");
    cr_expect(before.size == after.size && memcmp(before.data, after.data, after.size) == 0);
}

Test(store, keeps_numbers_and_objects_between_runs) {
    store *s = store_open("deep/cache");
    store_put_number(s, digest_of_string("peak"), 0.1);
    store_put_object(s, digest_of_string("code"),
                     &(object){.code = {"a\0b", 3}, .entry = "entry", .threaded = true});
    store_close(s);

    s = store_open("deep/cache");
    double value = 0;
    object code;
    cr_expect(store_number(s, digest_of_string("peak"), &value) && value == 0.1);
    cr_expect_not(store_number(s, digest_of_string("other"), &value));
    cr_assert(store_object(s, workspace_arena(), digest_of_string("code"), &code));
    cr_expect(code.code.size == 3 && memcmp(code.code.data, "a\0b", 3) == 0);
    cr_expect(strcmp(code.entry, "entry") == 0 && !code.scratch && code.threaded);
    cr_expect_null(store_trouble(s));
    store_close(s);
}

Test(store, does_not_give_an_object_whose_bytes_changed) {
    store *s = store_open(".");
    object code = {.code = {"abc", 3}, .entry = "entry"};
    store_put_object(s, digest_of_string("code"), &code);
    run_sql("UPDATE objects SET code = x'616264'");
    cr_expect_not(store_object(s, workspace_arena(), digest_of_string("code"), &code));
    store_close(s);
}

Test(store, keeps_failures_and_replaces_a_trial_in_its_place) {
    store *s = store_open(".");
    digest unit = digest_of_string("unit");
    store_put_trial(s, unit, &(stored_trial){"t'; --", "h", "a=1", {OUTCOME_OK, NULL}, 2});
    store_put_trial(s, unit, &(stored_trial){"t'; --", "h", "a=2", {OUTCOME_OK, NULL}, 3});
    store_put_trial(s, unit, &(stored_trial){"t'; --", "h", "a=1", {OUTCOME_WRONG, "x"}, INFINITY});
    const stored_trial *trials = NULL;
    cr_assert_eq(store_trials(s, workspace_arena(), unit, &trials), 2);
    cr_expect(trials[0].verdict.outcome == OUTCOME_WRONG && isinf(trials[0].seconds));
    cr_expect_str_eq(trials[0].template_name, "t'; --");
    cr_expect_eq(trials[1].seconds, 3);
    store_close(s);
}

static void put_search(store *s, const char *family, const char *name, double extent,
                       double budget) {
    stored_search row = {
        digest_of_string(family), {1, &extent}, "h", "t", name, {1, &extent}, budget};
    store_put_search(s, digest_of_string(name), &row);
}

Test(store, gives_the_finished_searches_of_a_family_nearest_by_ratio) {
    store *s = store_open(NULL);
    put_search(s, "matmul", "n=10", 10, 30);
    put_search(s, "matmul", "n=300", 300, 30);
    put_search(s, "matmul", "n=5000", 5000, 30);
    put_search(s, "matmul", "n=101", 101, 0);
    put_search(s, "softmax", "n=100", 100, 30);
    const stored_search *nearest = NULL;
    real_list extents = {1, (double[]){100}};
    cr_assert_eq(
        store_nearest(s, workspace_arena(), digest_of_string("matmul"), extents, 2, &nearest), 2);
    cr_expect_str_eq(nearest[0].parameters, "n=300");
    cr_expect_str_eq(nearest[1].parameters, "n=10");
    store_close(s);
}

Test(store, leaves_a_damaged_file_alone) {
    workspace_write("copt.db", "This text is long enough to be taken for a database's header.");
    expect_left_alone("not a database");
}

Test(store, leaves_a_truncated_database_alone) {
    store_close(store_open("."));
    cr_assert_eq(truncate("copt.db", 4096), 0);
    expect_left_alone("malformed");
}

Test(store, leaves_a_foreign_database_alone) {
    run_sql("CREATE TABLE recipes (name)");
    expect_left_alone("another program's");
}

Test(store, leaves_a_newer_database_alone) {
    store_close(store_open("."));
    run_sql("PRAGMA user_version = 99");
    expect_left_alone("format 99");
}

Test(store, works_without_a_folder_to_write_in) {
    workspace_write("file", "");
    store *s = store_open("file/cache");
    double value = 0;
    store_put_number(s, digest_of_string("key"), 1);
    cr_expect(store_number(s, digest_of_string("key"), &value));
    cr_expect_not_null(store_trouble(s));
    store_close(s);
}

Test(store, loses_nothing_when_eight_runs_start_together) {
    enum { RUNS = 8, WRITES = 20 };
    for (int run = 0; run < RUNS; run++) {
        if (fork() == 0) {
            store *s = store_open(".");
            for (int i = run * WRITES; i < (run + 1) * WRITES; i++) {
                store_put_number(s, digest_of(&i, sizeof i), i);
            }
            bool troubled = store_trouble(s) != NULL;
            store_close(s);
            _exit(troubled);
        }
    }
    for (int status = 0; wait(&status) > 0;) {
        cr_expect_eq(status, 0);
    }
    store *s = store_open(".");
    for (int i = 0; i < RUNS * WRITES; i++) {
        double value = -1;
        cr_assert(store_number(s, digest_of(&i, sizeof i), &value) && value == i);
    }
    store_close(s);
}
