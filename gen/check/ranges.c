/* Finds the range of each index, and turns indices into loops. */
#include "gen/check/complex.h"

#include <string.h>

/* A place that may give an index its range. The kinds are in order of precedence. */
typedef struct {
    enum { FROM_CLAUSE, FROM_TRANSFORM, FROM_EXTENT, FROM_LOOSE_EXTENT } kind;
    const clause *given;
    int array, dimension;
    position at;
} offer;

typedef struct {
    checker *checker;
    const char *index;
    offer *offers;
    int count;
    const syntax *suspect; /* an element of an array that is unknown or has another rank */
} search;

typedef struct {
    checker *checker;
    const binder *binder;
    scope *scope;
    loop *loops;
    int *numbers;
    int loop_count;
    enum { UNBOUND, BINDING, BOUND } states[MAX_NESTED_INDICES];
} nest;

static bool keeps_index(const syntax *e) {
    return e->kind == SYNTAX_REDUCTION &&
           (strcmp(e->name, reduction_names[REDUCE_CUMSUM]) == 0 || is_transform_name(e->name));
}

static bool is_name(const syntax *e, const char *name) {
    return e->kind == SYNTAX_NAME && strcmp(e->name, name) == 0;
}

static const clause *clause_for(const syntax *e, const char *index) {
    for (int i = 0; i < e->clause_count; i++) {
        if (strcmp(e->clauses[i].index, index) == 0) {
            return &e->clauses[i];
        }
    }
    return NULL;
}

static bool mentions(const syntax *e, const char *index) {
    bool found = is_name(e, index);
    for (int i = 0; !found && i < e->clause_count; i++) {
        const clause *inner = &e->clauses[i];
        found = inner->start && (mentions(inner->start, index) || mentions(inner->end, index));
    }
    bool hidden = clause_for(e, index) && !keeps_index(e);
    for (int i = 0; !found && !hidden && i < e->arg_count; i++) {
        found = mentions(e->args[i], index);
    }
    return found;
}

static void offer_extents(search *w, const syntax *element, bool in_branch) {
    checker *c = w->checker;
    int number = find_array(c, element->name);
    const array *x = number >= 0 ? &c->kernel->arrays[number] : NULL;
    if (!x || x->rank != element->arg_count ||
        (number == c->current->array && x->role == ROLE_TEMPORARY)) {
        w->suspect = w->suspect ? w->suspect : element;
        return;
    }
    for (int d = 0; d < x->rank; d++) {
        if (is_name(element->args[d], w->index)) {
            bool loose = in_branch || x->boundary != BOUNDARY_NONE;
            offer o = {loose ? FROM_LOOSE_EXTENT : FROM_EXTENT, NULL, number, d,
                       element->args[d]->at};
            ARENA_PUSH(c->arena, w->offers, w->count, o);
        }
    }
}

static void offer_clause(search *w, const clause *given) {
    if (given->start) {
        ARENA_PUSH(w->checker->arena, w->offers, w->count,
                   (offer){.given = given, .at = given->at});
    }
}

static void collect_offers(search *w, const syntax *e, bool in_branch) {
    const clause *same = clause_for(e, w->index);
    if (same && !keeps_index(e)) {
        return;
    }
    if (same && same->start && is_transform_name(e->name)) {
        ARENA_PUSH(w->checker->arena, w->offers, w->count,
                   (offer){.kind = FROM_TRANSFORM, .given = same, .at = same->at});
        return;
    }
    if (same) {
        offer_clause(w, same);
    }
    if (e->kind == SYNTAX_ELEMENT) {
        offer_extents(w, e, in_branch);
    }
    bool is_where = e->kind == SYNTAX_CALL && strcmp(e->name, op_table[OP_WHERE].name) == 0;
    for (int i = 0; i < e->arg_count; i++) {
        collect_offers(w, e->args[i], in_branch || (is_where && i > 0));
    }
    for (int i = 0; i < e->clause_count; i++) {
        if (e->clauses[i].start) {
            collect_offers(w, e->clauses[i].start, in_branch);
            collect_offers(w, e->clauses[i].end, in_branch);
        }
    }
}

static search find_offers(const nest *n, const clause *index) {
    search w = {.checker = n->checker, .index = index->index};
    offer_clause(&w, index);
    collect_offers(&w, n->binder->body, false);
    for (int i = 0; i < n->binder->count; i++) {
        const clause *other = &n->binder->indices[i];
        if (other != index && other->start) {
            collect_offers(&w, other->start, false);
            collect_offers(&w, other->end, false);
        }
    }
    return w;
}

static span span_of(const nest *n, const offer *o) {
    if (!o->given) {
        return n->checker->notes[o->array].box[o->dimension];
    }
    const expr *start = lower_address(n->checker, n->scope, o->given->start, "a range's start");
    return (span){start, lower_address(n->checker, n->scope, o->given->end, "a range's end")};
}

static bool same_value(checker *c, const expr *x, const expr *y) {
    return expr_equal(x, y) || prove(c->known, expr_binary(c->arena, OP_EQ, x, y));
}

static const char *describe(checker *c, const offer *o, span range) {
    text out = text_new(c->arena);
    expr_print(c->kernel, range.start, &out);
    text_add(&out, "..");
    expr_print(c->kernel, range.end, &out);
    if (!o->given) {
        text_format(&out, " from %s", c->kernel->arrays[o->array].name);
    }
    return out.data;
}

/* The range that all offers of one kind agree on. Its start is NULL if there is none. */
static span agreed_span(const nest *n, const search *w, unsigned kind) {
    checker *c = n->checker;
    const offer *first = NULL;
    span range = {0};
    for (int i = 0; i < w->count && !failed(c); i++) {
        const offer *o = &w->offers[i];
        if (o->kind != kind) {
            continue;
        }
        span other = span_of(n, o);
        if (!first) {
            first = o;
            range = other;
        } else if (!same_value(c, range.start, other.start) ||
                   !same_value(c, range.end, other.end)) {
            diag_fail_at(c->diag, o->at,
                         "the index '%s' has two ranges, %s and %s: make them agree, or say which "
                         "with 'for %s in start..end'",
                         w->index, describe(c, first, range), describe(c, o, other), w->index);
        }
    }
    return range;
}

/* Where no array's extent settles it, a transform has as many terms as results. An array that may
 * be read outside leaves it open whether zeros are to be added or results dropped. */
static span span_of_terms(const nest *n, const search *w, span loose) {
    checker *c = n->checker;
    const binding *kept = n->binder->kept;
    if (loose.start &&
        !(same_value(c, loose.start, kept->start) && same_value(c, loose.end, kept->end))) {
        diag_fail_at(c->diag, n->binder->indices->at,
                     "the length of this transform is unclear: say it with 'for %s in 0..length'",
                     w->index);
    }
    return (span){kept->start, kept->end};
}

static span span_from_extents(const nest *n, const search *w) {
    span range = {0};
    for (unsigned kind = FROM_TRANSFORM; !range.start && kind < FROM_LOOSE_EXTENT; kind++) {
        range = agreed_span(n, w, kind);
    }
    if (range.start) {
        return range;
    }
    range = agreed_span(n, w, FROM_LOOSE_EXTENT);
    return n->binder->kept ? span_of_terms(n, w, range) : range;
}

static void fail_without_range(const nest *n, const search *w, position at) {
    if (w->suspect) {
        lower(n->checker, n->scope, w->suspect);
    }
    bool used = mentions(n->binder->body, w->index);
    diag_fail_at(n->checker->diag, at, "the index '%s' has no range, as %s: add 'for %s in 0..N'",
                 w->index, used ? "it never stands alone as a subscript" : "nothing uses it",
                 w->index);
}

/* Binds a name to a fresh index. `b` comes with its name, start and shift. */
static loop bind_index(checker *c, scope *s, binding b, const expr *end) {
    arena *a = c->arena;
    loop l = {c->kernel->index_count, expr_binary(a, OP_SUB, b.start, b.shift),
              expr_binary(a, OP_SUB, end, b.shift)};
    ARENA_PUSH(a, c->kernel->index_names, c->kernel->index_count, b.name);
    b.value = expr_binary(a, OP_ADD, expr_index(a, l.index), b.shift);
    b.kept = b.kept ? b.kept : b.value;
    b.index = l.index;
    b.end = end;
    b.outer = s->indices;
    s->indices = arena_copy(a, &b, sizeof b);
    loop plain = {l.index, see_through(c, l.start), see_through(c, l.end)};
    s->running = claim_loop(a, s->running, &plain);
    s->chosen = claim_loop(a, s->chosen, &plain);
    s->depth++;
    return l;
}

bool bind_running_index(checker *c, scope *s, const clause *written, loop *result) {
    const binding *kept = find_index(s, written->index);
    if (!kept) {
        return diag_fail_at(c->diag, written->at,
                            "'cumsum' keeps its index, so '%s' must stand on the left too",
                            written->index);
    }
    const expr *end = expr_binary(c->arena, OP_ADD, kept->value, expr_i64(c->arena, 1));
    *result = bind_index(c, s, *kept, end);
    return true;
}

/* A size expression that bounds `e` over the loops so far, or NULL. */
static const expr *extreme(const nest *n, const expr *e, bool upper) {
    checker *c = n->checker;
    bool one_side_bounds = e->op == (upper ? OP_MIN : OP_MAX);
    const expr *limit = is_size_expression(e)
                            ? e
                            : prove_extreme(c->arena, n->scope->running, n->loops, n->loop_count,
                                            see_through(c, e), upper);
    if (limit && origin_of(c, limit) == 0) {
        return limit;
    }
    if (!one_side_bounds) {
        return NULL;
    }
    limit = extreme(n, e->args[0], upper);
    return limit ? limit : extreme(n, e->args[1], upper);
}

/* Where integer arrays decide a temporary's range, the caller's promise to stay within the arrays
 * that its index runs through bounds it. */
static span temporary_box(const nest *n, const search *w, span range, position at) {
    span box = {extreme(n, range.start, false), extreme(n, range.end, true)};
    if (box.start && box.end) {
        return box;
    }
    span bound = agreed_span(n, w, FROM_EXTENT);
    unsigned origin = origin_of(n->checker, range.start) | origin_of(n->checker, range.end);
    if (!bound.start || origin != FROM_DATA) {
        diag_fail_at(n->checker->diag, at,
                     "the sizes do not bound the range of '%s', so the temporary has no extent: "
                     "end it at min(..., N) for a size N",
                     w->index);
        return range;
    }
    return (span){box.start ? box.start : bound.start, box.end ? box.end : bound.end};
}

static bool bind_one(nest *n, int which);

static bool bind_dependencies(nest *n, int which, const search *w) {
    for (int i = 0; i < w->count; i++) {
        const clause *given = w->offers[i].given;
        for (int other = 0; given && other < n->binder->count; other++) {
            const char *name = n->binder->indices[other].index;
            if (other != which && (mentions(given->start, name) || mentions(given->end, name)) &&
                !bind_one(n, other)) {
                return false;
            }
        }
    }
    return true;
}

static bool bind_one(nest *n, int which) {
    checker *c = n->checker;
    const clause *index = &n->binder->indices[which];
    if (n->states[which] != UNBOUND) {
        return n->states[which] == BOUND ||
               diag_fail_at(c->diag, index->at, "the range of '%s' depends on itself",
                            index->index);
    }
    n->states[which] = BINDING;
    search w = find_offers(n, index);
    if (!bind_dependencies(n, which, &w)) {
        return false;
    }
    int target = n->binder->target;
    span range = agreed_span(n, &w, FROM_CLAUSE);
    if (!range.start && target >= 0 && c->kernel->arrays[target].role == ROLE_OUTPUT) {
        range = c->notes[target].box[which];
    }
    range = range.start ? range : span_from_extents(n, &w);
    if (!range.start || !range.end) {
        fail_without_range(n, &w, index->at);
        return false;
    }
    require_no_wrap(c, n->scope, see_through(c, range.start), true, index->at);
    require_no_wrap(c, n->scope, see_through(c, range.end), true, index->at);
    const expr *shift = expr_i64(c->arena, 0);
    if (!failed(c) && target >= 0 && c->kernel->arrays[target].role == ROLE_TEMPORARY) {
        c->notes[target].box[which] = temporary_box(n, &w, range, index->at);
        shift = c->notes[target].box[which].start;
    }
    binding fresh = {.name = index->index, .start = range.start, .shift = shift};
    n->loops[n->loop_count] = bind_index(c, n->scope, fresh, range.end);
    n->numbers[which] = n->loops[n->loop_count++].index;
    n->states[which] = BOUND;
    return !failed(c);
}

static bool check_index_name(checker *c, const binder *b, int which) {
    const clause *index = &b->indices[which];
    for (int i = 0; i < which; i++) {
        if (strcmp(b->indices[i].index, index->index) == 0) {
            return diag_fail_at(c->diag, index->at, "the index '%s' stands here twice",
                                index->index);
        }
    }
    int number = find_array(c, index->index);
    bool is_scalar = b->target >= 0 && number >= 0 && c->kernel->arrays[number].rank == 0;
    if (!is_scalar && find_size(c, index->index) < 0) {
        return true;
    }
    return diag_fail_at(c->diag, index->at,
                        "'%s' is a %s, and an index needs a name of its own, as in 'for i in "
                        "%s..%s%s'",
                        index->index, is_scalar ? "scalar" : "size", is_scalar ? index->index : "0",
                        index->index, is_scalar ? " + 1" : "");
}

bool bind_indices(checker *c, const binder *b, scope *s, loop *loops, int *numbers) {
    nest n = {.checker = c, .binder = b, .scope = s, .loops = loops, .numbers = numbers};
    bool ok = true;
    for (int i = 0; ok && i < b->count; i++) {
        ok = check_index_name(c, b, i);
    }
    for (int i = 0; ok && i < b->count; i++) {
        ok = bind_one(&n, b->first) && bind_one(&n, i);
    }
    return ok;
}
