#include "gen/expand/frozen.h"

#include "gen/expand/sandbox.h"

#include <stdlib.h>
#include <string.h>

static int refuse_write(lua_State *lua) {
    return luaL_error(lua, "cannot set '%s': the table is read-only", luaL_tolstring(lua, 2, NULL));
}

static int contents_length(lua_State *lua) {
    frozen_push_contents(lua, 1);
    lua_pushinteger(lua, (lua_Integer)lua_rawlen(lua, -1));
    return 1;
}

static int give_label(lua_State *lua) {
    return luaL_getmetafield(lua, 1, "label") == LUA_TNIL ? 0 : 1;
}

void frozen_wrap(lua_State *lua, const char *label) {
    lua_newtable(lua);
    lua_createtable(lua, 0, label ? 6 : 4);
    lua_rotate(lua, -3, -1);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, refuse_write);
    lua_setfield(lua, -2, "__newindex");
    lua_pushcfunction(lua, contents_length);
    lua_setfield(lua, -2, "__len");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    if (label) {
        lua_pushstring(lua, label);
        lua_setfield(lua, -2, "label");
        lua_pushcfunction(lua, give_label);
        lua_setfield(lua, -2, "__tostring");
    }
    lua_setmetatable(lua, -2);
}

void frozen_push_contents(lua_State *lua, int at) {
    at = lua_absindex(lua, at);
    bool frozen = false;
    if (luaL_getmetafield(lua, at, "__newindex") != LUA_TNIL) {
        frozen = lua_tocfunction(lua, -1) == refuse_write;
        lua_pop(lua, 1);
    }
    if (frozen) {
        luaL_getmetafield(lua, at, "__index");
    } else {
        lua_pushvalue(lua, at);
    }
}

/* A key outside the stack. Its table keeps the string alive. */
typedef struct {
    int type;
    bool is_integer;
    lua_Integer integer;
    long double number;
    const char *string;
    size_t length;
} key;

static key read_key(lua_State *lua, int at) {
    key k = {.type = lua_type(lua, at), .is_integer = lua_isinteger(lua, at)};
    if (k.is_integer) {
        k.integer = lua_tointeger(lua, at);
        k.number = (long double)k.integer;
    } else if (k.type == LUA_TNUMBER) {
        k.number = lua_tonumber(lua, at);
    } else if (k.type == LUA_TBOOLEAN) {
        k.number = lua_toboolean(lua, at);
    } else if (k.type == LUA_TSTRING) {
        k.string = lua_tolstring(lua, at, &k.length);
    } else {
        luaL_error(lua, "cannot iterate over a table with a %s key: its order would vary",
                   luaL_typename(lua, at));
    }
    return k;
}

static void push_key(lua_State *lua, const key *k) {
    if (k->is_integer) {
        lua_pushinteger(lua, k->integer);
    } else if (k->type == LUA_TNUMBER) {
        lua_pushnumber(lua, (lua_Number)k->number);
    } else if (k->type == LUA_TBOOLEAN) {
        lua_pushboolean(lua, k->number != 0);
    } else {
        lua_pushlstring(lua, k->string, k->length);
    }
}

static int compare_keys(const void *left, const void *right) {
    const key *x = left;
    const key *y = right;
    if (x->type != y->type) {
        return x->type - y->type;
    }
    if (!x->string || !y->string) {
        return (x->number > y->number) - (x->number < y->number);
    }
    int order = memcmp(x->string, y->string, x->length < y->length ? x->length : y->length);
    return order ? order : (x->length > y->length) - (x->length < y->length);
}

lua_Integer push_sorted_keys(lua_State *lua, int at) {
    at = lua_absindex(lua, at);
    size_t count = 0;
    for (lua_pushnil(lua); lua_next(lua, at); lua_pop(lua, 1)) {
        count++;
    }
    sandbox_charge(lua, 8 * (int64_t)count);
    key *keys = lua_newuserdatauv(lua, count * sizeof(key), 0);
    count = 0;
    for (lua_pushnil(lua); lua_next(lua, at); lua_pop(lua, 1)) {
        key k = read_key(lua, -2);
        keys[count++] = k;
    }
    qsort(keys, count, sizeof(key), compare_keys);
    lua_createtable(lua, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        push_key(lua, &keys[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_remove(lua, -2);
    return (lua_Integer)count;
}

int sorted_next(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 2);
    frozen_push_contents(lua, 1);
    key after = lua_isnil(lua, 2) ? (key){.type = LUA_TNIL} : read_key(lua, 2);
    key least = {.type = LUA_TNIL};
    for (lua_pushnil(lua); lua_next(lua, 3); lua_pop(lua, 1)) {
        key k = read_key(lua, -2);
        if (compare_keys(&k, &after) > 0 &&
            (least.type == LUA_TNIL || compare_keys(&k, &least) < 0)) {
            least = k;
        }
        sandbox_charge(lua, 4);
    }
    if (least.type == LUA_TNIL) {
        lua_pushnil(lua);
        return 1;
    }
    push_key(lua, &least);
    lua_pushvalue(lua, -1);
    lua_rawget(lua, 3);
    return 2;
}

/* The upvalues are the contents, their keys, and how many of those were visited. */
static int next_pair(lua_State *lua) {
    lua_Integer place = lua_tointeger(lua, lua_upvalueindex(3));
    while (lua_rawgeti(lua, lua_upvalueindex(2), ++place) != LUA_TNIL) {
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL) {
            lua_pushinteger(lua, place);
            lua_replace(lua, lua_upvalueindex(3));
            return 2;
        }
        lua_pop(lua, 2);
    }
    return 1;
}

int sorted_pairs(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    frozen_push_contents(lua, 1);
    push_sorted_keys(lua, -1);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_pair, 3);
    return 1;
}

void set_string(lua_State *lua, const char *field, const char *value) {
    lua_pushstring(lua, value);
    lua_setfield(lua, -2, field);
}

void set_integer(lua_State *lua, const char *field, int64_t value) {
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, field);
}

void set_boolean(lua_State *lua, const char *field, bool value) {
    lua_pushboolean(lua, value);
    lua_setfield(lua, -2, field);
}

void set_frozen(lua_State *lua, const char *field) {
    frozen_wrap(lua, NULL);
    lua_setfield(lua, -2, field);
}
