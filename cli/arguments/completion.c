#include "cli/arguments/completion.h"

#include "cli/arguments/describe.h"

#include <string.h>

typedef enum { OFFER_NOTHING, OFFER_WORDS, OFFER_FILES, OFFER_FOLDERS } offer;

static offer offer_for(const option *row) {
    if (row->words) {
        return OFFER_WORDS;
    }
    if (strcmp(row->value, "DIR") == 0) {
        return OFFER_FOLDERS;
    }
    return strcmp(row->value, "FILE") == 0 ? OFFER_FILES : OFFER_NOTHING;
}

static const char *words_of(arena *a, const option *row) {
    text out = text_new(a);
    for (const char *const *word = row->words; word && *word; word++) {
        text_format(&out, "%s%s", word == row->words ? "" : " ", *word);
    }
    return out.data;
}

/* For the inside of single quotes, with a backslash before each of the `special` characters. */
static const char *quoted(arena *a, const char *phrase, const char *special) {
    text out = text_new(a);
    for (const char *c = phrase; *c; c++) {
        text_add(&out, *c == '\'' ? "'\\'" : strchr(special, *c) ? "\\" : "");
        text_add_bytes(&out, c, 1);
    }
    return out.data;
}

static void add_bash_values(text *out, const option *rows) {
    static const char *const ACTIONS[] = {[OFFER_NOTHING] = "",
                                          [OFFER_FILES] = "compopt -o default; ",
                                          [OFFER_FOLDERS] = "compopt -o dirnames; "};
    text_add(out, "        case $previous in\n");
    for (const option *row = rows; row->name; row++) {
        if (row->value && offer_for(row) == OFFER_WORDS) {
            text_format(out, "        %s) words='%s' ;;\n", row->name, words_of(out->arena, row));
        } else if (row->value) {
            text_format(out, "        %s) %sreturn ;;\n", row->name, ACTIONS[offer_for(row)]);
        }
    }
    text_add(out, "        esac\n");
}

static void add_bash_case(text *out, const command *program, const command *chosen) {
    const option *rows = command_options(out->arena, program, chosen);
    text_format(out, "    %s)\n", chosen == program ? "*" : chosen->name);
    add_bash_values(out, rows);
    text_add(out, "        options='");
    for (const option *row = rows; row->name; row++) {
        text_format(out, "%s%s", row->name, row[1].name ? " " : "'\n        operands='");
    }
    for (const command *c = chosen->subcommands; c && c->name; c++) {
        text_format(out, "%s%s", c->name, c[1].name ? " " : "");
    }
    text_add(out, "'\n        ;;\n");
}

const char *completion_for_bash(arena *a, const command *program) {
    text out = text_new(a);
    text_format(&out,
                "_%s() {\n"
                "    local current=$2 previous=$3 words='' options operands word command=''\n"
                "    COMPREPLY=()\n"
                "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
                "        [[ $word == -* ]] || command=${command:-$word}\n"
                "    done\n"
                "    case $command in\n",
                program->name);
    for (const command *c = program->subcommands; c && c->name; c++) {
        add_bash_case(&out, program, c);
    }
    add_bash_case(&out, program, program);
    text_format(&out,
                "    esac\n"
                "    [[ $current != -* ]] || operands=$options\n"
                "    [[ $words$operands ]] || compopt -o default\n"
                "    mapfile -t COMPREPLY < <(compgen -P \"${current%%\"${current##*,}\"}\" \\\n"
                "        -W \"${words:-$operands}\" -- \"${current##*,}\")\n"
                "}\n"
                "complete -F _%s %s\n",
                program->name, program->name);
    return out.data;
}

/* Every option may be repeated, which is what the leading star says. */
static void add_zsh_arguments(text *out, const command *program, const command *chosen) {
    static const char *const ACTIONS[] = {
        [OFFER_NOTHING] = " ", [OFFER_FILES] = "_files", [OFFER_FOLDERS] = "_files -/"};
    arena *a = out->arena;
    text_add(out, "_arguments -S");
    for (const option *row = command_options(a, program, chosen); row->name; row++) {
        bool takes_equals = row->value && row->name[1] == '-';
        text_format(out, " \\\n    '*%s%s[%s]", row->name, takes_equals ? "=" : "",
                    quoted(a, row->help, "[]\\"));
        if (row->value) {
            text_format(out, ":%s:%s", quoted(a, row->value, ":"),
                        row->words ? arena_format(a, "(%s)", words_of(a, row))
                                   : ACTIONS[offer_for(row)]);
        }
        text_add(out, "'");
    }
    text_add(out, chosen->operands ? " \\\n    '*:file:_files'" : "");
}

const char *completion_for_zsh(arena *a, const command *program) {
    text out = text_new(a);
    text_format(&out, "#compdef %s\nlocal context state state_descr line\ntypeset -A opt_args\n",
                program->name);
    add_zsh_arguments(&out, program, program);
    if (!program->subcommands) {
        text_add(&out, "\n");
        return out.data;
    }
    text_add(&out, " \\\n    '1:command:(");
    for (const command *c = program->subcommands; c->name; c++) {
        text_format(&out, "%s%s", c->name, c[1].name ? " " : "");
    }
    text_add(&out, ")' '*::argument:->rest' && return\ncase $state:$words[1] in\n");
    for (const command *c = program->subcommands; c->name; c++) {
        text_format(&out, "rest:%s) ", c->name);
        add_zsh_arguments(&out, program, c);
        text_add(&out, " ;;\n");
    }
    text_add(&out, "esac\n");
    return out.data;
}

static void add_fish_options(text *out, const char *start, const option *rows) {
    static const char *const ACTIONS[] = {[OFFER_NOTHING] = " -x",
                                          [OFFER_WORDS] = " -x -a ",
                                          [OFFER_FILES] = " -r",
                                          [OFFER_FOLDERS] =
                                              " -x -a '(__fish_complete_directories)'"};
    arena *a = out->arena;
    for (const option *row = rows; row && row->name; row++) {
        bool is_long = row->name[1] == '-';
        text_format(out, "%s %s %s -d '%s'%s%s\n", start, is_long ? "-l" : "-s",
                    row->name + 1 + is_long, quoted(a, row->help, "\\"),
                    row->value ? ACTIONS[offer_for(row)] : "",
                    row->words ? arena_format(a, "'%s'", words_of(a, row)) : "");
    }
}

const char *completion_for_fish(arena *a, const command *program) {
    text out = text_new(a);
    const char *start = arena_format(a, "complete -c %s", program->name);
    add_fish_options(&out, start, command_options(a, program, program));
    for (const command *c = program->subcommands; c && c->name; c++) {
        text_format(&out, "%s -n __fish_use_subcommand -f -a %s -d '%s'\n", start, c->name,
                    quoted(a, c->summary, "\\"));
        add_fish_options(&out,
                         arena_format(a, "%s -n '__fish_seen_subcommand_from %s'", start, c->name),
                         c->options);
    }
    return out.data;
}
