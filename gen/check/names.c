/* Looks names up, and says what an unknown one may have meant. */
#include "gen/check/complex.h"

#include <string.h>

static const char *const type_aliases[TYPE_COUNT][2] = {
    [TYPE_I8] = {"int8"},     [TYPE_I16] = {"int16"},
    [TYPE_I32] = {"int32"},   [TYPE_I64] = {"int64"},
    [TYPE_U8] = {"uint8"},    [TYPE_U16] = {"uint16"},
    [TYPE_U32] = {"uint32"},  [TYPE_U64] = {"uint64"},
    [TYPE_F32] = {"float32"}, [TYPE_F64] = {"float64", "double"},
    [TYPE_F16] = {"float16"}, [TYPE_BF16] = {"bfloat16"},
};

int find_size(const checker *c, const char *name) {
    for (int i = 0; i < c->draft->size_count; i++) {
        if (strcmp(c->draft->sizes[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

int find_array(const checker *c, const char *name) {
    for (int i = 0; i < c->kernel->array_count; i++) {
        if (strcmp(c->kernel->arrays[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

const binding *find_index(const scope *s, const char *name) {
    const binding *b = s->indices;
    while (b && strcmp(b->name, name) != 0) {
        b = b->outer;
    }
    return b;
}

static value_type type_named(const char *name) {
    value_type type = 0;
    while (type < TYPE_COUNT && strcmp(name, type_table[type].name) != 0 &&
           name_position(name, type_aliases[type], 2) < 0) {
        type++;
    }
    return type < TYPE_COUNT ? type : complex_type_named(name);
}

bool is_type_name(const char *name) {
    return type_named(name) < TYPE_COUNT;
}

bool find_type(checker *c, const syntax *word, value_type *type) {
    *type = type_named(word->name);
    if (*type < TYPE_COUNT) {
        return true;
    }
    if (strcmp(word->name, "complex") == 0 || strcmp(word->name, "c32") == 0) {
        return diag_fail_at(c->diag, word->at,
                            "write c64 for a pair of f32, or c128 for one of f64");
    }
    if (strcmp(word->name, "float") == 0 || strcmp(word->name, "int") == 0) {
        return diag_fail_at(c->diag, word->at, "'%s' has no one width: write %c32 or %c64",
                            word->name, word->name[0], word->name[0]);
    }
    /* Floats first, so that a tie goes to the likelier one. */
    const char *names[2 * TYPE_COUNT];
    int count = TYPE_COUNT;
    for (int i = 0; i < TYPE_COUNT; i++) {
        names[i] = type_table[(TYPE_F32 + i) % TYPE_COUNT].name;
        if (type_aliases[i][0]) {
            names[count++] = type_aliases[i][0];
        }
    }
    count = nearest_name(word->name, names, count) ? count : TYPE_COUNT;
    return diag_fail_at(c->diag, word->at, "unknown type '%s'%s", word->name,
                        suggestion(c->arena, word->name, names, count));
}

static const char *nearest_visible(checker *c, const scope *s, const syntax *name) {
    const char **names = NULL;
    int count = 0;
    bool bare = name->kind == SYNTAX_NAME;
    for (const binding *b = s->indices; bare && b; b = b->outer) {
        ARENA_PUSH(c->arena, names, count, b->name);
    }
    for (int i = 0; bare && i < c->known_sizes; i++) {
        ARENA_PUSH(c->arena, names, count, c->draft->sizes[i].name);
    }
    for (int i = 0; s->in_formula && i < c->kernel->array_count; i++) {
        if (bare == (c->kernel->arrays[i].rank == 0)) {
            ARENA_PUSH(c->arena, names, count, c->kernel->arrays[i].name);
        }
    }
    if (!s->in_formula && c->known_sizes < c->draft->size_count) {
        ARENA_PUSH(c->arena, names, count, "any");
    }
    return suggestion(c->arena, name->name, names, count);
}

static const syntax *later_definition(const checker *c, const char *name) {
    const assignment_list *all = &c->draft->statements;
    for (int i = 0; i < all->count; i++) {
        if (strcmp(all->items[i].target->name, name) == 0) {
            return all->items[i].target;
        }
    }
    return NULL;
}

void fail_unknown_name(checker *c, const scope *s, const syntax *name) {
    const char *word = name->name;
    const syntax *later = s->in_formula ? later_definition(c, word) : NULL;
    bool bare = name->kind == SYNTAX_NAME;
    if (!bare && (find_size(c, word) >= 0 || find_index(s, word))) {
        diag_fail_at(c->diag, name->at, "'%s' is no array, so it takes no subscripts", word);
    } else if (!s->in_formula && (!bare || find_array(c, word) >= 0)) {
        diag_fail_at(c->diag, name->at,
                     "only sizes and numbers may stand here, and '%s' is neither", word);
    } else if (find_size(c, word) >= 0) {
        diag_fail_at(c->diag, name->at, "a size may use only the sizes above it, and '%s' is not",
                     word);
    } else if (later) {
        diag_fail_at(c->diag, name->at, "'%s' is read before its statement, on line %d", word,
                     later->at.line);
    } else if (bare && s->in_formula) {
        diag_fail_at(c->diag, name->at,
                     "unknown name '%s' (an index stands on the left, or after 'for' in a "
                     "reduction)%s",
                     word, nearest_visible(c, s, name));
    } else {
        diag_fail_at(c->diag, name->at, "unknown %s '%s'%s", bare ? "size" : "array", word,
                     nearest_visible(c, s, name));
    }
}
