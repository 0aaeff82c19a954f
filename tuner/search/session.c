#include "tuner/search/session.h"

#include <math.h>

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

const char *seconds_text(arena *a, double seconds) {
    static const char *const UNITS[] = {"s", "ms", "us", "ns"};
    int scale = 0;
    for (; scale < COUNT_OF(UNITS) - 1 && seconds < 0.9995; scale++) {
        seconds *= 1000;
    }
    return arena_format(a, "%.3g %s", seconds, UNITS[scale]);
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
        if (!store_object(s->store, s->arena, session_object_key(&jobs[i]), &objects[i])) {
            missing[missing_count] = jobs[i];
            places[missing_count++] = i;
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

static digest check_key(arena *a, const problem *p, const program *code, check_depth depth) {
    text subject_text = text_new(a);
    kernel_encode(p->kernel, &subject_text);
    for (int i = 0; i < p->shape_count; i++) {
        wire_put_string(&subject_text, shape_text(a, p->kernel, &p->shapes[i]));
    }
    for (int i = 0; i < code->object_count; i++) {
        wire_put_bytes(&subject_text, code->objects[i].code);
    }
    return session_key("verified %d %d %s", depth, p->threads,
                       digest_of(subject_text.data, subject_text.size).hex);
}

bool session_verify(session *s, const problem *p, const program *code, check_depth depth,
                    verdict *result) {
    arena *scratch = arena_create();
    digest key = check_key(scratch, p, code, depth);
    double passed = 0;
    bool ok = true;
    *result = (verdict){OUTCOME_OK, NULL};
    if (!store_number(s->store, key, &passed)) {
        ok = crew_verify(s->crew, scratch, p, code, depth, 0, INFINITY, result, s->diag);
        if (ok && result->outcome == OUTCOME_OK) {
            store_put_number(s->store, key, 1);
        }
        result->detail = ok ? keep_string(s->arena, result->detail) : NULL;
    }
    arena_destroy(scratch);
    return ok;
}
