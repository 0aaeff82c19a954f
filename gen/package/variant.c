#include "gen/package/variant.h"

#include "gen/kernel/packing.h"
#include "gen/kernel/uses.h"
#include "gen/package/checked.h"
#include "gen/package/packed.h"
#include "gen/package/signature.h"
#include "runtime/cpu.h"
#include "runtime/opencl/device.h"
#include "runtime/public.h"

enum { SCRATCH_ALIGNMENT = 64, STACK_SCRATCH_BYTES = 8192 };

typedef struct {
    arena *arena;
    const kernel *kernel;   /* with the rule's fixed sizes folded in, and as it is packed */
    const kernel *declared; /* the same, as the spec has its arrays */
    const variant *variant;
    int argument_count;
    checked_scope scope;
    text *out;
} writer;

static const char *argument(const writer *w, const char *name) {
    return parameter_name(w->arena, w->kernel, name, NAMES_DRIVER);
}

int variant_refusal_status(refusal why) {
    static const int statuses[] = {[REFUSE_SIZE] = COPT_ERROR_SIZE,
                                   [REFUSE_OVERLAP] = COPT_ERROR_OVERLAP,
                                   [REFUSE_RANGE] = COPT_ERROR_RANGE};
    return statuses[why];
}

int variant_operand_use(const kernel *k, int number) {
    const array *x = &k->arrays[number];
    if (x->role == ROLE_OUTPUT) {
        return COPT_WRITTEN | (kernel_overwrites(k, number) ? 0 : COPT_READ);
    }
    return is_passed_by_value(x) ? COPT_BY_VALUE : COPT_READ;
}

static void write_requirements(const kernel *k, text *out) {
    checked_scope scope = checked_open(k, out);
    for (int i = 0; i < k->requirement_count; i++) {
        int holds = checked_value(&scope, k->requirements[i].holds);
        text_format(out, "    if (RARELY(over%d || !v%d)) return %d;\n", holds, holds,
                    variant_refusal_status(k->requirements[i].refusal));
    }
    checked_close(&scope);
}

/* Sizes of this many bits keep the span of an array far from overflowing. */
static int small_size_bits(const kernel *k) {
    int rank = 2;
    for (int i = 0; i < k->array_count; i++) {
        rank = k->arrays[i].rank > rank ? k->arrays[i].rank : rank;
    }
    return 48 / rank;
}

/* The checks are written twice. In the copy for small sizes, where their cost would show, a mask
 * that changes nothing lets the compiler prove most of them true. */
static void write_size_checks(const writer *w) {
    const shape_rule *rule = &w->variant->rule;
    int bits = small_size_bits(w->kernel);
    text free_sizes = text_new(w->arena);
    text masks = text_new(w->arena);
    for (int i = 0; i < w->kernel->size_count; i++) {
        if (rule->low.sizes[i] != rule->high.sizes[i]) {
            const char *name = argument(w, w->kernel->size_names[i]);
            text_format(&free_sizes, "%s%s", free_sizes.size ? " | " : "", name);
            text_format(&masks, "    %s &= (1 << %d) - 1;\n", name, bits);
        }
    }
    if (free_sizes.size) {
        text_format(w->out, "    if (!RARELY((%s) >> %d)) {\n%s", free_sizes.data, bits,
                    masks.data);
        write_requirements(w->kernel, w->out);
        text_add(w->out, "    } else\n");
    }
    text_add(w->out, "    {\n");
    write_requirements(w->kernel, w->out);
    text_add(w->out, "    }\n");
}

/* A call whose outputs are all empty reads nothing, so any of its pointers may be null. */
static void write_pointer_checks(writer *w) {
    arena *a = w->arena;
    const expr *any_output = expr_integer(a, TYPE_BOOL, 0);
    for (int i = 0; i < w->argument_count; i++) {
        if (w->kernel->arrays[i].role == ROLE_OUTPUT) {
            any_output =
                expr_binary(a, OP_OR, any_output, array_has_elements(a, &w->kernel->arrays[i]));
        }
    }
    int writes = checked_value(&w->scope, any_output);
    bool on_device = w->variant->target->device != NULL;
    text_format(w->out, "    if (RARELY(!v%d)) return %s;\n", writes,
                on_device ? "copt_device_run(&(copt_device_work){0}, order)" : "0");
    for (int i = 0; i < w->argument_count; i++) {
        const array *x = &w->kernel->arrays[i];
        if (is_passed_by_value(x)) {
            continue;
        }
        int filled = checked_value(&w->scope, array_has_elements(a, x));
        const char *name = argument(w, x->name);
        text_format(w->out, "    if (RARELY(!%s", name);
        if (x->alignment > type_table[x->type].bytes) {
            text_format(w->out, " || (%s(uint64_t)%s %% %d)",
                        on_device ? arena_format(a, "order->kind != %d && ", COPT_ORDER_QUEUE) : "",
                        name, x->alignment);
        }
        text_format(w->out, ") && v%d) return %d;\n", filled, COPT_ERROR_POINTER);
    }
}

static bool any_group_is_threaded(const variant *v) {
    for (int g = 0; g < v->plan->group_count; g++) {
        if (v->objects[g].threaded) {
            return true;
        }
    }
    return false;
}

static bool needs_scratch(const variant *v) {
    for (int g = 0; g < v->plan->group_count; g++) {
        if (v->objects[g].scratch) {
            return true;
        }
    }
    return v->plan->slot_count > 0;
}

/* The places of temporaries stay null until there is scratch memory. */
static void write_call(writer *w, int g) {
    const group *current = &w->variant->plan->groups[g];
    text_format(w->out, "    void *arrays%d[] = {", g);
    for (int i = 0; i < kernel_argument_count(current->kernel); i++) {
        text_add(w->out, i ? ", " : "");
        if (current->arrays[i] >= w->argument_count) {
            text_add(w->out, "0");
            continue;
        }
        const array *x = &w->kernel->arrays[current->arrays[i]];
        text_format(w->out, "(void *)%s%s", is_passed_by_value(x) ? "&" : "", argument(w, x->name));
    }
    text_format(w->out, "};\n    copt_call call%d = {sizes, arrays%d, 0, %s};\n", g, g,
                w->variant->objects[g].threaded ? "copt_shared.parallel, threads" : "0, 1");
    if (w->variant->target->features & COPT_CPU_AMX_TILE) {
        /* Not HIDDEN: that would take a 32-bit offset, and a loaded driver may lie further off. */
        text_format(w->out,
                    "    int copt_cpu_claim_tiles(void) __asm__(\"%s\");\n"
                    "    call%d.claim_tiles = copt_cpu_claim_tiles;\n",
                    COPT_INNER_NAME(copt_cpu_claim_tiles), g);
    }
}

static const expr *slot_bytes(const writer *w, int slot) {
    const plan *p = w->variant->plan;
    const expr *largest = expr_i64(w->arena, 0);
    for (int i = w->argument_count; i < p->array_count; i++) {
        if (p->slots[i] == slot) {
            largest =
                expr_binary(w->arena, OP_MAX, largest, array_span_bytes(w->arena, &p->arrays[i]));
        }
    }
    return largest;
}

/* Where each slot starts in the scratch block, and lastly where the groups' own part does. */
static const int *write_offsets(writer *w) {
    arena *a = w->arena;
    const plan *p = w->variant->plan;
    int *offsets = ARENA_NEW(a, int, p->slot_count + 1);
    const expr *end = expr_i64(a, 0);
    offsets[0] = checked_value(&w->scope, end);
    for (int slot = 0; slot < p->slot_count; slot++) {
        end = expr_binary(a, OP_ADD, end, slot_bytes(w, slot));
        end = expr_binary(a, OP_ADD, end, expr_i64(a, SCRATCH_ALIGNMENT - 1));
        end = expr_binary(a, OP_BITAND, end, expr_i64(a, -SCRATCH_ALIGNMENT));
        offsets[slot + 1] = checked_value(&w->scope, end);
    }
    return offsets;
}

/* Groups run one at a time, so their own parts overlap. A negative need is a huge unsigned one. */
static void write_acquire(writer *w, int temporaries) {
    const variant *v = w->variant;
    text_add(w->out, "    uint64_t own = 0;\n");
    for (int g = 0; g < v->plan->group_count; g++) {
        if (v->objects[g].scratch) {
            text_format(w->out,
                        "    own = __builtin_elementwise_max(own, (uint64_t)%s(&call%d));\n",
                        v->objects[g].scratch, g);
        }
    }
    text_format(w->out,
                "    int64_t bytes;\n"
                "    if (RARELY(over%d || __builtin_add_overflow(v%d, own, &bytes))) return %d;\n"
                "    _Alignas(%d) char small[%d];\n"
                "    char *scratch = small, **block = 0;\n"
                "    if (bytes > (int64_t)sizeof small) {\n"
                "        if (RARELY(!(block = copt_shared.scratch_acquire(bytes)))) return %d;\n"
                "        scratch = *block;\n"
                "    }\n",
                temporaries, temporaries, COPT_ERROR_MEMORY, SCRATCH_ALIGNMENT, STACK_SCRATCH_BYTES,
                COPT_ERROR_MEMORY);
}

static void write_scratch(writer *w) {
    const plan *p = w->variant->plan;
    const int *offsets = write_offsets(w);
    write_acquire(w, offsets[p->slot_count]);
    for (int g = 0; g < p->group_count; g++) {
        text_format(w->out, "    call%d.scratch = scratch + v%d;\n", g, offsets[p->slot_count]);
        for (int i = 0; i < kernel_argument_count(p->groups[g].kernel); i++) {
            int number = p->groups[g].arrays[i];
            if (number >= w->argument_count) {
                text_format(w->out, "    arrays%d[%d] = scratch + v%d;\n", g, i,
                            offsets[p->slots[number]]);
            }
        }
    }
}

static void write_cpu_work(writer *w, int threads) {
    const variant *v = w->variant;
    if (any_group_is_threaded(v)) {
        text_format(w->out, "    const int threads = copt_threads(%d);\n",
                    threads > 1 ? threads : 1);
    }
    for (int g = 0; g < v->plan->group_count; g++) {
        write_call(w, g);
    }
    if (needs_scratch(v)) {
        write_scratch(w);
    }
    for (int g = 0; g < v->plan->group_count; g++) {
        text_format(w->out, "    %s(&call%d);\n", v->objects[g].entry, g);
    }
    if (needs_scratch(v)) {
        text_add(w->out, "    if (block) copt_shared.scratch_release(block);\n");
    }
    text_add(w->out, "    return 0;\n");
}

static const char *value_list(writer *w, const expr *const *values, int count) {
    text list = text_new(w->arena);
    for (int i = 0; i < count; i++) {
        text_format(&list, "v%d, ", checked_value(&w->scope, values[i]));
    }
    return arena_format(w->arena, "(const int64_t[]){%s0}", list.data);
}

/* Defines the values that it needs, and gives the initialisers. */
static const char *operand_list(writer *w) {
    text list = text_new(w->arena);
    for (int i = 0; i < w->argument_count; i++) {
        const array *x = &w->kernel->arrays[i];
        int use = variant_operand_use(w->kernel, i);
        use |= w->declared->arrays[i].is_packed ? COPT_PACKED : 0;
        const char *extents = value_list(w, x->extents, x->rank);
        const char *strides = value_list(w, x->strides, x->rank);
        text_format(&list, "        {(void *)%s%s, %d, %d, %d, %s, %s},\n",
                    is_passed_by_value(x) ? "&" : "", argument(w, x->name), use,
                    type_table[x->type].bytes, x->rank, extents, strides);
    }
    for (int slot = 0; slot < w->variant->plan->slot_count; slot++) {
        int bytes = checked_value(&w->scope, slot_bytes(w, slot));
        text_format(w->out, "    if (RARELY(over%d)) return %d;\n", bytes, COPT_ERROR_MEMORY);
        text_format(&list, "        {0, 0, 1, 1, (const int64_t[]){v%d}, (const int64_t[]){1}},\n",
                    bytes);
    }
    return list.data;
}

static void write_device_work(writer *w) {
    const plan *p = w->variant->plan;
    const char *operands = operand_list(w);
    text_format(
        w->out,
        "    const copt_operand operands[] = {\n%s    };\n    const copt_step steps[] = {\n",
        operands);
    for (int g = 0; g < p->group_count; g++) {
        const object *code = &w->variant->objects[g];
        int count = kernel_argument_count(p->groups[g].kernel);
        text_format(w->out, "        {%s, %s, %d, (const int[]){", code->entry,
                    code->scratch ? code->scratch : "0", count);
        for (int i = 0; i < count; i++) {
            int number = p->groups[g].arrays[i];
            text_format(w->out, "%d, ",
                        number < w->argument_count ? number : w->argument_count + p->slots[number]);
        }
        text_add(w->out, "}},\n");
    }
    text_format(w->out,
                "    };\n    return copt_device_run(&(copt_device_work){sizes, %d, %d, operands, "
                "steps}, order);\n",
                w->argument_count + p->slot_count, p->group_count);
}

void variant_write_body(const tuned_kernel *k, const variant *v, text *out) {
    arena *a = out->arena;
    bool on_device = v->target->device != NULL;
    const kernel *special =
        kernel_specialise(a, kernel_as_packed(a, k->kernel, on_device), &v->rule);
    const kernel *declared = kernel_specialise(a, k->kernel, &v->rule);
    writer w = {
        a, special, declared, v, kernel_argument_count(special), checked_open(special, out), out};
    write_size_checks(&w);
    write_pointer_checks(&w);
    packed_write_opening(k, declared, on_device, &w.scope);
    list_form sizes = {.style = NAMES_DRIVER, .sizes_only = true, .as_call = true};
    text_format(out, "    const int64_t sizes[] = {%s};\n",
                special->size_count ? parameter_list(a, special, sizes) : "0");
    if (on_device) {
        write_device_work(&w);
    } else {
        write_cpu_work(&w, v->threads);
    }
    checked_close(&w.scope);
}
