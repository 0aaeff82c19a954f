/* A generated library among many callers, and short of memory and threads. See crowd.c.in. */
#include "tests/cli/command.h"

#include <string.h>

TestSuite(crowd, .init = command_set_up, .fini = workspace_leave);

/* Two groups, so that a call needs both scratch memory and threads. */
static const char LAYERS[] = "name: layers\nsizes: {M: any}\n"
                             "inputs:\n  X: f32[M, 128]\n  W: f32[128, 128]\n"
                             "outputs:\n  Y: f32[M, 128]\ncompute: |\n"
                             "  h[m, n] = sum(X[m, k] * W[k, n] for k)\n"
                             "  Y[m, n] = h[m, n] + h[0, n]\n";

/* In `options`, $0 is the source folder. */
static void build_caller(const char *program, const char *options) {
    const char *script = arena_format(
        workspace_arena(),
        "gcc -o %s -Icopt-out %s -x c \"$0/tests/cli/crowd.c.in\" -x none copt-out/liblayers.a "
        "-lm -lpthread -Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=pthread_create",
        program, options);
    expect_status(0, RUN("sh", "-c", script, COPT_SOURCE_DIR));
}

static void expect_each_shortage_survived(void) {
    int refusals = 0;
    int fallbacks = 0;
    const char *said = "";
    for (int successes = 0; !strstr(said, "enough"); successes++) {
        const char *count = arena_format(workspace_arena(), "%d", successes);
        said = expect_status(0, RUN("./plain", count)).output;
        refusals += strstr(said, "out of memory") != NULL;
        fallbacks += strstr(said, "success") != NULL;
    }
    cr_expect(refusals > 0 && fallbacks > 0, "%d refusals, %d fallbacks", refusals, fallbacks);
}

/* The sanitizer must see every atomic, so the library's own copy of the runtime is taken out, and
 * the sources take its place. */
static void expect_no_race(void) {
    workspace_write("empty.c", "int main(void) { return 0; }\n");
    if (RUN("sh", "-c", "gcc -fsanitize=thread empty.c && setarch -R ./a.out").status != 0) {
        cr_skip_test("ThreadSanitizer does not run here");
    }
    expect_status(0, RUN("sh", "-c", "ar d \"$0\" $(ar t \"$0\" | grep ^copt-runtime-)",
                         "copt-out/liblayers.a"));
    expect_no_text(RUN("nm", "--defined-only", "copt-out/liblayers.a").output, "copt_shared");
    build_caller("watched", "-fsanitize=thread -g1 -I\"$0\" -D_GNU_SOURCE "
                            "'-DCOPT_VERSION=\"" COPT_VERSION "\"' "
                            "\"$0\"/runtime/arrays.c \"$0\"/runtime/cores.c \"$0\"/runtime/cpu.c "
                            "\"$0\"/runtime/parallel.c \"$0\"/runtime/pinning.c "
                            "\"$0\"/runtime/pool.c \"$0\"/runtime/profile.c "
                            "\"$0\"/runtime/scratch.c \"$0\"/runtime/shared.c "
                            "\"$0\"/runtime/status.c");
    cr_expect_str_empty(expect_status(0, RUN("setarch", "-R", "./watched")).errors);
}

Test(crowd, sixteen_callers_do_not_race_and_a_shortage_gives_a_status_or_a_fallback) {
    workspace_write("layers.yaml", LAYERS);
    expect_status(0, COPT("layers.yaml", "--no-tune", "--threads", "3"));
    build_caller("plain", "");
    expect_status(0, RUN("./plain"));
    expect_each_shortage_survived();
    expect_no_race();
}
