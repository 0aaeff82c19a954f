#include "gen/bindings/names.h"

#include <string.h>
#include <strings.h>

enum { SUFFIX_ROOM = 6 };

static bool is_free(arena *a, const name_rules *rules, const char *const *taken, int count,
                    const char *name) {
    for (int i = 0; i < count; i++) {
        if (taken[i] && (rules->ignores_case ? strcasecmp : strcmp)(taken[i], name) == 0) {
            return false;
        }
    }
    const char *spaced = arena_format(a, " %s,", name);
    return name[0] != '_' && strlen(name) <= rules->longest &&
           !(rules->ignores_case ? strcasestr : strstr)(rules->reserved, spaced);
}

const char **names_assign(arena *a, const name_rules *rules, const char *const *wishes, int count) {
    const char **names = ARENA_NEW(a, const char *, count);
    for (int i = 0; i < count; i++) {
        names[i] = is_free(a, rules, names, count, wishes[i]) ? wishes[i] : NULL;
    }
    for (int i = 0; i < count; i++) {
        const char *stem = arena_format(a, "%s%s", wishes[i][0] == '_' ? "arg" : "", wishes[i]);
        int kept = (int)rules->longest - SUFFIX_ROOM;
        for (int attempt = 0; !names[i]; attempt++) {
            const char *name = attempt == 0 ? stem
                                            : arena_format(a, attempt == 1 ? "%.*s_" : "%.*s_%d",
                                                           kept, stem, attempt);
            names[i] = is_free(a, rules, names, count, name) ? name : NULL;
        }
    }
    return names;
}

const char **names_of_parameters(arena *a, const name_rules *rules, const kernel *k) {
    int count = k->size_count + kernel_argument_count(k);
    const char **wishes = ARENA_NEW(a, const char *, count);
    for (int i = 0; i < count; i++) {
        wishes[i] = i < k->size_count ? k->size_names[i] : k->arrays[i - k->size_count].name;
    }
    return names_assign(a, rules, wishes, count);
}

void names_add_functions(arena *a, const kernel *k, const char ***list, int *count) {
    ARENA_PUSH(a, *list, *count, k->name);
    ARENA_PUSH(a, *list, *count, arena_format(a, "%s_variant", k->name));
    for (const array *x = k->arrays; x < k->arrays + k->array_count; x++) {
        if (x->is_packed) {
            ARENA_PUSH(a, *list, *count, arena_format(a, "%s_pack_%s", k->name, x->name));
            ARENA_PUSH(a, *list, *count, arena_format(a, "%s_pack_%s_size", k->name, x->name));
        }
    }
}
