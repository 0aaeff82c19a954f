#include "tests/tuner/worker/fixture.h"
#include "tuner/worker/protocol.h"
#include "tuner/worker/shelf.h"

TestSuite(messages, .init = fixture_set_up, .fini = fixture_tear_down);

Test(messages, only_whole_messages_are_read) {
    arena *a = fixture.arena;
    request asked = {.kind = REQUEST_COMPILE, .patience = 3, .job = job_of("", "")};
    bytes message = request_encode(a, &asked);
    request heard;
    cr_assert(request_decode(a, message, &heard));
    cr_expect_str_eq(heard.job.source, asked.job.source);
    cr_expect_eq(heard.job.target->features, asked.job.target->features);
    for (size_t size = 0; size < message.size; size++) {
        cr_expect_not(request_decode(a, (bytes){message.data, size}, &heard));
    }

    message = reply_encode(a, &(reply){.timing_count = 1, .timings = &(timing){1, 3, 2, 7}});
    reply answer;
    cr_assert(reply_decode(a, message, &answer));
    cr_expect(answer.timings[0].typical == 2 && answer.timings[0].samples == 7);
    for (size_t size = 0; size < message.size; size++) {
        cr_expect_not(reply_decode(a, (bytes){message.data, size}, &answer));
    }
}

Test(messages, a_reply_with_no_timings_is_read) {
    reply answer;
    cr_assert(reply_decode(fixture.arena, reply_encode(fixture.arena, &(reply){0}), &answer));
    cr_expect_null(answer.verdict.detail);
}

static const shelved *shelve(shelf *s, int64_t size) {
    text encoded = text_new(fixture.arena);
    kernel_encode(fixture.problem.kernel, &encoded);
    const shelved *found =
        shelf_get(s, (bytes){encoded.data, encoded.size}, &(shape){{size}}, &fixture.diag);
    cr_assert(found, "%s", fixture.diag.error.data);
    return found;
}

TestSuite(shelf, .init = fixture_set_up, .fini = fixture_tear_down);

Test(shelf, keeps_recent_problems_and_drops_the_one_unused_for_longest) {
    shelf s = {0};
    const shelved *first = shelve(&s, 10);
    s.capacity = 1.5 * first->bytes;
    shelve(&s, 11);
    cr_expect_eq(shelve(&s, 10), first);
    shelve(&s, 100000);
    cr_expect_eq(s.newest->older, first, "the largest problem does not count");
    cr_expect_null(first->older);
    shelf_clear(&s);
    cr_expect_null(s.newest);
}
