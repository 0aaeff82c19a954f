#include "gen/expand/tables.h"

#include "gen/expand/facts.h"
#include "gen/expand/frozen.h"
#include "gen/kernel/scatter.h"

#include <inttypes.h>
#include <lauxlib.h>

enum { INTERFACE_VERSION = 1, STACK_ROOM = 16 };

/* The integers are places on the Lua stack. */
typedef struct {
    lua_State *lua;
    arena *arena;
    const kernel *kernel;
    group_facts facts;
    int arrays, indices, expressions; /* lists of frozen records, by id */
    int ids;                          /* an expression's id, by its address and by its structure */
} builder;

/* Sets a field to record `number` of a list. */
static void set_record(lua_State *lua, const char *field, int list, int number) {
    lua_rawgeti(lua, list, number + 1);
    lua_setfield(lua, -2, field);
}

static lua_Integer intern(builder *b, const expr *e);

static void push_expr(builder *b, const expr *e) {
    lua_rawgeti(b->lua, b->expressions, intern(b, e));
}

static void set_expr(builder *b, const char *field, const expr *e) {
    push_expr(b, e);
    lua_setfield(b->lua, -2, field);
}

static void set_exprs(builder *b, const char *field, const expr *const *items, int count) {
    lua_createtable(b->lua, count, 0);
    for (int i = 0; i < count; i++) {
        push_expr(b, items[i]);
        lua_rawseti(b->lua, -2, i + 1);
    }
    set_frozen(b->lua, field);
}

static void set_loop_indices(builder *b, const loop *loops, int count) {
    lua_createtable(b->lua, count, 0);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(b->lua, b->indices, loops[i].index + 1);
        lua_rawseti(b->lua, -2, i + 1);
    }
    set_frozen(b->lua, "indices");
}

/* Pushes the plain table behind the `uses` of `e`. */
static void push_uses(builder *b, const expr *e) {
    push_expr(b, e);
    lua_getfield(b->lua, -1, "uses");
    frozen_push_contents(b->lua, -1);
    lua_replace(b->lua, -3);
    lua_pop(b->lua, 1);
}

static void add_uses(builder *b, const expr *part) {
    push_uses(b, part);
    for (lua_pushnil(b->lua); lua_next(b->lua, -2);) {
        lua_rawseti(b->lua, -4, lua_tointeger(b->lua, -2));
    }
    lua_pop(b->lua, 1);
}

static void set_uses(builder *b, const expr *e) {
    lua_newtable(b->lua);
    if (e->op == OP_INDEX) {
        lua_pushboolean(b->lua, true);
        lua_rawseti(b->lua, -2, e->id + 1);
    }
    for (int i = 0; i < e->arg_count; i++) {
        add_uses(b, e->args[i]);
    }
    for (int i = e->loop_count - 1; i >= 0; i--) {
        lua_pushnil(b->lua);
        lua_rawseti(b->lua, -2, e->loops[i].index + 1);
        add_uses(b, e->loops[i].start);
        add_uses(b, e->loops[i].end);
    }
    set_frozen(b->lua, "uses");
}

static void set_steps(builder *b, const expr *e, bool of_address) {
    push_uses(b, e);
    lua_Integer count = push_sorted_keys(b->lua, -1);
    lua_newtable(b->lua);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_rawgeti(b->lua, -2, i);
        int index = (int)lua_tointeger(b->lua, -1) - 1;
        const expr *step = of_address ? address_step(b->arena, b->kernel, e, index)
                                      : value_step(b->arena, e, index);
        if (step) {
            push_expr(b, step);
        } else {
            lua_pushboolean(b->lua, false);
        }
        lua_rawset(b->lua, -3);
    }
    lua_replace(b->lua, -3);
    lua_pop(b->lua, 1);
    set_frozen(b->lua, of_address ? "address" : "steps");
}

static void describe_load(builder *b, const expr *e) {
    set_record(b->lua, "array", b->arrays, e->id);
    lua_createtable(b->lua, e->arg_count, 0);
    for (int d = 0; d < e->arg_count; d++) {
        lua_pushboolean(b->lua, (e->outside >> d & 1U) != 0);
        lua_rawseti(b->lua, -2, d + 1);
    }
    set_frozen(b->lua, "outside");
    set_steps(b, e, true);
}

static void describe_reduction(builder *b, const expr *e) {
    set_string(b->lua, "reduction", reduction_names[e->reduction]);
    set_loop_indices(b, e->loops, e->loop_count);
    for (int i = 0; e->reduction == REDUCE_CUMSUM && i < b->kernel->index_count; i++) {
        if (expr_uses(e->loops[0].end, OP_INDEX, i)) {
            set_record(b->lua, "along", b->indices, i);
        }
    }
}

static void describe_expr(builder *b, const expr *e) {
    set_string(b->lua, "op", op_table[e->op].name);
    set_string(b->lua, "type", type_table[e->type].name);
    set_integer(b->lua, "cost", op_table[e->op].cost);
    set_exprs(b, "args", e->args, e->arg_count);
    set_uses(b, e);
    if (e->type == TYPE_I64) {
        set_steps(b, e, false);
    }
    if (e->op == OP_CONST && type_table[e->type].is_float) {
        lua_pushnumber(b->lua, e->real);
        lua_setfield(b->lua, -2, "value");
    } else if (e->op == OP_CONST) {
        set_integer(b->lua, "value", e->integer);
    } else if (e->op == OP_SIZE) {
        set_string(b->lua, "name", b->facts.size_names[e->id]);
    } else if (e->op == OP_INDEX) {
        set_record(b->lua, "index", b->indices, e->id);
    } else if (e->op == OP_LOAD) {
        describe_load(b, e);
    } else if (e->op == OP_REDUCE) {
        describe_reduction(b, e);
    }
}

/* Equal for equal expressions. The parts get their ids here, before the whole does. */
static const char *structure_key(builder *b, const expr *e) {
    text key = text_new(b->arena);
    text_format(&key, "%d %d %d %" PRId64 " %a %u %d", (int)e->op, (int)e->type, e->id, e->integer,
                e->real, e->outside, (int)e->reduction);
    for (int i = 0; i < e->loop_count; i++) {
        text_format(&key, " i%d", e->loops[i].index);
        text_format(&key, " %lld", intern(b, e->loops[i].start));
        text_format(&key, " %lld", intern(b, e->loops[i].end));
    }
    for (int i = 0; i < e->arg_count; i++) {
        text_format(&key, " %lld", intern(b, e->args[i]));
    }
    return key.data;
}

static lua_Integer pop_integer(lua_State *lua) {
    lua_Integer value = lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return value;
}

static lua_Integer intern(builder *b, const expr *e) {
    lua_State *lua = b->lua;
    luaL_checkstack(lua, STACK_ROOM, "an expression is nested too deeply");
    lua_rawgetp(lua, b->ids, e);
    lua_Integer id = pop_integer(lua);
    if (id) {
        return id;
    }
    const char *key = structure_key(b, e);
    lua_getfield(lua, b->ids, key);
    lua_Integer known = pop_integer(lua);
    id = known ? known : (lua_Integer)lua_rawlen(lua, b->expressions) + 1;
    lua_pushinteger(lua, id);
    lua_rawsetp(lua, b->ids, e);
    if (!known) {
        lua_pushinteger(lua, id);
        lua_setfield(lua, b->ids, key);
        lua_newtable(lua);
        lua_pushvalue(lua, -1);
        frozen_wrap(lua, arena_format(b->arena, "e%lld", id));
        lua_rawseti(lua, b->expressions, id);
        set_integer(lua, "id", id);
        describe_expr(b, e);
        lua_pop(lua, 1);
    }
    return id;
}

static void describe_array(builder *b, int number) {
    const array *x = &b->kernel->arrays[number];
    set_string(b->lua, "type", type_table[x->type].name);
    set_string(b->lua, "role", role_names[x->role]);
    set_exprs(b, "extents", x->extents, x->rank);
    set_exprs(b, "strides", x->strides, x->rank);
    set_string(b->lua, "boundary", boundary_names[x->boundary]);
    if (x->boundary == BOUNDARY_PAD) {
        set_expr(b, "pad", x->pad);
    }
    set_integer(b->lua, "alignment", x->alignment);
    set_boolean(b->lua, "paired", x->is_complex);
    set_boolean(b->lua, "updated",
                x->role == ROLE_OUTPUT && kernel_reads_old_values(b->kernel, number));
}

static void describe_index(builder *b, int number) {
    const index_facts *facts = &b->facts.indices[number];
    const expr *start = facts->loop ? facts->loop->start : expr_i64(b->arena, 0);
    const expr *end = facts->loop ? facts->loop->end : start;
    set_string(b->lua, "role", facts->kept ? "kept" : "reduced");
    set_expr(b, "start", start);
    set_expr(b, "stop", end);
    set_integer(b->lua, "typical", facts->typical);
    set_boolean(b->lua, "uniform",
                !expr_uses(start, OP_INDEX, -1) && !expr_uses(end, OP_INDEX, -1));
    const expr *trips = expr_binary(b->arena, OP_SUB, end, start);
    if (trips->op == OP_CONST) {
        set_integer(b->lua, "extent", trips->integer > 0 ? trips->integer : 0);
    }
}

/* Records and expressions refer to each other, so the records start with only an id and a name. */
static int push_records(lua_State *lua, const char *const *names, int count) {
    lua_createtable(lua, count, 0);
    for (int i = 0; i < count; i++) {
        lua_newtable(lua);
        set_integer(lua, "id", i + 1);
        set_string(lua, "name", names[i]);
        frozen_wrap(lua, names[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    return lua_gettop(lua);
}

static void set_records(builder *b, const char *field, int list,
                        void (*describe)(builder *b, int number)) {
    for (int i = 0; i < (int)lua_rawlen(b->lua, list); i++) {
        lua_rawgeti(b->lua, list, i + 1);
        frozen_push_contents(b->lua, -1);
        describe(b, i);
        lua_pop(b->lua, 2);
    }
    lua_pushvalue(b->lua, list);
    set_frozen(b->lua, field);
}

static void set_scatter(builder *b, const statement *s) {
    scatter found;
    if (!statement_scatters(b->arena, s, &found)) {
        return;
    }
    loop keyed[MAX_RANK];
    const expr *keys[MAX_RANK];
    for (int i = 0; i < found.key_count; i++) {
        keyed[i].index = found.keys[i].index;
        keys[i] = found.keys[i].value;
    }
    lua_newtable(b->lua);
    set_loop_indices(b, keyed, found.key_count);
    set_exprs(b, "keys", keys, found.key_count);
    set_expr(b, "condition", found.condition);
    set_expr(b, "term", found.term);
    set_frozen(b->lua, "scatter");
}

static void set_recurrence(builder *b, const statement *s) {
    if (s->direction != DIRECTION_NONE) {
        lua_newtable(b->lua);
        set_record(b->lua, "index", b->indices, s->subscripts[s->ordered]);
        set_boolean(b->lua, "backward", s->direction == DIRECTION_BACKWARD);
        set_frozen(b->lua, "recurrence");
    }
}

static void set_statements(builder *b) {
    lua_newtable(b->lua);
    for (int i = 0; i < b->kernel->statement_count; i++) {
        const statement *s = &b->kernel->statements[i];
        lua_newtable(b->lua);
        set_record(b->lua, "array", b->arrays, s->array);
        set_loop_indices(b, s->loops, s->loop_count);
        set_expr(b, "target", statement_target(b->arena, b->kernel, s));
        set_expr(b, "value", s->value);
        set_scatter(b, s);
        set_recurrence(b, s);
        frozen_wrap(b->lua, NULL);
        lua_rawseti(b->lua, -2, i + 1);
    }
    set_frozen(b->lua, "statements");
}

static void set_numerics(lua_State *lua, const numerics *n) {
    lua_newtable(lua);
    set_string(lua, "accumulate", accumulate_names[n->accumulate]);
    set_boolean(lua, "deterministic", n->deterministic);
    set_string(lua, "multiply", multiply_names[n->multiply]);
    set_frozen(lua, "numerics");
}

static void describe_group(builder *b) {
    lua_State *lua = b->lua;
    set_integer(lua, "version", INTERFACE_VERSION);
    lua_newtable(lua);
    for (int i = 0; i < b->kernel->size_count; i++) {
        lua_pushstring(lua, b->facts.size_names[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    set_frozen(lua, "sizes");
    set_records(b, "arrays", b->arrays, describe_array);
    set_records(b, "indices", b->indices, describe_index);
    set_statements(b);
    lua_newtable(lua);
    for (int i = 0; i < b->facts.outer_count; i++) {
        lua_rawgeti(lua, b->indices, b->facts.outer[i] + 1);
        lua_rawseti(lua, -2, i + 1);
    }
    set_frozen(lua, "outer");
    set_numerics(lua, &b->kernel->numerics);
}

void push_group(lua_State *lua, arena *scratch, const kernel *k, const shape *typical) {
    luaL_checkstack(lua, 2 * STACK_ROOM, NULL);
    builder b = {lua, scratch, k, .facts = facts_gather(scratch, k, typical)};
    lua_newtable(lua);
    b.expressions = lua_gettop(lua);
    lua_newtable(lua);
    b.ids = lua_gettop(lua);
    b.arrays = push_records(lua, b.facts.array_names, k->array_count);
    b.indices = push_records(lua, b.facts.index_names, k->index_count);
    lua_newtable(lua);
    describe_group(&b);
    frozen_wrap(lua, NULL);
    lua_insert(lua, b.expressions);
    lua_settop(lua, b.expressions + 1);
}
