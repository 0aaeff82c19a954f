/* Makes one long line of the pixels and channels of an interleaved image, so that a stencil on
 * `X[h, w + 1, c]` reads whole vectors at `j + 3`. A boundary word does not carry over to such a
 * line, so the pixels whose reads may leave it keep their channels, in groups of their own. */
#include "gen/plan/passes.h"
#include "gen/prove/prove.h"

#include <string.h>

enum { MOST_CHANNELS = 7, FEWEST_PIXELS = 16 };

typedef struct {
    arena *arena;
    const kernel *kernel;
    int pixel, channel; /* indices */
    const expr *channels;
    bool *is_image;        /* by array: its last two dimensions are merged */
    const expr *from, *to; /* the pixels whose reads need no checks */
    bool shifts, has_borders, failed;
} image;

static bool uses_either(const image *m, const expr *e) {
    return expr_uses(e, OP_INDEX, m->pixel) || expr_uses(e, OP_INDEX, m->channel);
}

/* What a load of `[..., pixel + shift, channel]` adds to the pixel; NULL for any other. */
static const expr *shift_of(const image *m, const expr *load) {
    const array *x = &m->kernel->arrays[load->id];
    int d = x->rank - 2;
    const expr *step = NULL;
    const expr *shift = NULL;
    bool fits = d >= 0 && x->data.kind != DATA_FILE && !(load->outside >> (d + 1)) &&
                expr_is_index(load->args[d + 1], m->channel) &&
                expr_equal(x->extents[d + 1], m->channels) &&
                expr_is_integer(x->strides[d + 1], 1) && expr_equal(x->strides[d], m->channels) &&
                expr_linear(m->arena, load->args[d], m->pixel, &step, &shift) &&
                expr_is_integer(step, 1) && !uses_either(m, shift) && !expr_is_indirect(shift);
    for (int i = 0; fits && i < d; i++) {
        fits = !uses_either(m, load->args[i]);
    }
    return fits ? shift : NULL;
}

static void narrow_interior(image *m, const expr *shift, const expr *extent, scope around) {
    arena *a = m->arena;
    const claim *given = NULL;
    for (int i = 0; i < around.depth; i++) {
        given = claim_loop(a, given, &around.loops[i]);
    }
    const expr *least = prove_extreme(a, given, around.loops, around.depth, shift, false);
    const expr *most = prove_extreme(a, given, around.loops, around.depth, shift, true);
    m->has_borders = true;
    m->failed |= !least || !most;
    if (!m->failed) {
        m->from = expr_binary(a, OP_MAX, m->from, expr_unary(a, OP_NEG, least));
        m->to = expr_binary(a, OP_MIN, m->to, expr_binary(a, OP_SUB, extent, most));
    }
}

static const expr *survey_load(const expr *e, scope around, void *context) {
    image *m = context;
    const expr *shift = e->op == OP_LOAD ? shift_of(m, e) : NULL;
    if (shift) {
        const array *x = &m->kernel->arrays[e->id];
        m->is_image[e->id] = true;
        m->shifts |= !expr_is_integer(shift, 0);
        if (e->outside >> (x->rank - 2)) {
            narrow_interior(m, shift, x->extents[x->rank - 2], around);
        }
    }
    return e;
}

/* The two indices may stand nowhere else, and an image may be read in no other way. */
static bool check_node(const expr *e, void *context) {
    image *m = context;
    if (e->op == OP_LOAD && m->is_image[e->id]) {
        m->failed |= !shift_of(m, e);
        for (int d = 0; d < e->arg_count; d++) {
            m->failed |= expr_is_indirect(e->args[d]);
        }
        return false;
    }
    m->failed |= expr_is_index(e, m->pixel) || expr_is_index(e, m->channel) || expr_keeps_index(e);
    return !m->failed;
}

static void check_statement(image *m, const statement *s) {
    const statement *first = m->kernel->statements;
    const expr *target = statement_target(m->arena, m->kernel, s);
    m->is_image[s->array] = true;
    m->failed |= s->direction != DIRECTION_NONE || !shift_of(m, target) ||
                 m->kernel->arrays[s->array].role != ROLE_OUTPUT ||
                 statement_scatters(m->arena, s, &(scatter){0}) ||
                 !scope_is_sized(statement_scope(s)) ||
                 !scope_equal(statement_scope(s), statement_scope(first)) ||
                 memcmp(s->subscripts, first->subscripts, sizeof(int) * s->loop_count) != 0;
    statement copy = *s;
    nest_rewrite_statement(m->arena, &copy, survey_load, m);
}

static const expr *merge_load(arena *a, const expr *e, void *context) {
    const image *m = context;
    if (e->op != OP_LOAD || !m->is_image[e->id]) {
        return e;
    }
    int d = e->arg_count - 2;
    const expr **subscripts = arena_copy(a, e->args, sizeof(expr *) * e->arg_count);
    subscripts[d] = expr_binary(a, OP_ADD, expr_index(a, m->pixel),
                                expr_binary(a, OP_MUL, m->channels, shift_of(m, e)));
    return expr_load(a, e->type, e->id, subscripts, d + 1, e->outside & ((1U << d) - 1));
}

static void set_pixels(kernel *k, const expr *from, const expr *to) {
    for (statement *s = k->statements; s < k->statements + k->statement_count; s++) {
        loop *l = &s->loops[statement_loop(s, s->loop_count - 2) - s->loops];
        l->start = from;
        l->end = to;
    }
}

static kernel *border(const image *m, const expr *from, const expr *to) {
    kernel *k = kernel_copy(m->arena, m->kernel);
    set_pixels(k, from, to);
    return k;
}

static kernel *merged(image *m) {
    arena *a = m->arena;
    kernel *k = kernel_rewrite(a, m->kernel, merge_load, m);
    set_pixels(k, expr_binary(a, OP_MUL, m->channels, m->from),
               expr_binary(a, OP_MUL, m->channels, m->to));
    for (statement *s = k->statements; s < k->statements + k->statement_count; s++) {
        int level = (int)(statement_loop(s, s->loop_count - 1) - s->loops);
        memmove(&s->loops[level], &s->loops[level + 1], sizeof(loop) * (--s->loop_count - level));
    }
    for (int i = 0; i < k->array_count; i++) {
        array *x = &k->arrays[i];
        if (m->is_image[i]) {
            int d = --x->rank - 1;
            x->extents[d] = expr_binary(a, OP_MUL, m->channels, x->extents[d]);
            x->strides[d] = expr_i64(a, 1);
        }
    }
    return k;
}

static bool has_few_channels(const statement *s) {
    if (s->loop_count < 2) {
        return false;
    }
    const loop *channels = statement_loop(s, s->loop_count - 1);
    const loop *pixels = statement_loop(s, s->loop_count - 2);
    return expr_is_integer(channels->start, 0) && channels->end->op == OP_CONST &&
           channels->end->integer > 1 && channels->end->integer <= MOST_CHANNELS &&
           (pixels->end->op != OP_CONST || pixels->end->integer >= FEWEST_PIXELS);
}

int group_merge_channels(arena *a, kernel *k, kernel *parts[MAX_PARTS]) {
    const statement *first = k->statements;
    parts[0] = k;
    if (!has_few_channels(first)) {
        return 1;
    }
    const loop *pixels = statement_loop(first, first->loop_count - 2);
    const loop *channels = statement_loop(first, first->loop_count - 1);
    image m = {a,
               k,
               pixels->index,
               channels->index,
               channels->end,
               .is_image = ARENA_NEW(a, bool, k->array_count),
               .from = pixels->start,
               .to = pixels->end};
    for (int i = 0; i < k->statement_count && !m.failed; i++) {
        check_statement(&m, &k->statements[i]);
    }
    for (int i = 0; i < k->statement_count && m.shifts; i++) {
        expr_walk(k->statements[i].value, check_node, &m);
    }
    if (m.failed || !m.shifts) {
        return 1;
    }
    /* Only bounds within the output can be multiplied safely: those of an empty range are free. */
    const expr *width = k->arrays[first->array].extents[first->loop_count - 2];
    if (!expr_is_integer(m.from, 0)) {
        m.from = expr_binary(a, OP_MIN, expr_binary(a, OP_MAX, m.from, expr_i64(a, 0)), width);
    }
    if (!expr_equal(m.to, width)) {
        m.to = expr_binary(a, OP_MAX, expr_binary(a, OP_MIN, m.to, width), m.from);
    }
    int count = 1;
    if (m.has_borders && !expr_equal(m.from, pixels->start)) {
        parts[count++] = border(&m, pixels->start, expr_binary(a, OP_MIN, m.from, pixels->end));
    }
    if (m.has_borders && !expr_equal(m.to, pixels->end)) {
        parts[count++] = border(&m, expr_binary(a, OP_MAX, m.to, pixels->start), pixels->end);
    }
    parts[0] = merged(&m);
    return count;
}
