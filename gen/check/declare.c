/* Checks the sizes, inputs and outputs of a spec. */
#include "gen/check/complex.h"

#include <string.h>

enum { MAX_ALIGNMENT = 1 << 21 };

typedef enum {
    WORD_COLMAJOR,
    WORD_STRIDES,
    WORD_PAD,
    WORD_CLAMP,
    WORD_WRAP,
    WORD_MIRROR,
    WORD_ALIGN,
    WORD_PACKED,
    WORD_COUNT
} word_kind;

static const char *const word_names[WORD_COUNT] = {"colmajor", "strides", "pad",   "clamp",
                                                   "wrap",     "mirror",  "align", "packed"};

/* An array takes at most one word of each topic. */
typedef enum { TOPIC_LAYOUT, TOPIC_BOUNDARY, TOPIC_ALIGN, TOPIC_PACKED, TOPIC_COUNT } topic;

static const topic word_topics[WORD_COUNT] = {TOPIC_LAYOUT,   TOPIC_LAYOUT,   TOPIC_BOUNDARY,
                                              TOPIC_BOUNDARY, TOPIC_BOUNDARY, TOPIC_BOUNDARY,
                                              TOPIC_ALIGN,    TOPIC_PACKED};

static bool check_new_name(checker *c, const char *name, position at) {
    if (!is_identifier(name)) {
        return diag_fail_at(c->diag, at,
                            "'%s' cannot be a name: use ASCII letters, digits and '_', with no "
                            "digit first",
                            name);
    }
    return true;
}

static bool declare_size(checker *c, const draft_size *size) {
    kernel *k = c->kernel;
    const expr *value = NULL;
    if (!check_new_name(c, size->name, size->at)) {
        return false;
    }
    if (size->value) {
        value = lower_size(c, size->value, "a size");
    } else if (k->size_count == MAX_SIZES) {
        return diag_fail_at(c->diag, size->at, "at most %d sizes may be 'any'", MAX_SIZES);
    } else {
        value = expr_size(c->arena, k->size_count);
        ARENA_PUSH(c->arena, k->size_names, k->size_count, size->name);
    }
    if (!failed(c)) {
        require_not_negative(c, value, arena_format(c->arena, "the size %s", size->name),
                             size->is_set && size->value ? size->value->at : size->at);
    }
    if (failed(c) && size->is_set) {
        c->diag->fault = FAULT_USAGE;
    }
    c->sizes[c->known_sizes++] = value;
    return !failed(c);
}

bool declare_sizes(checker *c) {
    for (int i = 0; i < c->draft->size_count; i++) {
        if (!declare_size(c, &c->draft->sizes[i])) {
            return false;
        }
    }
    return true;
}

static void set_pad(checker *c, array *x, const syntax *value) {
    x->boundary = BOUNDARY_PAD;
    if (x->is_complex) {
        complex_set_pad(c, x, value);
    } else {
        x->pad = store_as(c, lower(c, &(scope){0}, value), x->type);
    }
    if (x->pad->op != OP_CONST) {
        diag_fail_at(c->diag, value->at, "'pad' takes a plain number, such as 0, -1.5 or -inf");
    }
}

static void set_alignment(checker *c, array *x, const syntax *value) {
    const expr *bytes = lower_size(c, value, "an alignment");
    int64_t n = bytes->op == OP_CONST ? bytes->integer : 0;
    if (n < 1 || n > MAX_ALIGNMENT || (n & (n - 1)) != 0) {
        diag_fail_at(c->diag, value->at, "an alignment is a power of two of bytes, up to %d",
                     MAX_ALIGNMENT);
    } else if (n > x->alignment) {
        x->alignment = (int)n;
    }
}

static bool is_name_and_size(arena *a, const char *longer, const char *name) {
    return strcmp(longer, arena_format(a, "%s_size", name)) == 0;
}

static void set_packed(checker *c, array *x, const syntax *word) {
    x->is_packed = true;
    for (const array *other = c->kernel->arrays; other < x; other++) {
        if (other->is_packed && (is_name_and_size(c->arena, other->name, x->name) ||
                                 is_name_and_size(c->arena, x->name, other->name))) {
            diag_fail_at(c->diag, word->at,
                         "the functions that pack '%s' and '%s' would share a name: rename one",
                         other->name, x->name);
        }
    }
}

static bool check_word_form(checker *c, const array *x, const syntax *word, word_kind kind) {
    int wanted = kind == WORD_STRIDES ? x->rank : kind == WORD_PAD || kind == WORD_ALIGN;
    if (kind == WORD_PACKED && x->role != ROLE_INPUT) {
        return diag_fail_at(c->diag, word->at, "only an input can be 'packed'");
    }
    if (x->rank == 0 && (kind != WORD_ALIGN || x->role == ROLE_INPUT)) {
        return diag_fail_at(c->diag, word->at, "'%s' means nothing for a scalar", word->name);
    }
    if (word->arg_count == wanted && (wanted == 0 || word->kind == SYNTAX_CALL)) {
        return true;
    }
    if (wanted == 0) {
        return diag_fail_at(c->diag, word->at, "'%s' takes no arguments", word->name);
    }
    return diag_fail_at(c->diag, word->at, "'%s' takes %d value%s in round brackets%s", word->name,
                        wanted, wanted == 1 ? "" : "s",
                        kind == WORD_STRIDES ? ", one for each extent" : "");
}

static void apply_word(checker *c, array *x, const syntax *word, word_kind kind) {
    static const boundary boundaries[WORD_COUNT] = {[WORD_CLAMP] = BOUNDARY_CLAMP,
                                                    [WORD_WRAP] = BOUNDARY_WRAP,
                                                    [WORD_MIRROR] = BOUNDARY_MIRROR};
    switch (kind) {
    case WORD_COLMAJOR:
        array_set_column_major(c->arena, x);
        break;
    case WORD_STRIDES:
        for (int d = 0; d < x->rank; d++) {
            x->strides[d] = lower_size(c, word->args[d], "a stride");
        }
        break;
    case WORD_PAD:
        set_pad(c, x, word->args[0]);
        break;
    case WORD_ALIGN:
        set_alignment(c, x, word->args[0]);
        break;
    case WORD_PACKED:
        set_packed(c, x, word);
        break;
    default:
        x->boundary = boundaries[kind];
    }
}

static bool apply_words(checker *c, array *x, const declaration *declared) {
    const syntax *seen[TOPIC_COUNT] = {0};
    for (int i = 0; i < declared->word_count && !failed(c); i++) {
        const syntax *word = declared->words[i];
        int kind = name_position(word->name, word_names, WORD_COUNT);
        if (kind < 0) {
            return diag_fail_at(c->diag, word->at, "unknown word '%s'%s", word->name,
                                suggestion(c->arena, word->name, word_names, WORD_COUNT));
        }
        const syntax **earlier = &seen[word_topics[kind]];
        if (*earlier) {
            return diag_fail_at(c->diag, word->at, "'%s' conflicts with '%s': keep one of them",
                                word->name, (*earlier)->name);
        }
        *earlier = word;
        if (check_word_form(c, x, word, (word_kind)kind)) {
            apply_word(c, x, word, (word_kind)kind);
        }
    }
    return !failed(c);
}

static bool read_type(checker *c, array *x, const syntax *type) {
    if (!find_type(c, type, &x->type)) {
        return false;
    }
    if (type->kind != SYNTAX_NAME && type->kind != SYNTAX_ELEMENT) {
        return diag_fail_at(c->diag, type->at, "extents go in square brackets: %s[...]",
                            type->name);
    }
    if (type->arg_count > MAX_RANK) {
        return diag_fail_at(c->diag, type->args[MAX_RANK]->at,
                            "an array may have at most %d extents", MAX_RANK);
    }
    x->rank = type->arg_count;
    x->is_complex = complex_type_named(type->name) != TYPE_COUNT;
    if (x->is_complex && !complex_check_rank(c, x, type->at)) {
        return false;
    }
    x->alignment = type_table[x->type].bytes;
    for (int d = 0; d < x->rank && !failed(c); d++) {
        x->extents[d] = lower_size(c, type->args[d], "an extent");
    }
    return !failed(c);
}

static bool declare_array(checker *c, const draft_array *written) {
    kernel *k = c->kernel;
    if (k->array_count == MAX_ARRAYS) {
        return diag_fail_at(c->diag, written->at, "a spec may have at most %d inputs and outputs",
                            MAX_ARRAYS);
    }
    if (find_size(c, written->name) >= 0) {
        return diag_fail_at(c->diag, written->at, "'%s' is already a size", written->name);
    }
    if (find_array(c, written->name) >= 0) {
        return diag_fail_at(c->diag, written->at,
                            "'%s' is already an input: to update it in place, list it only under "
                            "'outputs'",
                            written->name);
    }
    array *x = &k->arrays[k->array_count];
    *x = (array){.name = written->name, .role = written->role, .at = written->at};
    if (!check_new_name(c, x->name, x->at) || !read_type(c, x, written->declared.type)) {
        return false;
    }
    array_set_dense_strides(c->arena, x);
    if (!apply_words(c, x, &written->declared)) {
        return false;
    }
    array_notes *notes = &c->notes[k->array_count++];
    for (int d = 0; d < x->rank; d++) {
        notes->box[d] = (span){expr_i64(c->arena, 0), x->extents[d]};
    }
    if (x->rank > 0 || x->role == ROLE_OUTPUT || type_table[x->type].is_float) {
        notes->origin = FROM_DATA;
    }
    if (x->type == TYPE_F64) {
        c->default_float = TYPE_F64;
    }
    require_layout(c, x);
    return !failed(c);
}

bool declare_arrays(checker *c) {
    for (int i = 0; i < c->draft->array_count; i++) {
        if (!declare_array(c, &c->draft->arrays[i])) {
            return false;
        }
    }
    return true;
}
