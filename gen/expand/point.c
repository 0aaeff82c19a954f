#include "gen/expand/point.h"

#include <lauxlib.h>
#include <math.h>
#include <string.h>

enum { MAX_WORD = 63 };

typedef struct {
    char name[MAX_WORD + 1], value[MAX_WORD + 1];
} setting;

static size_t word_length(const char *string) {
    size_t length =
        strspn(string, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    return length <= MAX_WORD ? length : 0;
}

bool is_word(const char *string) {
    return string[0] && !string[word_length(string)];
}

/* Moves past the next "name=value". False, past any spaces, if that is not what follows. */
static bool next_setting(const char **rest, setting *s) {
    *rest += strspn(*rest, " ");
    size_t name = word_length(*rest);
    size_t value = name > 0 && (*rest)[name] == '=' ? word_length(*rest + name + 1) : 0;
    if (value == 0) {
        return false;
    }
    *s = (setting){0};
    memcpy(s->name, *rest, name);
    memcpy(s->value, *rest + name + 1, value);
    *rest += name + 1 + value;
    return true;
}

int parameter_nearest(const parameter *p, const char *value) {
    double wanted = 0;
    bool is_number = parse_real(value, &wanted);
    int best = -1;
    double least = INFINITY;
    for (int i = 0; i < p->value_count; i++) {
        int64_t offered = 0;
        if (strcmp(p->values[i], value) == 0) {
            return i;
        }
        if (is_number && parse_integer(p->values[i], &offered) &&
            fabs((double)offered - wanted) < least) {
            least = fabs((double)offered - wanted);
            best = i;
        }
    }
    return best;
}

point point_nearest(const space *s, const char *parameters) {
    point p = s->guesses[0];
    setting given;
    while (next_setting(&parameters, &given)) {
        for (int i = 0; i < s->parameter_count; i++) {
            if (strcmp(s->parameters[i].name, given.name) == 0) {
                int place = parameter_nearest(&s->parameters[i], given.value);
                p.at[i] = place < 0 ? p.at[i] : (uint8_t)place;
            }
        }
    }
    return p;
}

const char *point_text(arena *a, const space *s, const point *p) {
    text out = text_new(a);

    for (int i = 0; i < s->parameter_count; i++) {
        text_format(&out, "%s%s=%s", i > 0 ? " " : "", s->parameters[i].name,
                    s->parameters[i].values[p->at[i]]);
    }
    return out.data;
}

void set_parameter(lua_State *lua, const char *name, const char *value) {
    int64_t integer = 0;
    if (parse_integer(value, &integer)) {
        lua_pushinteger(lua, integer);
    } else {
        lua_pushstring(lua, value);
    }
    lua_setfield(lua, -2, name);
}

void push_parameters(lua_State *lua, const char *parameters) {
    lua_newtable(lua);
    setting given;
    while (next_setting(&parameters, &given)) {
        set_parameter(lua, given.name, given.value);
    }
    if (*parameters) {
        luaL_error(lua, "expected a parameter as name=value at '%s'", parameters);
    }
}
