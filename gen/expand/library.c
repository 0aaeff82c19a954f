#include "gen/expand/library.h"

#include "gen/expand/frozen.h"
#include "gen/expand/sandbox.h"

#include <lualib.h>

static int call_original(lua_State *lua) {
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, 1);
    return 1;
}

/* Finalisers run outside the instruction limit, and weak tables depend on the collector. */
static int set_plain_metatable(lua_State *lua) {
    static const char *const refused[] = {"__gc", "__mode"};
    for (int i = 0; i < COUNT_OF(refused) && lua_istable(lua, 2); i++) {
        lua_pushstring(lua, refused[i]);
        if (lua_rawget(lua, 2) != LUA_TNIL) {
            return luaL_error(lua, "a template may not use %s", refused[i]);
        }
        lua_pop(lua, 1);
    }
    return call_original(lua);
}

static int counted_repeat(lua_State *lua) {
    lua_Integer count = luaL_checkinteger(lua, 2);
    sandbox_charge(lua, count > 0 ? count : 0);
    return call_original(lua);
}

static int counted_move(lua_State *lua) {
    lua_Integer first = luaL_checkinteger(lua, 2);
    lua_Integer last = luaL_checkinteger(lua, 3);
    sandbox_charge(lua, last > first ? (last / 2) - (first / 2) : 0);
    return call_original(lua);
}

/* Whether the value at stack place 3 sorts before item `other` of the list. */
static bool sorts_before(lua_State *lua, lua_Integer other) {
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, 3);
    lua_geti(lua, 1, other);
    bool before = false;
    if (lua_isnil(lua, 2)) {
        before = lua_compare(lua, -2, -1, LUA_OPLT);
    } else {
        lua_call(lua, 2, 1);
        before = lua_toboolean(lua, -1);
    }
    lua_settop(lua, 3);
    return before;
}

/* Lua's own sort takes pivots from the clock, so the order of equal items could vary. */
static int stable_sort(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 2);
    lua_Integer count = luaL_len(lua, 1);
    for (lua_Integer item = 2; item <= count; item++) {
        lua_geti(lua, 1, item);
        lua_Integer low = 1;
        for (lua_Integer high = item; low < high;) {
            lua_Integer middle = low + ((high - low) / 2);
            if (sorts_before(lua, middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        sandbox_charge(lua, item - low + 1);
        for (lua_Integer place = item; place > low; place--) {
            lua_geti(lua, 1, place - 1);
            lua_seti(lua, 1, place);
        }
        lua_seti(lua, 1, low);
    }
    return 0;
}

static int refuse_global(lua_State *lua) {
    return luaL_error(lua, "cannot set the global '%s': declare it local",
                      luaL_tolstring(lua, 2, NULL));
}

/* A replacement has the original as its upvalue; with none, the function is removed. */
static const struct {
    const char *library, *name;
    lua_CFunction replacement;
} changes[] = {
    {LUA_GNAME, "collectgarbage", NULL},
    {LUA_GNAME, "dofile", NULL},
    {LUA_GNAME, "load", NULL},
    {LUA_GNAME, "loadfile", NULL},
    {LUA_GNAME, "print", NULL},
    {LUA_GNAME, "rawget", NULL},
    {LUA_GNAME, "rawlen", NULL},
    {LUA_GNAME, "rawset", NULL},
    {LUA_GNAME, "warn", NULL},
    {LUA_GNAME, "xpcall", NULL}, /* its handler may run outside the instruction limit */
    {LUA_GNAME, "next", sorted_next},
    {LUA_GNAME, "pairs", sorted_pairs},
    {LUA_GNAME, "pcall", sandbox_pcall},
    {LUA_GNAME, "setmetatable", set_plain_metatable},
    {LUA_MATHLIBNAME, "random", NULL},
    {LUA_MATHLIBNAME, "randomseed", NULL},
    {LUA_STRLIBNAME, "dump", NULL},
    {LUA_STRLIBNAME, "rep", counted_repeat},
    {LUA_TABLIBNAME, "move", counted_move},
    {LUA_TABLIBNAME, "sort", stable_sort},
};

void library_open(lua_State *lua) {
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},        {LUA_MATHLIBNAME, luaopen_math},
        {LUA_STRLIBNAME, luaopen_string}, {LUA_TABLIBNAME, luaopen_table},
        {LUA_UTF8LIBNAME, luaopen_utf8},
    };
    for (int i = 0; i < COUNT_OF(libraries); i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
        lua_pop(lua, 1);
    }
    for (int i = 0; i < COUNT_OF(changes); i++) {
        lua_getglobal(lua, changes[i].library);
        if (changes[i].replacement) {
            lua_getfield(lua, -1, changes[i].name);
            lua_pushcclosure(lua, changes[i].replacement, 1);
        } else {
            lua_pushnil(lua);
        }
        lua_setfield(lua, -2, changes[i].name);
        lua_pop(lua, 1);
    }
    lua_pushglobaltable(lua);
    lua_newtable(lua);
    lua_pushcfunction(lua, refuse_global);
    lua_setfield(lua, -2, "__newindex");
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}
