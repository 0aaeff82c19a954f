#include "tuner/reference/evaluator.h"

#include "tuner/reference/history.h"

enum { NODE_WORK = 15 };

interval *evaluator_block(reference *r) {
    if (r->blocks_used == r->block_count) {
        const int count = r->kernel->index_count > MAX_LANES ? r->kernel->index_count : MAX_LANES;
        ARENA_PUSH(r->arena, r->blocks, r->block_count, ARENA_NEW(r->arena, interval, count));
    }
    return r->blocks[r->blocks_used++];
}

column *evaluator_indices(reference *r) {
    _Static_assert(sizeof(column) <= sizeof(interval), "a block must hold a column for each index");
    void *block = evaluator_block(r);
    return block;
}

frame evaluator_frame(reference *r, column *indices, int lanes) {
    return (frame){.lanes = lanes, .indices = indices, .stamp = ++r->stamps};
}

static int lane_work(const operation *o) {
    if (o->op == OP_POW || o->op > OP_ROUND || op_table[o->op].draws) {
        return 50;
    }
    if (o->op == OP_DIV || o->op == OP_FLOORDIV || o->op == OP_MOD) {
        return 12;
    }
    return o->op == OP_MUL || o->op == OP_LOAD || o->operand_type == TYPE_I64 ? 2 : 5;
}

static bool varies(const node *n, const frame *f) {
    for (int i = 0; i < n->free_count; i++) {
        if (f->indices[n->free[i]].step) {
            return true;
        }
    }
    return false;
}

/* The argument of a `where` that every lane takes, or 0. */
static int common_side(column condition, int lanes) {
    const int64_t taken = condition.values->first;
    for (int i = 0; i < lanes; i++) {
        if (lane_of(condition, i)->first != taken || lane_of(condition, i)->last != taken) {
            return 0;
        }
    }
    return taken ? 1 : 2;
}

static bool is_shift_of(column counting, column shift) {
    return counting.counts_up && !shift.step && shift.values->first == shift.values->last;
}

static bool counts_up(op o, const column *args) {
    return ((o == OP_ADD || o == OP_SUB) && is_shift_of(args[0], args[1])) ||
           (o == OP_ADD && is_shift_of(args[1], args[0]));
}

static column compute(reference *r, const node *n, const frame *f) {
    const expr *e = n->e;
    const int lanes = varies(n, f) ? f->lanes : 1;
    column args[MAX_RANK];
    args[0] = args[1] = (column){0}; /* clearing them all would cost more than one lane does */
    for (int i = 0; i < e->arg_count && e->op != OP_REDUCE; i++) {
        args[i] = evaluate_node(r, n->args[i], f);
        const int side = e->op == OP_WHERE && i == 0 ? common_side(args[0], lanes) : 0;
        if (side) {
            return evaluate_node(r, n->args[side], f);
        }
    }
    interval *out = evaluator_block(r);
    r->work += NODE_WORK + (lanes * lane_work(&n->operation));
    switch (e->op) {
    case OP_CONST:
        *out = interval_constant(e);
        break;
    case OP_SIZE:
        *out = interval_integer(r->shape.sizes[e->id]);
        break;
    case OP_LOAD:
        evaluate_load(r, n, args, lanes, out);
        break;
    case OP_REDUCE:
        (expr_is_transform(e) ? evaluate_transform : evaluate_reduction)(r, n, f, lanes, out);
        break;
    default:
        interval_map(&n->operation, args, lanes, out);
    }
    return (column){out, lanes > 1, lanes > 1 && counts_up(e->op, args)};
}

column evaluate_node(reference *r, const node *n, const frame *f) {
    node_state *state = &r->states[n->number];
    if (n->e->op == OP_INDEX) {
        return f->indices[n->e->id];
    }
    if (!state->is_constant && state->stamp != f->stamp) {
        state->latest = compute(r, n, f);
        state->stamp = f->stamp;
        if (n->free_count == 0) {
            state->constant = *state->latest.values;
            state->latest = (column){.values = &state->constant};
            state->is_constant = true;
        }
    }
    return state->latest;
}

bool evaluate_bounds(reference *r, const node_loop *l, column *indices, int64_t *start,
                     int64_t *end) {
    const int mark = r->blocks_used;
    const frame f = evaluator_frame(r, indices, 1);
    const interval from = *evaluate_node(r, l->start, &f).values;
    const interval to = *evaluate_node(r, l->end, &f).values;
    r->blocks_used = mark;
    *start = from.first;
    *end = to.last;
    return from.first == from.last && to.first == to.last;
}

void evaluate_formula(reference *r, int number, const column *subscripts, int lanes,
                      interval *out) {
    const statement *s = &r->kernel->statements[number];
    const int mark = r->blocks_used;
    const frame f = evaluator_frame(r, evaluator_indices(r), lanes);
    for (int d = 0; d < r->layouts[s->array].rank; d++) {
        f.indices[s->subscripts[d]] = subscripts[d];
    }
    const column values = evaluate_node(r, r->graph.definitions[number].value, &f);
    for (int i = 0; i < lanes; i++) {
        out[i] = *lane_of(values, i);
    }
    r->blocks_used = mark;
}

void evaluate_statement(reference *r, int number, const column *subscripts, int lanes,
                        interval *out) {
    const statement *s = &r->kernel->statements[number];
    if (s->direction == DIRECTION_NONE) {
        evaluate_formula(r, number, subscripts, lanes, out);
        return;
    }
    for (int i = 0; i < lanes; i++) {
        coordinates p = {0};
        for (int d = 0; d < s->loop_count; d++) {
            p.at[d] = lane_of(subscripts[d], i)->first;
        }
        out[i] = history_read(r, number, &p);
    }
}
