/* A program's command line as a table. The parser, the help text, the man page and the shells'
 * completions all come from it, so a new option is one row. */
#pragma once

#include "base/diag.h"

typedef struct option option;

/* One use of an option. */
typedef struct {
    const option *option;
    const char *value; /* never empty, but for a switch */
    void *field;       /* what the row's `field` names in the program's settings */
    arena *arena;
    diag *diag;
} argument;

/* A table of these ends in a zeroed row. `--help` and `--version` need no row. */
struct option {
    const char *name;  /* "-o" or "--lock" */
    const char *value; /* NULL for a switch. Shells complete "FILE" and "DIR" as paths */
    const char *help;  /* a phrase that fits a terminal's line beside the name */
    bool (*take)(const argument *given);
    size_t field;             /* an offsetof in the program's settings */
    const char *const *words; /* values for shells to offer, ending in NULL; or NULL */
};

typedef struct {
    const char *name, *help;
} help_entry;

/* A program, or one of its subcommands. Any pointer but the first two may be NULL. */
typedef struct command command;
struct command {
    const char *name;
    const char *summary;           /* one sentence */
    const char *operands;          /* as the usage line shows them: "SPEC..."; they are files */
    const option *options;         /* a program's also hold in each of its subcommands */
    const command *subcommands;    /* of a program; ends in a zeroed row */
    const help_entry *environment; /* of a program; ends in a zeroed row */
    /* The last sections of a program's man page, ending in a zeroed row. Each line of a text is a
     * paragraph, but indented lines are kept as they are. */
    const help_entry *manual;
};

typedef struct {
    const char *reply;      /* if not NULL, the help or version: print it and do nothing else */
    const command *command; /* the subcommand's row, else the program */
    int operand_count;
    const char **operands;
} command_line;

/* `arguments` follow the program's name, and end in NULL. A faulty one is FAULT_USAGE. A value
 * follows its option as the next word or after `=`, and `--` ends the options. */
bool command_parse(arena *a, const command *program, char *const *arguments, void *settings,
                   command_line *result, diag *d);

/* For a row's `take`, each with the type of its field. */
bool take_switch(const argument *given);  /* bool */
bool take_text(const argument *given);    /* const char * */
bool take_seconds(const argument *given); /* double, finite and not negative */

/* For a `take` of the program's own. The first fails with "--name takes WHAT, not 'value'". */
bool argument_refuse(const argument *given, const char *what);
bool argument_number(const argument *given, int least, int most, int *number);
bool argument_word(const argument *given, int *place); /* among the row's `words` */
