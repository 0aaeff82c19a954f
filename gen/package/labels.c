#include "gen/package/labels.h"

#include "gen/compile/elf.h"

#include <string.h>

#define PREFIX "copt_"

/* "M=4 N=1..64" gives "M4_N1to64". */
static const char *as_word(arena *a, const char *phrase) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    text word = text_new(a);
    for (const char *c = phrase; *c; c++) {
        if (c[0] == '.' && c[1] == '.') {
            text_add(&word, "to");
            c++;
        } else if (*c != '=') {
            text_add_bytes(&word, strchr(plain, *c) ? c : "_", 1);
        }
    }
    return word.data;
}

static const char *variant_label(arena *a, const kernel *k, const variant *v) {
    const char *rule = k->size_count ? shape_rule_text(a, k, &v->rule) : "fixed";
    const char *where = v->target->name;
    return as_word(a,
                   arena_format(a, "%s %s %.*s", k->name, rule, (int)strcspn(where, "+"), where));
}

/* The library's name for a group's entry or scratch function, or NULL if `name` is neither. It
 * keeps the hash at its end, so equal names still mean equal code. */
static const char *full_name(arena *a, const library *l, const char *name) {
    for (const tuned_kernel *k = l->kernels; k < l->kernels + l->kernel_count; k++) {
        for (const variant *v = k->variants; v < k->variants + k->variant_count; v++) {
            for (const object *o = v->objects; o < v->objects + v->plan->group_count; o++) {
                if (strcmp(name, o->entry) == 0 || (o->scratch && strcmp(name, o->scratch) == 0)) {
                    return arena_format(a, PREFIX "%s_%s", variant_label(a, k->kernel, v),
                                        name + strlen(PREFIX));
                }
            }
        }
    }
    return NULL;
}

bytes labels_apply(arena *a, const library *l, bytes code, const char *entry) {
    elf_symbol *symbols = NULL;
    int count = elf_symbols(a, code, &symbols);
    const char *owner = entry ? full_name(a, l, entry) : NULL;
    for (int i = 0; i < count; i++) {
        elf_symbol *s = &symbols[i];
        const char *name = s->is_local ? NULL : full_name(a, l, s->name);
        if (owner && s->is_local && s->is_function) {
            name = arena_format(a, "%.*s_%s", (int)(strrchr(owner, '_') - owner), owner, s->name);
        }
        s->name = name ? name : s->name;
    }
    return count > 0 ? elf_rename(a, code, symbols) : code;
}
