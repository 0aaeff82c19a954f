#include "tests/formulas/draft.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { LETTERS = 26 };

bool one_in(spec_draft *s, int count) {
    return rng_below(s->random, count) == 0;
}

const char *pick_word(spec_draft *s, const char *words) {
    const char *chosen = words;
    for (int seen = 1; (words = strchr(words, ' ')); seen++) {
        words++;
        chosen = one_in(s, seen + 1) ? words : chosen;
    }
    return arena_strndup(s->arena, chosen, strcspn(chosen, " "));
}

static char size_of(char index) {
    return (char)toupper(index == 'u' || index == 'v' ? index - 'u' + 'i' : index);
}

const char *list_indices(spec_draft *s, const char *indices, const char *format) {
    text out = text_new(s->arena);
    for (const char *index = indices; *index; index++) {
        text_add(&out, index == indices ? "" : ", ");
        for (const char *c = format; *c; c++) {
            text_format(&out, "%c", *c == '#' ? *index : *c == '@' ? size_of(*index) : *c);
        }
    }
    return out.data;
}

const char *shuffle_indices(spec_draft *s, const char *indices) {
    char *order = arena_strdup(s->arena, indices);
    for (int64_t i = (int64_t)strlen(order) - 1; i > 0; i--) {
        int64_t j = rng_below(s->random, i + 1);
        char moved = order[i];
        order[i] = order[j];
        order[j] = moved;
    }
    return order;
}

/* Row-major, with gaps between the rows and perhaps between the elements. */
static const char *gapped_strides(spec_draft *s, const char *indices) {
    const char *stride = pick_word(s, "1 1 1 2");
    const char *list = stride;
    for (size_t d = strlen(indices) - 1; d > 0; d--) {
        stride = arena_format(s->arena, "(%c + %s) * %s", size_of(indices[d]), pick_word(s, "1 3"),
                              stride);
        list = arena_format(s->arena, "%s, %s", stride, list);
    }
    return arena_format(s->arena, " strides(%s)", list);
}

const char *declare_array(spec_draft *s, text *section, const char *type, const char *indices) {
    const char *name =
        arena_format(s->arena, "%c%d", section == &s->inputs ? 'a' : 'y', ++s->serial);
    text_format(section, "  %s: %s", name, type);
    if (indices[0]) {
        text_format(section, "[%s]", list_indices(s, indices, "@"));
        if (one_in(s, 10)) {
            text_add(section, gapped_strides(s, indices));
        } else if (indices[1] && one_in(s, 10)) {
            text_add(section, " colmajor");
        }
    }
    text_add(section, "\n");
    return name;
}

const char *read_new_input(spec_draft *s, bool is_float, const char *indices) {
    const char *type = !is_float       ? pick_word(s, "i32 i32 i32 i8 u8 i16 u16 u32 i64 u64")
                       : one_in(s, 25) ? pick_word(s, "f32 f64 f16 bf16")
                                       : s->float_type;
    const char *name = declare_array(s, &s->inputs, type, indices);
    ARENA_PUSH(s->arena, s->arrays, s->array_count, (known_array){name, indices, is_float, false});
    return indices[0] ? arena_format(s->arena, "%s[%s]", name, list_indices(s, indices, "#"))
                      : name;
}

/* NULL if some dimension of `x` has no index of its size among `indices`. */
static const char *read_known_array(spec_draft *s, const known_array *x, const char *indices) {
    text out = text_new(s->arena);
    text_add(&out, x->name);
    for (const char *own = x->indices; *own; own++) {
        const char *index = shuffle_indices(s, indices);
        while (*index && size_of(*index) != size_of(*own)) {
            index++;
        }
        if (!*index) {
            return NULL;
        }
        const char *form = one_in(s, 8) ? pick_word(s, "@-1-# (#+1)%@ #//2 max(#-1,0)") : "#";
        text_format(&out, "%s%s", own == x->indices ? "[" : ", ",
                    list_indices(s, (const char[]){*index, 0}, form));
    }
    text_add(&out, x->indices[0] ? "]" : "");
    return out.data;
}

const char *read_any_array(spec_draft *s, bool is_float, const char *indices) {
    /* The latest first, and inputs last, so that temporaries are seldom dead. */
    for (int inputs = 0; inputs < 2; inputs++) {
        for (int i = s->array_count - 1; i >= 0; i--) {
            const known_array *x = &s->arrays[i];
            bool fits = x->is_float == is_float && x->name != s->target &&
                        (x->name[0] == 'a') == inputs && one_in(s, 2);
            const char *element = fits ? read_known_array(s, x, indices) : NULL;
            if (element) {
                return element;
            }
        }
    }
    char *some = arena_strdup(s->arena, one_in(s, 5) ? shuffle_indices(s, indices) : indices);
    size_t kept = 0;
    for (size_t i = 0; some[i]; i++) {
        some[kept] = some[i];
        kept += !one_in(s, 4);
    }
    some[kept] = 0;
    return read_new_input(s, is_float, some);
}

/* Half of the sizes lie at or beside a multiple of a vector's length. */
static int64_t draw_size(spec_draft *s, int letter) {
    static const int limits[] = {4, 9, 20, 40, 40, 70, 70, 140, 300, 1100, 5000};
    if (letter == 'R' || letter == 'S') {
        return one_in(s, 2) ? 3 : 1 + rng_below(s->random, 5);
    }
    int64_t size = 1 + rng_below(s->random, limits[rng_below(s->random, COUNT_OF(limits))]);
    return size > 8 && one_in(s, 2) ? (size / 8 * 8) - 1 + rng_below(s->random, 3) : size;
}

static void shrink_sizes(int64_t *sizes, double most_points) {
    for (;;) {
        double points = 1;
        int largest = 0;
        for (int i = 0; i < LETTERS; i++) {
            points *= sizes[i] ? (double)sizes[i] : 1;
            largest = sizes[i] > sizes[largest] ? i : largest;
        }
        if (points <= most_points) {
            return;
        }
        sizes[largest] = sizes[largest] * 2 / 3;
    }
}

const char *finish_spec(spec_draft *s, const char *formulas, double most_points) {
    const char *body =
        arena_format(s->arena, "%s%soutputs:\n%scompute: |\n%s", s->inputs.size ? "inputs:\n" : "",
                     s->inputs.data, s->outputs.data, formulas);
    int64_t sizes[LETTERS] = {0};
    for (int i = 0; i < LETTERS; i++) {
        sizes[i] = strchr(body, 'A' + i) ? draw_size(s, 'A' + i) : 0;
    }
    /* `u` and `v` run over these two again. */
    sizes['U' - 'A'] = strstr(body, "u]") || strstr(body, "u in") ? sizes['I' - 'A'] : 0;
    sizes['V' - 'A'] = strstr(body, "v]") || strstr(body, "v in") ? sizes['J' - 'A'] : 0;
    shrink_sizes(sizes, most_points);

    text out = text_new(s->arena);
    text values = text_new(s->arena);
    text_add(&out, "name: trial\nsizes:\n");
    bool all_fixed = one_in(s, 2);
    for (int i = 0; i < 'U' - 'A'; i++) {
        bool is_filter = 'A' + i >= 'R';
        if (sizes[i] && !all_fixed && !one_in(s, 3) && (!is_filter || one_in(s, 4))) {
            text_format(&out, "  %c: any\n", 'A' + i);
            text_format(&values, "%s%c: %" PRId64, values.size ? ", " : "", 'A' + i, sizes[i]);
        } else if (sizes[i]) {
            text_format(&out, "  %c: %" PRId64 "\n", 'A' + i, sizes[i]);
        }
    }
    text_add(&out, body);
    if (one_in(s, 8)) {
        static const char *const choices[] = {"accumulate: f64", "accumulate: compensated",
                                              "deterministic: true"};
        text_format(&out, "numerics:\n  %s\n", choices[rng_below(s->random, COUNT_OF(choices))]);
    }
    if (values.size) {
        text_format(&out, "tune:\n  shapes:\n    - {%s}\n", values.data);
    }
    return out.data;
}
