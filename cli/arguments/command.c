#include "cli/arguments/command.h"

#include "cli/arguments/describe.h"

#include <math.h>
#include <string.h>

typedef struct {
    arena *arena;
    const command *program;
    char *const *rest;
    void *settings;
    command_line *line;
    const char *help_format; /* NULL unless help is wanted */
    bool wants_version;
    diag *diag;
} parser;

/* The word's place among the names, or -1 after a failure that suggests the nearest. */
static int look_up(const char *what, const char *word, const char *const *names, int count,
                   const char *otherwise, diag *d) {
    int place = name_position(word, names, count);
    if (place >= 0) {
        return place;
    }
    const char *nearest = nearest_name(word, names, count);
    if (nearest) {
        diag_fail(d, FAULT_USAGE, "unknown %s '%s'; did you mean '%s'?", what, word, nearest);
    } else {
        diag_fail(d, FAULT_USAGE, "unknown %s '%s'; %s", what, word, otherwise);
    }
    return -1;
}

bool take_switch(const argument *given) {
    *(bool *)given->field = true;
    return true;
}

bool take_text(const argument *given) {
    *(const char **)given->field = given->value;
    return true;
}

bool take_seconds(const argument *given) {
    double *seconds = given->field;
    return (parse_real(given->value, seconds) && *seconds >= 0 && isfinite(*seconds)) ||
           argument_refuse(given, "a number of seconds");
}

bool argument_refuse(const argument *given, const char *what) {
    return diag_fail(given->diag, FAULT_USAGE, "%s takes %s, not '%s'", given->option->name, what,
                     given->value);
}

bool argument_number(const argument *given, int least, int most, int *number) {
    int64_t read = 0;
    if (!parse_integer(given->value, &read) || read < least || read > most) {
        return argument_refuse(
            given, arena_format(given->arena, "a whole number from %d to %d", least, most));
    }
    *number = (int)read;
    return true;
}

bool argument_word(const argument *given, int *place) {
    const option *row = given->option;
    text choices = text_new(given->arena);
    text_format(&choices, "%s takes", row->name);
    int count = 0;
    for (; row->words[count]; count++) {
        const char *last_joint = row->words[count + 1] ? "," : " or";
        text_format(&choices, "%s %s", count == 0 ? "" : last_joint, row->words[count]);
    }
    char *what = arena_strdup(given->arena, row->value);
    for (char *c = what; *c; c++) {
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    }
    *place = look_up(what, given->value, row->words, count, choices.data, given->diag);
    return *place >= 0;
}

static const char *see_help(const parser *p) {
    return arena_format(p->arena, "see %s --help",
                        command_title(p->arena, p->program, p->line->command));
}

static const option *find_option(const parser *p, const char *name) {
    const option *rows = command_options(p->arena, p->program, p->line->command);
    const char **names = NULL;
    int count = 0;
    for (const option *row = rows; row->name; row++) {
        ARENA_PUSH(p->arena, names, count, row->name);
    }
    int place = look_up("option", name, names, count, see_help(p), p->diag);
    return place < 0 ? NULL : &rows[place];
}

static bool parse_option(parser *p, const char *word) {
    size_t length = strcspn(word, "=");
    const char *name = strcmp(word, "-h") == 0 ? "--help" : arena_strndup(p->arena, word, length);
    const char *value = word[length] ? word + length + 1 : "";
    if (strcmp(name, "--help") == 0) {
        p->help_format = value;
        return true;
    }
    const option *row = find_option(p, name);
    if (!row) {
        return false;
    }
    if (!row->value && word[length]) {
        return diag_fail(p->diag, FAULT_USAGE, "%s takes no value", name);
    }
    if (strcmp(name, "--version") == 0) {
        p->wants_version = true;
        return true;
    }
    if (row->value && !word[length] && *p->rest && strncmp(*p->rest, "--", 2) != 0) {
        value = *p->rest++;
    }
    if (row->value && !*value) {
        return diag_fail(p->diag, FAULT_USAGE, "%s needs a value: %s %s", name, name, row->value);
    }
    return row->take(&(argument){row, value, (char *)p->settings + row->field, p->arena, p->diag});
}

static bool parse_subcommand(parser *p, const char *word) {
    const char **names = NULL;
    int count = 0;
    for (const command *c = p->program->subcommands; c->name; c++) {
        ARENA_PUSH(p->arena, names, count, c->name);
    }
    int place = look_up("command", word, names, count, see_help(p), p->diag);
    if (place >= 0) {
        p->line->command = &p->program->subcommands[place];
    }
    return place >= 0;
}

static bool parse_operand(parser *p, const char *word) {
    if (p->line->command->subcommands) {
        return parse_subcommand(p, word);
    }
    if (!p->line->command->operands) {
        return diag_fail(p->diag, FAULT_USAGE, "unexpected '%s'; %s", word, see_help(p));
    }
    ARENA_PUSH(p->arena, p->line->operands, p->line->operand_count, word);
    return true;
}

static bool finish(const parser *p) {
    command_line *line = p->line;
    if (p->help_format) {
        line->reply = describe(p->arena, p->program, line->command, p->help_format, p->diag);
        return line->reply != NULL;
    }
    if (p->wants_version) {
        line->reply = arena_format(p->arena, "%s " COPT_VERSION "\n", p->program->name);
        return true;
    }
    return !line->command->subcommands ||
           diag_fail(p->diag, FAULT_USAGE, "no command was given; %s", see_help(p));
}

bool command_parse(arena *a, const command *program, char *const *arguments, void *settings,
                   command_line *result, diag *d) {
    *result = (command_line){.command = program};
    parser p = {a, program, arguments, settings, result, .diag = d};
    bool ok = true, options_ended = false;
    while (ok && *p.rest) {
        const char *word = *p.rest++;
        if (options_ended || word[0] != '-') {
            ok = parse_operand(&p, word);
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else {
            ok = parse_option(&p, word);
        }
    }
    return ok && finish(&p);
}
