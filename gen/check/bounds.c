/* Decides, for each subscript, between a proof, a requirement, a guard and the caller's promise. */
#include "gen/check/checker.h"

#include <string.h>

enum { TINY_SIZE = 2 };

/* One subscript of one access. */
typedef struct {
    checker *checker;
    const scope *scope;
    const syntax *element;
    const array *array;
    int dimension;
    bool writes;
    const expr *subscript;
    span allowed;
} access;

typedef struct {
    const statement *statement;
    const expr *const *subscripts;
} placement;

static const expr *place_index(arena *a, const expr *e, void *context) {
    (void)a;
    const placement *p = context;
    for (int d = 0; e->op == OP_INDEX && d < p->statement->loop_count; d++) {
        if (e->id == p->statement->subscripts[d]) {
            return p->subscripts[d];
        }
    }
    return e;
}

/* `e`, which is over a statement's indices, at one of the elements that the statement writes. */
static const expr *at_subscripts(arena *a, const statement *s, const expr *e,
                                 const expr *const *subscripts) {
    return expr_rewrite(a, e, place_index, &(placement){s, subscripts});
}

static const expr *inline_formula(arena *a, const expr *e, void *context) {
    const checker *c = context;
    const array_notes *notes = e->op == OP_LOAD && !e->outside ? &c->notes[e->id] : NULL;
    if (!notes || !notes->formula) {
        return e;
    }
    const expr *value = at_subscripts(a, notes->definition, notes->formula, e->args);
    return value->weight <= MAX_SIZE_WEIGHT ? value : e;
}

const expr *see_through(checker *c, const expr *e) {
    return expr_uses(e, OP_LOAD, -1) ? expr_rewrite(c->arena, e, inline_formula, c) : e;
}

typedef struct {
    const checker *checker;
    unsigned origin;
} tracing;

static bool note_origin(const expr *e, void *context) {
    tracing *t = context;
    if (type_table[e->type].is_float || e->op == OP_REDUCE || op_table[e->op].draws) {
        t->origin |= FROM_COMPUTED;
    }
    if (e->op == OP_LOAD) {
        t->origin |= t->checker->notes[e->id].origin;
    }
    return e->op != OP_LOAD || t->checker->kernel->arrays[e->id].role == ROLE_TEMPORARY;
}

unsigned origin_of(const checker *c, const expr *e) {
    tracing t = {c, 0};
    expr_walk(e, note_origin, &t);
    return t.origin;
}

static const expr *leaves(const access *x, bool above) {
    return expr_binary(x->checker->arena, above ? OP_GE : OP_LT, x->subscript,
                       above ? x->allowed.end : x->allowed.start);
}

/* The common case, an index over its own range, needs no solver. */
static bool is_claimed(const access *x, bool above) {
    const expr *limit = above ? x->allowed.end : x->allowed.start;
    for (const claim *known = x->scope->running; known; known = known->next) {
        const expr *test = known->test;
        if (test->op == (above ? OP_LT : OP_GE) && expr_equal(test->args[0], x->subscript) &&
            expr_equal(test->args[1], limit)) {
            return true;
        }
    }
    return false;
}

static bool never_leaves(const access *x) {
    for (int above = 0; above < 2; above++) {
        if (!is_claimed(x, above)) {
            reach r = prove_reach(x->checker->arena, x->scope->running, leaves(x, above));
            if (!expr_is_integer(r.never, 1)) {
                return false;
            }
        }
    }
    return true;
}

static const char *spelling(const access *x) {
    text out = text_new(x->checker->arena);
    const char *written = x->element->spelling.data;
    for (size_t i = 0; i < x->element->spelling.size; i++) {
        bool blank = strchr(" \t\n", written[i]) != NULL;
        if (!blank || out.data[out.size - 1] != ' ') {
            text_add_bytes(&out, blank ? " " : written + i, 1);
        }
    }
    return out.data;
}

static position place(const access *x) {
    const syntax *first = x->array->rank > 1 ? x->element->args[x->dimension] : x->element;
    while (first->kind == SYNTAX_OPERATOR && first->arg_count == 2) {
        first = first->args[0];
    }
    return first->at;
}

static const char *cure(const access *x) {
    if (x->writes) {
        return "narrow the range";
    }
    if (x->array->role == ROLE_TEMPORARY) {
        return "widen the temporary's range, narrow this one, or guard the read with where(...)";
    }
    return "narrow the range, guard the read with where(...), or give the array pad(0), clamp, "
           "wrap or mirror";
}

/* The claims, and that every size is more than tiny. */
static const claim *of_usual_calls(checker *c, const claim *others) {
    for (int i = 0; i < c->kernel->size_count; i++) {
        const expr *usual =
            expr_binary(c->arena, OP_GT, expr_size(c->arena, i), expr_i64(c->arena, TINY_SIZE));
        others = claim_add(c->arena, others, usual);
    }
    return others;
}

/* One that only calls with nothing to do could meet is an error. */
static void require_for(const access *x, const expr *holds, const char *message) {
    checker *c = x->checker;
    if (expr_is_integer(holds, 1)) {
        return;
    }
    const expr *idle = prove_reach(c->arena, x->scope->chosen, NULL).never;
    if (expr_is_integer(idle, 1)) {
        return;
    }
    const claim *accepted = claim_add(c->arena, c->known, holds);
    if (prove(accepted, idle)) {
        diag_fail_at(c->diag, place(x), "%s: %s", message, cure(x));
        return;
    }
    if (prove(of_usual_calls(c, accepted), idle)) {
        text test = text_new(c->arena);
        expr_print(c->kernel, holds, &test);
        diag_warn_at(c->diag, place(x), "%s unless %s, so all but tiny calls are refused: %s",
                     message, test.data, cure(x));
    }
    require(c, (requirement){holds, REFUSE_RANGE, message, place(x)});
}

/* False if data decides whether the read happens, and the array has no boundary word to insist. */
static bool require_elements(const access *x) {
    checker *c = x->checker;
    const expr *empty =
        expr_binary(c->arena, OP_LE, x->array->extents[x->dimension], expr_i64(c->arena, 0));
    reach r = prove_reach(c->arena, claim_add(c->arena, x->scope->running, empty), NULL);
    bool decidable = origin_of(c, r.never) == 0;
    if (!(r.exact && decidable) && x->array->boundary == BOUNDARY_NONE) {
        return false;
    }
    const expr *holds = decidable ? r.never : expr_unary(c->arena, OP_NOT, empty);
    const char *message =
        arena_format(c->arena, "%s reads %s, which is empty", spelling(x), x->array->name);
    require(c, (requirement){holds, REFUSE_RANGE, message, place(x)});
    return true;
}

static void require_inside(const access *x, bool above, reach r) {
    arena *a = x->checker->arena;
    static const char *const verbs[2][2] = {{"may read", "reads"}, {"may write", "writes"}};
    const char *verb = verbs[x->writes][r.exact];
    require_for(x, r.never,
                arena_format(a, "%s %s %s of %s", spelling(x), verb,
                             above ? "past the end" : "before the start", x->array->name));
}

/* What cannot be bounded is guarded if it is a read; true if so. */
static bool give_up(const access *x, unsigned origin) {
    checker *c = x->checker;
    if (x->writes) {
        return diag_fail_at(c->diag, place(x),
                            "cannot tell whether %s stays inside %s: make its range of sizes and "
                            "integer inputs",
                            spelling(x), x->array->name);
    }
    if (!(origin & FROM_DATA)) {
        diag_warn_at(c->diag, place(x),
                     "cannot tell whether %s stays inside %s, so each read is checked, and gives 0 "
                     "outside: clip the subscript, or give the array pad(0), clamp, wrap or mirror",
                     spelling(x), x->array->name);
    }
    return true;
}

/* A subscript that data or floats decide. True if it needs a guard. */
static bool check_indirect(const access *x, unsigned origin) {
    arena *a = x->checker->arena;
    const expr *has_elements = expr_binary(a, OP_LT, x->allowed.start, x->allowed.end);
    const expr *outside = expr_binary(a, OP_OR, leaves(x, false), leaves(x, true));
    if (origin == FROM_DATA ||
        prove(claim_add(a, x->scope->running, has_elements), expr_unary(a, OP_NOT, outside))) {
        return !require_elements(x) && origin != FROM_DATA;
    }
    return give_up(x, origin);
}

/* With no boundary word, outside any branch. True if it needs a guard. */
static bool check_plain(const access *x) {
    checker *c = x->checker;
    unsigned origin = origin_of(c, x->subscript);
    if (origin != 0) {
        return check_indirect(x, origin);
    }
    for (int above = 0; above < 2; above++) {
        if (is_claimed(x, above)) {
            continue;
        }
        reach r = prove_reach(c->arena, x->scope->running, leaves(x, above));
        origin = origin_of(c, r.unbounded ? r.obstacle : r.never);
        if (origin == FROM_DATA) {
            continue;
        }
        if (r.unbounded || origin != 0 ||
            (!r.exact && reach_is_loose(x->scope->running, leaves(x, above), r.never))) {
            return give_up(x, origin);
        }
        require_inside(x, above, r);
    }
    return false;
}

static void check_chosen_side(const access *x) {
    checker *c = x->checker;
    for (int above = 0; above < 2; above++) {
        reach r = prove_reach(c->arena, x->scope->chosen, leaves(x, above));
        if (r.exact && origin_of(c, r.never) == 0) {
            require_inside(x, above, r);
        }
    }
}

static bool needs_guard(const access *x) {
    boundary word = x->array->boundary;
    if (word == BOUNDARY_NONE && !x->scope->in_branch) {
        return check_plain(x);
    }
    if (never_leaves(x)) {
        return false;
    }
    if (word == BOUNDARY_NONE) {
        check_chosen_side(x);
    } else if (word != BOUNDARY_PAD) {
        require_elements(x);
    }
    return true;
}

/* A temporary has values only where its statement ran, which may be less than its extents. */
static span defined_span(checker *c, const statement *definition, int dimension,
                         const expr *const *subscripts, unsigned *ragged) {
    const loop *l = statement_loop(definition, dimension);
    if (loop_uses(l, OP_INDEX, -1)) {
        *ragged |= 1U << dimension;
    }
    return (span){see_through(c, at_subscripts(c->arena, definition, l->start, subscripts)),
                  see_through(c, at_subscripts(c->arena, definition, l->end, subscripts))};
}

unsigned check_read(checker *c, const scope *s, const syntax *element, int array_number,
                    const expr *const *subscripts) {
    const array *x = &c->kernel->arrays[array_number];
    const array_notes *notes = &c->notes[array_number];
    unsigned outside = 0;
    unsigned ragged = 0;
    for (int d = 0; d < x->rank && !failed(c); d++) {
        span allowed = notes->box[d];
        if (x->role == ROLE_TEMPORARY) {
            allowed = defined_span(c, notes->definition, d, subscripts, &ragged);
        }
        access one = {c, s, element, x, d, false, see_through(c, subscripts[d]), allowed};
        if (needs_guard(&one)) {
            outside |= 1U << d;
        } else {
            require_no_wrap(c, s, one.subscript, false, place(&one));
        }
    }
    /* A ragged range keeps within its extent only while the other subscripts keep within theirs. */
    return outside ? outside | ragged : 0;
}

void check_write(checker *c, const scope *s, const syntax *element, const statement *writing) {
    const array *x = &c->kernel->arrays[writing->array];
    for (int d = 0; d < x->rank && !failed(c); d++) {
        const expr *index = expr_index(c->arena, writing->subscripts[d]);
        check_plain(&(access){c, s, element, x, d, true, index, c->notes[writing->array].box[d]});
    }
}
