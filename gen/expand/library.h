/* The part of Lua's standard library that templates get: `string`, `table`, `math`, `utf8` and the
 * basic functions, less whatever reaches outside, escapes the limits or varies from run to run. */
#pragma once

#include <lua.h>

void library_open(lua_State *lua);
