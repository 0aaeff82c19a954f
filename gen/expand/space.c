/* Reads and checks the parameter space that a template gives. */
#include "gen/expand/point.h"
#include "gen/expand/set.h"
#include "gen/expand/tables.h"

#include <string.h>

enum { MAX_VALUES = 255, MAX_GUESSES = 256 };

/* Pushes a field of the table on top of the stack, and gives its length. */
static int push_list(lua_State *lua, const char *owner, const char *field, int least, int most) {
    if (!lua_istable(lua, -1) || lua_getfield(lua, -1, field) != LUA_TTABLE) {
        luaL_error(lua, "%s must be a table with the list '%s'", owner, field);
    }
    lua_Integer length = luaL_len(lua, -1);
    if (length < least || length > most) {
        luaL_error(lua, "%s must have from %d to %d %s, not %I", owner, least, most, field, length);
    }
    return (int)length;
}

/* Pops a number or a string as text, a whole number without a point; else gives "". */
static const char *pop_text(lua_State *lua, arena *a) {
    int whole = false;
    lua_Integer integer = lua_type(lua, -1) == LUA_TNUMBER ? lua_tointegerx(lua, -1, &whole) : 0;
    const char *string = lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "";
    string = whole ? arena_format(a, "%lld", integer) : arena_strdup(a, string);
    lua_pop(lua, 1);
    return string;
}

static parameter read_parameter(lua_State *lua, arena *a) {
    parameter p = {.name = ""};
    if (lua_istable(lua, -1)) {
        lua_getfield(lua, -1, "name");
        p.name = pop_text(lua, a);
    }
    if (!is_word(p.name)) {
        luaL_error(lua, "a parameter needs a name of letters, digits, '_' and '-'");
    }
    const char *owner = arena_format(a, "the parameter '%s'", p.name);
    int count = push_list(lua, owner, "values", 1, MAX_VALUES);
    for (int i = 1; i <= count; i++) {
        lua_geti(lua, -1, i);
        const char *value = pop_text(lua, a);
        if (!is_word(value)) {
            luaL_error(lua, "value %d of %s is neither a whole number nor a word", i, owner);
        }
        bool repeated = false;
        for (int j = 0; j < p.value_count; j++) {
            repeated |= strcmp(p.values[j], value) == 0;
        }
        if (!repeated) {
            ARENA_PUSH(a, p.values, p.value_count, value);
        }
    }
    lua_pop(lua, 1);
    return p;
}

static int find_parameter(const space *s, const char *name) {
    for (int i = 0; i < s->parameter_count; i++) {
        if (strcmp(s->parameters[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

static void read_parameters(lua_State *lua, arena *a, space *s) {
    int count = push_list(lua, "the space", "parameters", 0, MAX_PARAMETERS);
    parameter *parameters = ARENA_NEW(a, parameter, count);
    s->parameters = parameters;
    for (int i = 0; i < count; i++) {
        lua_geti(lua, -1, i + 1);
        parameters[i] = read_parameter(lua, a);
        if (find_parameter(s, parameters[i].name) >= 0) {
            luaL_error(lua, "the space has two parameters named '%s'", parameters[i].name);
        }
        s->parameter_count++;
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

/* Moves `p` to what the guess on top of the stack names. */
static void read_guess(lua_State *lua, arena *a, const space *s, point *p) {
    if (!lua_istable(lua, -1)) {
        luaL_error(lua, "a guess must be a table of parameters");
    }
    for (int i = 0; i < s->parameter_count; i++) {
        lua_getfield(lua, -1, s->parameters[i].name);
        int place = parameter_nearest(&s->parameters[i], pop_text(lua, a));
        if (place >= 0) {
            p->at[i] = (uint8_t)place;
        }
    }
}

static bool is_valid(lua_State *lua, const expansion *x, const space *s, const point *p) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, x->table);
    lua_rawgeti(lua, -1, s->handle);
    lua_createtable(lua, 0, s->parameter_count);
    for (int i = 0; i < s->parameter_count; i++) {
        set_parameter(lua, s->parameters[i].name, s->parameters[i].values[p->at[i]]);
    }
    lua_call(lua, 1, 1);
    bool valid = lua_toboolean(lua, -1);
    lua_pop(lua, 2);
    return valid;
}

static void read_guesses(lua_State *lua, arena *a, const expansion *x, space *s) {
    int count = push_list(lua, "the space", "guesses", 1, MAX_GUESSES);
    point *guesses = ARENA_NEW(a, point, count);
    s->guesses = guesses;
    point first = {0};
    for (int i = 0; i < count; i++) {
        point p = first;
        lua_geti(lua, -1, i + 1);
        read_guess(lua, a, s, &p);
        lua_pop(lua, 1);
        first = i == 0 ? p : first;
        bool repeated = false;
        for (int j = 0; j < s->guess_count; j++) {
            repeated |= memcmp(&guesses[j], &p, sizeof(p)) == 0;
        }
        if (!repeated && (!s->handle || is_valid(lua, x, s, &p))) {
            guesses[s->guess_count++] = p;
        }
    }
    if (s->guess_count == 0) {
        luaL_error(lua, "none of its guesses is valid; the first is %s", point_text(a, s, &first));
    }
    lua_pop(lua, 1);
}

typedef struct {
    arena *arena;
    const expansion *expansion;
    const template_info *template;
    const machine *machine;
    space *space;
} space_call;

static void call_space(lua_State *lua, void *context) {
    const space_call *call = context;
    expansion_push_call(lua, call->expansion, call->template, "space");
    push_machine(lua, call->machine);
    lua_call(lua, 3, 1);
    read_parameters(lua, call->arena, call->space);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, call->expansion->table);
    if (lua_getfield(lua, -2, "valid") != LUA_TNIL) {
        call->space->handle = (int)lua_rawlen(lua, -2) + 1;
        lua_rawseti(lua, -2, call->space->handle);
    }
    lua_settop(lua, 1);
    read_guesses(lua, call->arena, call->expansion, call->space);
}

const space *template_space(arena *a, expansion *x, const template_info *t, const machine *m,
                            diag *d) {
    space_call call = {a, x, t, m, ARENA_NEW(a, space, 1)};
    return template_run(x->set, t, call_space, &call, d) ? call.space : NULL;
}

typedef struct {
    const expansion *expansion;
    const space *space;
    const point *point;
    bool allowed;
} valid_call;

static void call_valid(lua_State *lua, void *context) {
    valid_call *call = context;
    call->allowed = is_valid(lua, call->expansion, call->space, call->point);
}

bool space_allows(expansion *x, const space *s, const point *p) {
    for (int i = 0; i < s->parameter_count; i++) {
        if (p->at[i] >= s->parameters[i].value_count) {
            return false;
        }
    }
    valid_call call = {x, s, p, .allowed = !s->handle};
    if (s->handle) {
        arena *scratch = arena_create();
        sandbox_run(&x->set->box, scratch, call_valid, &call);
        arena_destroy(scratch);
    }
    return call.allowed;
}
