#include "tests/support/workspace.h"
#include "tuner/lock/lock.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(lock, .init = workspace_enter, .fini = workspace_leave);

static const lock_group GROUPS[] = {{"contraction", "00ff", "rows=6 pack=b"}, {"plain", "12", ""}};

static lock_entry entry_for(const char *shape_name, int threads) {
    return (lock_entry){
        "matmul", shape_name, "znver3+nobmi2", threads, "0123", "fused", true, false,
        NULL,     2,          GROUPS,          {0},     0,      false};
}

static const char *text_of(const lock_entry *entries, int count) {
    lock l = {0};
    for (int i = 0; i < count; i++) {
        lock_put(workspace_arena(), &l, &entries[i]);
    }
    return lock_text(workspace_arena(), &l);
}

static void expect_refused(const char *content, const char *message) {
    diag d = diag_new(workspace_arena());
    lock l;
    cr_expect_not(lock_parse(workspace_arena(), &(source){"a.lock", content}, &l, &d), "%s",
                  content);
    cr_expect_eq(d.fault, FAULT_INPUT);
    cr_expect(strstr(d.error.data, message), "%s", d.error.data);
}

/* A sound lock with its first `old` replaced. */
static const char *edited(const char *old, const char *replacement) {
    lock_entry entry = entry_for("general", 2);
    const char *sound = text_of(&entry, 1);
    const char *at = strstr(sound, old);
    cr_assert_not_null(at);
    return arena_format(workspace_arena(), "%.*s%s%s", (int)(at - sound), sound, replacement,
                        at + strlen(old));
}

Test(lock, reads_back_what_it_wrote) {
    lock_entry entries[] = {entry_for("M=4 N=1..64", 2), entry_for("general", 2)};
    const char *written = text_of(entries, 2);
    diag d = diag_new(workspace_arena());
    lock l;
    cr_assert(lock_parse(workspace_arena(), &(source){"a.lock", written}, &l, &d), "%s",
              d.error.data);
    cr_expect_str_eq(lock_text(workspace_arena(), &l), written);
    const lock_entry *found = lock_find(&l, &entries[0]);
    cr_assert(found && found->is_timed && !found->is_verified && found->group_count == 2);
    cr_expect_str_eq(found->groups[0].parameters, "rows=6 pack=b");
}

Test(lock, has_one_text_whatever_the_order_of_entries) {
    lock_entry one[] = {entry_for("M=128", 2), entry_for("M=64", 2), entry_for("M=64", 8)};
    lock_entry other[] = {one[2], one[1], one[0], one[1]};
    cr_expect_str_eq(text_of(one, 3), text_of(other, 4));
    cr_expect_not_null(strstr(text_of(one, 3), "threads: 8"));
}

Test(lock, takes_a_missing_or_empty_file_as_empty) {
    diag d = diag_new(workspace_arena());
    lock l;
    cr_expect(lock_read(workspace_arena(), "a.lock", &l, &d) && l.entry_count == 0);
    workspace_write("a.lock", "");
    cr_expect(lock_read(workspace_arena(), "a.lock", &l, &d) && l.entry_count == 0);
}

Test(lock, refuses_foreign_and_newer_files) {
    expect_refused("name: matmul\n", "a.lock:1:1: error: this is not a copt lock");
    expect_refused("just words", "not a copt lock");
    expect_refused("copt-lock: 2\nanything: new\n", "needs a newer copt");
}

Test(lock, names_the_line_of_damage) {
    expect_refused(edited("threads: 2", "threads: -2"), "a.lock:8:14: error");
    expect_refused(edited("    plan: fused\n", ""), "'plan' is missing");
    expect_refused(edited("    plan:", "    note: mine\n    plan:"), "unknown or repeated");
    expect_refused(edited("    plan:", "<<<<<<< HEAD\n    plan:"),
                   "a.lock:12:1: error: the lock has git's conflict markers");
    expect_refused(edited("entries:", "entries: 3\nrest:"), "must be a list");
    expect_refused("copt-lock: 1\nentries: []\n---\nmore: 1\n", "one YAML document");
}

Test(lock, refuses_two_entries_of_one_name) {
    const char *sound = edited("", "");
    expect_refused(arena_format(workspace_arena(), "%s%s", sound, strstr(sound, "  - kernel")),
                   "repeats the one at line 5");
}

Test(lock, lets_only_plain_words_through) {
    const char *hostile[] = {"rows=6);exit(1", "rows=6 */", "rows=\\n6",
                             "rows=6\\0x",     "rows",      "=6"};
    for (int i = 0; i < COUNT_OF(hostile); i++) {
        expect_refused(edited("rows=6", hostile[i]), "'parameters' must be");
    }
    expect_refused(edited("contraction", "../../evil"), "'template' must be");
}
