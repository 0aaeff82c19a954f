/* The tables of the target and the machine. */
#include "gen/expand/frozen.h"
#include "gen/expand/tables.h"

static void set_device(lua_State *lua, const device_facts *device) {
    lua_newtable(lua);
    set_string(lua, "vendor", device->vendor);
    set_boolean(lua, "is_gpu", device->is_gpu);
    set_integer(lua, "compute_units", device->compute_units);
    set_integer(lua, "max_work_group", device->max_work_group);
    lua_newtable(lua);
    for (int i = 0; i < COUNT_OF(device->max_work_items); i++) {
        lua_pushinteger(lua, device->max_work_items[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    set_frozen(lua, "max_work_items");
    set_integer(lua, "local_bytes", device->local_bytes);
    set_integer(lua, "capability", device->capability);
    set_boolean(lua, "has_f64", device->has_f64);
    set_boolean(lua, "has_fma", device->has_fma);
    set_frozen(lua, "device");
}

void push_target(lua_State *lua, const target *t) {
    lua_newtable(lua);
    set_string(lua, "kind", t->device ? "opencl" : "cpu");
    if (t->device) {
        set_device(lua, t->device);
    }
    set_string(lua, "name", t->name);
    set_string(lua, "architecture", t->architecture == ARCH_X86_64 ? "x86_64" : "aarch64");
    lua_newtable(lua);
    for (int i = 0; i < t->feature_count; i++) {
        set_boolean(lua, t->feature_names[i], true);
    }
    set_frozen(lua, "features");
    set_integer(lua, "vector_bytes", t->vector_bytes);
    set_integer(lua, "vector_registers", t->vector_registers);
    frozen_wrap(lua, NULL);
}

void push_machine(lua_State *lua, const machine *m) {
    lua_newtable(lua);
    set_integer(lua, "threads", m->threads);
    set_integer(lua, "l1", m->l1_bytes);
    set_integer(lua, "l2", m->l2_bytes);
    set_integer(lua, "l3", m->l3_bytes);
    set_integer(lua, "line", m->line_bytes);
    frozen_wrap(lua, NULL);
}
