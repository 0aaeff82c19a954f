/* Kernels and shapes as the spec language would write them. */
#include "gen/kernel/complex.h"

#include <inttypes.h>
#include <string.h>

/* A graph written out as a tree can be astronomically long, so the rest becomes "...". */
enum { MAX_PRINTED_NODES = 2000 };

enum { BINDS_UNARY = 11, BINDS_ATOM = 13 };

/* Python's precedence, for operations that have a symbol. */
static const int precedence[OP_COUNT] = {
    [OP_OR] = 1,        [OP_AND] = 2,    [OP_NOT] = 3,
    [OP_LT] = 4,        [OP_LE] = 4,     [OP_GT] = 4,
    [OP_GE] = 4,        [OP_EQ] = 4,     [OP_NE] = 4,
    [OP_BITOR] = 5,     [OP_BITXOR] = 6, [OP_BITAND] = 7,
    [OP_SHL] = 8,       [OP_SHR] = 8,    [OP_ADD] = 9,
    [OP_SUB] = 9,       [OP_MUL] = 10,   [OP_DIV] = 10,
    [OP_FLOORDIV] = 10, [OP_MOD] = 10,   [OP_NEG] = BINDS_UNARY,
    [OP_POW] = 12,
};

typedef struct {
    const kernel *kernel;
    text *out;
    int nodes_left;
} printer;

static void print(printer *p, const expr *e, int binds);

static void print_constant(const expr *e, text *out) {
    if (type_table[e->type].is_float) {
        size_t start = out->size;
        text_add_real(out, e->real);
        text_add(out, strpbrk(out->data + start, ".en") ? "" : ".0");
    } else if (e->type == TYPE_U64) {
        text_format(out, "%" PRIu64, (uint64_t)e->integer);
    } else {
        text_format(out, "%" PRId64, e->integer);
    }
}

static void print_list(printer *p, const char *open, const expr *const *items, int count,
                       const char *close) {
    for (int i = 0; i < count; i++) {
        text_add(p->out, i ? ", " : open);
        print(p, items[i], 0);
    }
    text_add(p->out, count ? close : "");
}

static void print_loops(printer *p, const loop *loops, int count) {
    for (int i = 0; i < count; i++) {
        text_format(p->out, "%s%s in ", i ? ", " : " for ", p->kernel->index_names[loops[i].index]);
        print(p, loops[i].start, 0);
        text_add(p->out, "..");
        print(p, loops[i].end, 0);
    }
}

static void print_operator(printer *p, const expr *e) {
    int own = precedence[e->op];
    if (e->arg_count == 1) {
        text_format(p->out, "%s%s", op_table[e->op].symbol, e->op == OP_NOT ? " " : "");
        print(p, e->args[0], own);
        return;
    }
    bool groups_left = e->op != OP_POW && own != precedence[OP_EQ];
    print(p, e->args[0], groups_left ? own : own + 1);
    text_format(p->out, " %s ", op_table[e->op].symbol);
    print(p, e->args[1], own + 1);
}

static void print_node(printer *p, const expr *e) {
    const kernel *k = p->kernel;
    switch (e->op) {
    case OP_CONST:
        print_constant(e, p->out);
        break;
    case OP_SIZE:
        text_add(p->out, k->size_names[e->id]);
        break;
    case OP_INDEX:
        text_add(p->out, k->index_names[e->id]);
        break;
    case OP_LOAD:
        text_add(p->out, k->arrays[e->id].name);
        print_list(p, "[", e->args, e->arg_count, "]");
        break;
    case OP_REDUCE:
        text_add(p->out, reduction_names[e->reduction]);
        print_list(p, "(", e->args, 1, "");
        print_loops(p, e->loops, e->loop_count);
        text_add(p->out, ")");
        break;
    case OP_BITCAST:
        text_format(p->out, "bitcast(%s", type_table[e->type].name);
        print_list(p, ", ", e->args, 1, ")");
        break;
    default:
        text_add(p->out, e->op == OP_CAST ? type_table[e->type].name : op_table[e->op].name);
        print_list(p, "(", e->args, e->arg_count, ")");
    }
}

/* In brackets if `e` binds less tightly than `binds`. */
static void print(printer *p, const expr *e, int binds) {
    if (p->nodes_left-- <= 0) {
        text_add(p->out, "...");
        return;
    }
    int own = op_table[e->op].symbol ? precedence[e->op] : BINDS_ATOM;
    if (e->op == OP_CONST && (e->integer < 0 || e->real < 0)) {
        own = BINDS_UNARY;
    }
    text_add(p->out, own < binds ? "(" : "");
    if (op_table[e->op].symbol) {
        print_operator(p, e);
    } else {
        print_node(p, e);
    }
    text_add(p->out, own < binds ? ")" : "");
}

void expr_print(const kernel *k, const expr *e, text *out) {
    printer p = {k, out, MAX_PRINTED_NODES};
    print(&p, e, 0);
}

const char *const role_names[] = {"input", "output", "temporary"};
const char *const boundary_names[] = {"none", "pad", "clamp", "wrap", "mirror"};
const char *const accumulate_names[] = {"default", "f64", "compensated"};
const char *const multiply_names[] = {"exact", "tf32", "bf16"};

void array_print(const kernel *k, const array *x, text *out) {
    printer p = {k, out, MAX_PRINTED_NODES};
    const array declared = array_as_declared(out->arena, x);
    x = &declared;
    text_add(out, array_type_name(x));
    print_list(&p, "[", x->extents, x->rank, "]");
    array dense = *x;
    array_set_dense_strides(out->arena, &dense);
    for (int d = 0; d < x->rank; d++) {
        if (!expr_equal(dense.strides[d], x->strides[d])) {
            print_list(&p, " strides(", x->strides, x->rank, ")");
            break;
        }
    }
    if (x->boundary != BOUNDARY_NONE) {
        text_format(out, " %s", boundary_names[x->boundary]);
    }
    print_list(&p, "(", &x->pad, x->boundary == BOUNDARY_PAD, ")");
    if (x->alignment > type_table[x->type].bytes) {
        text_format(out, " align(%d)", x->alignment);
    }
    text_add(out, x->is_packed ? " packed" : "");
}

void statement_print(const kernel *k, const statement *s, text *out) {
    const array *x = &k->arrays[s->array];
    printer p = {k, out, MAX_PRINTED_NODES};
    text_add(out, x->name);
    for (int d = 0; d < x->rank; d++) {
        text_format(out, "%s%s", d ? ", " : "[", k->index_names[s->subscripts[d]]);
    }
    text_add(out, x->rank ? "] = " : " = ");
    expr_print(k, s->value, out);
    print_loops(&p, s->loops, s->loop_count);
    if (s->direction != DIRECTION_NONE) {
        text_format(out, " (%s %s)", k->index_names[s->subscripts[s->ordered]],
                    s->direction == DIRECTION_FORWARD ? "forward" : "backward");
    }
}

void kernel_print(const kernel *k, text *out) {
    for (int i = 0; i < k->array_count; i++) {
        text_format(out, "%s %s: ", role_names[k->arrays[i].role], k->arrays[i].name);
        array_print(k, &k->arrays[i], out);
        text_add(out, "\n");
    }
    for (int i = 0; i < k->statement_count; i++) {
        statement_print(k, &k->statements[i], out);
        text_add(out, "\n");
    }
}

const char *shape_rule_text(arena *a, const kernel *k, const shape_rule *rule) {
    text out = text_new(a);
    for (int i = 0; i < k->size_count; i++) {
        int64_t low = rule->low.sizes[i];
        int64_t high = rule->high.sizes[i];
        if (low == 0 && high == INT64_MAX) {
            continue;
        }
        text_format(&out, "%s%s=%" PRId64, out.size ? " " : "", k->size_names[i], low);
        if (low != high) {
            text_format(&out, "..%" PRId64, high);
        }
    }
    return out.size ? out.data : "general";
}

const char *shape_text(arena *a, const kernel *k, const shape *s) {
    shape_rule exact = {.low = *s, .high = *s};
    return k->size_count ? shape_rule_text(a, k, &exact) : "fixed";
}
