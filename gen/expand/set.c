/* Finds and loads templates and the modules that they require. */
#include "gen/expand/set.h"

#include "base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PRIORITY = 100, MAX_PRIORITY = 1000000 };

static const char module_suffix[] = ".lua";

/* Leaves what the file returns on the stack. */
static digest run_file(lua_State *lua, template_set *set, const char *path) {
    diag d = diag_new(set->arena);
    bytes content;
    if (!file_read(set->arena, path, &content, FAULT_INPUT, &d)) {
        luaL_error(lua, "cannot read %s", path);
    }
    text *digests = ARENA_NEW(set->arena, text, 1);
    *digests = text_new(set->arena);
    text_add(digests, digest_of(content.data, content.size).hex);
    static const char order_mark[] = "\xEF\xBB\xBF";
    size_t skip = strncmp(content.data, order_mark, 3) == 0 ? 3 : 0;
    if (luaL_loadbufferx(lua, (const char *)content.data + skip, content.size - skip,
                         arena_format(set->arena, "@%s", path), "t") != LUA_OK) {
        lua_error(lua);
    }
    text *requirer = set->requirer;
    set->requirer = digests;
    lua_call(lua, 0, 1);
    set->requirer = requirer;
    return digest_of_string(digests->data);
}

static module load_module(lua_State *lua, template_set *set, const char *path) {
    for (int i = 0; i < set->module_count; i++) {
        if (strcmp(set->modules[i].path, path) == 0) {
            if (set->modules[i].value == LUA_NOREF) {
                luaL_error(lua, "%s requires itself", path);
            }
            return set->modules[i];
        }
    }
    int place = set->module_count;
    ARENA_PUSH(set->arena, set->modules, set->module_count,
               (module){.path = path, .value = LUA_NOREF});
    digest whole = run_file(lua, set, path);
    set->modules[place] = (module){path, whole, luaL_ref(lua, LUA_REGISTRYINDEX)};
    return set->modules[place];
}

static bool is_name_character(char c) {
    return (isascii(c) && isalnum(c)) || c == '_' || c == '-';
}

/* "lib.unit" gives "lib/unit"; NULL for anything but names joined by dots. */
static const char *relative_path(arena *a, const char *name) {
    char *path = arena_strdup(a, name);
    for (size_t i = 0; name[i]; i++) {
        if (name[i] == '.' && i > 0 && is_name_character(name[i + 1])) {
            path[i] = '/';
        } else if (!is_name_character(name[i])) {
            return NULL;
        }
    }
    return path;
}

static int require_module(lua_State *lua) {
    template_set *set = lua_touserdata(lua, lua_upvalueindex(1));
    const char *name = luaL_checkstring(lua, 1);
    if (!set->requirer) {
        /* A template's digest must be known before any of its functions has run. */
        return luaL_error(lua, "require '%s' at the top of the file, not in a function", name);
    }
    const char *relative = relative_path(set->arena, name);
    for (int i = 0; relative && i < set->folder_count; i++) {
        char *path = arena_format(set->arena, "%s/%s%s", set->folders[i], relative, module_suffix);
        if (file_exists(path)) {
            module loaded = load_module(lua, set, path);
            text_add(set->requirer, loaded.text.hex);
            lua_rawgeti(lua, LUA_REGISTRYINDEX, loaded.value);
            return 1;
        }
    }
    return luaL_error(lua, "there is no module '%s' in the template folders", name);
}

static void offer_require(lua_State *lua, void *set) {
    lua_pushglobaltable(lua);
    lua_pushliteral(lua, "require");
    lua_pushlightuserdata(lua, set);
    lua_pushcclosure(lua, require_module, 1);
    lua_rawset(lua, -3);
}

bool template_run(template_set *set, const template_info *t,
                  void (*body)(lua_State *lua, void *context), void *context, diag *d) {
    arena *scratch = arena_create();
    const char *error = sandbox_run(&set->box, scratch, body, context);
    set->requirer = NULL;
    if (error) {
        diag_fail(d, t->built_in ? FAULT_INTERNAL : FAULT_INPUT, "in the template %s: %s", t->path,
                  error);
    }
    arena_destroy(scratch);
    return !error;
}

typedef struct {
    template_set *set;
    template_info *info;
} loading;

static void load_template(lua_State *lua, void *context) {
    static const char *const functions[] = {"accepts", "space", "emit"};
    const loading *job = context;
    template_info *info = job->info;
    module loaded = load_module(lua, job->set, info->path);
    info->text = loaded.text;
    info->handle = loaded.value;
    if (lua_rawgeti(lua, LUA_REGISTRYINDEX, loaded.value) != LUA_TTABLE) {
        luaL_error(lua, "it must return a table with the functions accepts, space and emit");
    }
    for (int i = 0; i < COUNT_OF(functions); i++) {
        if (lua_getfield(lua, 1, functions[i]) != LUA_TFUNCTION) {
            luaL_error(lua, "it has no function '%s'", functions[i]);
        }
    }
    int whole = true;
    lua_Integer priority = DEFAULT_PRIORITY;
    if (lua_getfield(lua, 1, "priority") != LUA_TNIL) {
        priority = lua_tointegerx(lua, -1, &whole);
    }
    if (!whole || priority < -MAX_PRIORITY || priority > MAX_PRIORITY) {
        luaL_error(lua, "its priority must be a whole number within %d of 0", MAX_PRIORITY);
    }
    info->priority = (int)priority;
    lua_Integer code_limit =
        lua_getfield(lua, 1, "code_limit") == LUA_TNIL ? 0 : lua_tointegerx(lua, -1, &whole);
    if (!whole || code_limit < 0) {
        luaL_error(lua, "its code_limit must be a whole number of bytes");
    }
    info->code_limit = (size_t)code_limit;
    lua_getfield(lua, 1, "fallback");
    info->fallback = lua_toboolean(lua, -1);
    info->opted_in = read_opt_ins(lua, 1);
}

/* `kind` has the path of the folder, and the fields that all its templates share. */
static bool add_template(template_set *set, const template_info *kind, const char *file, diag *d) {
    size_t length = strlen(file) - strlen(module_suffix);
    template_info info = *kind;
    info.name =
        arena_format(set->arena, "%s%.*s", kind->for_opencl ? "opencl/" : "", (int)length, file);
    info.path = arena_format(set->arena, "%s/%s", kind->path, file);
    for (size_t i = 0; i < length; i++) {
        if (!is_name_character(file[i])) {
            return diag_fail(d, FAULT_INPUT,
                             "%s: a template's name has only letters, digits, '_' and '-'",
                             info.path);
        }
    }
    for (int i = 0; i < set->template_count; i++) {
        if (strcmp(set->templates[i].name, info.name) == 0) {
            set->templates[i] = info;
            return true;
        }
    }
    ARENA_PUSH(set->arena, set->templates, set->template_count, info);
    return true;
}

static bool add_folder(template_set *set, const template_info *kind, diag *d) {
    DIR *listing = opendir(kind->path);
    if (!listing) {
        return diag_fail(d, kind->built_in ? FAULT_ENVIRONMENT : FAULT_INPUT,
                         "cannot read the template folder %s: %s", kind->path, strerror(errno));
    }
    bool ok = true;
    for (const struct dirent *entry = readdir(listing); ok && entry; entry = readdir(listing)) {
        const char *suffix = strrchr(entry->d_name, '.');
        if (entry->d_name[0] != '.' && suffix && strcmp(suffix, module_suffix) == 0) {
            ok = add_template(set, kind, entry->d_name, d);
        }
    }
    closedir(listing);
    return ok;
}

static bool add_root(template_set *set, const char *root, bool built_in, diag *d) {
    template_info top = {.path = root};
    template_info cpu = {.path = arena_format(set->arena, "%s/cpu", root), .built_in = built_in};
    template_info opencl = {.path = arena_format(set->arena, "%s/opencl", root),
                            .built_in = built_in,
                            .for_opencl = true};
    return (built_in || add_folder(set, &top, d)) &&
           ((!built_in && !file_exists(cpu.path)) || add_folder(set, &cpu, d)) &&
           (!file_exists(opencl.path) || add_folder(set, &opencl, d));
}

static int compare_templates(const void *left, const void *right) {
    const template_info *x = left;
    const template_info *y = right;
    return x->priority != y->priority ? y->priority - x->priority : strcmp(x->name, y->name);
}

static void sort_templates(template_set *set) {
    if (set->template_count > 0) {
        qsort(set->templates, (size_t)set->template_count, sizeof(template_info),
              compare_templates);
    }
}

static bool load_templates(template_set *set, const char *built_in, diag *d) {
    if (!sandbox_open(&set->box) || sandbox_run(&set->box, set->arena, offer_require, set)) {
        return diag_fail(d, FAULT_ENVIRONMENT, "out of memory while starting Lua");
    }
    for (int i = 0; i < set->folder_count; i++) {
        if (!add_root(set, i == 0 ? built_in : set->folders[i], i == 0, d)) {
            return false;
        }
    }
    sort_templates(set); /* by name for now, so that the first error is always the same one */
    for (int i = 0; i < set->template_count; i++) {
        loading job = {set, &set->templates[i]};
        if (!template_run(set, job.info, load_template, &job, d)) {
            return false;
        }
    }
    sort_templates(set);
    return true;
}

static template_set *open_set(const char *built_in, const char *part, const char *const *folders,
                              int folder_count, diag *d) {
    arena *a = arena_create();
    template_set *set = ARENA_NEW(a, template_set, 1);
    set->arena = a;
    ARENA_PUSH(a, set->folders, set->folder_count, arena_strdup(a, built_in));
    for (int i = 0; i < folder_count; i++) {
        ARENA_PUSH(a, set->folders, set->folder_count, arena_strdup(a, folders[i]));
    }
    if (!load_templates(set, part ? arena_format(a, "%s/%s", built_in, part) : set->folders[0],
                        d)) {
        templates_close(set);
        return NULL;
    }
    return set;
}

template_set *templates_open(const char *built_in, const char *const *folders, int folder_count,
                             diag *d) {
    return open_set(built_in, NULL, folders, folder_count, d);
}

template_set *templates_open_part(const char *built_in, const char *part, diag *d) {
    return open_set(built_in, part, NULL, 0, d);
}

void templates_close(template_set *set) {
    if (set) {
        sandbox_close(&set->box);
        arena_destroy(set->arena);
    }
}

int templates_list(const template_set *set, const template_info **list) {
    *list = set->templates;
    return set->template_count;
}

const char *templates_file(const template_set *set, int place) {
    return place < set->module_count ? set->modules[place].path : NULL;
}
