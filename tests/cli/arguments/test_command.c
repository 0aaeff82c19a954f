#include "cli/arguments/command.h"

#include <criterion/criterion.h>
#include <string.h>

typedef struct {
    bool quiet;
    double seconds;
    const char *output;
} settings;

static const option SHARED[] = {
    {"--quiet", NULL, "don't say [much]", take_switch, .field = offsetof(settings, quiet)}, {0}};
static const option OF_RECORD[] = {
    {"--for", "SECONDS", "how long", take_seconds, .field = offsetof(settings, seconds)},
    {"-o", "FILE", ".data by default", take_text, .field = offsetof(settings, output)},
    {0}};
static const command SUBCOMMANDS[] = {
    {"record", "Runs a program.", "PROGRAM...", .options = OF_RECORD},
    {"list", .summary = "Lists the runs."},
    {0}};
static const command TOOL = {"tool", "Does two things.", .options = SHARED,
                             .subcommands = SUBCOMMANDS};

typedef struct {
    settings settings;
    command_line line;
    const char *error;
} parsed;

static arena *memory;

static void set_up(void) {
    memory = arena_create();
}

static void tear_down(void) {
    arena_destroy(memory);
}

TestSuite(command, .init = set_up, .fini = tear_down);

static parsed parse(char *const *arguments) {
    parsed result = {0};
    diag d = diag_new(memory);
    bool ok = command_parse(memory, &TOOL, arguments, &result.settings, &result.line, &d);
    cr_expect_eq(d.fault, ok ? FAULT_NONE : FAULT_USAGE);
    result.error = d.error.data;
    return result;
}

#define PARSE(...) parse((char *const[]){__VA_ARGS__, NULL})

static void expect_part(const char *whole, const char *part) {
    cr_expect(whole && strstr(whole, part), "no '%s' in: %s", part, whole);
}

Test(command, a_subcommand_takes_its_own_options_and_the_programs) {
    parsed p = PARSE("record", "--for=2", "app", "--quiet", "-o", "out", "--", "--help");
    cr_expect_eq(p.line.command, &SUBCOMMANDS[0]);
    cr_expect(p.settings.quiet && p.settings.seconds == 2 && !p.line.reply);
    cr_expect_str_eq(p.settings.output, "out");
    cr_assert_eq(p.line.operand_count, 2);
    cr_expect_str_eq(p.line.operands[1], "--help");
}

Test(command, faults_name_the_subcommand_to_ask) {
    expect_part(PARSE("--quiet").error, "no command was given; see tool --help");
    expect_part(PARSE("recrod").error, "did you mean 'record'");
    expect_part(PARSE("list", "--for", "2").error, "see tool list --help");
    expect_part(PARSE("list", "extra").error, "unexpected 'extra'");
    expect_part(PARSE("--help=csh").error, "not 'csh'");
}

Test(command, help_lists_the_subcommands_or_the_options_of_one) {
    expect_part(PARSE("-h").line.reply, "Lists the runs.");
    expect_part(PARSE("record", "--help").line.reply, "usage: tool record PROGRAM...");
    expect_part(PARSE("record", "--help").line.reply, "--for SECONDS");
}

Test(command, each_format_has_the_subcommands_and_keeps_text_as_text) {
    expect_part(PARSE("--help=man").line.reply, ".SS tool record");
    expect_part(PARSE("--help=man").line.reply, "\n\\&.data by default");
    expect_part(PARSE("--help=bash").line.reply, "operands='record list'");
    expect_part(PARSE("--help=zsh").line.reply, "[don'\\''t say \\[much\\]]");
    expect_part(PARSE("--help=fish").line.reply, "from record' -l for");
}
