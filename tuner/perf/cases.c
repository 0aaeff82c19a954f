#include "tuner/perf/cases.h"

#include "tuner/verify/shapes.h"
#include "tuner/verify/sizing.h"

#include <string.h>

bool selection_has_kernel(const selection *wanted, const char *name) {
    return wanted->kernel_count == 0 ||
           name_position(name, wanted->kernels, wanted->kernel_count) >= 0;
}

static shape_rule rule_of(const selection *wanted, const kernel *k) {
    shape_rule rule = shape_rule_general();
    for (int i = 0; i < wanted->size_count; i++) {
        int size = name_position(wanted->sizes[i].name, k->size_names, k->size_count);
        if (size >= 0) {
            rule.low.sizes[size] = rule.high.sizes[size] = wanted->sizes[i].value;
        }
    }
    return rule;
}

bool selection_has_shape(const selection *wanted, const kernel *k, const shape *s) {
    shape_rule rule = rule_of(wanted, k);
    bool fits = true;
    for (int i = 0; i < k->size_count; i++) {
        fits &= s->sizes[i] >= rule.low.sizes[i] && s->sizes[i] <= rule.high.sizes[i];
    }
    return fits;
}

typedef struct {
    int count;
    const char **items;
} name_list;

static bool check_name(arena *a, const char *name, name_list known, const char *complaint,
                       diag *d) {
    return name_position(name, known.items, known.count) >= 0 ||
           diag_fail(d, FAULT_USAGE, "%s '%s'%s", complaint, name,
                     known.count ? suggestion(a, name, known.items, known.count) : "");
}

bool selection_check(arena *a, const selection *wanted, const specimen *library, diag *d) {
    name_list kernels = {0};
    name_list sizes = {0};
    for (int i = 0; i < library->description.kernel_count; i++) {
        const kernel *k = library->description.kernels[i].kernel;
        ARENA_PUSH(a, kernels.items, kernels.count, k->name);
        for (int s = 0; s < k->size_count && selection_has_kernel(wanted, k->name); s++) {
            if (name_position(k->size_names[s], sizes.items, sizes.count) < 0) {
                ARENA_PUSH(a, sizes.items, sizes.count, k->size_names[s]);
            }
        }
    }
    bool ok = true;
    for (int i = 0; ok && i < wanted->kernel_count; i++) {
        ok = check_name(a, wanted->kernels[i], kernels, "the library has no kernel", d);
    }
    for (int i = 0; ok && i < wanted->size_count; i++) {
        ok = check_name(a, wanted->sizes[i].name, sizes, "no kernel takes at run time a size", d);
    }
    return ok;
}

/* What a caller must know of a kernel, but for what copt-perf can suit to each library. */
static const char *interface_of(arena *a, const kernel *k) {
    text out = text_new(a);
    for (int i = 0; i < k->size_count; i++) {
        text_format(&out, "%s, ", k->size_names[i]);
    }
    for (int i = 0; i < kernel_argument_count(k); i++) {
        array x = k->arrays[i];
        x.is_packed = false;
        x.alignment = 0;
        x.boundary = BOUNDARY_NONE;
        text_format(&out, "%s%s ", i ? ", " : "", x.role == ROLE_INPUT ? "in" : "out");
        array_print(k, &x, &out);
    }
    return out.data;
}

static bool check_alike(arena *a, const kernel *before, const kernel *after, diag *d) {
    if (strcmp(interface_of(a, before), interface_of(a, after)) != 0) {
        return diag_fail(d, FAULT_INPUT,
                         "%s takes other arguments in the two libraries:\n  %s\n  %s", after->name,
                         interface_of(a, before), interface_of(a, after));
    }
    if (!digest_equal(kernel_digest(before), kernel_digest(after))) {
        diag_warn_at(d, (position){0}, "the two specs of %s differ", after->name);
    }
    return true;
}

static void add_selected(arena *a, const selection *wanted, const described_kernel *from,
                         shape_list *shapes) {
    for (int i = 0; from && i < from->shapes.count; i++) {
        if (selection_has_shape(wanted, from->kernel, &from->shapes.items[i])) {
            shape_list_add(a, shapes, from->kernel, &from->shapes.items[i]);
        }
    }
}

static bool add_cases(arena *a, const selection *wanted, const described_kernel *own,
                      const described_kernel *other, case_list *cases, diag *d) {
    const kernel *k = own->kernel;
    shape_list described = {0};
    add_selected(a, wanted, own, &described);
    add_selected(a, wanted, other, &described);
    shape_rule rule = rule_of(wanted, k);
    if (described.count == 0 && own->shapes.count > 0) {
        sizing limits = sizing_of(k, &rule);
        shape moved = own->shapes.items[0];
        if (sizing_settle(&limits, &moved, -1, 0)) {
            shape_list_add(a, &described, k, &moved);
        }
    }
    const shape *shapes = described.items;
    int count = described.count ? described.count : shapes_for_timing(a, k, &rule, &shapes, d);
    for (int i = 0; i < count; i++) {
        ARENA_PUSH(a, cases->items, cases->count,
                   (perf_case){k, shapes[i], wanted->threads, wanted->is_cold, 0});
    }
    return count > 0;
}

static void warn_of_missing(const selection *wanted, const specimen *has, const specimen *lacks,
                            diag *d) {
    for (int i = 0; i < has->description.kernel_count; i++) {
        const char *name = has->description.kernels[i].kernel->name;
        if (selection_has_kernel(wanted, name) && !description_find(&lacks->description, name)) {
            diag_warn_at(d, (position){0}, "%s is only in %s, and is not compared", name,
                         has->path);
        }
    }
}

bool cases_choose(arena *a, const selection *wanted, const specimen *library,
                  const specimen *baseline, case_list *cases, diag *d) {
    *cases = (case_list){0};
    bool ok = selection_check(a, wanted, library, d);
    if (ok && baseline) {
        warn_of_missing(wanted, library, baseline, d);
        warn_of_missing(wanted, baseline, library, d);
    }
    for (int i = 0; ok && i < library->description.kernel_count; i++) {
        const described_kernel *own = &library->description.kernels[i];
        const char *name = own->kernel->name;
        const described_kernel *other =
            baseline ? description_find(&baseline->description, name) : NULL;
        if (selection_has_kernel(wanted, name) && (other || !baseline)) {
            ok = (!other || check_alike(a, other->kernel, own->kernel, d)) &&
                 add_cases(a, wanted, own, other, cases, d);
        }
    }
    return ok && (cases->count > 0 || diag_fail(d, FAULT_INPUT, "there is no kernel to measure"));
}
