/* Kills, full disks and crowds lose nothing. */
#include "base/clock.h"
#include "base/random.h"
#include "tests/cli/command.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

TestSuite(faults, .init = command_set_up, .fini = workspace_leave);

/* In a script, $0 is copt-gen. */
#define TUNE "\"$0\" fixed.yaml --templates one --threads 1 --budget 600"
#define GUESS "\"$0\" fixed.yaml --templates one --threads 1 --no-tune"

static ran shell(const char *script) {
    return RUN("sh", "-ec", script, COPT_GEN);
}

static void set_up_one_template(const char *values) {
    write_template("one/few.lua", values, "volatile int mark = $n; (void)mark;" RIGHT_BODY);
    decline_built_in_templates("one");
}

static bool is_like(const char *folder, const char *name) {
    arena *a = workspace_arena();
    bytes x = workspace_read(arena_format(a, "%s/%s", folder, name));
    bytes y = workspace_read(arena_format(a, "copt-out/%s", name));
    return x.size == y.size && memcmp(x.data, y.data, x.size) == 0;
}

static void expect_each_output_like(const char *folder, const char *other, const char *when) {
    const char *names[] = {"libfixed.a", "fixed.h", "fixed.pc", "fixed.lock"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        cr_expect(is_like(folder, names[i]) || is_like(other, names[i]), "%s, %s", names[i], when);
    }
}

/* A template with one point gives the same library in every run. scripts/kills asks for more. */
Test(faults, a_kill_at_any_moment_leaves_whole_outputs_and_the_next_run_finishes) {
    const char *asked = getenv("COPT_TEST_KILLS");
    int64_t kills = 1;
    cr_assert(!asked || parse_integer(asked, &kills));
    set_up_one_template("{ 1 }");
    expect_status(0, shell(TUNE " -o old; cp -r cache old-cache"));
    set_up_one_template("{ 2 }");
    double start = clock_seconds();
    expect_status(0, shell(TUNE " -o new"));
    double span = clock_seconds() - start;
    rng r = {8};
    for (int killed = 0; killed < kills;) {
        expect_status(0, shell("rm -rf cache copt-out; cp -r old-cache cache; cp -r old copt-out"));
        double moment = span * (double)(1 + rng_below(&r, 1000)) / 1000;
        const char *script =
            arena_format(workspace_arena(), "exec timeout --foreground -sKILL %f " TUNE, moment);
        if (shell(script).status == 0) {
            span = (span + moment) / 2; /* runs have become quicker than the first */
            continue;
        }
        killed++;
        expect_each_output_like("old", "new", script);
        expect_no_text(expect_status(0, shell(TUNE)).errors, "warning");
        expect_each_output_like("new", "new", script);
    }
}

/* Starts from the outputs in `old`, and gives the status of a run that is sent the signal. */
static int signal_at_rename(int number, int place) {
    return shell(arena_format(workspace_arena(),
                              "rm -rf copt-out; cp -r old copt-out;"
                              "export LD_PRELOAD=./killer.so KILL_WITH=%d KILL_AT=%d;"
                              "exec " GUESS " --depfile copt-out/fixed.d",
                              number, place))
        .status;
}

Test(faults, a_signal_between_renames_waits_or_leaves_an_archive_that_is_out_of_date) {
    set_up_one_template("{ 1 }");
    expect_status(0, shell(GUESS " -o old; sed -i 's/\\bA\\b/Z/g' fixed.yaml"));
    set_up_one_template("{ 2 }");
    expect_status(0, shell(GUESS " -o new"));
    const char *killer = COPT_SOURCE_DIR "/tests/cli/killer.c.in";
    expect_status(0, RUN("cc", "-shared", "-fPIC", "-o", "killer.so", "-xc", killer));
    cr_expect_eq(signal_at_rename(SIGTERM, 2), -SIGTERM);
    expect_each_output_like("new", "new", "after SIGTERM");
    expect_no_text(shell("ls -A copt-out").output, ".tmp");
    bool was_mixed = false;
    for (int place = 1; signal_at_rename(SIGKILL, place) != 0; place++) {
        expect_each_output_like("old", "new", "after SIGKILL");
        was_mixed = was_mixed || is_like("new", "fixed.h");
        cr_expect(is_like("old", "libfixed.a"));
        expect_status(0, shell("[ copt-out/libfixed.a -ot fixed.yaml ]; ls copt-out/.copt-*.tmp"));
        expect_no_text(expect_status(0, shell(GUESS "; ls -A copt-out")).output, ".tmp");
        expect_each_output_like("new", "new", "after the next run");
    }
    cr_expect(was_mixed);
}

Test(faults, a_killed_search_goes_on_from_its_last_batch) {
    /* Counts the compilations, and kills copt-gen at the one that the file `fatal` names. */
    workspace_write("counting", "#!/bin/sh\necho >> calls\n"
                                "if [ $(wc -l < calls) -ge $(cat fatal) ]; then\n"
                                "  kill -KILL $(cat pid); exit 127\nfi\n"
                                "exec " COPT_CLANG " \"$@\"\n");
    set_up_one_template("{ 1, 2, 3 }");
    setenv("COPT_CLANG", "./counting", 1);
    expect_status(0, shell("chmod +x counting; echo 999 > fatal;" TUNE));
    size_t whole = workspace_read("calls").size;
    cr_assert_neq(
        shell("wc -l < calls > fatal; rm -r calls cache; echo $$ > pid; exec " TUNE).status, 0);
    expect_status(0, shell("echo 999 > fatal; : > calls;" TUNE));
    cr_expect_lt(workspace_read("calls").size, whole);
}

/* The folder `disk` is a small file system that only the script sees, and `fill` fills it. */
static ran shell_with_disk(const char *script) {
    if (shell("mkdir -p disk; unshare -Urm mount -t tmpfs none disk").status != 0) {
        cr_skip_test("this user may not mount a tmpfs in a namespace");
    }
    return RUN("unshare", "-Urm", "sh", "-ec",
               arena_format(workspace_arena(),
                            "mount -t tmpfs -o size=2m none disk\n"
                            "fill() { cat /dev/zero > disk/filler 2> /dev/null || true; }\n%s",
                            script),
               COPT_GEN);
}

Test(faults, a_full_disk_keeps_the_old_outputs_and_leaves_no_litter) {
    set_up_one_template("{ 1 }");
    ran result = shell_with_disk(GUESS " -o disk/out; cp -r disk/out old; fill;"
                                       "sed -i 's/{ 1 }/{ 2 }/' one/few.lua;" GUESS
                                       " -o disk/out || echo status $?; diff -r old disk/out");
    expect_text(expect_status(0, result).output, "status 3");
    expect_text(result.errors, "No space left on device");
}

Test(faults, a_full_or_read_only_cache_costs_a_warning_and_keeps_what_it_had) {
    set_up_one_template("{ 1 }");
    expect_status(0,
                  shell_with_disk("export COPT_CACHE_DIR=disk;" GUESS "; fill;" GUESS
                                  " --name other 2> full; rm disk/filler;"
                                  "mount -o remount,ro,bind disk;" GUESS " --name other 2> fixed;"
                                  "COPT_CLANG=false " GUESS ";"
                                  "mount -o remount,rw,bind disk; COPT_CLANG=false " GUESS));
    expect_text(workspace_read("full").data, "cannot use the cache");
    expect_text(workspace_read("fixed").data, "cannot use the cache");
}

Test(faults, a_limit_on_the_size_of_files_is_no_fault_of_a_candidate) {
    set_up_one_template("{ 1 }");
    for (int blocks = 1; blocks <= 16; blocks *= 16) {
        ran result = shell(arena_format(workspace_arena(), "ulimit -f %d; exec " GUESS, blocks));
        expect_no_text(expect_status(3, result).errors, "does not compile");
    }
    expect_status(0, shell(GUESS));
}

Test(faults, eight_runs_on_one_database_all_leave_their_work_in_it) {
    const char *script = "for n in 1 2 3 4 5 6 7 8; do\n"
                         "  \"$0\" scale.yaml --set N=$n --no-tune --templates none -o $n &\n"
                         "  runs=\"$runs $!\"\ndone\nfor run in $runs; do wait $run; done";
    expect_status(0, RUN("mkdir", "none"));
    decline_built_in_templates("none");
    expect_no_text(expect_status(0, shell(script)).errors, "cannot use the cache");
    setenv("COPT_CLANG", "false", 1);
    expect_status(0, shell(script));
}
