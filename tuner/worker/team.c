#include "tuner/worker/team.h"

#include "base/clock.h"
#include "tuner/worker/watchdog.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

static bool is_over(const team *t, double deadline) {
    return isfinite(deadline) &&
           (clock_seconds() >= deadline || (t->cancelled && t->cancelled(t->cancel_context)));
}

static bool start_member(const team *t, member *m, diag *d) {
    return process_start((const char *[]){t->program, NULL}, &m->process, d);
}

/* A worker that died while idle is replaced. One that dies at its start shows as a closed channel.
 */
static bool send_message(const team *t, member *m, diag *d) {
    if (m->process.pid > 0 && channel_send(m->process.channel, m->message)) {
        return true;
    }
    process_stop(&m->process);
    if (!start_member(t, m, d)) {
        return false;
    }
    channel_send(m->process.channel, m->message);
    return true;
}

verdict verdict_of_signal(arena *a, int number) {
    if (is_watchdog_signal(number)) {
        return (verdict){OUTCOME_HUNG, "did not finish, and was stopped"};
    }
    static const struct {
        int number;
        const char *name, *meaning;
    } known[] = {
        {SIGSEGV, "SIGSEGV", "an access outside its memory, or a misaligned one"},
        {SIGBUS, "SIGBUS", "an access that the memory cannot serve"},
        {SIGILL, "SIGILL", "a trap, or an instruction that this CPU lacks"},
        {SIGTRAP, "SIGTRAP", "a trap"},
        {SIGFPE, "SIGFPE", "an integer division that traps"},
        {SIGABRT, "SIGABRT", "an abort"},
    };
    for (int i = 0; i < COUNT_OF(known); i++) {
        if (known[i].number == number) {
            return (verdict){OUTCOME_CRASHED, arena_format(a, "crashed with %s: %s", known[i].name,
                                                           known[i].meaning)};
        }
    }
    return (verdict){OUTCOME_CRASHED,
                     arena_format(a, "crashed with signal %d: %s", number, strsignal(number))};
}

/* No candidate can exit or send a signal to stop, so neither is held against it. */
static bool handle_death(const team *t, arena *a, member *m, diag *d) {
    int status = process_stop(&m->process);
    if (status == FAULT_ENVIRONMENT) {
        return diag_fail(d, FAULT_ENVIRONMENT, "there is not enough memory for %s", t->program);
    }
    if (status >= 0) {
        return diag_fail(d, FAULT_ENVIRONMENT, "%s ended with status %d and gave no answer",
                         t->program, status);
    }
    if (!process_was_stopped(status)) {
        m->reply->verdict = verdict_of_signal(a, -status);
        m->reply = NULL;
        return true;
    }
    if (m->repeated) {
        return diag_fail(d, FAULT_ENVIRONMENT, "%s was killed twice%s", t->program,
                         status == -SIGKILL ? ", most likely for lack of memory" : "");
    }
    m->repeated = true;
    return send_message(t, m, d);
}

static bool receive_reply(const team *t, arena *a, member *m, diag *d) {
    bytes message;
    if (channel_receive(a, m->process.channel, INFINITY, &message) != CHANNEL_OK) {
        return handle_death(t, a, m, d);
    }
    reply *r = m->reply;
    if (!reply_decode(a, message, r)) {
        return diag_fail(d, FAULT_ENVIRONMENT, "%s is not the worker of copt %s", t->program,
                         COPT_VERSION);
    }
    m->reply = NULL;
    if (r->is_last) {
        process_stop(&m->process);
    }
    return r->fault == FAULT_NONE || diag_fail(d, r->fault, "%s", r->verdict.detail);
}

/* Returns early enough for cancelling to feel prompt. */
static bool await_replies(const team *t, arena *a, struct pollfd *watched, double deadline,
                          diag *d) {
    for (int i = 0; i < t->member_count; i++) {
        const member *m = &t->members[i];
        watched[i] = (struct pollfd){.fd = m->reply ? m->process.channel : -1, .events = POLLIN};
    }
    double milliseconds = fmin(fmax(ceil(1e3 * (deadline - clock_seconds())), 0), 100);
    poll(watched, (nfds_t)t->member_count, (int)milliseconds);
    for (int i = 0; i < t->member_count; i++) {
        if (t->members[i].reply && watched[i].revents && !receive_reply(t, a, &t->members[i], d)) {
            return false;
        }
    }
    return true;
}

/* The first, so that few requests start few workers. */
static member *idle_member(const team *t) {
    for (int i = 0; i < t->member_count; i++) {
        if (!t->members[i].reply) {
            return &t->members[i];
        }
    }
    return NULL;
}

static bool is_busy(const team *t) {
    for (int i = 0; i < t->member_count; i++) {
        if (t->members[i].reply) {
            return true;
        }
    }
    return false;
}

static void abandon_requests(const team *t) {
    for (member *m = t->members; m < t->members + t->member_count; m++) {
        if (m->reply) {
            process_stop(&m->process);
            m->reply = NULL;
        }
    }
}

bool team_ask(team *t, arena *a, const request *requests, int count, double deadline,
              reply *replies, diag *d) {
    for (int i = 0; i < count; i++) {
        replies[i] = (reply){.verdict = {OUTCOME_ABANDONED, "ran out of time"}};
    }
    arena *messages = arena_create();
    struct pollfd *watched = ARENA_NEW(messages, struct pollfd, t->member_count);
    bool sound = true;
    for (int next = 0; sound && (next < count || is_busy(t)) && !is_over(t, deadline);) {
        member *m = next < count ? idle_member(t) : NULL;
        if (m) {
            *m = (member){m->process, request_encode(messages, &requests[next]), &replies[next],
                          false};
            next++;
            sound = send_message(t, m, d);
        } else {
            sound = await_replies(t, a, watched, deadline, d);
        }
    }
    abandon_requests(t);
    arena_destroy(messages);
    return sound;
}

void team_start(team *t) {
    arena *a = arena_create();
    diag ignored = diag_new(a);
    start_member(t, t->members, &ignored);
    arena_destroy(a);
}

void team_dismiss(team *t) {
    enum { MILLISECONDS = 1000 };
    for (const member *m = t->members; m < t->members + t->member_count; m++) {
        if (m->process.pid > 0 && shutdown(m->process.channel, SHUT_WR) == 0) {
            poll(&(struct pollfd){.fd = m->process.channel, .events = POLLIN}, 1, MILLISECONDS);
        }
    }
}

void team_stop(team *t) {
    for (int i = 0; i < t->member_count; i++) {
        process_stop(&t->members[i].process);
    }
}
