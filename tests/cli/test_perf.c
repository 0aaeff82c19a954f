#include "tests/cli/command.h"

static const char COPT_PERF[] = COPT_BUILD_DIR "/bin/copt-perf";

#define PERF(...) RUN(COPT_PERF, __VA_ARGS__)
#define BRIEFLY(...) PERF(__VA_ARGS__, "--seconds", "0")

TestSuite(perf, .init = command_set_up, .fini = workspace_leave);

static void generate(const char *spec, const char *folder) {
    expect_status(0, COPT(spec, "--no-tune", "--shared", "-o", folder));
}

/* Runs Python's statements with the JSON as `j`. */
static void expect_of_json(const char *json, const char *statements) {
    workspace_write("out.json", json);
    const char *script = arena_format(
        workspace_arena(), "import json; j = json.load(open('out.json')); %s", statements);
    expect_status(0, RUN("python3", "-c", script));
}

Test(perf, run_needs_only_the_folder_for_scalars_packed_inputs_subscripts_and_set_sizes) {
    workspace_write("pick.yaml", "name: pick # \"a\" \\ comment\nsizes: {M: any, K: any}\n"
                                 "inputs:\n  a: f32\n  on: bool\n  at: i32[M]\n  W: f32[K] packed\n"
                                 "outputs:\n  y: f32[M]\n"
                                 "compute: y[m] = where(on, a, 1) * W[at[m]] + y[m]\n"
                                 "tune: {shapes: [{M: 50}]}\n");
    expect_status(0, COPT("pick.yaml", "--no-tune", "--set", "K=9", "-o", "a b"));
    expect_status(0, RUN("rm", "pick.yaml"));
    expect_of_json(expect_status(0, BRIEFLY("run", "a b", "--set", "M=50", "--format=json")).output,
                   "[r] = j['results']; assert j['copt-results'] == 1 and r['shape'] == 'M=50'; "
                   "assert 0 < r['minimum'] <= r['median_low'] <= r['median'] <= r['median_high']; "
                   "assert r['minimum'] <= r['p95'] <= r['p99']; "
                   "assert 'cycles' in r or r['no_hardware_counters']");
    const char *csv = expect_status(0, BRIEFLY("run", "a b/libpick.a", "--set", "M=7", "--cold",
                                               "--threads", "3", "--format", "csv"))
                          .output;
    expect_text(csv, "kernel,shape,caches,threads,minimum,median,");
    expect_text(csv, "\npick,M=7,cold,3,");
    expect_text(expect_status(2, PERF("run", "a b", "--set", "K=9")).errors, "size 'K'");
    expect_text(expect_status(2, PERF("run", "a b", "--kernel", "pik")).errors, "'pick'");
}

static void generate_repeats(const char *repeats, const char *folder) {
    workspace_write("work.yaml",
                    arena_format(workspace_arena(),
                                 "name: work\ninputs:\n  x: f32[64]\noutputs:\n  y: f32\n"
                                 "compute: y = sum(exp(x[i] / (r + 1)) for i, r in 0..%s)\n",
                                 repeats));
    generate("work.yaml", folder);
}

/* The work differs a thousandfold, so no load of the machine can change the verdicts. */
Test(perf, compare_tells_two_libraries_with_the_same_symbols_apart) {
    generate_repeats("2", "little");
    generate_repeats("2000", "much");
    expect_status(0, RUN("cp", "little/libwork.so", "copy.so"));
    ran worse = expect_status(5, BRIEFLY("compare", "copy.so", "much/libwork.so"));
    expect_text(worse.output, "1 of 1 slower by more than 5%");
    expect_text(worse.errors, "is taken to have the kernels of much/libwork.so");
    expect_of_json(
        expect_status(0, BRIEFLY("compare", "much/libwork.so", "little", "--format=json")).output,
        "[r] = j['results']; assert r['verdict'] == 'faster' and r['ratio_high'] < 1");
}

static ran compare_with(const char *limits) {
    workspace_write("budget.yaml", limits);
    return BRIEFLY("compare", "budget.yaml", "out/libscale.so");
}

#define LIMIT(row) "copt-budget: 1\nlimits:\n  - {" row "}\n"

Test(perf, a_budget_or_an_earlier_result_sets_the_limit_and_a_faulty_one_is_refused) {
    generate("scale.yaml", "out");
    expect_status(0, compare_with(LIMIT("kernel: scale, shape: N=100, seconds: 10")));
    expect_status(5, compare_with(LIMIT("kernel: scale, shape: N=100, seconds: 1e-12")));
    static const char *const formats[] = {"budget", "json"};
    for (int i = 0; i < 2; i++) {
        ran first = BRIEFLY("run", "out/libscale.so", "--set", "N=9", "--format", formats[i]);
        workspace_write("earlier", expect_status(0, first).output);
        ran second = BRIEFLY("compare", "earlier", "out/libscale.so", "--threshold", "1e9");
        expect_text(expect_status(0, second).output, "scale   N=9");
    }
    static const char *const faults[][2] = {
        {"", "budget.yaml:1:1: error: the file is empty"},
        {"copt-budget: 2\n", "budget.yaml:1:14: error: this copt knows only version 1"},
        {"copt-budget: 1\nlimits: []\n", "has no limit"},
        {LIMIT("kernel: other, seconds: 1"), "has no kernel 'other'"},
        {LIMIT("kernel: scale, seconds: 1"), "budget.yaml:3:5: error: 'shape' is missing"},
        {LIMIT("kernel: scale, shape: M=1, seconds: 1"), "takes no size 'M'"},
        {LIMIT("kernel: scale, shape: N=1, seconds: 0"), "above 0"},
        {LIMIT("kernel: scale, shape: N=1, seconds: 1, thread: 2"), "did you mean 'threads'"},
    };
    for (int i = 0; i < COUNT_OF(faults); i++) {
        expect_text(expect_status(1, compare_with(faults[i][0])).errors, faults[i][1]);
    }
}

Test(perf, what_is_not_a_described_library_is_refused) {
    generate("fixed.yaml", "out");
    expect_text(expect_status(1, PERF("run", "fixed.yaml")).errors, "is no library");
    expect_text(expect_status(1, PERF("run", ".")).errors, "holds no library");
    expect_status(0, RUN("cp", "out/libfixed.a", "libalone.a"));
    expect_text(expect_status(1, PERF("run", "libalone.a")).errors, "alone.perf is missing");
    workspace_write("out/libfixed.so", "\177ELF, but no more");
    expect_text(expect_status(1, PERF("run", "out/libfixed.so")).errors,
                "cannot load out/libfixed");
    expect_status(2, PERF("compare", "out"));
}

Test(perf, the_cache_lists_exports_and_forgets_what_was_tuned) {
    expect_text(expect_status(0, PERF("cache", "list")).output, "0 searches");
    write_template("own/mine.lua", "{1, 2}", RIGHT_BODY);
    decline_built_in_templates("own");
    expect_status(0, COPT("fixed.yaml", "--templates", "own", "--budget", "5", "--threads", "1"));
    expect_text(expect_status(0, PERF("cache", "list")).output, "\nfixed ");
    expect_of_json(expect_status(0, PERF("cache", "export")).output,
                   "assert j['copt-cache'] == 1 and j['trials'][0]['name'].startswith('fixed')");
    expect_status(2, PERF("cache", "prune"));
    expect_text(expect_status(0, PERF("cache", "prune", "--kernel", "fix")).errors,
                "no search of a kernel 'fix'");
    expect_text(expect_status(0, PERF("cache", "prune", "--older-than", "0")).output,
                "after: 0 searches, 0 trials, 0 objects and 0 facts");
}

Test(perf, the_cache_counts_only_code_as_objects) {
    expect_status(0, COPT("fixed.yaml", "--no-tune"));
    expect_of_json(
        expect_status(0, PERF("cache", "list", "--format", "json")).output,
        "import sqlite3; db = sqlite3.connect(j['folder'] + '/copt.db'); "
        "is_code = [b[:4] == b'\\x7fELF' for b, in db.execute('SELECT code FROM objects')]; "
        "assert j['totals']['objects'] == sum(is_code) < len(is_code)");
}

Test(perf, machine_gives_a_peak_and_a_bandwidth_for_each_level) {
    expect_of_json(expect_status(0, PERF("machine", "--threads", "1", "--format", "json")).output,
                   "[r] = j['rates']; assert r['f64_flops'] > 0 and j['usable_cpus'] > 0; "
                   "assert r['bandwidth']['L1'] > 0 and r['bandwidth']['memory'] > 0");
}

Test(perf, a_limit_on_the_size_of_files_is_a_fault_of_the_environment) {
    expect_status(3, RUN("sh", "-c", "ulimit -f 0; exec \"$0\" --help > help", COPT_PERF));
}
