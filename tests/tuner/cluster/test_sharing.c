#include "tests/support/workspace.h"
#include "tuner/cluster/census.h"

#include <criterion/criterion.h>

TestSuite(sharing, .init = workspace_enter, .fini = workspace_leave);

enum { WAITS = -2 };

static const digest TASKS[] = {{"first"}, {"second"}};

/* The rank's own answer, or WAITS. Answers to others go to `places`. */
static int ask(board *b, int rank, wish_list wishes, int *places) {
    wishes.count = COUNT_OF(TASKS);
    wishes.tasks = TASKS;
    text message = text_new(workspace_arena());
    wishes_encode(&message, &wishes);
    board_ask(b, rank, &(wire_reader){{message.data, message.size}, false});
    places[rank] = WAITS;
    for (int answered, place; (answered = board_next(b, false, &place)) >= 0;) {
        places[answered] = place;
    }
    return places[rank];
}

static wish_list wanting(const double *urgencies, bool has_news) {
    return (wish_list){.team_size = 2, .has_news = has_news, .urgencies = urgencies};
}

Test(sharing, ranks_spread_over_tasks_of_like_urgency) {
    board *b = board_create(workspace_arena(), 2);
    int places[2];
    cr_expect_eq(ask(b, 0, wanting((double[]){2, 3}, false), places), 1);
    cr_expect_eq(ask(b, 1, wanting((double[]){2, 3}, false), places), 0);
    cr_expect_eq(ask(b, 1, wanting((double[]){2, 30}, false), places), 1);
}

Test(sharing, an_idle_rank_wakes_for_news_and_leaves_with_the_last) {
    board *b = board_create(workspace_arena(), 2);
    int places[2];
    const double none[] = {0, 0};
    cr_expect_eq(ask(b, 0, wanting((double[]){0, 1}, false), places), 1);
    cr_expect_eq(ask(b, 1, wanting(none, false), places), WAITS);
    cr_expect_eq(ask(b, 0, wanting(none, true), places), WAITS);
    cr_expect_eq(places[1], 1);
    cr_expect_eq(ask(b, 1, wanting(none, false), places), -1);
    cr_expect_eq(places[0], -1);
}

Test(sharing, finals_go_to_one_rank_only) {
    board *b = board_create(workspace_arena(), 2);
    int places[2];
    wish_list finals = wanting((double[]){1, 0}, false);
    finals.once = true;
    cr_expect_eq(ask(b, 0, finals, places), 0);
    cr_expect_eq(ask(b, 1, finals, places), WAITS);
    cr_expect_eq(ask(b, 0, finals, places), -1);
}

Test(sharing, a_rank_times_alone_on_its_host) {
    turn_seat seats[] = {{0, TURN_COMPILING, TURN_NONE},
                         {0, TURN_NONE, TURN_COMPILING},
                         {0, TURN_NONE, TURN_TIMING},
                         {3, TURN_NONE, TURN_TIMING}};
    cr_expect_eq(turns_grant(seats, 4), 3);
    cr_expect_eq(turns_grant(seats, 4), -1);
    seats[0] = (turn_seat){0, TURN_NONE, TURN_TIMING};
    cr_expect_eq(turns_grant(seats, 4), 0);
    cr_expect_eq(turns_grant(seats, 4), -1);
    seats[0].held = TURN_NONE;
    cr_expect_eq(turns_grant(seats, 4), 2);
    cr_expect_eq(turns_grant(seats, 4), -1);
    seats[2].held = TURN_NONE;
    cr_expect_eq(turns_grant(seats, 4), 1);
}

static rank_facts rank_on(const char *host, const char *hardware, bool has_avx512) {
    rank_facts f = {
        .host = host, .hardware = hardware, .cores = 8, .threads = 8, .target_count = 3};
    const rank_target targets[] = {
        {"v4", has_avx512, has_avx512}, {"v3", true, !has_avx512}, {"v2", true, false}};
    f.targets = arena_copy(workspace_arena(), targets, sizeof targets);
    CPU_SET(0, &f.allowed);
    return f;
}

Test(sharing, teams_follow_hardware_and_each_target_is_tuned_by_one) {
    const rank_facts all[] = {rank_on("a", "new", true), rank_on("b", "old", false),
                              rank_on("c", "new", true), rank_on("b", "old", false)};
    standing lone = census_standing(all, 4, 2);
    cr_expect(lone.team == 0 && lone.team_size == 2 && lone.host == 2 && !lone.is_crowded);
    standing paired = census_standing(all, 4, 3);
    cr_expect(paired.team == 1 && paired.host == 1 && paired.is_crowded);
    cr_expect_eq(census_cores(all, 4, 3), 4);
    cr_expect(census_tunes(all, 4, 2, "v4") && !census_tunes(all, 4, 3, "v4"));
    cr_expect(!census_tunes(all, 4, 2, "v3") && census_tunes(all, 4, 3, "v3"));
    cr_expect(census_tunes(all, 4, 2, "v2") && !census_tunes(all, 4, 3, "v2"));
}
