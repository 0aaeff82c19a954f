#include "libcopt/profile.h"

#include "base/file.h"
#include "gen/kernel/uses.h"
#include "gen/spec/encoding.h"
#include "runtime/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Shapes are taken until they hold this much of a kernel's time, but none with a tiny share. */
static const double ENOUGH_SHARE = 0.9;
static const double LEAST_SHARE = 0.02;
enum { MOST_SHAPES = 8 };

/* Past its first shape, a kernel gets no more for less than this share of the library's time. */
static const double LEAST_OF_LIBRARY = 0.01;

/* Calls that differ at most in their strides. Sizes that vary among them have a range. */
typedef struct {
    shape work; /* the sizes, with 0 for each that is only a stride */
    shape_rule rule;
    double seconds;
} usage;

typedef struct {
    const kernel *kernel;
    bool is_stride[MAX_SIZES];
    bool was_called;
    double seconds;
    int count;
    usage *usages;
} tally;

typedef struct {
    arena *arena;
    const char *line, *rest;
    position at; /* of the last word */
    diag *diag;
} reader;

/* "" at the end of the line. */
static char *next_word(reader *r) {
    r->rest += strspn(r->rest, " \t");
    r->at.column = (int)(r->rest - r->line) + 1;
    size_t length = strcspn(r->rest, " \t\n#");
    r->rest += length;
    return arena_strndup(r->arena, r->rest - length, length);
}

/* A size that the kernel lacks was fixed after the run, as by --set. */
static bool read_size(reader *r, char *word, const kernel *k, shape *s) {
    char *sign = strchr(word, '=');
    int64_t value = 0;
    if (!sign || !parse_integer(sign + 1, &value) || value < 0) {
        return diag_fail_at(r->diag, r->at, "expected a size and its value, such as M=64");
    }
    *sign = '\0';
    for (int i = 0; k && i < k->size_count; i++) {
        s->sizes[i] = strcmp(k->size_names[i], word) == 0 ? value : s->sizes[i];
    }
    return true;
}

static bool add_usage(reader *r, tally *t, const shape *s, double seconds) {
    const kernel *k = t->kernel;
    position at = {r->at.source, r->at.line, 1};
    usage u = {.rule = shape_rule_general(), .seconds = seconds};
    u.rule.at = at;
    bool is_whole = true;
    for (int i = 0; i < k->size_count; i++) {
        if (s->sizes[i] >= 0) {
            u.rule.low.sizes[i] = u.rule.high.sizes[i] = s->sizes[i];
            u.work.sizes[i] = t->is_stride[i] ? 0 : s->sizes[i];
        } else if (t->is_stride[i]) {
            is_whole = false;
        } else {
            return diag_fail_at(r->diag, at, "this call of %s has no value for '%s'", k->name,
                                k->size_names[i]);
        }
    }
    const requirement *broken = is_whole ? kernel_refusal(k, s, NULL) : NULL;
    if (broken) {
        return diag_fail_at(r->diag, at, "%s refuses these sizes: %s", k->name, broken->message);
    }
    ARENA_PUSH(r->arena, t->usages, t->count, u);
    return true;
}

static bool read_line(reader *r, tally *tallies, int count) {
    const char *name = next_word(r);
    if (!*name) {
        return true;
    }
    int64_t calls = 0;
    double seconds = 0;
    if (!parse_integer(next_word(r), &calls) || calls < 0) {
        return diag_fail_at(r->diag, r->at, "expected a count of calls after the kernel's name");
    }
    if (!parse_real(next_word(r), &seconds) || seconds < 0 || !isfinite(seconds)) {
        return diag_fail_at(r->diag, r->at, "expected seconds after the count of calls");
    }
    tally *t = NULL;
    for (int i = 0; i < count; i++) {
        t = strcmp(tallies[i].kernel->name, name) == 0 ? &tallies[i] : t;
    }
    shape s;
    memset(&s, -1, sizeof s);
    bool is_other = false;
    for (char *word = next_word(r); *word; word = next_word(r)) {
        is_other = is_other || strcmp(word, COPT_OTHER_SHAPES) == 0;
        if (!is_other && !read_size(r, word, t ? t->kernel : NULL, &s)) {
            return false;
        }
    }
    if (!t) {
        return true;
    }
    seconds = fmax(seconds, (double)calls * 1e-9); /* a coarse clock misses short calls */
    t->was_called = true;
    t->seconds += seconds;
    return is_other || add_usage(r, t, &s, seconds);
}

static bool read_file(arena *a, const char *path, tally *tallies, int count, diag *d) {
    bytes content;
    if (!file_read(a, path, &content, FAULT_INPUT, d)) {
        return false;
    }
    diag not_text = diag_new(a);
    const source *file = source_decode(a, path, content, &not_text);
    if (!file || strncmp(file->text, COPT_PROFILE_MAGIC, strlen(COPT_PROFILE_MAGIC)) != 0) {
        return diag_fail(d, FAULT_INPUT, "%s is not a profile; COPT_PROFILE=FILE writes one", path);
    }
    reader r = {.arena = a, .at = {file, 0, 1}, .diag = d};
    for (r.line = file->text; *r.line; r.line += strcspn(r.line, "\n"), r.line += *r.line != 0) {
        r.rest = r.line;
        r.at.line++;
        /* Profiles may be joined with `cat`, so a header may come again. */
        if (starts_with(r.line, COPT_PROFILE_MAGIC)) {
            r.rest += strlen(COPT_PROFILE_MAGIC);
            if (strcmp(next_word(&r), COPT_PROFILE_VERSION) != 0) {
                return diag_fail_at(
                    d, r.at, "this copt reads only profiles of version " COPT_PROFILE_VERSION);
            }
        } else if (!read_line(&r, tallies, count)) {
            return false;
        }
    }
    return true;
}

static int by_work(const void *one, const void *other) {
    const usage *x = one, *y = other;
    int order = memcmp(&x->work, &y->work, sizeof x->work);
    return order ? order : x->rule.at.line - y->rule.at.line;
}

static int costlier_first(const void *one, const void *other) {
    const usage *x = one, *y = other;
    return x->seconds != y->seconds ? (x->seconds < y->seconds ? 1 : -1) : by_work(x, y);
}

/* A stride that varies is left free. */
static void absorb(const tally *t, usage *into, const usage *other) {
    into->seconds += other->seconds;
    for (int i = 0; i < t->kernel->size_count; i++) {
        int64_t *low = &into->rule.low.sizes[i], *high = &into->rule.high.sizes[i];
        *low = other->rule.low.sizes[i] < *low ? other->rule.low.sizes[i] : *low;
        *high = other->rule.high.sizes[i] > *high ? other->rule.high.sizes[i] : *high;
        if (t->is_stride[i] && *low != *high) {
            *low = 0;
            *high = INT64_MAX;
        }
    }
}

static void rank_usages(tally *t) {
    qsort(t->usages, (size_t)t->count, sizeof *t->usages, by_work);
    int kept = 1;
    for (const usage *u = t->usages + 1; u < t->usages + t->count; u++) {
        if (memcmp(&u->work, &t->usages[kept - 1].work, sizeof u->work) == 0) {
            absorb(t, &t->usages[kept - 1], u);
        } else {
            t->usages[kept++] = *u;
        }
    }
    t->count = kept;
    qsort(t->usages, (size_t)t->count, sizeof *t->usages, costlier_first);
}

/* Where the time is spread over many shapes, as in a factorisation, the rest get one range. */
static void choose_shapes(arena *a, spec *changed, tally *t, double library_seconds) {
    shape_rule *rules = ARENA_NEW(a, shape_rule, MOST_SHAPES + 1);
    changed->rules = rules;
    rank_usages(t);
    double left = t->seconds;
    const double negligible =
        fmax((1 - ENOUGH_SHARE) * t->seconds, LEAST_OF_LIBRARY * library_seconds);
    int taken = 0;
    while (taken < t->count && taken < MOST_SHAPES && (taken == 0 || left > negligible) &&
           t->usages[taken].seconds >= LEAST_SHARE * t->seconds) {
        rules[taken] = t->usages[taken].rule;
        left -= t->usages[taken++].seconds;
    }
    if (taken < t->count && left > negligible) {
        for (int i = taken + 1; i < t->count; i++) {
            absorb(t, &t->usages[taken], &t->usages[i]);
        }
        rules[taken] = t->usages[taken].rule;
        taken++;
    }
    changed->rule_count = taken;
}

bool profile_apply(arena *a, const char *path, const spec **specs, int spec_count, diag *d) {
    tally *tallies = ARENA_NEW(a, tally, spec_count);
    for (int i = 0; i < spec_count; i++) {
        tallies[i].kernel = specs[i]->kernel;
        for (int n = 0; n < specs[i]->kernel->size_count; n++) {
            tallies[i].is_stride[n] = !kernel_size_shapes_work(specs[i]->kernel, n);
        }
    }
    if (!read_file(a, path, tallies, spec_count, d)) {
        return false;
    }
    bool is_of_use = false;
    double seconds = 0;
    for (int i = 0; i < spec_count; i++) {
        is_of_use = is_of_use || tallies[i].was_called;
        seconds += tallies[i].seconds;
    }
    for (int i = 0; i < spec_count; i++) {
        spec *changed = arena_copy(a, specs[i], sizeof *changed);
        bool has_shapes = tallies[i].count > 0 && changed->kernel->size_count > 0;
        if (has_shapes) {
            choose_shapes(a, changed, &tallies[i], seconds);
        }
        changed->general_is_rare = has_shapes || !tallies[i].was_called;
        specs[i] = changed;
    }
    return is_of_use || diag_fail(d, FAULT_INPUT, "%s has no call of %s%s", path,
                                  specs[0]->kernel->name, spec_count > 1 ? " or the others" : "");
}
