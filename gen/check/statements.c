/* Checks each statement, and makes arrays of the temporaries. */
#include "gen/check/complex.h"

enum { MAX_FORMULA_WEIGHT = 64, MAX_TOTAL_WEIGHT = 4 * MAX_WEIGHT };

/* The array on the left, new if it is a temporary, or -1. */
static int find_target(checker *c, const syntax *target) {
    kernel *k = c->kernel;
    int number = find_array(c, target->name);
    array *x = &k->arrays[number >= 0 ? number : k->array_count];
    if (find_size(c, target->name) >= 0) {
        diag_fail_at(c->diag, target->at, "'%s' is a size, and cannot be assigned", target->name);
    } else if (target->arg_count > MAX_RANK) {
        diag_fail_at(c->diag, target->at, "an array may have at most %d subscripts", MAX_RANK);
    } else if (number < 0) {
        *x = (array){.name = target->name,
                     .role = ROLE_TEMPORARY,
                     .rank = target->arg_count,
                     .at = target->at};
        return k->array_count++;
    } else if (x->role == ROLE_INPUT) {
        diag_fail_at(c->diag, target->at,
                     "'%s' is an input: to update it in place, list it under 'outputs' instead",
                     x->name);
    } else if (c->notes[number].definition) {
        diag_fail_at(c->diag, target->at,
                     "'%s' is already defined on line %d: use a new name, or join the cases with "
                     "where(...)",
                     x->name, c->notes[number].definition->at.line);
    } else if (x->rank != target->arg_count) {
        diag_fail_at(c->diag, target->at, "'%s' takes %d subscript%s, not %d", x->name, x->rank,
                     x->rank == 1 ? "" : "s", target->arg_count);
    }
    return failed(c) ? -1 : number;
}

/* The subscripts on the left, each with the range that the end of the statement gives it. */
static bool left_indices(checker *c, const assignment *written, clause *indices) {
    const syntax *target = written->target;
    const char *names[MAX_RANK] = {0};
    for (int d = 0; d < target->arg_count; d++) {
        if (target->args[d]->kind != SYNTAX_NAME) {
            return diag_fail_at(c->diag, target->args[d]->at,
                                "a subscript on the left must be a plain index: to write a part, "
                                "end the statement with 'for i in start..end'");
        }
        names[d] = target->args[d]->name;
        indices[d] = (clause){.index = names[d], .at = target->args[d]->at};
    }
    for (int i = 0; i < written->clause_count; i++) {
        const clause *given = &written->clauses[i];
        int d = name_position(given->index, names, target->arg_count);
        if (d < 0) {
            return diag_fail_at(c->diag, given->at,
                                "'%s' does not stand on the left (to add over it, write sum(... "
                                "for %s))%s",
                                given->index, given->index,
                                suggestion(c->arena, given->index, names, target->arg_count));
        }
        if (indices[d].start) {
            return diag_fail_at(c->diag, given->at, "'%s' already has a range", given->index);
        }
        indices[d] = *given;
    }
    return true;
}

static void size_temporary(checker *c, const statement *s) {
    arena *a = c->arena;
    array *x = &c->kernel->arrays[s->array];
    const array_notes *notes = &c->notes[s->array];
    const expr *zero = expr_i64(a, 0);
    for (int d = 0; d < x->rank; d++) {
        const expr *length = expr_binary(a, OP_SUB, notes->box[d].end, notes->box[d].start);
        bool sound = prove(c->known, expr_binary(a, OP_GE, length, zero));
        x->extents[d] = sound ? length : expr_binary(a, OP_MAX, length, zero);
    }
    array_set_dense_strides(a, x);
}

static void finish_temporary(checker *c, const statement *s) {
    array *x = &c->kernel->arrays[s->array];
    array_notes *notes = &c->notes[s->array];
    x->type = s->value->type;
    x->alignment = type_table[x->type].bytes;
    require_layout(c, x);
    notes->origin = origin_of(c, s->value);
    const expr *formula = notes->origin == 0 ? see_through(c, s->value) : NULL;
    if (formula && formula->weight <= MAX_FORMULA_WEIGHT &&
        (x->rank > 0 || is_size_expression(formula))) {
        notes->formula = formula;
    } else if (x->rank == 0 && notes->origin == 0) {
        notes->origin = FROM_COMPUTED;
    }
}

/* A cumsum, transform or complex product in place needs old values that its statement overwrites.
 * So the statement writes a temporary instead, and a second one, which is the result, copies that
 * out. */
static statement *write_through_temporary(checker *c, statement *s) {
    arena *a = c->arena;
    kernel *k = c->kernel;
    statement *copy = &k->statements[++k->statement_count];
    *copy = *s;
    s->array = k->array_count++;
    array *x = &k->arrays[s->array];
    *x = k->arrays[copy->array];
    x->name = arena_format(a, "%s.new", x->name);
    x->role = ROLE_TEMPORARY;
    x->boundary = BOUNDARY_NONE;
    x->pad = NULL;
    x->alignment = type_table[x->type].bytes;
    array_set_dense_strides(a, x);
    require_layout(c, x);

    int count = k->index_count;
    const expr **fresh = ARENA_NEW(a, const expr *, count);
    for (int i = 0; i < s->loop_count; i++) {
        const loop *l = &s->loops[i];
        fresh[l->index] = expr_index(a, k->index_count);
        copy->loops[i] = (loop){k->index_count, expr_substitute(a, l->start, fresh, count),
                                expr_substitute(a, l->end, fresh, count)};
        ARENA_PUSH(a, k->index_names, k->index_count, k->index_names[l->index]);
    }
    const expr *subscripts[MAX_RANK];
    for (int d = 0; d < s->loop_count; d++) {
        subscripts[d] = fresh[s->subscripts[d]];
        copy->subscripts[d] = subscripts[d]->id;
    }
    copy->value = expr_load(a, x->type, s->array, subscripts, s->loop_count, 0);
    return copy;
}

typedef struct {
    const statement *recurrence;
    int copy; /* the array of old values */
} redirection;

static const expr *read_old_copy(arena *a, const expr *e, void *context) {
    const redirection *r = context;
    bool is_own_point = e->op == OP_LOAD && e->id == r->recurrence->array;
    for (int d = 0; is_own_point && d < e->arg_count - 1; d++) {
        is_own_point = expr_equal(e->args[d], expr_index(a, r->recurrence->subscripts[d]));
    }
    return is_own_point ? expr_load(a, e->type, r->copy, e->args, e->arg_count, 0) : e;
}

/* A complex recurrence in place writes one part before it computes the other, and must store its
 * steps where it reads them. So here the copy comes first, and holds the old values. */
static statement *read_through_temporary(checker *c, statement *s) {
    statement recurrence = *s;
    statement *second = write_through_temporary(c, s);
    redirection r = {&recurrence, s->array};
    const expr *load = second->value;
    *s = *second;
    s->array = r.copy;
    s->value = expr_load(c->arena, load->type, recurrence.array, load->args, load->arg_count, 0);
    finish_recurrence(s);
    *second = recurrence;
    second->value = expr_rewrite(c->arena, recurrence.value, read_old_copy, &r);
    return second;
}

static void store_value(checker *c, statement *s, const scope *inner, const syntax *written) {
    const array *x = &c->kernel->arrays[s->array];
    const operand value = lower_any(c, inner, written);
    if (x->is_complex || (value.imag && x->role == ROLE_TEMPORARY)) {
        complex_store(c, s, value);
        return;
    }
    if (value.imag) {
        diag_fail_at(c->diag, s->at,
                     "'%s' is %s, and this value is complex: declare it c64 or c128, or store "
                     "real(z), imag(z) or abs(z)",
                     x->name, type_table[x->type].name);
    }
    s->value = x->role == ROLE_OUTPUT ? store_as(c, value, x->type) : settle(c, value);
}

static bool check_statement(checker *c, const assignment *written) {
    statement *s = &c->kernel->statements[c->kernel->statement_count];
    *s = (statement){.array = find_target(c, written->target),
                     .loop_count = written->target->arg_count,
                     .at = written->target->at};
    c->current = s;
    c->scans_itself = false;
    clause indices[MAX_RANK];
    scope inner = {.running = c->known, .chosen = c->known, .in_formula = true};
    binder b = {indices, s->loop_count, written->value, .target = s->array};
    for (int d = 0; d < MAX_RANK; d++) {
        s->subscripts[d] = d < s->loop_count ? -1 : 0;
    }
    if (s->array < 0 || !left_indices(c, written, indices)) {
        return false;
    }
    const int ordered = find_ordered_index(c, indices, b.count);
    b.first = ordered < 0 ? 0 : ordered;
    if (failed(c) || !bind_indices(c, &b, &inner, s->loops, s->subscripts)) {
        return false;
    }
    if (ordered >= 0) {
        s->direction = indices[ordered].direction;
        s->ordered = ordered;
        c->notes[s->array].definition = s;
        c->notes[s->array].origin |= FROM_COMPUTED;
    }
    const array *x = &c->kernel->arrays[s->array];
    if (x->role == ROLE_OUTPUT) {
        check_write(c, &inner, written->target, s);
        store_value(c, s, &inner, written->value);
        c->notes[s->array].origin |= FROM_COMPUTED;
        if (c->scans_itself && !failed(c)) {
            s = (ordered >= 0 ? read_through_temporary : write_through_temporary)(c, s);
        }
    } else {
        size_temporary(c, s);
        if (ordered >= 0) {
            infer_recurrent_type(c, &inner, written->value);
        }
        store_value(c, s, &inner, written->value);
        finish_temporary(c, s);
    }
    finish_recurrence(s);
    c->notes[s->array].definition = s;
    c->kernel->statement_count++;
    return !failed(c);
}

static bool fail_undefined(checker *c, const array *output) {
    const kernel *k = c->kernel;
    for (int i = c->draft->array_count; i < k->array_count; i++) {
        if (nearest_name(k->arrays[i].name, &output->name, 1)) {
            return diag_fail_at(c->diag, k->arrays[i].at,
                                "'%s' is no output, and nothing defines the output '%s'; did you "
                                "mean '%s'?",
                                k->arrays[i].name, output->name, output->name);
        }
    }
    return diag_fail_at(c->diag, output->at, "no statement defines the output '%s'", output->name);
}

bool check_statements(checker *c) {
    const kernel *k = c->kernel;
    int64_t weight = 0;
    for (int i = 0; i < c->draft->statements.count; i++) {
        const statement *s = &k->statements[k->statement_count];
        if (!check_statement(c, &c->draft->statements.items[i])) {
            return false;
        }
        weight += s->value->weight;
        if (weight > MAX_TOTAL_WEIGHT) {
            return diag_fail_at(c->diag, s->at,
                                "written out, a spec's formulas may have at most %d operations",
                                MAX_TOTAL_WEIGHT);
        }
    }
    for (int i = 0; i < c->draft->array_count; i++) {
        if (k->arrays[i].role == ROLE_OUTPUT && !c->notes[i].definition) {
            return fail_undefined(c, &k->arrays[i]);
        }
    }
    return true;
}
