/* Complex arrays, as real ones with a last extent of 2. */
#include "gen/check/complex.h"

value_type complex_type_named(const char *name) {
    static const char *const names[] = {"c64", "complex64", "c128", "complex128"};
    int place = name_position(name, names, COUNT_OF(names));
    return place < 0 ? TYPE_COUNT : place < 2 ? TYPE_F32 : TYPE_F64;
}

bool complex_check_rank(checker *c, const array *x, position at) {
    return x->rank < MAX_RANK ||
           diag_fail_at(c->diag, at, "a complex array may have at most %d extents", MAX_RANK - 1);
}

/* The kernel's `pad` is one number for both parts, so it is the real one's. */
void complex_set_pad(checker *c, array *x, const syntax *value) {
    operand given = lower_any(c, &(scope){0}, value);
    x->pad = cast_to(c, complex_part(c, given, false), x->type);
    const expr *imaginary = cast_to(c, complex_part(c, given, true), x->type);
    x->pad = imaginary->op == OP_CONST ? x->pad : imaginary;
    c->notes[x - c->kernel->arrays].imaginary_pad = imaginary;
}

static const expr *lies_inside(arena *a, const array *x, const expr *load) {
    const expr *inside = expr_integer(a, TYPE_BOOL, 1);
    for (int d = 0; d < x->rank; d++) {
        if (load->outside >> d & 1U) {
            const expr *from = expr_binary(a, OP_GE, load->args[d], expr_i64(a, 0));
            const expr *to = expr_binary(a, OP_LT, load->args[d], x->extents[d]);
            inside = expr_binary(a, OP_AND, inside, expr_binary(a, OP_AND, from, to));
        }
    }
    return inside;
}

operand complex_load(checker *c, int array_number, const expr *const *subscripts,
                     unsigned outside) {
    const array *x = &c->kernel->arrays[array_number];
    const expr *all[MAX_RANK];
    const expr *parts[2];
    for (int part = 0; part < 2; part++) {
        for (int d = 0; d <= x->rank; d++) {
            all[d] = d < x->rank ? subscripts[d] : expr_i64(c->arena, part);
        }
        parts[part] = expr_load(c->arena, x->type, array_number, all, x->rank + 1, outside);
    }
    const expr *pad = c->notes[array_number].imaginary_pad;
    if (pad && !expr_equal(pad, x->pad)) {
        parts[1] = expr_where(c->arena, lies_inside(c->arena, x, parts[1]), parts[1], pad);
    }
    return complex_of(c, firm(parts[0]), firm(parts[1]));
}

typedef struct {
    int array;
    int64_t part;
    const expr *index;
    bool crosses; /* this part's value reads the old value of the other */
} own_reads;

static const expr *read_own_part(arena *a, const expr *e, void *context) {
    own_reads *own = context;
    if (e->op != OP_LOAD || e->id != own->array) {
        return e;
    }
    own->crosses |= !expr_is_integer(e->args[e->arg_count - 1], own->part);
    const expr **subscripts = arena_copy(a, e->args, sizeof(expr *) * e->arg_count);
    subscripts[e->arg_count - 1] = own->index;
    return expr_rebuild(a, e, subscripts, NULL);
}

/* An update stays in place if each part needs only its own old value, as in y + a * x. */
static void read_in_place(checker *c, const statement *s, const expr *index, const expr **parts) {
    own_reads own = {s->array, 0, index, false};
    const expr *changed[2];
    for (; own.part < 2; own.part++) {
        changed[own.part] = expr_rewrite(c->arena, parts[own.part], read_own_part, &own);
    }
    c->scans_itself |= own.crosses;
    for (int part = 0; part < 2 && !c->scans_itself; part++) {
        parts[part] = changed[part];
    }
}

void complex_store(checker *c, statement *s, operand value) {
    arena *a = c->arena;
    kernel *k = c->kernel;
    array *x = &k->arrays[s->array];
    const expr *index = expr_index(a, k->index_count);
    const expr *parts[2];
    for (int part = 0; part < 2; part++) {
        operand one = complex_part(c, value, part);
        parts[part] = x->role == ROLE_OUTPUT ? store_as(c, one, x->type) : settle(c, one);
    }
    if (s->direction == DIRECTION_NONE) {
        read_in_place(c, s, index, parts);
    }
    s->value = expr_where(a, expr_binary(a, OP_EQ, index, expr_i64(a, 0)), parts[0], parts[1]);
    x->is_complex = true;
    if (complex_check_rank(c, x, s->at)) {
        s->subscripts[s->loop_count] = index->id;
        s->loops[s->loop_count++] = (loop){index->id, expr_i64(a, 0), expr_i64(a, 2)};
    }
    ARENA_PUSH(a, k->index_names, k->index_count, "part");
}

void complex_widen_arrays(checker *c) {
    arena *a = c->arena;
    for (array *x = c->kernel->arrays; x < c->kernel->arrays + c->kernel->array_count; x++) {
        if (!x->is_complex) {
            continue;
        }
        for (int d = 0; d < x->rank; d++) {
            x->strides[d] = expr_binary(a, OP_MUL, x->strides[d], expr_i64(a, 2));
        }
        x->extents[x->rank] = expr_i64(a, 2);
        x->strides[x->rank++] = expr_i64(a, 1);
    }
}
