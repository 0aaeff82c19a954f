#include "tests/support/workspace.h"
#include "tuner/lock/merge.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(merge, .init = workspace_enter, .fini = workspace_leave);

static lock_entry tuned(const char *target_name, const char *parameters) {
    lock_group *group = ARENA_NEW(workspace_arena(), lock_group, 1);
    *group = (lock_group){"contraction", "00ff", parameters};
    return (lock_entry){"matmul",         "general",        target_name,    4, "0123", "fused",
                        .is_timed = true, .group_count = 1, .groups = group};
}

/* Each entry is a lock of its own, which has been through its text. */
static const char *merged(const lock_entry *entries, int count, int first, int step, diag *d) {
    arena *a = workspace_arena();
    lock *parts = ARENA_NEW(a, lock, count);
    for (int i = 0; i < count; i++) {
        lock_entry entry = entries[(first + (i * step)) % count];
        source *file = ARENA_NEW(a, source, 1);
        *file = (source){"part.lock", lock_text(a, &(lock){1, &entry})};
        cr_assert(lock_parse(a, file, &parts[i], d), "%s", d->error.data);
    }
    text notes = text_new(a);
    lock result;
    return locks_merge(a, parts, count, &result, &notes, d) ? lock_text(a, &result) : NULL;
}

/* Forwards and backwards from every start. */
static const char *merged_in_any_order(const lock_entry *entries, int count) {
    diag d = diag_new(workspace_arena());
    const char *expected = merged(entries, count, 0, 1, &d);
    cr_assert_not_null(expected, "%s", d.error.data);
    for (int first = 0; first < count; first++) {
        cr_expect_str_eq(merged(entries, count, first, 1, &d), expected);
        cr_expect_str_eq(merged(entries, count, first, count - 1, &d), expected);
    }
    return expected;
}

static void expect_winner(lock_entry winner, lock_entry loser) {
    cr_expect_str_eq(merged_in_any_order((lock_entry[]){winner, loser}, 2),
                     lock_text(workspace_arena(), &(lock){1, &winner}));
}

Test(merge, keeps_each_target_and_breaks_ties_alike_in_any_order) {
    lock_entry entries[] = {tuned("znver3", "rows=6"), tuned("skylake", "rows=4"),
                            tuned("znver3", "rows=5")};
    const char *result = merged_in_any_order(entries, COUNT_OF(entries));
    cr_expect(strstr(result, "rows=4") && strstr(result, "rows=5") && !strstr(result, "rows=6"));
}

Test(merge, prefers_a_timed_entry_to_a_later_guess) {
    lock_entry guess = tuned("znver3", "rows=1");
    guess.is_timed = false;
    guess.revision = 9;
    expect_winner(tuned("znver3", "rows=6"), guess);
}

Test(merge, prefers_a_retuned_entry_to_the_stale_one_that_it_replaced) {
    lock_entry retuned = tuned("znver3", "rows=6");
    retuned.hash = "ffff";
    retuned.revision = 1;
    expect_winner(retuned, tuned("znver3", "rows=1"));
}

Test(merge, prefers_an_entry_from_its_own_kind_of_machine) {
    lock_entry borrowed = tuned("znver3", "rows=1");
    borrowed.is_borrowed = borrowed.is_verified = true;
    expect_winner(tuned("znver3", "rows=6"), borrowed);
}

Test(merge, keeps_the_word_that_a_choice_was_verified) {
    lock_entry verified = tuned("znver3", "rows=6");
    verified.is_verified = true;
    expect_winner(verified, tuned("znver3", "rows=6"));
}

Test(merge, refuses_to_choose_between_equals_from_different_specs) {
    lock_entry entries[] = {tuned("znver3", "rows=6"), tuned("znver3", "rows=6")};
    entries[1].hash = "ffff";
    diag d = diag_new(workspace_arena());
    cr_expect_null(merged(entries, 2, 0, 1, &d));
    cr_expect(strstr(d.error.data, "another spec or template"), "%s", d.error.data);
}
