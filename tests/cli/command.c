#include "tests/cli/command.h"

#include "base/process.h"

#include <stdlib.h>
#include <string.h>

void command_set_up(void) {
    workspace_enter();
    setenv("COPT_CACHE_DIR", "cache", 1);
    setenv("COPT_TIMING_LOCK", "timing.lock", 1); /* else the tests would take turns */
    workspace_write("fixed.yaml", "name: fixed\n"
                                  "inputs:\n  A: f32[12, 40]\n  B: f32[40, 12]\n"
                                  "outputs:\n  C: f32[12, 12]\n"
                                  "compute: C[m, n] = sum(A[m, k] * B[k, n] for k)\n");
    workspace_write("scale.yaml", "name: scale\nsizes:\n  N: any\n"
                                  "inputs:\n  x: f32[N]\noutputs:\n  y: f32[N]\n"
                                  "compute: y[i] = 2 * x[i]\n");
}

ran run_program(const char *const *argv) {
    diag d = diag_new(workspace_arena());
    process_result result;
    cr_assert(process_run(workspace_arena(), argv, (bytes){"", 0}, &result, &d), "%s",
              d.error.data);
    return (ran){result.status, result.output.data, result.errors.data};
}

ran expect_status(int status, ran result) {
    cr_assert_eq(result.status, status, "status %d:\n%s%s", result.status, result.output,
                 result.errors);
    return result;
}

void expect_text(const char *whole, const char *part) {
    cr_expect(strstr(whole, part), "no '%s' in:\n%.3000s", part, whole);
}

void expect_no_text(const char *whole, const char *part) {
    cr_expect(!strstr(whole, part), "'%s' in:\n%.3000s", part, whole);
}

void expect_same_file(const char *path, const char *other) {
    bytes x = workspace_read(path);
    bytes y = workspace_read(other);
    cr_expect(x.size == y.size && memcmp(x.data, y.data, x.size) == 0, "%s and %s differ", path,
              other);
}

void write_template(const char *path, const char *values, const char *body) {
    workspace_write(path,
                    arena_format(workspace_arena(),
                                 "local Unit = require('lib.unit')\n"
                                 "return {\n"
                                 "  accepts = function() return true end,\n"
                                 "  space = function()\n"
                                 "    return { parameters = { { name = 'n', values = %s } },\n"
                                 "             guesses = { {} } }\n"
                                 "  end,\n"
                                 "  emit = function(_, target, point)\n"
                                 "    return Unit.new(target):source() .. Unit.fill([[\n"
                                 "void copt_run(const copt_call *call) {\n"
                                 "    const f32 *a = call->arrays[0], *b = call->arrays[1];\n"
                                 "    f32 *c = call->arrays[2];\n"
                                 "    %s\n"
                                 "}]], point)\n"
                                 "  end,\n"
                                 "}\n",
                                 values, body));
}

void decline_built_in_templates(const char *folder) {
    workspace_write("decline.lua", "return { accepts = function() return false, 'no' end,\n"
                                   "  space = function() end, emit = function() end }\n");
    expect_status(0,
                  RUN("sh", "-c",
                      "for t in \"$0\"/*.lua; do cp decline.lua $1/${t##*/}; done; rm $1/plain.lua",
                      BUILT_IN_TEMPLATES, folder));
}
