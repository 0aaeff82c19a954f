#include "cli/arguments/describe.h"

#include "cli/arguments/completion.h"
#include "cli/arguments/manual.h"

#include <string.h>

static const option BUILT_IN[] = {
    {.name = "--help", .help = "print the usage; with =man, =bash, =zsh or =fish, that file"},
    {.name = "--version", .help = "print the version"},
    {0},
};

const char *command_title(arena *a, const command *program, const command *chosen) {
    return chosen == program ? program->name
                             : arena_format(a, "%s %s", program->name, chosen->name);
}

const option *command_options(arena *a, const command *program, const command *chosen) {
    const option *tables[] = {chosen == program ? NULL : chosen->options, program->options,
                              BUILT_IN};
    option *rows = NULL;
    int count = 0;
    for (int i = 0; i < COUNT_OF(tables); i++) {
        for (const option *row = tables[i]; row && row->name; row++) {
            ARENA_PUSH(a, rows, count, *row);
        }
    }
    ARENA_PUSH(a, rows, count, (option){0});
    return rows;
}

static void add_entry(text *out, const char *name, const char *value, const char *help) {
    text_format(out, "  %-19s %s\n", arena_format(out->arena, "%s %s", name, value ? value : ""),
                help);
}

static const char *help_text(arena *a, const command *program, const command *chosen) {
    text out = text_new(a);
    const char *operands = chosen->subcommands ? "COMMAND" : chosen->operands;
    text_format(&out, "usage: %s%s%s [OPTION]...\n\n%s\n\n", command_title(a, program, chosen),
                operands ? " " : "", operands ? operands : "", chosen->summary);
    for (const command *c = chosen->subcommands; c && c->name; c++) {
        add_entry(&out, c->name, NULL, c->summary);
        text_add(&out, c[1].name ? "" : "\n");
    }
    for (const option *row = command_options(a, program, chosen); row->name; row++) {
        add_entry(&out, row->name, row->value, row->help);
    }
    text_add(&out, program->environment ? "\nenvironment:\n" : "");
    for (const help_entry *e = program->environment; e && e->name; e++) {
        add_entry(&out, e->name, NULL, e->help);
    }
    return out.data;
}

const char *describe(arena *a, const command *program, const command *chosen, const char *format,
                     diag *d) {
    static const struct {
        const char *name;
        const char *(*write)(arena *a, const command *program);
    } FORMATS[] = {{"man", manual_page},
                   {"bash", completion_for_bash},
                   {"zsh", completion_for_zsh},
                   {"fish", completion_for_fish}};
    if (!*format) {
        return help_text(a, program, chosen);
    }
    for (int i = 0; i < COUNT_OF(FORMATS); i++) {
        if (strcmp(format, FORMATS[i].name) == 0) {
            return FORMATS[i].write(a, program);
        }
    }
    diag_fail(d, FAULT_USAGE, "--help takes man, bash, zsh or fish, not '%s'", format);
    return NULL;
}
