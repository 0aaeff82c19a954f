#include "libcopt/quick/routine.h"

#include "gen/kernel/complex.h"
#include "gen/package/entry.h"
#include "gen/package/variant.h"
#include "runtime/runtime.h"
#include "tuner/reference/layout.h"

#include <string.h>

enum { SCRATCH_ALIGNMENT = 64 };

static copt_signature counted_signature(arena *a, const kernel *k) {
    text names = text_new(a);
    text_add_bytes(&names, k->name, strlen(k->name) + 1);
    for (int i = 0; i < k->size_count; i++) {
        text_add_bytes(&names, k->size_names[i], strlen(k->size_names[i]) + 1);
    }
    return (copt_signature){entry_counter_key(a, k), names.data, k->size_count};
}

routine *routine_create(arena *a, const kernel *declared, const batched_kernel *k) {
    const plan *p = k->plan;
    const target *t = k->target;
    int arguments = kernel_argument_count(declared);
    int *uses = ARENA_NEW(a, int, arguments);
    for (int i = 0; i < arguments; i++) {
        uses[i] = variant_operand_use(k->kernel, i);
    }
    routine *r = ARENA_NEW(a, routine, 1);
    *r = (routine){.kernel = declared,
                   .uses = uses,
                   .slots = arena_copy(a, p->slots, sizeof(int) * p->array_count),
                   .slot_count = p->slot_count,
                   .step_count = p->group_count,
                   .steps = ARENA_NEW(a, copt_step, p->group_count),
                   .threads = k->threads,
                   .on_device = t->device != NULL,
                   .device = {.index = t->device ? t->device->index : 0},
                   .description = arena_format(a, "%s general: quick", t->name),
                   .counted_as = counted_signature(a, declared)};
    for (int g = 0; g < p->group_count; g++) {
        int count = kernel_argument_count(p->groups[g].kernel);
        int *operands = ARENA_NEW(a, int, count);
        for (int i = 0; i < count; i++) {
            int number = p->groups[g].arrays[i];
            operands[i] = number < arguments ? number : arguments + p->slots[number];
        }
        r->steps[g] = (copt_step){.array_count = count, .operands = operands};
    }
    return r;
}

/* `scalars` may be NULL, as for kernel_refusal. */
static int refusal_status(const kernel *k, const int64_t *sizes, const int64_t *scalars) {
    shape at = {0};
    for (int i = 0; i < k->size_count; i++) {
        if (sizes[i] < 0) {
            return COPT_ERROR_SIZE;
        }
        at.sizes[i] = sizes[i];
    }
    const requirement *broken = kernel_refusal(k, &at, scalars);
    return broken ? variant_refusal_status(broken->refusal) : 0;
}

/* Checks the sizes, and lays out every array of the plan. */
static int measure(const kernel *k, const table_call *call, layout *layouts) {
    int64_t scalars[k->array_count];
    for (int i = 0; i < k->array_count; i++) {
        const array *x = &k->arrays[i];
        bool is_integer = is_passed_by_value(x) && !type_table[x->type].is_float;
        scalars[i] = is_integer ? element_read(x->type, call->arrays[i], 0).first : 0;
    }
    int status = refusal_status(k, call->sizes, scalars);
    const bindings values = {.sizes = call->sizes, .scalars = scalars};
    for (int i = 0; status == 0 && i < k->array_count; i++) {
        if (!layout_of(&k->arrays[i], &values, &layouts[i])) {
            status = k->arrays[i].role == ROLE_TEMPORARY ? COPT_ERROR_MEMORY : COPT_ERROR_SIZE;
        }
    }
    return status;
}

static bool writes_anything(const kernel *k, const layout *layouts) {
    for (int i = 0; i < k->array_count; i++) {
        if (k->arrays[i].role == ROLE_OUTPUT && layouts[i].count > 0) {
            return true;
        }
    }
    return false;
}

static bool pointers_are_valid(const kernel *k, entry_kind kind, void *const *arrays,
                               const layout *layouts) {
    for (int i = 0; i < k->array_count && k->arrays[i].role != ROLE_TEMPORARY; i++) {
        const array *x = &k->arrays[i];
        bool is_promised = kind == ENTRY_HOST && x->alignment > type_table[x->type].bytes;
        bool is_misaligned = is_promised && (uintptr_t)arrays[i] % x->alignment != 0;
        if (!is_passed_by_value(x) && layouts[i].count > 0 && (!arrays[i] || is_misaligned)) {
            return false;
        }
    }
    return true;
}

static int64_t slot_bytes(const routine *r, int slot, const layout *layouts) {
    int64_t largest = 0;
    for (int i = kernel_argument_count(r->kernel); i < r->kernel->array_count; i++) {
        int64_t needed = r->slots[i] == slot ? (int64_t)layout_bytes(&layouts[i]) : 0;
        largest = needed > largest ? needed : largest;
    }
    return largest;
}

static void run_step(const copt_step *step, copt_call call, void *const *operands) {
    void *arrays[step->array_count];
    for (int i = 0; i < step->array_count; i++) {
        arrays[i] = operands[step->operands[i]];
    }
    call.arrays = arrays;
    step->entry(&call);
}

static int run_on_cpu(const routine *r, const table_call *call, const layout *layouts) {
    int arguments = kernel_argument_count(r->kernel);
    int64_t offsets[r->slot_count + 1];
    offsets[0] = 0;
    for (int slot = 0; slot < r->slot_count; slot++) {
        uint64_t room = (uint64_t)slot_bytes(r, slot, layouts) + SCRATCH_ALIGNMENT - 1;
        if (__builtin_add_overflow(offsets[slot], room - (room % SCRATCH_ALIGNMENT),
                                   &offsets[slot + 1])) {
            return COPT_ERROR_MEMORY;
        }
    }
    char **block = r->slot_count ? copt_shared.scratch_acquire(offsets[r->slot_count]) : NULL;
    if (r->slot_count && !block) {
        return COPT_ERROR_MEMORY;
    }
    void *operands[arguments + r->slot_count];
    memcpy((void *)operands, (const void *)call->arrays, sizeof(void *) * arguments);
    for (int slot = 0; slot < r->slot_count; slot++) {
        operands[arguments + slot] = *block + offsets[slot];
    }
    copt_call shared = {.sizes = call->sizes,
                        .parallel = copt_shared.parallel,
                        .threads = copt_shared.thread_count(r->threads)};
    for (int g = 0; g < r->step_count; g++) {
        run_step(&r->steps[g], shared, operands);
    }
    if (block) {
        copt_shared.scratch_release(block);
    }
    return 0;
}

/* With no `layouts` there is nothing to do, but to give the caller's event. */
static int run_on_device(const routine *r, entry_kind kind, const table_call *call,
                         const layout *layouts) {
    static const int64_t dense = 1;
    copt_device_order order = call->order;
    order.kind = kind == ENTRY_QUEUE ? COPT_ORDER_QUEUE : COPT_ORDER_HOST;
    order.device_index = -1;
    if (kind == ENTRY_HOST) {
        copt_device_choose(&r->device, true, &order.device_index);
        if (order.device_index < 0) {
            return COPT_ERROR_NO_DEVICE;
        }
    }
    if (!layouts) {
        return copt_device_run(&(copt_device_work){0}, &order);
    }
    int arguments = kernel_argument_count(r->kernel);
    copt_operand operands[arguments + r->slot_count];
    int64_t extents[r->slot_count + 1];
    for (int i = 0; i < arguments; i++) {
        const layout *l = &layouts[i];
        operands[i] = (copt_operand){call->arrays[i], r->uses[i], type_table[l->type].bytes,
                                     l->rank,         l->extents, l->strides};
    }
    for (int slot = 0; slot < r->slot_count; slot++) {
        extents[slot] = slot_bytes(r, slot, layouts);
        operands[arguments + slot] = (copt_operand){NULL, 0, 1, 1, &extents[slot], &dense};
    }
    copt_device_work work = {call->sizes, arguments + r->slot_count, r->step_count, operands,
                             r->steps};
    return copt_device_run(&work, &order);
}

static int run_checked(const routine *r, entry_kind kind, const table_call *call) {
    layout layouts[r->kernel->array_count];
    int status = measure(r->kernel, call, layouts);
    if (status != 0) {
        return status;
    }
    if (!writes_anything(r->kernel, layouts)) {
        return r->on_device ? run_on_device(r, kind, call, NULL) : 0;
    }
    if (!pointers_are_valid(r->kernel, kind, call->arrays, layouts)) {
        return COPT_ERROR_POINTER;
    }
    return r->on_device ? run_on_device(r, kind, call, layouts) : run_on_cpu(r, call, layouts);
}

int routine_run(const routine *r, entry_kind kind, const table_call *call) {
    bool counts = kind == ENTRY_HOST && *copt_profiler.setting();
    int64_t start = counts ? copt_profiler.now() : 0;
    int status = run_checked(r, kind, call);
    if (counts && status == 0) {
        copt_profiler.count(&r->counted_as, call->sizes, start);
    }
    return status;
}

const char *routine_variant(const routine *r, const int64_t *sizes) {
    return refusal_status(r->kernel, sizes, NULL) ? "refused: the sizes are not valid"
                                                  : r->description;
}
