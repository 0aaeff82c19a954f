/* Runs Lua text as a template, on the first group of a small spec. */
#pragma once

#include "gen/expand/template.h"

#include <criterion/criterion.h>
#include <string.h>

typedef struct {
    arena *arena;
    diag diag;
    const char *folder; /* holds "built-in/cpu" and "user" */
    template_set *set;
    const template_info *template; /* the one of highest priority */
    expansion *expansion;
} fixture;

fixture *fixture_create(void);
void fixture_destroy(fixture *f);

/* `path` is under the fixture's folder. */
void fixture_write(fixture *f, const char *path, const char *content);

/* Opens, or opens again, the templates. The spec is by default a matrix product. */
bool fixture_open(fixture *f, const char *spec_text);

/* Opens a user's template that has these bodies; `group`, `target`, `machine`, `point` are set. */
fixture *fixture_with(const char *spec_text, const char *space_body, const char *emit_body);

/* Checks what `emit` gives for this body, or a part of its error. */
void expect_emit(const char *spec_text, const char *body, const char *expected);
void expect_emit_error(const char *body, const char *part);
