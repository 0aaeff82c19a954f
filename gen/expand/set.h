/* The inside of template sets and expansions, for the files of this folder. */
#pragma once

#include "gen/expand/sandbox.h"
#include "gen/expand/template.h"

/* A Lua file that has been run. */
typedef struct {
    const char *path;
    digest text; /* of the file and of all that it requires */
    int value;   /* in the registry: what it returned, or LUA_NOREF while it runs */
} module;

struct template_set {
    arena *arena;
    sandbox box;
    int folder_count; /* the built-in one first */
    const char **folders;
    int module_count;
    module *modules;
    text *requirer; /* gathers the digests of what the running module requires */
    int template_count;
    template_info *templates;
};

/* The fields of an expansion's table in the registry. The spaces' constraints follow them. */
enum { EXPANSION_GROUP = 1, EXPANSION_TARGET, EXPANSION_EXPRESSIONS };

struct expansion {
    template_set *set;
    int table;
    bool for_opencl;
    unsigned opt_ins; /* those that a template needs for this group */
};

/* The bits for `opted_in`, from the template's table at `at`. */
unsigned read_opt_ins(lua_State *lua, int at);

/* Pushes the function `name` of the template, then the group and the target. */
void expansion_push_call(lua_State *lua, const expansion *x, const template_info *t,
                         const char *name);

/* Runs `body` in the sandbox, and reports an error as the fault of `t`. */
bool template_run(template_set *set, const template_info *t,
                  void (*body)(lua_State *lua, void *context), void *context, diag *d);
