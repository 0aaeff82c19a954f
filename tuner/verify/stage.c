#include "tuner/verify/stage.h"

#include "tuner/verify/bulk.h"
#include "tuner/verify/marks.h"

#include <string.h>

enum { CACHE_LINE = 64, FENCE_BYTES = 4096, FENCE_BYTE = 0xff };

stage stage_new(arena *a, const kernel *k) {
    return (stage){.kernel = k,
                   .mappings = ARENA_NEW(a, guarded, k->array_count),
                   .arrays = ARENA_NEW(a, void *, k->array_count),
                   .digests = ARENA_NEW(a, digest, k->array_count)};
}

void stage_release(stage *s) {
    for (int i = 0; i < s->kernel->array_count; i++) {
        guarded_release(&s->mappings[i]);
    }
    s->recipes = NULL;
}

typedef struct {
    unsigned char *start;
    size_t size;
} fence;

/* The accessible bytes just below or above an array. As floats they are NaN. */
static fence fence_of(const stage *s, int number, guard_side side) {
    const guarded *g = &s->mappings[number];
    unsigned char *low = s->arrays[number];
    unsigned char *high = low + layout_bytes(&s->setting->layouts[number]);
    size_t size = (size_t)(side == GUARD_LOWER ? low - g->start : g->start + g->capacity - high);
    size = size < FENCE_BYTES ? size : FENCE_BYTES;
    return (fence){side == GUARD_LOWER ? low - size : high, size};
}

static bool is_intact(fence f) {
    return f.size == 0 || (f.start[0] == FENCE_BYTE && !memcmp(f.start, f.start + 1, f.size - 1));
}

static bool place_array(stage *s, int number) {
    const size_t size = layout_bytes(&s->setting->layouts[number]);
    const size_t promised = (size_t)s->kernel->arrays[number].alignment;
    const size_t line = promised > CACHE_LINE ? promised : CACHE_LINE;
    guarded *g = &s->mappings[number];
    s->arrays[number] = NULL;
    if (size == 0 && s->placement != PLACE_TIMING) {
        return true;
    }
    if (!guarded_reserve(g, size + line, line)) {
        return false;
    }
    const guard_side side = s->placement == PLACE_UPPER ? GUARD_UPPER : GUARD_LOWER;
    /* For timing, a large block lies where the C library would put it: just into a page. */
    const size_t shift[] = {[PLACE_UNALIGNED] = promised, [PLACE_TIMING] = line};
    s->arrays[number] =
        (unsigned char *)guarded_place(g, size, promised, side) + shift[s->placement];
    for (int i = GUARD_UPPER; i <= GUARD_LOWER; i++) {
        const fence f = fence_of(s, number, (guard_side)i);
        memset(f.start, FENCE_BYTE, f.size);
    }
    return true;
}

static bool poison_gaps(const layout *l, unsigned char *data) {
    marks elements;
    if (!marks_of_elements(l, &elements)) {
        return false;
    }
    const size_t width = (size_t)type_table[l->type].bytes;
    for (int64_t offset = 0; elements.bits && offset < l->span; offset++) {
        if (!marks_hold(&elements, offset)) {
            memset(data + ((size_t)offset * width), FENCE_BYTE, width);
        }
    }
    marks_release(&elements);
    return true;
}

static digest digest_of_array(const stage *s, int number) {
    return bulk_digest(s->arrays[number], layout_bytes(&s->setting->layouts[number]));
}

static bool load_input(stage *s, int number, const recipe *r) {
    const layout *l = &s->setting->layouts[number];
    bulk_make(r, l, s->arrays[number]);
    if (s->arrays[number] && type_table[l->type].is_float && !poison_gaps(l, s->arrays[number])) {
        return false;
    }
    s->digests[number] = digest_of_array(s, number);
    return true;
}

static void reset_output(stage *s, int output) {
    const layout *l = &s->setting->layouts[output];
    bulk_make(&s->recipes[output], l, s->arrays[output]);
}

bool stage_load(stage *s, const setting *at, const recipe *recipes, placement where) {
    const kernel *k = s->kernel;
    const int count = kernel_argument_count(k);
    if (s->recipes != recipes || s->placement != where) {
        s->recipes = NULL;
        s->setting = at;
        s->placement = where;
        for (int i = 0; i < count; i++) {
            if (!place_array(s, i) ||
                (k->arrays[i].role == ROLE_INPUT && !load_input(s, i, &recipes[i]))) {
                return false;
            }
        }
        s->recipes = recipes;
    }
    for (int i = 0; i < count; i++) {
        if (k->arrays[i].role == ROLE_OUTPUT) {
            reset_output(s, i);
        }
    }
    return true;
}

static const char *damage_to(const stage *s, int number) {
    if (!is_intact(fence_of(s, number, GUARD_LOWER))) {
        return "it wrote before the start of";
    }
    if (!is_intact(fence_of(s, number, GUARD_UPPER))) {
        return "it wrote past the end of";
    }
    if (s->kernel->arrays[number].role == ROLE_INPUT &&
        !digest_equal(s->digests[number], digest_of_array(s, number))) {
        return "it changed the input";
    }
    return NULL;
}

const char *stage_damage(stage *s, arena *a) {
    for (int i = 0; i < kernel_argument_count(s->kernel); i++) {
        const char *damage = s->arrays[i] ? damage_to(s, i) : NULL;
        if (damage) {
            s->recipes = NULL;
            return arena_format(a, "%s %s", damage, s->kernel->arrays[i].name);
        }
    }
    return NULL;
}
