/* Prints the very table that templates get: one record a line, and other records by their label. */
#include "gen/expand/frozen.h"
#include "gen/expand/set.h"

static void print_fields(lua_State *lua, text *out);

/* These print the value on top of the stack, and pop it. */
static void print_value(lua_State *lua, text *out) {
    int top = lua_gettop(lua);
    if (lua_istable(lua, top) && luaL_getmetafield(lua, top, "label") == LUA_TNIL) {
        print_fields(lua, out);
    } else if (lua_type(lua, top) == LUA_TSTRING) {
        text_format(out, "\"%s\"", lua_tostring(lua, top));
    } else if (lua_type(lua, top) == LUA_TNUMBER && !lua_isinteger(lua, top)) {
        text_add_real(out, lua_tonumber(lua, top));
    } else {
        text_add(out, luaL_tolstring(lua, top, NULL));
    }
    lua_settop(lua, top - 1);
}

static void print_fields(lua_State *lua, text *out) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    frozen_push_contents(lua, -1);
    lua_Integer count = push_sorted_keys(lua, -1);
    text_add(out, "{");
    for (lua_Integer i = 1; i <= count; i++) {
        text_add(out, i > 1 ? ", " : "");
        if (lua_rawgeti(lua, -1, i) == LUA_TSTRING) {
            text_format(out, "%s = ", lua_tostring(lua, -1));
        } else if (lua_tointeger(lua, -1) != i) {
            text_format(out, "[%lld] = ", lua_tointeger(lua, -1));
        }
        lua_rawget(lua, -3);
        print_value(lua, out);
    }
    text_add(out, "}");
    lua_pop(lua, 3);
}

static void print_records(lua_State *lua, const char *name, text *out) {
    text_format(out, "%s:\n", name);
    for (lua_Integer i = 1; lua_geti(lua, -1, i) != LUA_TNIL; i++) {
        text_add(out, "  ");
        if (luaL_getmetafield(lua, -1, "label") != LUA_TNIL) {
            text_format(out, "%s = ", lua_tostring(lua, -1));
            lua_pop(lua, 1);
        }
        print_fields(lua, out);
        text_add(out, "\n");
    }
    lua_pop(lua, 2);
}

typedef struct {
    const expansion *expansion;
    text *out;
} printing;

static void print_group(lua_State *lua, void *context) {
    static const char *const values[] = {"version", "sizes", "numerics", "outer"};
    static const char *const lists[] = {"arrays", "indices", "statements"};
    const printing *job = context;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, job->expansion->table);
    lua_rawgeti(lua, 1, EXPANSION_GROUP);
    for (int i = 0; i < COUNT_OF(values); i++) {
        text_format(job->out, "%s: ", values[i]);
        lua_getfield(lua, 2, values[i]);
        print_value(lua, job->out);
        text_add(job->out, "\n");
    }
    for (int i = 0; i < COUNT_OF(lists); i++) {
        lua_getfield(lua, 2, lists[i]);
        print_records(lua, lists[i], job->out);
    }
    lua_rawgeti(lua, 1, EXPANSION_EXPRESSIONS);
    print_records(lua, "expressions", job->out);
}

void expansion_print(const expansion *x, text *out) {
    printing job = {x, out};
    const char *error = sandbox_run(&x->set->box, out->arena, print_group, &job);
    if (error) {
        text_format(out, "\n(cut short: %s)\n", error);
    }
}
