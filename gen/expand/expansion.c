/* Binds a group to a target, and asks templates whether they accept it and for its source. */
#include "gen/expand/point.h"
#include "gen/expand/set.h"
#include "gen/expand/tables.h"
#include "gen/kernel/scatter.h"

#include <string.h>

enum { SOURCE_MEGABYTES = 16 };

typedef struct {
    expansion *expansion;
    arena *scratch;
    const kernel *group;
    const shape *typical;
    const target *target;
} binding;

static void build_tables(lua_State *lua, void *context) {
    const binding *job = context;
    lua_newtable(lua);
    push_group(lua, job->scratch, job->group, job->typical);
    lua_rawseti(lua, 1, EXPANSION_EXPRESSIONS);
    lua_rawseti(lua, 1, EXPANSION_GROUP);
    push_target(lua, job->target);
    lua_rawseti(lua, 1, EXPANSION_TARGET);
    job->expansion->table = luaL_ref(lua, LUA_REGISTRYINDEX);
}

/* Among a few elements, trying each is still linear, and vectors may do it faster. */
static bool needs_scatter(arena *a, const kernel *group) {
    enum { FEW_ELEMENTS = 8 };
    double elements = 1;
    for (int i = 0; i < group->statement_count; i++) {
        const statement *s = &group->statements[i];
        scatter found;
        const int count = statement_scatters(a, s, &found) ? s->loop_count : 0;
        for (const loop *l = s->loops; l < s->loops + count; l++) {
            const expr *trips = expr_binary(a, OP_SUB, l->end, l->start);
            if (scatter_key_of(&found, l->index)) {
                elements *= trips->op == OP_CONST ? (double)trips->integer : FEW_ELEMENTS + 1;
            }
        }
    }
    return elements > FEW_ELEMENTS;
}

static bool has_recurrence(arena *a, const kernel *group) {
    (void)a;
    bool found = false;
    for (int i = 0; i < group->statement_count; i++) {
        found |= group->statements[i].direction != DIRECTION_NONE;
    }
    return found;
}

/* A transform is alone in its group. */
static bool has_transform(arena *a, const kernel *group) {
    (void)a;
    return expr_has_transform(group->statements->value);
}

/* Kinds of group that a template is asked about only if it sets `field`: one that does not know of
 * them would be wrong or very slow. */
static const struct {
    const char *field;
    bool (*applies)(arena *a, const kernel *group);
    const char *refusal;
} opt_ins[] = {
    {"scatters", needs_scatter, "it takes no scatter"},
    {"recurrences", has_recurrence, "it takes no recurrence"},
    {"transforms", has_transform, "it takes no Fourier transform"},
};

unsigned read_opt_ins(lua_State *lua, int at) {
    unsigned bits = 0;
    for (int i = 0; i < COUNT_OF(opt_ins); i++) {
        lua_getfield(lua, at, opt_ins[i].field);
        bits |= lua_toboolean(lua, -1) ? 1U << i : 0;
        lua_pop(lua, 1);
    }
    return bits;
}

expansion *expansion_create(template_set *set, const kernel *group, const shape *typical,
                            const target *t, diag *d) {
    expansion *x = ARENA_NEW(set->arena, expansion, 1);
    x->set = set;
    x->for_opencl = t->device != NULL;
    binding job = {x, arena_create(), group, typical, t};
    for (int i = 0; i < COUNT_OF(opt_ins); i++) {
        x->opt_ins |= opt_ins[i].applies(job.scratch, group) ? 1U << i : 0;
    }
    const char *error = sandbox_run(&set->box, job.scratch, build_tables, &job);
    if (error) {
        diag_fail(d, FAULT_INPUT, "the formulas of %s are too large for templates: %s", group->name,
                  error);
    }
    arena_destroy(job.scratch);
    return error ? NULL : x;
}

void expansion_release(expansion *x) {
    if (x) {
        luaL_unref(x->set->box.lua, LUA_REGISTRYINDEX, x->table);
        x->table = LUA_NOREF;
    }
}

void expansion_push_call(lua_State *lua, const expansion *x, const template_info *t,
                         const char *name) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, t->handle);
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, x->table);
    lua_rawgeti(lua, -1, EXPANSION_GROUP);
    lua_rawgeti(lua, -2, EXPANSION_TARGET);
    lua_remove(lua, -3);
}

typedef struct {
    arena *arena;
    const expansion *expansion;
    const template_info *template;
    const char *parameters;
    const char *answer;
} question;

static void call_accepts(lua_State *lua, void *context) {
    question *q = context;
    expansion_push_call(lua, q->expansion, q->template, "accepts");
    lua_call(lua, 2, 2);
    if (!lua_toboolean(lua, 1)) {
        const char *reason = lua_tostring(lua, 2);
        q->answer = arena_strdup(q->arena, reason ? reason : "it gives no reason");
    }
}

bool template_accepts(arena *a, expansion *x, const template_info *t, const char **declined,
                      diag *d) {
    if (t->for_opencl != x->for_opencl) {
        *declined = t->for_opencl ? "it is for OpenCL targets" : "it is for CPU targets";
        return true;
    }
    for (int i = 0; i < COUNT_OF(opt_ins); i++) {
        if (x->opt_ins & ~t->opted_in & 1U << i) {
            *declined = opt_ins[i].refusal;
            return true;
        }
    }
    question q = {a, x, t, NULL, NULL};
    bool ok = template_run(x->set, t, call_accepts, &q, d);
    *declined = q.answer;
    return ok;
}

static void call_emit(lua_State *lua, void *context) {
    question *q = context;
    expansion_push_call(lua, q->expansion, q->template, "emit");
    push_parameters(lua, q->parameters);
    lua_call(lua, 3, 1);
    if (lua_type(lua, 1) != LUA_TSTRING) {
        luaL_error(lua, "emit must return a string, not a %s value", luaL_typename(lua, 1));
    }
    size_t size = 0;
    const char *emitted = lua_tolstring(lua, 1, &size);
    if (size > (size_t)SOURCE_MEGABYTES << 20) {
        luaL_error(lua, "emit returned more than %d MB of source", SOURCE_MEGABYTES);
    }
    if (strlen(emitted) != size) {
        luaL_error(lua, "emit returned a NUL character");
    }
    q->answer = arena_strdup(q->arena, emitted);
}

const char *template_emit(arena *a, expansion *x, const template_info *t, const char *parameters,
                          diag *d) {
    question q = {a, x, t, parameters, NULL};
    return template_run(x->set, t, call_emit, &q, d) ? q.answer : NULL;
}
