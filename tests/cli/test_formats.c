/* tests/formats holds a sample of each version of each stored format. Users have such files, so a
 * sample is never edited: a change of format adds another. */
#include "tests/cli/command.h"
#include "tuner/lock/lock.h"
#include "tuner/store/store.h"

#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>

static const char COPT_PERF[] = COPT_BUILD_DIR "/bin/copt-perf";

TestSuite(formats, .init = command_set_up, .fini = workspace_leave);

static const char *sample_path(const char *name) {
    return arena_format(workspace_arena(), "%s/tests/formats/%s", COPT_SOURCE_DIR, name);
}

/* Writes the sample with a later version, at `path` and as `kept`. */
static void write_later(const char *sample, const char *path) {
    expect_status(0, RUN("sh", "-c", "sed -E 's/(copt-[a-z]+\"?:? )1/\\12/' \"$0\" | tee kept > $1",
                         sample, path));
}

static void expect_refusal(ran result, const char *words, const char *path) {
    expect_text(expect_status(1, result).errors, words);
    expect_same_file(path, "kept");
}

Test(formats, a_lock_is_read_whole_however_it_was_saved_and_a_later_one_is_refused) {
    const char *const filters[] = {"cat", "sed 's/$/\\r/; s/true/True/'", "iconv -t UTF-16"};
    for (int i = 0; i < COUNT_OF(filters); i++) {
        expect_status(0, RUN("sh", "-c", "eval \"$1\" < \"$0\" > saved.lock",
                             sample_path("choices-1.lock"), filters[i]));
        diag d = diag_new(workspace_arena());
        lock read;
        cr_assert(lock_read(workspace_arena(), "saved.lock", &read, &d), "%s", d.error.data);
        cr_expect_str_eq(lock_text(workspace_arena(), &read),
                         workspace_read(sample_path("choices-1.lock")).data);
    }
    write_later(sample_path("choices-1.lock"), "my.lock");
    expect_refusal(COPT("scale.yaml", "--lock", "my.lock"), "needs a newer copt", "my.lock");
    expect_refusal(COPT("--merge", "saved.lock", "--lock", "my.lock"), "newer copt", "my.lock");
}

Test(formats, a_profile_is_read_whole_however_it_was_saved_and_a_later_one_is_refused) {
    expect_status(0,
                  RUN("sh", "-c", "iconv -t UTF-16 < \"$0\" > wide", sample_path("profile-1.txt")));
    const char *const paths[] = {sample_path("profile-1.txt"), "wide"};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        ran result = expect_status(0, COPT("scale.yaml", "--profile", paths[i], "--emit", "plan"));
        expect_text(result.output, "scale N=100 for");
        expect_text(result.output, "scale N=4096 for");
    }
    write_later(sample_path("profile-1.txt"), "later");
    expect_refusal(COPT("scale.yaml", "--profile", "later"), "only profiles of version 1", "later");
}

Test(formats, the_files_of_copt_perf_are_read_and_later_ones_refused) {
    expect_status(0, COPT("scale.yaml", "--no-tune", "--shared", "-o", "out"));
    expect_status(0, RUN("cp", sample_path("library-1.perf"), "out/scale.perf"));
    const char *const baselines[] = {sample_path("budget-1.yaml"), sample_path("results-1.json")};
    for (int i = 0; i < COUNT_OF(baselines); i++) {
        ran result =
            RUN(COPT_PERF, "compare", baselines[i], "out", "--seconds", "0", "--threshold", "1e9");
        expect_text(expect_status(0, result).output, "scale   N=100");
        write_later(baselines[i], "later");
        expect_refusal(RUN(COPT_PERF, "compare", "later", "out"), "only version 1", "later");
    }
    write_later(sample_path("library-1.perf"), "out/scale.perf");
    expect_refusal(RUN(COPT_PERF, "run", "out"), "only version 1", "out/scale.perf");
}

static void expect_sample_trials(store *s, digest unit) {
    const outcome outcomes[] = {OUTCOME_OK,      OUTCOME_UNCOMPILABLE, OUTCOME_WRONG,
                                OUTCOME_CRASHED, OUTCOME_HUNG,         OUTCOME_UNFIT};
    const stored_trial *trials = NULL;
    cr_assert_eq(store_trials(s, workspace_arena(), unit, &trials), COUNT_OF(outcomes));
    for (int i = 0; i < COUNT_OF(outcomes); i++) {
        cr_expect_eq(trials[i].verdict.outcome, outcomes[i]);
        cr_expect_eq(trials[i].seconds, i ? INFINITY : 0.5);
    }
    stored_search search;
    cr_assert(store_search(s, workspace_arena(), unit, &search));
    cr_expect_str_eq(search.parameters, trials[0].parameters);
    cr_expect(search.extents.values[0] == 100 && search.seconds.values[0] == 0.5);
    cr_expect_eq(search.budget, 2);
}

/* tests/tuner/store tries a later one. */
Test(formats, a_database_is_read_whole) {
    sqlite3 *connection = NULL;
    sqlite3_open("copt.db", &connection);
    cr_assert_eq(sqlite3_exec(connection, workspace_read(sample_path("database-1.sql")).data, NULL,
                              NULL, NULL),
                 SQLITE_OK);
    sqlite3_close(connection);
    const digest key = {"1a6123ae45cfa056ec03e84d5aec8fcc"};
    store *s = store_open(".");
    double number = 0;
    object code;
    cr_expect(store_number(s, key, &number) && number == 0.25);
    cr_expect(store_object(s, workspace_arena(), key, &code) && code.threaded);
    expect_sample_trials(s, key);
    cr_expect_null(store_trouble(s));
    store_close(s);
    setenv("COPT_CACHE_DIR", ".", 1);
    expect_text(expect_status(0, RUN(COPT_PERF, "cache", "list")).output, "scale for znver3");
}
