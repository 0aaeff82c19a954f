#include "tests/gen/expand/fixture.h"

#include "base/file.h"
#include "base/process.h"
#include "gen/plan/plan.h"
#include "gen/spec/spec.h"

#include <stdlib.h>

static const char matrix_product[] = "name: k\nsizes: {M: any}\n"
                                     "inputs:\n  A: f32[M, 8]\n  B: f32[8, 24]\n"
                                     "outputs:\n  C: f32[M, 24]\n"
                                     "compute: C[m, n] = sum(A[m, k] * B[k, n] for k)\n";

fixture *fixture_create(void) {
    arena *a = arena_create();
    fixture *f = ARENA_NEW(a, fixture, 1);
    *f = (fixture){a, diag_new(a), .folder = mkdtemp(arena_strdup(a, "/tmp/copt-lua-XXXXXX"))};
    cr_assert(f->folder);
    cr_assert(make_directories(arena_format(a, "%s/built-in/cpu", f->folder), &f->diag));
    cr_assert(make_directories(arena_format(a, "%s/user", f->folder), &f->diag));
    return f;
}

void fixture_destroy(fixture *f) {
    expansion_release(f->expansion);
    templates_close(f->set);
    process_result removed;
    const char *const command[] = {"rm", "-r", f->folder, NULL};
    cr_expect(process_run(f->arena, command, (bytes){0}, &removed, &f->diag));
    arena_destroy(f->arena);
}

void fixture_write(fixture *f, const char *path, const char *content) {
    file_update file = {arena_format(f->arena, "%s/%s", f->folder, path),
                        {content, strlen(content)}};
    cr_assert(make_directories(path_directory(f->arena, file.path), &f->diag));
    cr_assert(files_replace(&file, 1, &f->diag));
}

bool fixture_open(fixture *f, const char *spec_text) {
    arena *a = f->arena;
    templates_close(f->set);
    f->expansion = NULL;
    const char *user = arena_format(a, "%s/user", f->folder);
    f->set = templates_open(arena_format(a, "%s/built-in", f->folder), &user, 1, &f->diag);
    if (!f->set) {
        return false;
    }
    templates_list(f->set, &f->template);
    spec_text = spec_text ? spec_text : matrix_product;
    const spec *s =
        spec_parse(a, "k.yaml", (bytes){spec_text, strlen(spec_text)}, NULL, 0, &f->diag);
    cr_assert(s, "%s", f->diag.error.data);
    const shape typical = {{100, 100, 100}};
    const plan *plans = NULL;
    plan_kernel(a, s->kernel, &typical, &plans);
    f->expansion = expansion_create(f->set, plans[0].groups[0].kernel, &typical,
                                    target_resolve(a, "x86-64-v3", &f->diag), &f->diag);
    return f->expansion != NULL;
}

fixture *fixture_with(const char *spec_text, const char *space_body, const char *emit_body) {
    fixture *f = fixture_create();
    fixture_write(f, "user/mine.lua",
                  arena_format(f->arena,
                               "return { accepts = function() return false, 'not today' end,\n"
                               "space = function(group, target, machine) %s end,\n"
                               "emit = function(group, target, point) %s end }",
                               space_body, emit_body));
    cr_assert(fixture_open(f, spec_text), "%s", f->diag.error.data);
    return f;
}

void expect_emit(const char *spec_text, const char *body, const char *expected) {
    fixture *f = fixture_with(spec_text, "", body);
    const char *source = template_emit(f->arena, f->expansion, f->template, "a=6 b=x", &f->diag);
    cr_assert(source, "%s", f->diag.error.data);
    cr_expect_str_eq(source, expected, "%s gave %s", body, source);
    fixture_destroy(f);
}

void expect_emit_error(const char *body, const char *part) {
    fixture *f = fixture_with(NULL, "", body);
    cr_expect_null(template_emit(f->arena, f->expansion, f->template, "", &f->diag), "%s", body);
    cr_expect_eq(f->diag.fault, FAULT_INPUT);
    cr_expect(strstr(f->diag.error.data, part), "%s gave %s", body, f->diag.error.data);
    fixture_destroy(f);
}
