#include "bench/replay/simulator.h"

enum { MOST_VALUES = 16, MOST_POINTS = 1 << 24 };

typedef struct {
    FILE *in;
    bool failed;
} reader;

/* From 0 up to but not including `limit`; 0 after a failure. */
static int next_below(reader *from, int64_t limit) {
    char word[32];
    int64_t value = 0;
    from->failed = from->failed || fscanf(from->in, "%31s", word) != 1 ||
                   !parse_integer(word, &value) || value < 0 || value >= limit;
    return from->failed ? 0 : (int)value;
}

static point next_point(reader *from, const space *s) {
    point p = {0};
    for (int i = 0; i < s->parameter_count; i++) {
        p.at[i] = (uint8_t)next_below(from, s->parameters[i].value_count);
    }
    return p;
}

static int place_of(const space *s, const point *p) {
    int place = 0;
    for (int i = 0; i < s->parameter_count; i++) {
        place = (place * s->parameters[i].value_count) + p->at[i];
    }
    return place;
}

/* Gives the number of its points, valid or not. */
static int read_space(arena *a, reader *from, space *s) {
    s->parameter_count = next_below(from, MAX_PARAMETERS + 1);
    parameter *parameters = ARENA_NEW(a, parameter, s->parameter_count);
    s->parameters = parameters;
    int volume = 1;
    for (int i = 0; i < s->parameter_count; i++) {
        parameter *p = &parameters[i];
        p->name = arena_format(a, "p%d", i);
        for (int count = next_below(from, MOST_VALUES + 1); p->value_count < count;) {
            ARENA_PUSH(a, p->values, p->value_count, arena_format(a, "%d", p->value_count));
        }
        from->failed = from->failed || p->value_count == 0 || volume > MOST_POINTS;
        volume *= from->failed ? 1 : p->value_count;
    }
    point *guesses = NULL;
    for (int count = next_below(from, volume + 1); s->guess_count < count;) {
        ARENA_PUSH(a, guesses, s->guess_count, next_point(from, s));
    }
    s->guesses = guesses;
    return volume;
}

bool recording_read(arena *a, FILE *in, recording *r) {
    reader from = {in, false};
    *r = (recording){0};
    int volume = read_space(a, &from, &r->space);
    for (int count = next_below(&from, volume + 1); r->program_count < count;) {
        double calm = 1e-9 * next_below(&from, INT32_MAX);
        double busy = 1e-9 * next_below(&from, INT32_MAX);
        ARENA_PUSH(a, r->programs, r->program_count, (recorded_program){calm, busy});
    }
    r->program_at = ARENA_NEW(a, int, volume);
    for (int i = 0; i < volume; i++) {
        r->program_at[i] = -1;
    }
    for (int count = next_below(&from, volume + 1); r->point_count < count;) {
        point p = next_point(&from, &r->space);
        r->program_at[place_of(&r->space, &p)] = next_below(&from, r->program_count);
        ARENA_PUSH(a, r->points, r->point_count, p);
    }
    return !from.failed && r->point_count > 0;
}

int recording_program(const recording *r, const point *p) {
    return r->program_at[place_of(&r->space, p)];
}
