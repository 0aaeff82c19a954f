/* A kernel as bytes: first what it computes, which is what its digest covers, then the rest.
 *
 * An expression is the number of an equal node written earlier, or -1 and then its fields and
 * children. Nodes are numbered as they end. decode.c reads in the same order. */
#include "gen/kernel/kernel.h"
#include "gen/kernel/memo.h"

typedef struct {
    text *out;
    memo numbers;
} encoder;

static void put_expr(encoder *c, const expr *e);

static void put_loops(encoder *c, const loop *loops, int count) {
    wire_put_integer(c->out, count);
    for (int i = 0; i < count; i++) {
        wire_put_integer(c->out, loops[i].index);
        put_expr(c, loops[i].start);
        put_expr(c, loops[i].end);
    }
}

static void put_expr(encoder *c, const expr *e) {
    const memo_entry *earlier = memo_find(&c->numbers, e);
    wire_put_integer(c->out, earlier ? earlier->number : -1);
    if (earlier) {
        return;
    }
    const int64_t fields[] = {e->op, e->type, e->id, e->integer, e->outside, e->reduction};
    for (int i = 0; i < COUNT_OF(fields); i++) {
        wire_put_integer(c->out, fields[i]);
    }
    wire_put_real(c->out, e->real);
    put_loops(c, e->loops, e->loop_count);
    wire_put_integer(c->out, e->arg_count);
    for (int i = 0; i < e->arg_count; i++) {
        put_expr(c, e->args[i]);
    }
    memo_add(&c->numbers, (memo_entry){.key = e, .number = (int64_t)c->numbers.count});
}

static void put_array(encoder *c, const array *x) {
    const int64_t fields[] = {x->type, x->role, x->rank, x->boundary, x->alignment, x->is_complex};
    for (int i = 0; i < COUNT_OF(fields); i++) {
        wire_put_integer(c->out, fields[i]);
    }
    for (int d = 0; d < x->rank; d++) {
        put_expr(c, x->extents[d]);
        put_expr(c, x->strides[d]);
    }
    if (x->boundary == BOUNDARY_PAD) {
        put_expr(c, x->pad);
    }
}

static void put_computation(encoder *c, const kernel *k) {
    const int64_t fields[] = {k->size_count,          k->array_count,
                              k->index_count,         k->statement_count,
                              k->numerics.accumulate, k->numerics.deterministic,
                              k->numerics.multiply};
    for (int i = 0; i < COUNT_OF(fields); i++) {
        wire_put_integer(c->out, fields[i]);
    }
    for (int i = 0; i < k->array_count; i++) {
        put_array(c, &k->arrays[i]);
    }
    for (int i = 0; i < k->statement_count; i++) {
        const statement *s = &k->statements[i];
        wire_put_integer(c->out, s->array);
        for (int d = 0; d < k->arrays[s->array].rank; d++) {
            wire_put_integer(c->out, s->subscripts[d]);
        }
        put_loops(c, s->loops, s->loop_count);
        put_expr(c, s->value);
        wire_put_integer(c->out, s->direction);
        wire_put_integer(c->out, s->ordered);
    }
}

static void put_name(text *out, const char *name) {
    wire_put_string(out, name ? name : "");
}

static void put_names_and_data(const kernel *k, text *out) {
    put_name(out, k->name);
    for (int i = 0; i < k->size_count; i++) {
        put_name(out, k->size_names[i]);
    }
    for (int i = 0; i < k->index_count; i++) {
        put_name(out, k->index_names[i]);
    }
    for (int i = 0; i < k->array_count; i++) {
        const array *x = &k->arrays[i];
        put_name(out, x->name);
        wire_put_integer(out, x->data.kind);
        wire_put_real(out, x->data.low);
        wire_put_real(out, x->data.high);
        put_name(out, x->data.path);
        wire_put_integer(out, x->data.part);
    }
}

void kernel_encode(const kernel *k, text *out) {
    encoder c = {out, {.by_structure = true}};
    put_computation(&c, k);
    put_names_and_data(k, out);
    wire_put_integer(out, k->requirement_count);
    for (int i = 0; i < k->requirement_count; i++) {
        put_expr(&c, k->requirements[i].holds);
        wire_put_integer(out, k->requirements[i].refusal);
        put_name(out, k->requirements[i].message);
    }
    memo_free(&c.numbers);
}

digest kernel_digest(const kernel *k) {
    arena *a = arena_create();
    text out = text_new(a);
    encoder c = {&out, {.by_structure = true}};
    put_computation(&c, k);
    memo_free(&c.numbers);
    digest result = digest_of(out.data, out.size);
    arena_destroy(a);
    return result;
}
