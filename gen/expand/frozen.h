/* Read-only Lua tables, and the one order in which any table's keys are visited.
 *
 * A frozen table is an empty one whose metatable's `__index` is the table of its contents, so the
 * interpreter reads a field without calling C. */
#pragma once

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

/* Replaces the table on top of the stack by a frozen view of it. `label`, which may be NULL, is
 * what `tostring` gives for the view. */
void frozen_wrap(lua_State *lua, const char *label);

/* Each sets a field of the plain table on top of the stack. */
void set_string(lua_State *lua, const char *field, const char *value);
void set_integer(lua_State *lua, const char *field, int64_t value);
void set_boolean(lua_State *lua, const char *field, bool value);

/* Pops a table, and makes it a read-only field of the one below. */
void set_frozen(lua_State *lua, const char *field);

/* Pushes the contents of the table at `at`: the table itself unless it is frozen. */
void frozen_push_contents(lua_State *lua, int at);

/* Pushes a list of the keys of the plain table at `at`: booleans, numbers, then strings, each in
 * rising order. Any other key is an error, since only its address could place it. */
lua_Integer push_sorted_keys(lua_State *lua, int at);

/* Lua's `next` and `pairs`, in that order of keys. */
int sorted_next(lua_State *lua);
int sorted_pairs(lua_State *lua);
