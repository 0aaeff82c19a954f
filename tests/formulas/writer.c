#include "tests/formulas/writer.h"

#include "tests/formulas/draft.h"

#include <ctype.h>
#include <string.h>

enum { VARIABLES = 10, MAX_DEPTH = 3 };

typedef struct {
    spec_draft draft;
    const char *variables[VARIABLES];
    const char *indices; /* at hand */
    int depth;           /* of the expression being written */
    const char *own_element;
    const char *ranges; /* that end the statement */
} writer;

static void expand(writer *w, const char *pattern, const char *end, text *out);

/* The first of `stops` that is not inside braces or brackets. */
static const char *find_stop(const char *c, const char *stops) {
    bool in_brackets = stops[0] == ')';
    for (int depth = 0; depth > 0 || !strchr(stops, *c); c++) {
        depth += (*c == (in_brackets ? '(' : '{')) - (*c == (in_brackets ? ')' : '}'));
        c += *c == '\\';
    }
    return c;
}

static const char *expand_choice(writer *w, const char *c, text *out) {
    const char *chosen = NULL;
    for (int seen = 1; *c != '}'; seen++) {
        chosen = one_in(&w->draft, seen) ? c + 1 : chosen;
        c = find_stop(c + 1, "|}");
    }
    expand(w, chosen, find_stop(chosen, "|}"), out);
    return c + 1;
}

static const char *resolve_indices(writer *w, const char *list) {
    text out = text_new(w->draft.arena);
    for (const char *c = list; *c; c++) {
        if (*c == '*' || isdigit(*c)) {
            text_add(&out, *c == '*' ? w->indices : w->variables[*c - '0']);
        } else {
            text_add_bytes(&out, c, 1);
        }
    }
    return out.data;
}

static void write_expression(writer *w, const production *p, const char *indices, text *out) {
    const char *outer = w->indices;
    w->indices = indices;
    w->depth++;
    bool nests = w->depth <= MAX_DEPTH && !one_in(&w->draft, MAX_DEPTH + 2 - w->depth);
    const char *pattern = nests ? p->branches : p->leaves;
    expand(w, pattern, pattern + strlen(pattern), out);
    w->depth--;
    w->indices = outer;
}

static void start_statement(writer *w, const char *name, const char *indices, text *out) {
    spec_draft *s = &w->draft;
    w->own_element =
        indices[0] ? arena_format(s->arena, "%s[%s]", name, list_indices(s, indices, "#")) : name;
    text_format(out, "%s = ", w->own_element);
    s->target = name;
    w->indices = indices;
}

static const char *declare_output(spec_draft *s, const char *type, const char *indices,
                                  bool pending) {
    const char *name = declare_array(s, &s->outputs, type, indices);
    if (strcmp(type, "bool") != 0) {
        ARENA_PUSH(s->arena, s->arrays, s->array_count,
                   (known_array){name, indices, type[0] == 'f', pending});
    }
    return name;
}

static void start_output(writer *w, bool any_type, const char *indices, text *out) {
    spec_draft *s = &w->draft;
    const char *name = NULL;
    for (int i = 0; !any_type && i < s->array_count; i++) {
        if (s->arrays[i].pending && strcmp(s->arrays[i].indices, indices) == 0) {
            s->arrays[i].pending = false;
            name = s->arrays[i].name;
        }
    }
    const char *type =
        any_type ? pick_word(s, "i32 i32 i32 i64 i64 f32 f64 f16 bf16 i8 u8 i16 u16 u32 u64 bool")
                 : s->float_type;
    start_statement(w, name ? name : declare_output(s, type, indices, false), indices, out);
    if (indices[0] && one_in(s, 8)) {
        const char *index = arena_strndup(s->arena, shuffle_indices(s, indices), 1);
        const char *range = list_indices(s, index, pick_word(s, "1..@-1 0..@//2 @//3..@"));
        w->ranges = arena_format(s->arena, " for %s in %s", index, range);
    }
}

static void start_temporary(writer *w, bool is_float, const char *indices, text *out) {
    spec_draft *s = &w->draft;
    const char *name = arena_format(s->arena, "t%d", ++s->serial);
    ARENA_PUSH(s->arena, s->arrays, s->array_count, (known_array){name, indices, is_float, false});
    start_statement(w, name, indices, out);
    w->own_element = "1.0";
    if (indices[0]) {
        w->ranges = arena_format(s->arena, " for %s", list_indices(s, indices, "# in 0..@"));
    }
}

static void declare_as_given(spec_draft *s, text *section, const char *declaration) {
    const char *type = strstr(declaration, ": t[");
    if (type) {
        declaration = arena_format(s->arena, "%.*s: %s%s", (int)(type - declaration), declaration,
                                   s->float_type, strchr(type, '['));
    }
    text_format(section, "  %s\n", declaration);
}

/* The macros that only give text. */
static const char *macro_text(writer *w, char macro, const char *indices) {
    spec_draft *s = &w->draft;
    switch (macro) {
    case 'A':
    case 'G':
        return read_new_input(s, macro == 'A', indices);
    case 'P':
        return read_new_input(s, true, shuffle_indices(s, indices));
    case 'L':
    case 'M':
        return read_any_array(s, macro == 'L', indices);
    case 'U':
        return w->own_element && indices[0] ? w->own_element : "1.0";
    case 'C':
        return indices[0] ? arena_strndup(s->arena, shuffle_indices(s, indices), 1) : "2";
    case 'R':
        return list_indices(s, indices, "# in 0..@");
    case 'N':
    case 'X':
        return list_indices(s, indices, macro == 'N' ? "#" : "@");
    default:
        return w->variables[macro - '0'];
    }
}

static void run_macro(writer *w, char macro, const char *argument, text *out) {
    if (macro == 'D' || macro == 'O') {
        declare_as_given(&w->draft, macro == 'D' ? &w->draft.inputs : &w->draft.outputs, argument);
        return;
    }
    if (macro == 'S') {
        bool is_list = argument[0] < '4';
        w->variables[argument[0] - '0'] = is_list ? resolve_indices(w, argument + 1) : argument + 1;
        return;
    }
    const char *indices = resolve_indices(w, argument);
    macro = macro == 'V' ? pick_word(&w->draft, "F F I I B")[0] : macro;
    if (macro == 'F') {
        write_expression(w, &float_production, indices, out);
    } else if (macro == 'I' || macro == 'B') {
        write_expression(w, macro == 'I' ? &integer_production : &bool_production, indices, out);
    } else if (macro == 'Y' || macro == 'Z') {
        start_output(w, macro == 'Z', indices, out);
    } else if (macro == 'T' || macro == 'W') {
        start_temporary(w, macro == 'T', indices, out);
    } else if (macro == 'E') {
        declare_output(&w->draft, w->draft.float_type, indices, true);
    } else {
        text_add(out, macro_text(w, macro, indices));
    }
}

static const char *expand_macro(writer *w, const char *c, text *out) {
    if (c[2] != '(') {
        run_macro(w, c[1], "*", out);
        return c + 2;
    }
    const char *end = find_stop(c + 3, ")");
    text argument = text_new(w->draft.arena);
    expand(w, c + 3, end, &argument);
    run_macro(w, c[1], argument.data, out);
    return end + 1;
}

static void expand(writer *w, const char *pattern, const char *end, text *out) {
    for (const char *c = pattern; c < end;) {
        if (*c == '{') {
            c = expand_choice(w, c, out);
        } else if (*c == '$') {
            c = expand_macro(w, c, out);
        } else if (*c == '\n') {
            text_format(out, "%s\n  ", w->ranges);
            w->ranges = "";
            w->own_element = NULL;
            w->draft.target = NULL;
            c++;
        } else {
            c += *c == '\\';
            text_add_bytes(out, c++, 1);
        }
    }
}

const char *random_spec(arena *a, rng *random, const family *kind, double most_points) {
    writer w = {.draft = {a, random, .inputs = text_new(a), .outputs = text_new(a)},
                .indices = "",
                .ranges = ""};
    w.draft.float_type = pick_word(&w.draft, "f32 f32 f32 f32 f64 f64 f16 bf16");
    text formulas = text_new(a);
    text_add(&formulas, "  ");
    expand(&w, kind->pattern, kind->pattern + strlen(kind->pattern), &formulas);
    return finish_spec(&w.draft, arena_strndup(a, formulas.data, formulas.size - 2), most_points);
}
