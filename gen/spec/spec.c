/* Reads the keys of a spec into a draft, and hands that to the checker. */
#include "gen/spec/spec.h"

#include "base/file.h"
#include "gen/check/check.h"
#include "gen/spec/document.h"
#include "gen/spec/encoding.h"
#include "gen/spec/places.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct {
    arena *arena;
    diag *diag;
    draft draft;
} drafter;

typedef bool (*entry_reader)(drafter *r, const entry *e);

typedef struct {
    const char *key;
    entry_reader read;
    bool required;
} key_rule;

enum { MAX_KEYS = 8 };

static bool need_scalar(drafter *r, const entry *e, const char *wanted) {
    if (e->value->kind == NODE_SCALAR) {
        return true;
    }
    return diag_fail_at(r->diag, e->value->kind == NODE_EMPTY ? e->at : e->value->at,
                        "'%s' needs %s%s", e->key ? e->key : "-", wanted,
                        e->key && strchr(e->key, ':') ? " (put a space after the colon)" : "");
}

static bool need_mapping(drafter *r, const entry *e, const char *example) {
    return e->value->kind == NODE_MAPPING || e->value->kind == NODE_EMPTY ||
           diag_fail_at(r->diag, e->value->at,
                        "expected a mapping: entries such as '%s', with a space after the colon",
                        example);
}

static bool read_each(drafter *r, const node *parent, entry_reader read) {
    for (int i = 0; i < parent->count; i++) {
        if (!read(r, &parent->entries[i])) {
            return false;
        }
    }
    return true;
}

/* Reads the keys in the order of the rules. An unknown key may stay if it is there to hold an
 * anchor and is no slip for a known one. */
static bool read_keys(drafter *r, const node *mapping, const key_rule *rules, int count) {
    const char *keys[MAX_KEYS];
    for (int i = 0; i < count; i++) {
        keys[i] = rules[i].key;
    }
    for (int i = 0; i < mapping->count; i++) {
        const entry *e = &mapping->entries[i];
        if (name_position(e->key, keys, count) < 0 &&
            (!e->value->has_anchor || nearest_name(e->key, keys, count))) {
            return diag_fail_at(r->diag, e->at, "unknown key '%s'%s", e->key,
                                suggestion(r->arena, e->key, keys, count));
        }
    }
    for (int i = 0; i < count; i++) {
        const entry *e = node_find(mapping, keys[i]);
        if (!e && rules[i].required) {
            return diag_fail_at(r->diag, mapping->at, "the spec has no '%s'", keys[i]);
        }
        if (e && !rules[i].read(r, e)) {
            return false;
        }
    }
    return true;
}

static bool read_name(drafter *r, const entry *e) {
    r->draft.name = e->value->scalar.text;
    r->draft.at = e->value->at;
    return need_scalar(r, e, "a C identifier");
}

static bool parse_size(drafter *r, snippet written, const syntax **value) {
    *value = parse_expression(r->arena, written, r->diag);
    if (*value && (*value)->kind == SYNTAX_NAME && strcmp((*value)->name, "any") == 0) {
        *value = NULL;
    }
    return r->diag->fault == FAULT_NONE;
}

static bool read_size(drafter *r, const entry *e) {
    draft_size size = {.name = e->key, .at = e->at};
    if (!need_scalar(r, e, "a whole number, 'any' or an expression of earlier sizes") ||
        !parse_size(r, e->value->scalar, &size.value)) {
        return false;
    }
    size.written = size.value;
    ARENA_PUSH(r->arena, r->draft.sizes, r->draft.size_count, size);
    return true;
}

static bool read_sizes(drafter *r, const entry *e) {
    return need_mapping(r, e, "N: any") && read_each(r, e->value, read_size);
}

static bool read_array(drafter *r, const entry *e, array_role role) {
    draft_array x = {.name = e->key, .role = role, .at = e->at};
    if (!need_scalar(r, e, "a type, such as f32[M, K]") ||
        !parse_declaration(r->arena, e->value->scalar, &x.declared, r->diag)) {
        return false;
    }
    ARENA_PUSH(r->arena, r->draft.arrays, r->draft.array_count, x);
    return true;
}

static bool read_input(drafter *r, const entry *e) {
    return read_array(r, e, ROLE_INPUT);
}

static bool read_output(drafter *r, const entry *e) {
    return read_array(r, e, ROLE_OUTPUT);
}

static bool read_inputs(drafter *r, const entry *e) {
    return need_mapping(r, e, "x: f32[N]") && read_each(r, e->value, read_input);
}

static bool read_outputs(drafter *r, const entry *e) {
    return need_mapping(r, e, "y: f32[N]") && read_each(r, e->value, read_output) &&
           (e->value->count > 0 || diag_fail_at(r->diag, e->at, "a spec needs an output"));
}

static bool read_formulas(drafter *r, const entry *e) {
    return need_scalar(r, e, "formulas such as 'y[i] = 2 * x[i]', one a line under 'compute: |'") &&
           parse_statements(r->arena, e->value->scalar, &r->draft.statements, r->diag);
}

static bool read_compute(drafter *r, const entry *e) {
    return e->value->kind == NODE_LIST ? read_each(r, e->value, read_formulas)
                                       : read_formulas(r, e);
}

/* The place of the value among `choices`, or -1. */
static int read_choice(drafter *r, const entry *e, const char *const *choices, int count) {
    if (!need_scalar(r, e, arena_format(r->arena, "a word, such as '%s'", choices[0]))) {
        return -1;
    }
    const char *word = e->value->scalar.text;
    for (int i = 0; i < count; i++) {
        if (strcasecmp(word, choices[i]) == 0) {
            return i;
        }
    }
    diag_fail_at(r->diag, e->value->at, "'%s' cannot be '%s'%s", e->key, word,
                 suggestion(r->arena, word, choices, count));
    return -1;
}

static bool read_accumulate(drafter *r, const entry *e) {
    static const char *const choices[] = {"compensated", "f64", "float64"};
    int choice = read_choice(r, e, choices, COUNT_OF(choices));
    r->draft.numerics.accumulate = choice == 0 ? ACCUMULATE_COMPENSATED : ACCUMULATE_F64;
    return choice >= 0;
}

static bool read_deterministic(drafter *r, const entry *e) {
    static const char *const choices[] = {"true", "false", "yes", "no", "on", "off"};
    int choice = read_choice(r, e, choices, COUNT_OF(choices));
    r->draft.numerics.deterministic = choice % 2 == 0;
    return choice >= 0;
}

static bool read_multiply(drafter *r, const entry *e) {
    static const char *const choices[] = {"tf32", "bf16", "bfloat16"};
    int choice = read_choice(r, e, choices, COUNT_OF(choices));
    r->draft.numerics.multiply = choice == 0 ? MULTIPLY_TF32 : MULTIPLY_BF16;
    return choice >= 0;
}

static bool read_numerics(drafter *r, const entry *e) {
    static const key_rule rules[] = {{"accumulate", read_accumulate, false},
                                     {"deterministic", read_deterministic, false},
                                     {"multiply", read_multiply, false}};
    return need_mapping(r, e, "accumulate: f64") && read_keys(r, e->value, rules, COUNT_OF(rules));
}

static bool read_shape(drafter *r, const entry *item) {
    if (!need_mapping(r, item, "M: 4")) {
        return false;
    }
    draft_shape result = {.at = item->at};
    for (int i = 0; i < item->value->count; i++) {
        const entry *e = &item->value->entries[i];
        clause size = {.index = e->key, .at = e->at};
        if (!need_scalar(r, e, "a whole number, or a range such as 1..4096") ||
            !parse_range(r->arena, e->value->scalar, &size, r->diag)) {
            return false;
        }
        ARENA_PUSH(r->arena, result.sizes, result.count, size);
    }
    ARENA_PUSH(r->arena, r->draft.shapes, r->draft.shape_count, result);
    return true;
}

static bool read_shapes(drafter *r, const entry *e) {
    if (e->value->kind == NODE_SCALAR) {
        return diag_fail_at(r->diag, e->value->at, "'shapes' needs a list, such as '- {M: 4}'");
    }
    return e->value->kind == NODE_MAPPING ? read_shape(r, e) : read_each(r, e->value, read_shape);
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool read_datum(drafter *r, const entry *e) {
    if (!need_scalar(r, e, "a number, uniform(low, high) or a .npy or .mtx file")) {
        return false;
    }
    const char *written = e->value->scalar.text;
    draft_data data = {.input = e->key, .name_at = e->at, .at = e->value->at};
    data.is_matrix = has_extension(written, ".mtx") || has_extension(written, ".mm");
    if (data.is_matrix || has_extension(written, ".npy")) {
        const char *folder = path_directory(r->arena, e->at.source->path);
        data.path = written[0] == '/' ? written : arena_format(r->arena, "%s/%s", folder, written);
    } else {
        diag ignored = diag_new(r->arena);
        data.value = parse_expression(r->arena, e->value->scalar, &ignored);
        if (!data.value) {
            return diag_fail_at(r->diag, data.at,
                                "expected a number, uniform(low, high) or a .npy or .mtx file");
        }
    }
    ARENA_PUSH(r->arena, r->draft.data, r->draft.data_count, data);
    return true;
}

static bool read_data(drafter *r, const entry *e) {
    return need_mapping(r, e, "x: uniform(1, 2)") && read_each(r, e->value, read_datum);
}

static bool read_tune(drafter *r, const entry *e) {
    static const key_rule rules[] = {{"shapes", read_shapes, false}, {"data", read_data, false}};
    return need_mapping(r, e, "shapes: [{M: 4}]") && read_keys(r, e->value, rules, COUNT_OF(rules));
}

static bool read_root(drafter *r, const node *root) {
    static const key_rule rules[] = {
        {"name", read_name, true},       {"sizes", read_sizes, false},
        {"inputs", read_inputs, false},  {"outputs", read_outputs, true},
        {"compute", read_compute, true}, {"numerics", read_numerics, false},
        {"tune", read_tune, false},
    };
    return need_mapping(r, &(entry){.value = root}, "name: dense") &&
           read_keys(r, root, rules, COUNT_OF(rules));
}

static bool apply_setting(drafter *r, size_setting *setting) {
    for (int i = 0; i < r->draft.size_count; i++) {
        draft_size *size = &r->draft.sizes[i];
        if (strcmp(size->name, setting->name) != 0) {
            continue;
        }
        setting->used = size->is_set = true;
        const char *label = arena_format(r->arena, "--set %s", setting->name);
        if (!parse_size(r, snippet_of_string(r->arena, label, setting->value), &size->value)) {
            r->diag->fault = FAULT_USAGE;
            return false;
        }
    }
    return true;
}

static bool check_length(const char *path, size_t size, diag *d) {
    return size <= MAX_SPEC_BYTES ||
           diag_fail(d, FAULT_INPUT, "%s is too large: a spec may have at most %d MiB", path,
                     MAX_SPEC_BYTES >> 20);
}

const spec *spec_parse(arena *a, const char *path, bytes content, size_setting *settings,
                       int setting_count, diag *d) {
    const source *s =
        check_length(path, content.size, d) ? source_decode(a, path, content, d) : NULL;
    const node *root = s ? document_read(a, s, d) : NULL;
    drafter r = {.arena = a, .diag = d};
    if (!root || !read_root(&r, root)) {
        return NULL;
    }
    for (int i = 0; i < setting_count; i++) {
        if (!apply_setting(&r, &settings[i])) {
            return NULL;
        }
    }
    spec *result = ARENA_NEW(a, spec, 1);
    result->kernel = check_draft(a, &r.draft, &result->rules, &result->rule_count, d);
    return result->kernel ? result : NULL;
}

const spec *spec_read(arena *a, const char *path, size_setting *settings, int setting_count,
                      diag *d) {
    struct stat status;
    bool regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    bytes content;
    if ((regular && !check_length(path, (size_t)status.st_size, d)) ||
        !file_read(a, path, &content, FAULT_INPUT, d)) {
        return NULL;
    }
    return spec_parse(a, path, content, settings, setting_count, d);
}
