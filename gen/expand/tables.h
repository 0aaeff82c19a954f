/* Builds the read-only tables that templates/lib/types.lua describes. */
#pragma once

#include "gen/compile/target.h"
#include "gen/kernel/kernel.h"

#include <lua.h>

/* Pushes the group, then a plain list of its distinct expressions by id. */
void push_group(lua_State *lua, arena *scratch, const kernel *k, const shape *typical);

void push_target(lua_State *lua, const target *t);
void push_machine(lua_State *lua, const machine *m);
