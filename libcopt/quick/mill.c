#include "libcopt/quick/mill.h"

#include "base/clock.h"
#include "gen/plan/device.h"
#include "gen/spec/spec.h"
#include "tuner/verify/files.h"
#include "tuner/verify/shapes.h"

#include <string.h>

/* Values for every free size. The first is more than a step of the widest vectors, and no multiple
 * of the narrowest. At the second, a formula that is never finite may be so. The third is enough
 * for the shared code to use several threads. */
enum { CHECKED_ROWS = 67, FEW_ROWS = 5, MANY_ROWS = 8219 };
static const double MOST_CHECKED_BYTES = 4e6;

/* Only work with a deadline can be cancelled. */
static const double LONGEST_WAIT = 3600;

/* An order whose groups all have a fragment. */
typedef struct {
    order *order;
    const kernel *kernel;
    const plan *plan;
    shape checked;
    const char **fragments;
} draft_kernel;

typedef struct {
    mill *mill;
    const mill_settings *settings;
    arena *arena, *notes;
} batch;

/* A batch's object, and after it those that it links with. */
typedef struct {
    int count;
    object *objects;
} linked_batch;

/* The worker starts while the templates load. */
void mill_open(mill *m, const mill_settings *settings) {
    arena *a = arena_create();
    *m = (mill){.stock.arena = a,
                .crew = crew_create_resident(settings->tools.worker),
                .trouble = diag_new(a)};
    m->templates = templates_open_part(settings->tools.templates, "quick", &m->trouble);
}

void mill_close(mill *m) {
    crew_destroy(m->crew);
    templates_close(m->templates);
    arena_destroy(m->stock.arena);
}

static shape shape_of(const kernel *k, int64_t rows) {
    shape s = {0};
    for (int i = 0; i < k->size_count; i++) {
        s.sizes[i] = rows;
    }
    return s;
}

static bool has_packed_input(const kernel *k) {
    for (int i = 0; i < k->array_count; i++) {
        if (k->arrays[i].is_packed) {
            return true;
        }
    }
    return false;
}

/* NULL if no quick template takes the group. */
static const char *emit_group(const batch *b, const kernel *group, const shape *at, diag *d) {
    const mill *m = b->mill;
    expansion *x = expansion_create(m->templates, group, at, b->settings->target, d);
    const template_info *list = NULL;
    const char *fragment = NULL;
    for (int i = 0, count = templates_list(m->templates, &list); x && !fragment && i < count; i++) {
        const char *declined = NULL;
        if (template_accepts(b->arena, x, &list[i], &declined, d) && !declined) {
            fragment = template_emit(b->arena, x, &list[i], "", d);
        }
    }
    expansion_release(x);
    return fragment;
}

static bool emit_plan(const batch *b, draft_kernel *k, const plan *p, diag *d) {
    k->plan = b->settings->target->device ? plan_for_device(b->arena, p) : p;
    k->fragments = ARENA_NEW(b->arena, const char *, p->group_count);
    for (int g = 0; g < p->group_count; g++) {
        k->fragments[g] = emit_group(b, k->plan->groups[g].kernel, &k->checked, d);
        if (!k->fragments[g]) {
            return false;
        }
    }
    return p->group_count > 0;
}

static void add_warning(const batch *b, order *o, const char *lines) {
    o->warnings = arena_format(b->notes, "%s%s", o->warnings ? o->warnings : "", lines);
}

/* The fault is copt's, and the ordinary pipeline may well do better. */
static void give_up(const batch *b, order *o, const char *cause) {
    add_warning(b, o,
                arena_format(b->arena,
                             "warning: the quick kernel is dropped, which is a fault of "
                             "copt's own: %s\n",
                             cause));
}

/* False if the order has failed, or is not one for this tier. */
static bool prepare(const batch *b, order *o, draft_kernel *k) {
    diag d = diag_new(b->arena);
    const spec *read =
        spec_parse(b->arena, SPEC_LABEL, (bytes){o->text, strlen(o->text)}, NULL, 0, &d);
    if (!read || !data_files_check(b->arena, read->kernel, &d)) {
        o->result = handle_of_fault(&d);
        return false;
    }
    *k = (draft_kernel){o, read->kernel, .checked = shape_of(read->kernel, CHECKED_ROWS)};
    if (has_packed_input(k->kernel) || kernel_refusal(k->kernel, &k->checked, NULL)) {
        return false;
    }
    const plan *plans = NULL;
    int count = plan_kernel(b->arena, k->kernel, &k->checked, &plans);
    for (int i = 0; i < count && !d.fault; i++) {
        if (emit_plan(b, k, &plans[i], &d)) {
            add_warning(b, o, d.warnings.data);
            return true;
        }
    }
    if (d.fault == FAULT_INTERNAL) {
        give_up(b, o, diag_cause(&d));
    }
    return false;
}

static verdict check_at(const batch *b, const kernel *group, const program *code, shape at,
                        diag *d) {
    problem p = {group, 1, &at, b->settings->threads};
    verdict result = {OUTCOME_ABANDONED, NULL};
    crew_verify(b->mill->crew, b->arena, &p, code, CHECK_QUICK, 0, clock_seconds() + LONGEST_WAIT,
                &result, d);
    return d->fault ? (verdict){OUTCOME_ABANDONED, NULL} : result;
}

static verdict check_group(const batch *b, const kernel *group, const program *code,
                           bool at_length) {
    diag d = diag_new(b->arena);
    verdict result = check_at(b, group, code, shape_of(group, CHECKED_ROWS), &d);
    if (d.fault == FAULT_INPUT) { /* no data makes it finite */
        shape few = shape_of(group, FEW_ROWS);
        d = diag_new(b->arena);
        return kernel_refusal(group, &few, NULL) ? result : check_at(b, group, code, few, &d);
    }
    shape many = shape_of(group, MANY_ROWS);
    if (result.outcome != OUTCOME_OK || !at_length || kernel_refusal(group, &many, NULL) ||
        kernel_estimate(group, &many).footprint > MOST_CHECKED_BYTES) {
        return result;
    }
    verdict long_one = check_at(b, group, code, many, &d);
    b->mill->is_stock_tried |= long_one.outcome == OUTCOME_OK;
    return d.fault == FAULT_INPUT ? result : long_one;
}

/* `first` is the place of the kernel's first group in the batch. */
static void deliver(const batch *b, const draft_kernel *k, linked_batch whole, int first,
                    loaded_code *code) {
    /* The code that cuts up the rows is in the stock on a CPU, but in each batch on a device. */
    bool at_length = first == 0 && (b->settings->target->device || !b->mill->is_stock_tried);
    object *objects = ARENA_NEW(b->arena, object, k->plan->group_count);
    for (int g = 0; g < k->plan->group_count; g++) {
        objects[g] = whole.objects[0] = batch_member(b->arena, whole.objects[0], first + g);
        program member = {whole.count, whole.objects, false};
        verdict result = check_group(b, k->plan->groups[g].kernel, &member, at_length);
        if (result.outcome != OUTCOME_OK) {
            if (result.outcome != OUTCOME_ABANDONED && result.outcome != OUTCOME_UNFIT) {
                give_up(b, k->order, result.detail);
            }
            return;
        }
    }
    batched_kernel made = {k->kernel, k->plan, b->settings->target, b->settings->threads, objects};
    diag d = diag_new(b->arena);
    copt_kernel *result = handle_of_batch(&made, code, &d);
    k->order->result = result ? result : handle_of_fault(&d);
}

static verdict compile_fragments(const batch *b, const char *const *fragments, int count,
                                 object *compiled, diag *d) {
    compile_job job = {.clang = b->settings->tools.clang,
                       .target = b->settings->target,
                       .source = batch_source(b->arena, fragments, count)};
    verdict result;
    crew_compile(b->mill->crew, b->arena, &job, 1, clock_seconds() + LONGEST_WAIT, compiled,
                 &result, d);
    return d->fault ? (verdict){OUTCOME_ABANDONED, NULL} : result;
}

/* Compiles the imports that the mill lacks, as one object. */
static verdict restock(const batch *b, const batch_import *imports, int count, diag *d) {
    batch_import *missing = NULL;
    int missing_count = stock_missing(b->arena, &b->mill->stock, imports, count, &missing);
    if (missing_count == 0) {
        return (verdict){OUTCOME_OK, NULL};
    }
    const char **fragments = ARENA_NEW(b->arena, const char *, missing_count);
    for (int i = 0; i < missing_count; i++) {
        fragments[i] = missing[i].fragment;
    }
    object compiled;
    verdict result = compile_fragments(b, fragments, missing_count, &compiled, d);
    if (result.outcome == OUTCOME_OK) {
        stock_add(&b->mill->stock, compiled, missing, missing_count);
        b->mill->is_stock_tried = false;
    }
    return result;
}

static verdict compile_drafts(const batch *b, const draft_kernel *drafts, int count,
                              linked_batch *whole, diag *d) {
    const char **fragments = NULL;
    int fragment_count = 0;
    for (const draft_kernel *k = drafts; k < drafts + count; k++) {
        for (int g = 0; g < k->plan->group_count; g++) {
            ARENA_PUSH(b->arena, fragments, fragment_count, k->fragments[g]);
        }
    }
    batch_import *imports = NULL;
    int import_count = batch_imports(b->arena, fragments, fragment_count, &imports);
    verdict result = restock(b, imports, import_count, d);
    if (result.outcome != OUTCOME_OK) {
        return result;
    }
    object own;
    result = compile_fragments(b, fragments, fragment_count, &own, d);
    whole->count =
        stock_link(b->arena, &b->mill->stock, own, imports, import_count, &whole->objects);
    return result;
}

/* A batch that does not compile is halved, so that the spec that is to blame fails alone. */
static void build(const batch *b, const draft_kernel *drafts, int count) {
    diag d = diag_new(b->arena);
    linked_batch whole = {0};
    verdict result = compile_drafts(b, drafts, count, &whole, &d);
    loaded_code *code =
        result.outcome == OUTCOME_OK ? code_load(whole.objects, whole.count, &d) : NULL;
    if (code) {
        for (int i = 0, first = 0; i < count; first += drafts[i++].plan->group_count) {
            deliver(b, &drafts[i], whole, first, code);
        }
        code_release(code);
    } else if (d.fault) {
        for (int i = 0; i < count; i++) {
            drafts[i].order->result = handle_of_fault(&d);
        }
    } else if (result.outcome != OUTCOME_ABANDONED && count > 1) {
        build(b, drafts, count / 2);
        build(b, drafts + (count / 2), count - (count / 2));
    } else if (result.outcome != OUTCOME_ABANDONED) {
        give_up(b, drafts->order, result.detail);
    }
}

void mill_run(mill *m, const mill_settings *settings, order *orders, int count, arena *notes) {
    batch b = {m, settings, arena_create(), notes};
    m->spec_count += count;
    crew_set_cancel(m->crew, settings->cancelled, settings->context);
    draft_kernel *drafts = ARENA_NEW(b.arena, draft_kernel, count);
    int draft_count = 0;
    for (order *o = orders; o < orders + count; o++) {
        if (!o->result && !m->templates) {
            o->result = handle_of_fault(&m->trouble);
        } else if (!o->result && !settings->cancelled(settings->context)) {
            draft_count += prepare(&b, o, &drafts[draft_count]);
        }
    }
    if (draft_count > 0) {
        build(&b, drafts, draft_count);
    }
    crew_set_cancel(m->crew, NULL, NULL);
    arena_destroy(b.arena);
}
