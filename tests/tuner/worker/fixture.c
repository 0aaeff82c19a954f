#include "tests/tuner/worker/fixture.h"

#include <math.h>
#include <string.h>

worker_fixture fixture;

void fixture_set_up(void) {
    static const shape shapes[] = {{{0}}, {{67}}};
    fixture.arena = arena_create();
    fixture.diag = diag_new(fixture.arena);
    fixture.crew = crew_create(COPT_WORKER, 2);
    const kernel *k =
        kernel_from(fixture.arena, "name: increment\nsizes:\n  N: any\ninputs:\n  x: f32[N]\n"
                                   "outputs:\n  y: f32[N]\ncompute: y[i] = x[i] + 1\n");
    fixture.problem = (problem){k, COUNT_OF(shapes), shapes, 2};
}

void fixture_tear_down(void) {
    crew_destroy(fixture.crew);
    arena_destroy(fixture.arena);
}

compile_job job_of(const char *helpers, const char *body) {
    const char *source = arena_format(
        fixture.arena,
        "typedef struct { const long *sizes; float *const *arrays; char *scratch;\n"
        "  void (*parallel)(int, long, void (*)(const void *, long, int), const void *);\n"
        "  int threads; } copt_call;\n"
        "%s\nvoid copt_run(const copt_call *call) {\n"
        "  long n = call->sizes[0]; float *x = call->arrays[0], *y = call->arrays[1];\n%s\n}\n",
        helpers, body);
    const target *native = target_resolve(fixture.arena, "native", &fixture.diag);
    return (compile_job){COPT_CLANG, native, source, "test", STAGE_OBJECT};
}

program program_of(const char *helpers, const char *body) {
    compile_job job = job_of(helpers, body);
    object *code = ARENA_NEW(fixture.arena, object, 1);
    cr_assert(compile(fixture.arena, &job, code, &fixture.diag), "%s", fixture.diag.error.data);
    return (program){1, code, false};
}

verdict verified(program code, check_depth depth, double patience) {
    verdict v;
    cr_assert(crew_verify(fixture.crew, fixture.arena, &fixture.problem, &code, depth, patience,
                          INFINITY, &v, &fixture.diag),
              "%s", fixture.diag.error.data);
    return v;
}

void expect_verdict(verdict v, outcome expected, const char *words) {
    const char *detail = v.detail ? v.detail : "";
    cr_expect_eq(v.outcome, expected, "outcome %d: %s", v.outcome, detail);
    cr_expect(words ? strstr(detail, words) != NULL : !v.detail, "%s", detail);
}
