/* Gains are estimated from a call's `effort`: the bytes that it moves, and its arithmetic as the
 * bytes that could move meanwhile. That ranks changes, and promises no more. */
#include "tuner/report/changes.h"

#include "gen/kernel/packing.h"
#include "gen/spec/document.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double LEAST_GAIN = 1.02;

/* f32 operations in the time of one byte. */
static const double DEVICE_BALANCE = 16;
static const double CPU_BALANCE_PER_VECTOR_BYTE = 0.25;
static const double CACHE_ADVANTAGE = 3; /* over memory */

/* What these add, as a share of the bytes concerned. */
static const double UNPACKED_COST = 0.5;
static const double STRIDED_COST = 1;
static const double SPLIT_LINE_COST = 0.15;

/* Edges and loop bounds that are not constants: a share of the effort, and bytes for each call. */
static const double FREE_SIZE_SHARE = 0.05;
static const double FREE_SIZE_BYTES = 2000;

/* An input must have this share of the bytes for halving it alone to be worth its precision. */
static const double LARGE_INPUT_SHARE = 0.25;

enum { LINE_BYTES = 64, MALLOC_ALIGNMENT = 16 };

typedef struct {
    const study *study;
    arena *arena;
    const kernel *kernel;
    const shape *shape;
    const target *target;
    const node *root;
    double effort;
    change_list list;
} advisor;

static double effort_of(const advisor *v, const kernel *k) {
    double balance =
        v->target->device ? DEVICE_BALANCE : CPU_BALANCE_PER_VECTOR_BYTE * v->target->vector_bytes;
    bool is_wide = false;
    for (int i = 0; i < k->array_count; i++) {
        is_wide |= k->arrays[i].type == TYPE_F64;
    }
    kernel_cost cost = kernel_estimate(k, v->shape);
    if (!v->target->device && kernel_estimate(v->kernel, v->shape).footprint <
                                  (double)v->study->session->machine.l3_bytes) {
        balance /= CACHE_ADVANTAGE;
    }
    return 1 + cost.bytes + (cost.operations * (is_wide ? 2 : 1) / balance);
}

/* NULL if there is no such entry. */
static const node *value_in(const node *mapping, const char *key) {
    const entry *found = mapping && mapping->kind == NODE_MAPPING ? node_find(mapping, key) : NULL;
    return found ? found->value : NULL;
}

static const snippet *declaration_of(const advisor *v, const array *x) {
    return &value_in(value_in(v->root, x->role == ROLE_INPUT ? "inputs" : "outputs"), x->name)
                ->scalar;
}

static change begin(const advisor *v, change_kind kind, const char *title, const char *condition) {
    return (change){kind, title, condition, {.source = v->kernel->at.source}, .kernel = v->kernel};
}

static void replace_part(const advisor *v, change *c, const snippet *s, size_t start, size_t length,
                         const char *with) {
    edits_add(v->arena, &c->edits, (edit){position_offset(s->places[start]), length, with});
}

static void add_word(const advisor *v, change *c, const array *x, const char *word) {
    const snippet *s = declaration_of(v, x);
    size_t last = strlen(s->text) - 1;
    while (last > 0 && strchr(" \n", s->text[last])) {
        last--;
    }
    edits_add(v->arena, &c->edits,
              (edit){position_offset(s->places[last]) + 1, 0, arena_format(v->arena, " %s", word)});
}

/* Reads the changed spec. False if the checker refuses it. */
static bool check_change(const advisor *v, change *c) {
    const report_request *request = v->study->request;
    const source *file = c->edits.source;
    const char *content = edits_apply(v->arena, &c->edits, 0, strlen(file->text));
    size_setting *settings = ARENA_NEW(v->arena, size_setting, request->setting_count);
    for (int i = 0; i < request->setting_count; i++) {
        settings[i] = request->settings[i];
    }
    diag ignored = diag_new(v->arena);
    const spec *changed = spec_parse(v->arena, file->path, (bytes){content, strlen(content)},
                                     settings, request->setting_count, &ignored);
    c->kernel = changed ? changed->kernel : NULL;
    return changed != NULL;
}

static void offer_change(advisor *v, change c, double gain) {
    c.estimated_gain = gain;
    if (gain >= LEAST_GAIN && c.edits.count > 0) {
        ARENA_PUSH(v->arena, v->list.items, v->list.count, c);
    }
}

static void consider_packing(advisor *v, int input) {
    const array *x = &v->kernel->arrays[input];
    double gain = 1 + (UNPACKED_COST * array_bytes_at(x, v->shape) / v->effort);
    if (x->role != ROLE_INPUT || x->is_packed || v->target->device || gain < LEAST_GAIN ||
        packing_of(v->arena, v->kernel, input, false).across < 0) {
        return;
    }
    change c =
        begin(v, CHANGE_PACKED, arena_format(v->arena, "Pack %s", x->name),
              arena_format(v->arena, "if %s stays the same over many calls: call %s_pack_%s once",
                           x->name, v->kernel->name, x->name));
    add_word(v, &c, x, "packed");
    if (check_change(v, &c)) {
        offer_change(v, c, gain);
    }
}

static bool is_strided(const access_list *accesses, int which) {
    for (int i = 0; i < accesses->count; i++) {
        if (accesses->items[i].array == which && accesses->items[i].pattern == PATTERN_STRIDED) {
            return true;
        }
    }
    return false;
}

static void consider_layout(advisor *v, int which) {
    const array *x = &v->kernel->arrays[which];
    const access_list *before = &v->study->accesses;
    if (!is_strided(before, which) || x->rank - x->is_complex < 2) {
        return;
    }
    const snippet *s = declaration_of(v, x);
    const char *word = strstr(s->text, " colmajor");
    const char *order = word ? "row-major" : "column-major";
    change c = begin(v, CHANGE_LAYOUT, arena_format(v->arena, "Make %s %s", x->name, order),
                     arena_format(v->arena, "if the caller can keep %s in that order", x->name));
    if (word) {
        replace_part(v, &c, s, (size_t)(word - s->text), strlen(" colmajor"), "");
    } else {
        add_word(v, &c, x, "colmajor");
    }
    if (check_change(v, &c)) {
        double after = accesses_of(v->arena, c.kernel, v->shape).strided_bytes;
        offer_change(v, c,
                     (v->effort + (STRIDED_COST * before->strided_bytes)) /
                         (v->effort + (STRIDED_COST * after)));
    }
}

static void consider_alignment(advisor *v) {
    change c = begin(v, CHANGE_ALIGNMENT, "Align the arrays to 64 bytes",
                     "if they now come from malloc, which aligns to 16; the times in this report "
                     "are on aligned arrays");
    double bytes = 0;
    for (const array *x = v->kernel->arrays;
         x < v->kernel->arrays + kernel_argument_count(v->kernel); x++) {
        if (array_bytes_at(x, v->shape) > LINE_BYTES && x->alignment == type_table[x->type].bytes &&
            !x->is_packed && !strstr(declaration_of(v, x)->text, "align(")) {
            add_word(v, &c, x, "align(64)");
            bytes += array_bytes_at(x, v->shape);
        }
    }
    int width = v->target->vector_bytes;
    double split = v->target->device || width <= MALLOC_ALIGNMENT ? 0 : (double)width / LINE_BYTES;
    offer_change(v, c, 1 + (SPLIT_LINE_COST * split * fmin(bytes / v->effort, 1)));
}

/* An array whose data is a file keeps the file's type. */
static void retype(const advisor *v, change *c, const array *x, const char *from, const char *to) {
    const snippet *s = declaration_of(v, x);
    if (starts_with(s->text, from) && x->data.kind != DATA_FILE) {
        replace_part(v, c, s, 0, strlen(from), to);
    }
}

static void offer_narrowing(advisor *v, change c) {
    if (c.edits.count > 0 && check_change(v, &c)) {
        offer_change(v, c, v->effort / effort_of(v, c.kernel));
    }
}

static void consider_narrowing(advisor *v) {
    change single = begin(v, CHANGE_NARROWER_TYPE, "Compute in f32", "if 7 digits are enough");
    change integers =
        begin(v, CHANGE_NARROWER_TYPE, "Take i32 for i64", "if the values fit 32 bits");
    const array *largest = NULL;
    double least = LARGE_INPUT_SHARE * kernel_estimate(v->kernel, v->shape).bytes;
    for (const array *x = v->kernel->arrays;
         x < v->kernel->arrays + kernel_argument_count(v->kernel); x++) {
        retype(v, &single, x, "f64", "f32");
        retype(v, &single, x, "c128", "c64");
        if (x->role == ROLE_INPUT && x->rank > 0) {
            retype(v, &integers, x, "i64", "i32");
        }
        if (x->role == ROLE_INPUT && x->type == TYPE_F32 && array_bytes_at(x, v->shape) > least) {
            largest = x;
            least = array_bytes_at(x, v->shape);
        }
    }
    offer_narrowing(v, single);
    offer_narrowing(v, integers);
    if (largest) {
        change half = begin(v, CHANGE_NARROWER_TYPE,
                            arena_format(v->arena, "Store %s as bf16", largest->name),
                            "if 2 to 3 digits are enough for it; arithmetic stays in f32");
        retype(v, &half, largest, "f32", "bf16");
        offer_narrowing(v, half);
    }
}

/* The new entry goes first, since the first match wins. */
static void list_shape(const advisor *v, change *c, const entry *first) {
    const char *content = c->edits.source->text;
    size_t from = position_offset(first->at);
    size_t mark = from;
    while (mark > 0 && content[mark - 1] == ' ') {
        mark--;
    }
    text item = text_new(v->arena);
    for (int i = 0; i < v->kernel->size_count; i++) {
        text_format(&item, "%s%s: %" PRId64, i ? ", " : "{", v->kernel->size_names[i],
                    v->shape->sizes[i]);
    }
    size_t line = line_around(c->edits.source, from).from;
    if (mark > line && content[mark - 1] == '-') {
        text_format(&item, "}\n%.*s", (int)(from - line), content + line);
    } else {
        text_add(&item, "}, ");
    }
    edits_add(v->arena, &c->edits, (edit){from, 0, item.data});
}

static void consider_fixing(advisor *v) {
    const node *shapes = value_in(value_in(v->root, "tune"), "shapes");
    const char *sizes = shape_text(v->arena, v->kernel, v->shape);
    change c =
        begin(v, CHANGE_FIXED_SIZE, "Fix the sizes",
              arena_format(v->arena, "if calls have one shape; %s stands for it here", sizes));
    if (shapes && shapes->kind == NODE_LIST && shapes->count > 0) {
        c.title = "List a shape of its own";
        c.condition = arena_format(
            v->arena, "for a shape that is called often; %s stands for it here", sizes);
        list_shape(v, &c, shapes->entries);
    }
    for (int i = 0; i < v->kernel->size_count && !(shapes && shapes->count > 0); i++) {
        const snippet *s = &value_in(value_in(v->root, "sizes"), v->kernel->size_names[i])->scalar;
        if (strcmp(s->text, "any") == 0) {
            replace_part(v, &c, s, 0, strlen("any"),
                         arena_format(v->arena, "%" PRId64, v->shape->sizes[i]));
        }
    }
    offer_change(v, c, 1 + FREE_SIZE_SHARE + (FREE_SIZE_BYTES / (v->effort + FREE_SIZE_BYTES)));
}

change_list changes_for(const study *y) {
    const job *j = y->job;
    diag ignored = diag_new(y->arena);
    advisor v = {y,
                 y->arena,
                 j->whole,
                 j->work.shapes,
                 j->work.target,
                 .root = document_read(y->arena, j->whole->at.source, &ignored)};
    v.effort = effort_of(&v, v.kernel);
    for (int i = 0; i < kernel_argument_count(v.kernel); i++) {
        consider_packing(&v, i);
        consider_layout(&v, i);
    }
    if (leaves_sizes_free(&j->work)) {
        consider_fixing(&v);
    }
    consider_alignment(&v);
    consider_narrowing(&v);
    return v.list;
}
