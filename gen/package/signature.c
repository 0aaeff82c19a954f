#include "gen/package/signature.h"

#include <string.h>

/* The keywords of C and C++, and the types that a prototype names, each between blanks. */
static const char reserved_words[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue contract_assert decltype default defined delete do double dynamic_cast"
    " else enum explicit export extern false final float for friend goto if import inline int long"
    " module mutable namespace new noexcept not not_eq nullptr operator or or_eq override private"
    " protected public register reinterpret_cast requires restrict return short signed sizeof"
    " static static_assert static_cast struct switch template this thread_local throw true try"
    " typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile"
    " wchar_t while xor xor_eq size_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t"
    " uint64_t ";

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
    if (!is_compilers && !strstr(reserved_words, arena_format(a, " %s ", name))) {
        return name;
    }
    const char *changed = arena_format(a, is_compilers ? "arg%s" : "%s_", name);
    while (is_parameter(k, changed)) {
        changed = arena_format(a, "%s_", changed);
    }
    return changed;
}

bool is_passed_by_value(const array *x) {
    return x->rank == 0 && x->role == ROLE_INPUT;
}

static const char *declared_type(arena *a, const array *x) {
    const char *element = type_table[x->type].c_name;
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
        add_parameter(&list, k, form, declared_type(a, &k->arrays[i]), k->arrays[i].name);
    }
    return list.size || form.as_call ? list.data : "void";
}
