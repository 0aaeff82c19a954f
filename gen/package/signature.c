#include "gen/package/signature.h"

#include "gen/kernel/keywords.h"

#include <string.h>

static bool is_parameter(const kernel *k, const char *name) {
    for (int i = 0; i < k->size_count; i++) {
        if (strcmp(k->size_names[i], name) == 0) {
            return true;
        }
    }
    for (int i = 0; i < k->array_count; i++) {
        if (strcmp(k->arrays[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

const char *parameter_name(arena *a, const kernel *k, const char *name, naming style) {
    if (style == NAMES_DRIVER) {
        return arena_format(a, "arg_%s", name);
    }
    bool is_compilers = name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
    if (!is_compilers && !is_c_keyword(a, name)) {
        return name;
    }
    const char *changed = arena_format(a, is_compilers ? "arg%s" : "%s_", name);
    while (is_parameter(k, changed)) {
        changed = arena_format(a, "%s_", changed);
    }
    return changed;
}

const char *element_c_type(const array *x) {
    if (!x->is_complex) {
        return type_table[x->type].c_name;
    }
    return x->type == TYPE_F32 ? "copt_c64" : "copt_c128";
}

static const char *declared_type(arena *a, const array *x) {
    const char *element = x->is_packed ? "void" : element_c_type(x);
    if (is_passed_by_value(x)) {
        return arena_format(a, "%s ", element);
    }
    return arena_format(a, "%s%s *", x->role == ROLE_INPUT ? "const " : "", element);
}

static void add_parameter(text *list, const kernel *k, list_form form, const char *type,
                          const char *name) {
    text_format(list, "%s%s%s", list->size ? ", " : "", form.as_call ? "" : type,
                parameter_name(list->arena, k, name, form.style));
}

const char *parameter_list(arena *a, const kernel *k, list_form form) {
    text list = text_new(a);
    for (int i = 0; i < k->size_count; i++) {
        add_parameter(&list, k, form, "int64_t ", k->size_names[i]);
    }
    for (int i = 0; !form.sizes_only && i < kernel_argument_count(k); i++) {
        const array *x = &k->arrays[i];
        bool is_buffer = form.as_buffers && !is_passed_by_value(x);
        add_parameter(&list, k, form, is_buffer ? "struct _cl_mem *" : declared_type(a, x),
                      x->name);
    }
    return list.size || form.as_call ? list.data : "void";
}

/* Octal escapes, unlike hexadecimal ones, cannot swallow the character that follows. */
const char *string_literal(arena *a, const char *string) {
    text out = text_new(a);
    text_add(&out, "\"");
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        bool plain = *c >= ' ' && *c <= '~' && *c != '"' && *c != '\\' && *c != '?';
        text_format(&out, plain ? "%c" : "\\%03o", *c);
    }
    text_add(&out, "\"");
    return out.data;
}
