#include "tuner/verify/trial.h"

#include "base/random.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { CHUNK = 1024, MAX_SUSPECTS = 8192 };

/* Of the reference's work, for the elements that a call left as they were. */
static const double SUSPECT_BUDGET = 10e6;

static reference *reference_on(const stage *s) {
    return reference_create(s->kernel, &s->setting->shape, s->setting->layouts, s->arrays);
}

bool trial_prepare(trial *t, arena *a, const stage *s, double budget) {
    const kernel *k = s->kernel;
    *t = (trial){s->setting, s->recipes, ARENA_NEW(a, expectation, k->array_count), 0, {{0}}};
    int outputs = 0;
    for (int i = 0; i < k->array_count; i++) {
        outputs += k->arrays[i].role == ROLE_OUTPUT;
    }
    reference *r = reference_on(s);
    bool fine = true;
    for (int i = 0; fine && i < k->array_count; i++) {
        if (k->arrays[i].role == ROLE_OUTPUT) {
            fine =
                expectation_make(&t->outputs[i], r, i, &s->setting->layouts[i], budget / outputs);
        }
    }
    t->work = reference_work(r);
    reference_destroy(r);
    return fine;
}

void trial_release(trial *t) {
    for (int i = 0; t->outputs && i < t->setting->kernel->array_count; i++) {
        expectation_release(&t->outputs[i]);
    }
    *t = (trial){0};
}

/* A written element that holds what it held before the call. That may be its right value. */
typedef struct {
    int64_t output, offset;
} suspect;

typedef struct {
    trial *trial;
    stage *stage;
    arena *arena;
    int64_t seen;
    int suspect_count; /* a fair sample of those seen */
    suspect *suspects;
    rng random;
} judge;

static text name_element(const judge *j, int output, int64_t offset) {
    const layout *l = &j->stage->setting->layouts[output];
    const char *name = j->stage->kernel->arrays[output].name;
    text out = text_new(j->arena);
    coordinates p;
    if (!layout_point(l, offset, &p)) {
        text_format(&out, "the gap at offset %" PRId64 " of %s", offset, name);
        return out;
    }
    text_add(&out, name);
    for (int d = 0; d < l->rank; d++) {
        text_format(&out, "%s%" PRId64 "%s", d ? ", " : "[", p.at[d], d == l->rank - 1 ? "]" : "");
    }
    return out;
}

/* NULL if the element holds an allowed value. */
static const char *compare(const judge *j, int output, sample expected) {
    const layout *l = &j->stage->setting->layouts[output];
    const interval actual = element_read(l->type, j->stage->arrays[output], expected.offset);
    if (interval_allows(l->type, expected.allowed, actual)) {
        return NULL;
    }
    uint64_t before = 0;
    const size_t width = (size_t)type_table[l->type].bytes;
    const char *now = (const char *)j->stage->arrays[output] + ((size_t)expected.offset * width);
    recipe_make(&j->trial->recipes[output], l, expected.offset, 1, &before);
    text out = name_element(j, output, expected.offset);
    if (memcmp(&before, now, width) == 0) {
        text_add(&out, " was not written");
    } else {
        text_add(&out, " is ");
        interval_print(l->type, actual, &out);
    }
    text_add(&out, ", but should be ");
    interval_print(l->type, expected.allowed, &out);
    return out.data;
}

/* Bit i is set if element i, of at most 64, is the same in both. */
static inline uint64_t same_bits(const char *x, const char *y, int count, size_t width) {
    bool any = false;
    for (int i = 0; i < count; i++) {
        any |= memcmp(x + (i * width), y + (i * width), width) == 0;
    }
    uint64_t bits = 0;
    for (int i = 0; any && i < count; i++) {
        bits |= (uint64_t)(memcmp(x + (i * width), y + (i * width), width) == 0) << i;
    }
    return bits;
}

/* Constant widths turn the comparisons into single instructions. */
static uint64_t same_elements(const char *x, const char *y, int count, int width) {
    return width == 4   ? same_bits(x, y, count, 4)
           : width == 8 ? same_bits(x, y, count, 8)
           : width == 2 ? same_bits(x, y, count, 2)
                        : same_bits(x, y, count, 1);
}

static void add_suspects(judge *j, int output, int64_t first, uint64_t bits) {
    for (; bits; bits &= bits - 1) {
        const suspect found = {output, first + __builtin_ctzll(bits)};
        const int64_t place = rng_below(&j->random, ++j->seen);
        if (j->suspect_count < MAX_SUSPECTS) {
            ARENA_PUSH(j->arena, j->suspects, j->suspect_count, found);
            j->suspects[j->suspect_count - 1] = j->suspects[place];
        }
        if (place < MAX_SUSPECTS) {
            j->suspects[place] = found;
        }
    }
}

/* Compares every offset with what it held before the call. */
static const char *scan(judge *j, int output) {
    const expectation *e = &j->trial->outputs[output];
    const recipe *r = &j->trial->recipes[output];
    const layout *l = e->written.layout;
    const int width = type_table[l->type].bytes;
    const char *now = j->stage->arrays[output];
    uint64_t before[CHUNK];
    for (int64_t first = 0; first < l->span; first += 64) {
        const int64_t rest = l->span - first;
        if (first % CHUNK == 0 && (first == 0 || r->kind != FILL_POISON)) {
            recipe_make(r, l, first, rest < CHUNK ? rest : CHUNK, before);
        }
        const int count = rest < 64 ? (int)rest : 64;
        const uint64_t written = marks_word(&e->written, first / 64);
        const uint64_t same = same_elements((const char *)before + (first % CHUNK * width),
                                            now + (first * width), count, width);
        const uint64_t stray = ~same & ~written & (UINT64_MAX >> (64 - count));
        if (stray) {
            text out = name_element(j, output, first + __builtin_ctzll(stray));
            text_add(&out, " was written, but should be left as it was");
            return out.data;
        }
        add_suspects(j, output, first, e->is_complete ? 0 : same & written);
    }
    return NULL;
}

static const char *judge_output(judge *j, int output) {
    const expectation *e = &j->trial->outputs[output];
    if (e->is_doubtful) {
        return NULL;
    }
    for (int i = 0; i < e->sample_count; i++) {
        const char *wrong = compare(j, output, e->samples[i]);
        if (wrong) {
            return wrong;
        }
    }
    return scan(j, output);
}

/* Resetting the outputs leaves the suspects as they are, and lets the reference read old values. */
static const char *judge_suspects(judge *j) {
    const digest these = digest_of(j->suspects, sizeof(suspect) * (size_t)j->suspect_count);
    if (j->suspect_count == 0 || digest_equal(these, j->trial->cleared)) {
        return NULL;
    }
    stage_load(j->stage, j->stage->setting, j->stage->recipes, j->stage->placement);
    reference *r = reference_on(j->stage);
    const char *wrong = NULL;
    double limit = INFINITY;
    for (int i = 0; !wrong && i < j->suspect_count && reference_work(r) < limit; i++) {
        const int output = (int)j->suspects[i].output;
        sample expected = {.offset = j->suspects[i].offset};
        coordinates p;
        if (layout_point(&j->stage->setting->layouts[output], expected.offset, &p)) {
            reference_evaluate(r, output, &p, 1, &expected.allowed);
            wrong = compare(j, output, expected);
        }
        limit = i ? limit : reference_work(r) + SUSPECT_BUDGET;
    }
    reference_destroy(r);
    j->trial->cleared = wrong ? j->trial->cleared : these;
    return wrong;
}

const char *trial_judge(trial *t, arena *a, stage *s) {
    judge j = {.trial = t, .stage = s, .arena = arena_create()};
    const char *wrong = NULL;
    for (int i = 0; !wrong && i < s->kernel->array_count; i++) {
        wrong = s->kernel->arrays[i].role == ROLE_OUTPUT ? judge_output(&j, i) : NULL;
    }
    wrong = wrong ? wrong : judge_suspects(&j);
    wrong = wrong ? arena_strdup(a, wrong) : NULL;
    arena_destroy(j.arena);
    return wrong;
}
