/* A spec past a limit is refused by name, within 1 GB of addresses and 5 s of CPU time. */
#include "tests/cli/command.h"

TestSuite(limits, .init = command_set_up, .fini = workspace_leave);

#define HEAD "name: k\ninputs:\n  x: f32[4]\noutputs:\n  y: f32\n"

/* `piece` that many times, with its number for each '@' and the one before for each '^'. */
static const char *repeated(const char *piece, int count) {
    text t = text_new(workspace_arena());
    for (int i = 1; i <= count; i++) {
        for (const char *c = piece; *c; c++) {
            if (*c == '@' || *c == '^') {
                text_format(&t, "%d", i - (*c == '^'));
            } else {
                text_add_bytes(&t, c, 1);
            }
        }
    }
    return t.data;
}

static ran run_capped(const char *path) {
    return RUN("sh", "-c", "ulimit -v 1000000; ulimit -t 5; exec \"$0\" \"$1\" --no-tune", COPT_GEN,
               path);
}

Test(limits, each_is_refused_by_name) {
    static const struct {
        const char *message, *start, *piece;
        int count;
        const char *middle, *closer;
    } cases[] = {
        {"at most 1 MiB", HEAD, "# a comment\n", 100000, "", ""},
        {"nest at most 32", "a: ", "[", 400000, "", "]"},
        {"nest at most 32", "a: ", "{a: ", 100000, "", "}"},
        {"aliases expand", "a0: &a0 x\n", "a@: &a@ [*a^, *a^, *a^]\n", 25, "", ""},
        {"at most 1024 entries", "a:\n", "  k@: 1\n", 50000, "", ""},
        {"at most 1024 anchors", "a:\n", "- [&a@ 1, &b@ 1]\n", 1000, "", ""},
        {"at most 32", HEAD "compute: y = 1\nsizes:\n", "  S@: any\n", 1000, "", ""},
        {"at most 256", "name: k\ncompute: y1 = 1\noutputs:\n", "  y@: f32\n", 1000, "", ""},
        {"at most 8", HEAD "  z: f32[", "2, ", 50, "2]\ncompute: y = 1", ""},
        {"1000 statements", HEAD "compute: |\n", "  t@ = x[0]\n", 50000, "", ""},
        {"24", HEAD "compute: y = ", "sum(", 30, "1", " for i@ in 0..2)"},
        {"100", HEAD "compute: y = ", "(", 400000, "1", ")"},
        {"100", HEAD "compute: y = ", "-", 900000, "1", ""},
        {"100", HEAD "compute: y = ", "2 ** ", 150000, "1", ""},
        {"2000", HEAD "compute: y = ", "x[0] + ", 100000, "1", ""},
        {"100000 operations", HEAD "compute: y = ", "(", 90, "x[0]", ") ** 3"},
        {"400000", HEAD "compute: |\n",
         "  t@ = ((((((((x[0] ** 3) ** 3) ** 3) ** 3) ** 3) ** 3) ** 3) ** 3) ** 3\n", 900,
         "  y = 1", ""},
        {"1000 operations", HEAD "compute: y = 1\nsizes:\n  S0: any\n", "  S@: S^ * (S^ + 1)\n",
         1000, "", ""},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        workspace_write("large.yaml",
                        arena_format(workspace_arena(), "%s%s%s%s\n", cases[i].start,
                                     repeated(cases[i].piece, cases[i].count), cases[i].middle,
                                     repeated(cases[i].closer, cases[i].count)));
        ran result = run_capped("large.yaml");
        cr_expect_eq(result.status, 1, "%s: status %d", cases[i].message, result.status);
        expect_text(result.errors, cases[i].message);
    }
}

Test(limits, a_shape_too_large_for_memory_or_too_long_to_verify_is_refused_at_once) {
    workspace_write("wide.yaml", HEAD "  z: f32[100000000000]\ncompute: [y = 1, 'z[i] = 1']\n");
    expect_text(expect_status(3, run_capped("wide.yaml")).errors, "GB of memory");
    workspace_write("long.yaml", HEAD "compute: y = sum(x[i % 4] for i in 0..10 ** 15)\n");
    expect_text(expect_status(1, run_capped("long.yaml")).errors, "too long to verify");
}
