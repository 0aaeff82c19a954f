/* Runs Lua templates in a sandbox. templates/lib/types.lua describes what they see and give. */
#pragma once

#include "gen/compile/target.h"
#include "gen/kernel/kernel.h"

typedef struct template_set template_set;

typedef struct {
    const char *name; /* the file's, without ".lua"; after "opencl/" if it is in that folder */
    const char *path;
    bool built_in;
    bool for_opencl;   /* it is asked about OpenCL targets alone, and the others about CPUs */
    digest text;       /* of the file and of every module that it requires */
    int priority;      /* of those that accept a group, the highest gives the first guess */
    size_t code_limit; /* in bytes, on the objects that the search may choose; 0 for none */
    unsigned opted_in; /* a bit for each special kind of group that it is asked about */
    bool fallback;     /* the plain loops: searched only when nothing else accepts */
    int handle;        /* of its Lua table */
} template_info;

/* Loads `built_in`/cpu/NAME.lua and opencl/NAME.lua, and those and each NAME.lua in the user's
 * folders. A user's template replaces a built-in one of its name. One thread uses a set at a time.
 */
template_set *templates_open(const char *built_in, const char *const *folders, int folder_count,
                             diag *d);

/* The same for the built-in templates under `built_in`/`part`, which share the others' modules. */
template_set *templates_open_part(const char *built_in, const char *part, diag *d);
void templates_close(template_set *set);

/* By falling priority, then by name. */
int templates_list(const template_set *set, const template_info **list);

/* The path of a Lua file that the set has read, templates and modules alike; NULL past the last. */
const char *templates_file(const template_set *set, int place);

/* A group bound to a target. It lives until it is released or its set is closed. */
typedef struct expansion expansion;

expansion *expansion_create(template_set *set, const kernel *group, const shape *typical,
                            const target *t, diag *d);
void expansion_release(expansion *x);

/* The table that templates see, for `--emit plan`. */
void expansion_print(const expansion *x, text *out);

/* A value is a whole number or a word, of letters, digits, '_' and '-'. */
typedef struct {
    const char *name;
    int value_count;
    const char **values; /* neighbours in this list behave alike */
} parameter;

enum { MAX_PARAMETERS = 32 };

/* For each parameter, a place in its values. */
typedef struct {
    uint8_t at[MAX_PARAMETERS];
} point;

typedef struct {
    int parameter_count;
    const parameter *parameters;
    int guess_count; /* at least one; all valid, the best first */
    const point *guesses;
    int handle; /* of the constraint, for space_allows */
} space;

/* A Lua error, or a limit passed, fails with the template's file and line: FAULT_INPUT in a user's
 * template, FAULT_INTERNAL in a built-in one. `*declined` is NULL, or the template's reason. */
bool template_accepts(arena *a, expansion *x, const template_info *t, const char **declined,
                      diag *d);
const space *template_space(arena *a, expansion *x, const template_info *t, const machine *m,
                            diag *d);
bool space_allows(expansion *x, const space *s, const point *p);

/* "rows=6 vectors=2 pack=b": the form in which a point is emitted, stored and shown. */
const char *point_text(arena *a, const space *s, const point *p);

/* The point nearest to `parameters`, which may come from another space; the first guess fills in
 * what they lack. It may not be allowed. */
point point_nearest(const space *s, const char *parameters);

/* C text for `compile`. It depends on the group, the target and `parameters` alone. */
const char *template_emit(arena *a, expansion *x, const template_info *t, const char *parameters,
                          diag *d);
