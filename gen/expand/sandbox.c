#include "gen/expand/sandbox.h"

#include "gen/expand/library.h"

#include <stdlib.h>

enum {
    MEMORY_MEGABYTES = 128,
    INSTRUCTION_MILLIONS = 200,
    HOOK_PERIOD = 10000,
    TRACEBACK_LINES = 8,
};

static const size_t memory_limit = (size_t)MEMORY_MEGABYTES << 20;

static sandbox *sandbox_of(lua_State *lua) {
    void *box = NULL;
    lua_getallocf(lua, &box);
    return box;
}

/* The hook enforces the limit, since it can name a line. This stops what outruns the hook. */
static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    sandbox *box = context;
    size_t others = box->bytes - (block ? old_size : 0);
    if (size == 0) {
        free(block);
        box->bytes = others;
        return NULL;
    }
    void *moved = size > 2 * memory_limit - others ? NULL : realloc(block, size);
    if (moved) {
        box->bytes = others + size;
    }
    return moved;
}

static void stop(lua_State *lua, const char *format, int limit) {
    sandbox_of(lua)->stopped = true;
    lua_Debug frame;
    int level = 0;
    while (lua_getstack(lua, level, &frame) && lua_getinfo(lua, "l", &frame) &&
           frame.currentline <= 0) {
        level++;
    }
    luaL_where(lua, level);
    lua_pushfstring(lua, format, limit);
    lua_concat(lua, 2);
    lua_error(lua);
}

void sandbox_charge(lua_State *lua, int64_t instructions) {
    sandbox *box = sandbox_of(lua);
    if (instructions > (int64_t)INSTRUCTION_MILLIONS * 1000000 - box->instructions) {
        stop(lua, "the template ran for more than %d million instructions", INSTRUCTION_MILLIONS);
    }
    box->instructions += instructions;
}

static void check_limits(lua_State *lua, lua_Debug *frame) {
    (void)frame;
    sandbox_charge(lua, HOOK_PERIOD);
    if (sandbox_of(lua)->bytes > memory_limit) {
        lua_gc(lua, LUA_GCCOLLECT);
    }
    if (sandbox_of(lua)->bytes > memory_limit) {
        stop(lua, "the template used more than %d MB of memory", MEMORY_MEGABYTES);
    }
}

int sandbox_pcall(lua_State *lua) {
    luaL_checkany(lua, 1);
    int status = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0);
    if (status == LUA_ERRMEM) {
        stop(lua, "the template used more than %d MB of memory", MEMORY_MEGABYTES);
    }
    if (status != LUA_OK && sandbox_of(lua)->stopped) {
        return lua_error(lua);
    }
    luaL_checkstack(lua, 1, NULL);
    lua_pushboolean(lua, status == LUA_OK);
    lua_insert(lua, 1);
    return lua_gettop(lua);
}

/* Lua's own messages shorten long paths, so the traceback gives each in full. */
static int add_traceback(lua_State *lua) {
    luaL_Buffer message;
    const char *cause = lua_isstring(lua, 1) ? lua_tostring(lua, 1) : "an error with no message";
    luaL_buffinit(lua, &message);
    luaL_addstring(&message, cause);
    lua_Debug frame;
    int lines = 0;
    for (int level = 0; lines < TRACEBACK_LINES && lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sln", &frame);
        if (frame.currentline > 0 && frame.source[0] == '@') {
            lua_pushfstring(lua, "\n    at %s:%d%s%s", frame.source + 1, frame.currentline,
                            frame.name ? " in " : "", frame.name ? frame.name : "");
            luaL_addvalue(&message);
            lines++;
        }
    }
    luaL_pushresult(&message);
    return 1;
}

typedef struct {
    void (*body)(lua_State *lua, void *context);
    void *context;
} job;

static int run_job(lua_State *lua) {
    const job *j = lua_touserdata(lua, 1);
    lua_settop(lua, 0);
    j->body(lua, j->context);
    return 0;
}

const char *sandbox_run(sandbox *box, arena *a, void (*body)(lua_State *lua, void *context),
                        void *context) {
    lua_State *lua = box->lua;
    job j = {body, context};
    box->instructions = 0;
    box->stopped = false;
    locale_t callers = uselocale(box->locale);
    lua_sethook(lua, check_limits, LUA_MASKCOUNT, HOOK_PERIOD);
    lua_pushcfunction(lua, add_traceback);
    lua_pushcfunction(lua, run_job);
    lua_pushlightuserdata(lua, &j);
    int status = lua_pcall(lua, 1, 0, 1);
    const char *error = NULL;
    if (status == LUA_ERRMEM) {
        error = arena_format(a, "the template used more than %d MB of memory", MEMORY_MEGABYTES);
    } else if (status != LUA_OK) {
        error = arena_strdup(a, lua_tostring(lua, -1));
    }
    lua_settop(lua, 0);
    if (error) {
        lua_gc(lua, LUA_GCCOLLECT);
    }
    uselocale(callers);
    return error;
}

static int open_library(lua_State *lua) {
    library_open(lua);
    return 0;
}

bool sandbox_open(sandbox *box) {
    *box = (sandbox){.locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    box->lua = box->locale ? lua_newstate(allocate, box) : NULL;
    if (!box->lua) {
        return false;
    }
    lua_pushcfunction(box->lua, open_library);
    return lua_pcall(box->lua, 0, 0, 0) == LUA_OK;
}

void sandbox_close(sandbox *box) {
    if (box->lua) {
        lua_close(box->lua);
    }
    if (box->locale) {
        freelocale(box->locale);
    }
}
