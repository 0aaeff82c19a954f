#include "tuner/search/session.h"

#include <string.h>

void session_tell(const session *s, message_kind kind, const char *format, ...) {
    if (!s->observer.tell) {
        return;
    }
    text message = text_new(arena_create());
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    s->observer.tell(s->observer.context, kind, message.data);
    arena_destroy(message.arena);
}

bool session_cancelled(const session *s) {
    return s->observer.cancelled && s->observer.cancelled(s->observer.context);
}

const char *session_hardware(const session *s, const target *t) {
    return t->device && s->device ? arena_format(s->arena, "%s\n%s", s->machine.name, s->device)
                                  : s->machine.name;
}

digest session_key(const char *format, ...) {
    text description = text_new(arena_create());
    text_format(&description, "%s\n%s\n", COPT_VERSION, compiler_identity());
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&description, format, arguments);
    va_end(arguments);
    digest key = digest_of(description.data, description.size);
    arena_destroy(description.arena);
    return key;
}

digest session_object_key(const compile_job *job) {
    return session_key("object %s %s\n%s", job->target->name, job->label ? job->label : "",
                       job->source);
}

static const char *keep_string(arena *a, const char *string) {
    return string ? arena_strdup(a, string) : NULL;
}

static object keep_object(arena *a, object code) {
    code.code.data = arena_copy(a, code.code.data, code.code.size);
    code.entry = keep_string(a, code.entry);
    code.scratch = keep_string(a, code.scratch);
    return code;
}

bool session_compile(session *s, const compile_job *jobs, int count, double deadline,
                     object *objects, verdict *verdicts) {
    arena *scratch = arena_create();
    compile_job *missing = ARENA_NEW(scratch, compile_job, count);
    int *places = ARENA_NEW(scratch, int, count);
    int missing_count = 0;
    for (int i = 0; i < count; i++) {
        verdicts[i] = (verdict){OUTCOME_OK, NULL};
        if (store_object(s->store, s->arena, session_object_key(&jobs[i]), &objects[i])) {
            object_set_target(&objects[i], jobs[i].target);
        } else {
            /* The longest source goes first, so that the compilers finish together. */
            int at = missing_count++;
            for (; at > 0 && strlen(missing[at - 1].source) < strlen(jobs[i].source); at--) {
                missing[at] = missing[at - 1];
                places[at] = places[at - 1];
            }
            missing[at] = jobs[i];
            places[at] = i;
        }
    }
    object *built = ARENA_NEW(scratch, object, missing_count);
    verdict *results = ARENA_NEW(scratch, verdict, missing_count);
    bool ok = missing_count == 0 || crew_compile(s->crew, scratch, missing, missing_count, deadline,
                                                 built, results, s->diag);
    for (int i = 0; ok && i < missing_count; i++) {
        verdicts[places[i]] =
            (verdict){results[i].outcome, keep_string(s->arena, results[i].detail)};
        if (results[i].outcome == OUTCOME_OK) {
            objects[places[i]] = keep_object(s->arena, built[i]);
        }
    }
    arena_destroy(scratch);
    return ok;
}
