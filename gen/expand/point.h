/* Parameter values as text, and as the Lua tables that templates get. */
#pragma once

#include "gen/expand/template.h"

#include <lua.h>

/* Whether `string` is fit for a parameter's name or value. */
bool is_word(const char *string);

/* The place of the word `value` among the parameter's values, or of the nearest number if it is a
 * number; -1 if there is none. */
int parameter_nearest(const parameter *p, const char *value);

/* Sets a field of the table on top of the stack, as an integer if `value` reads as one. */
void set_parameter(lua_State *lua, const char *name, const char *value);

/* Pushes "rows=6 pack=b" as a table. */
void push_parameters(lua_State *lua, const char *parameters);
