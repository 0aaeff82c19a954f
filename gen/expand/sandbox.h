/* A Lua state with no way to reach files or processes, under limits on memory and instructions,
 * whose results depend on neither the locale, the time nor addresses. */
#pragma once

#include "base/text.h"

#include <lauxlib.h>
#include <locale.h>
#include <lua.h>

typedef struct {
    lua_State *lua;
    locale_t locale;
    size_t bytes;
    int64_t instructions; /* of the current call */
    bool stopped;         /* the current call has passed a limit, so `pcall` catches nothing */
} sandbox;

/* `box` must stay in its place until it is closed. False if memory ran out. */
bool sandbox_open(sandbox *box);
void sandbox_close(sandbox *box);

/* Runs `body`, in which Lua may raise errors, on an empty stack. Gives NULL, or the error with a
 * short traceback. */
const char *sandbox_run(sandbox *box, arena *a, void (*body)(lua_State *lua, void *context),
                        void *context);

/* Counts work that C does for a script against its instructions. */
void sandbox_charge(lua_State *lua, int64_t instructions);

/* `pcall`, except that it passes on the errors of limits. */
int sandbox_pcall(lua_State *lua);
