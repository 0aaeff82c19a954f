#include "cli/arguments/manual.h"

#include "cli/arguments/describe.h"

#include <string.h>

/* Plain text for one line of roff, which would take a leading point for a request and print a
 * hyphen that no shell understands. */
static const char *roff(arena *a, const char *plain) {
    text out = text_new(a);
    text_add(&out, *plain == '.' ? "\\&" : "");
    for (const char *c = plain; *c; c++) {
        if (*c == '-' || *c == '\\' || *c == '\'') {
            text_add(&out, *c == '-' ? "\\-" : *c == '\\' ? "\\e" : "\\(aq");
        } else {
            text_add_bytes(&out, c, 1);
        }
    }
    return out.data;
}

static void add_item(text *out, const char *name, const char *value, const char *help) {
    arena *a = out->arena;
    text_format(out, ".TP\n\\fB%s\\fR%s\n%s\n", roff(a, name),
                value ? arena_format(a, " \\fI%s\\fR", roff(a, value)) : "", roff(a, help));
}

static void add_options(text *out, const option *rows) {
    for (const option *row = rows; row && row->name; row++) {
        add_item(out, row->name, row->value, row->help);
    }
}

static void add_synopsis(text *out, const command *program, const command *chosen) {
    arena *a = out->arena;
    text_format(out, "\\fB%s\\fR \\fI%s\\fR [\\fIOPTION\\fR]...\n.br\n",
                roff(a, command_title(a, program, chosen)),
                roff(a, chosen->operands ? chosen->operands : ""));
}

static void add_prose(text *out, const char *prose) {
    bool in_example = false;
    while (*prose) {
        size_t length = strcspn(prose, "\n");
        bool is_example = *prose == ' ';
        if (!is_example || !in_example) {
            text_format(out, "%s.PP\n%s", in_example ? ".EE\n" : "", is_example ? ".EX\n" : "");
        }
        text_format(out, "%s\n", roff(out->arena, arena_strndup(out->arena, prose, length)));
        in_example = is_example;
        prose += length + (prose[length] != '\0');
    }
    text_add(out, in_example ? ".EE\n" : "");
}

const char *manual_page(arena *a, const command *program) {
    text out = text_new(a);
    const char *name = roff(a, program->name);
    text_format(&out,
                ".TH %s 1 \"\" \"copt " COPT_VERSION "\"\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n",
                name, name, roff(a, program->summary));
    if (!program->subcommands) {
        add_synopsis(&out, program, program);
    }
    for (const command *c = program->subcommands; c && c->name; c++) {
        add_synopsis(&out, program, c);
    }
    text_add(&out, ".SH OPTIONS\n");
    add_options(&out, command_options(a, program, program));
    for (const command *c = program->subcommands; c && c->name; c++) {
        text_format(&out, ".SS %s\n%s\n", roff(a, command_title(a, program, c)),
                    roff(a, c->summary));
        add_options(&out, c->options);
    }
    text_add(&out, program->environment ? ".SH ENVIRONMENT\n" : "");
    for (const help_entry *e = program->environment; e && e->name; e++) {
        add_item(&out, e->name, NULL, e->help);
    }
    for (const help_entry *section = program->manual; section && section->name; section++) {
        text_format(&out, ".SH %s\n", section->name);
        add_prose(&out, section->help);
    }
    return out.data;
}
