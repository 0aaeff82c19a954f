/* Statements that end in `forward` or `backward`, and so may read their own earlier steps. */
#include "gen/check/complex.h"

#include "gen/kernel/recurrence.h"

/* A temporary's type is that of its value, which may widen as its own reads do. */
enum { MAX_TYPE_TRIALS = 4 };

int find_ordered_index(checker *c, const clause *indices, int count) {
    int found = -1;
    for (int d = 0; d < count; d++) {
        if (indices[d].direction != DIRECTION_NONE && found >= 0) {
            diag_fail_at(c->diag, indices[d].at,
                         "only one index of a statement can run in order, and '%s' already does",
                         indices[found].index);
        }
        found = indices[d].direction != DIRECTION_NONE ? d : found;
    }
    return found;
}

static bool is_own_point(const checker *c, const syntax *element, const expr *const *subscripts) {
    bool same = true;
    for (int d = 0; d < element->arg_count; d++) {
        same &= expr_equal(subscripts[d], expr_index(c->arena, c->current->subscripts[d]));
    }
    return same;
}

static const expr *drop_guard(arena *a, const expr *e, void *context) {
    (void)context;
    return e->op == OP_LOAD ? expr_load(a, e->type, e->id, e->args, e->arg_count, 0) : e;
}

/* A read such as col[p] is guarded in a branch, and not in its condition, yet has one value. */
static bool prove_unguarded(arena *a, const claim *given, const expr *test) {
    const claim *plain = NULL;
    for (; given; given = given->next) {
        plain = claim_add(a, plain, expr_rewrite(a, given->test, drop_guard, NULL));
    }
    return prove(plain, expr_rewrite(a, test, drop_guard, NULL));
}

/* Sizes may settle it, as in y[t - D]. */
static bool require_earlier(checker *c, const scope *s, const syntax *element,
                            const expr *subscript) {
    const statement *writing = c->current;
    const char *name = c->kernel->index_names[writing->subscripts[writing->ordered]];
    const expr *step = expr_index(c->arena, writing->subscripts[writing->ordered]);
    const bool forward = writing->direction == DIRECTION_FORWARD;
    const expr *late =
        expr_binary(c->arena, forward ? OP_GE : OP_LE, see_through(c, subscript), step);
    if (prove_unguarded(c->arena, s->chosen, expr_unary(c->arena, OP_NOT, late))) {
        return true;
    }
    const reach r = prove_reach(c->arena, s->chosen, late);
    const expr *idle = prove_reach(c->arena, s->chosen, NULL).never;
    const position at = element->args[writing->ordered]->at;
    const char *message = arena_format(
        c->arena,
        "a recurrence may read '%s' only at steps before this one, where the subscript is %s '%s'",
        element->name, forward ? "below" : "above", name);
    if (r.unbounded || !r.exact || origin_of(c, r.never) != 0 ||
        prove(claim_add(c->arena, c->known, r.never), idle)) {
        return diag_fail_at(c->diag, at,
                            "%s: change the subscript, or guard the read with where(...)", message);
    }
    require(c, (requirement){r.never, REFUSE_RANGE, message, at});
    return !failed(c);
}

/* The loops around the ordered one finish each of their points before they start the next. */
static bool keeps_to_outer_point(checker *c, const syntax *element, const expr *const *subscripts) {
    const statement *s = c->current;
    for (const loop *l = s->loops; l->index != s->subscripts[s->ordered]; l++) {
        for (int d = 0; d < element->arg_count; d++) {
            if (s->subscripts[d] == l->index &&
                !expr_equal(subscripts[d], expr_index(c->arena, l->index))) {
                return diag_fail_at(c->diag, element->args[d]->at,
                                    "the range that runs in order depends on '%s', so the "
                                    "statement may read '%s' only at that same '%s'",
                                    c->kernel->index_names[l->index], element->name,
                                    c->kernel->index_names[l->index]);
            }
        }
    }
    return true;
}

unsigned check_earlier_read(checker *c, const scope *s, const syntax *element,
                            const expr *const *subscripts) {
    const statement *writing = c->current;
    const array *x = &c->kernel->arrays[writing->array];
    if (s->in_transform) {
        diag_fail_at(c->diag, element->at, "a transform cannot read a recurrence's own steps");
    } else if (is_own_point(c, element, subscripts) && x->role == ROLE_OUTPUT) {
        c->scans_itself |= x->is_complex;
        return 0;
    }
    if (failed(c) || !require_earlier(c, s, element, subscripts[writing->ordered]) ||
        !keeps_to_outer_point(c, element, subscripts)) {
        return 0;
    }
    const unsigned outside = check_read(c, s, element, writing->array, subscripts);
    if (outside >> writing->ordered & 1U && x->boundary != BOUNDARY_NONE &&
        x->boundary != BOUNDARY_PAD) {
        diag_fail_at(c->diag, element->args[writing->ordered]->at,
                     "the boundary word of '%s' would lead this read to a step that has not run: "
                     "use pad(0), or guard the read with where(...)",
                     x->name);
    }
    return outside;
}

/* Lowers the value in a copy of the checker, whose faults and warnings the real pass repeats. */
static operand try_value(const checker *c, const scope *s, const syntax *value) {
    checker trial = *c;
    kernel copy = *c->kernel;
    diag ignored = diag_new(c->arena);
    copy.index_names = NULL;
    copy.index_count = copy.requirement_count = 0;
    copy.requirements = NULL;
    for (int i = 0; i < c->kernel->index_count; i++) {
        ARENA_PUSH(c->arena, copy.index_names, copy.index_count, c->kernel->index_names[i]);
    }
    trial.kernel = &copy;
    trial.diag = &ignored;
    return lower_any(&trial, s, value);
}

void infer_recurrent_type(checker *c, const scope *s, const syntax *value) {
    array *x = &c->kernel->arrays[c->current->array];
    c->is_untyped = true;
    for (int trial = 0; trial < MAX_TYPE_TRIALS; trial++) {
        const operand result = try_value(c, s, value);
        const value_type type =
            settle(c, result.imag ? complex_part(c, result, false) : result)->type;
        const bool is_complex = result.imag && x->rank < MAX_RANK;
        if (!c->is_untyped && type == x->type && is_complex == x->is_complex) {
            return;
        }
        x->type = type;
        x->is_complex = is_complex;
        c->is_untyped = false;
    }
}

void finish_recurrence(statement *s) {
    if (!(statement_coupled_dimensions(s) >> s->ordered & 1U)) {
        s->direction = DIRECTION_NONE;
        s->ordered = 0;
    }
}
