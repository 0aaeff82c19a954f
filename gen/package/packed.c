#include "gen/package/packed.h"

#include "gen/kernel/packing.h"
#include "gen/package/device.h"
#include "runtime/opencl/device.h"
#include "runtime/public.h"

/* A new format gets a new number, and with it new keys. */
enum { FORMAT_VERSION = 1, FIRST_EXTENT_WORD = 2, LINE_BYTES = 64 };

const char *packed_sizes(arena *a, const kernel *k, int input, list_form form) {
    text list = text_new(a);
    for (int i = 0; i < k->size_count; i++) {
        if (array_uses_size(&k->arrays[input], i)) {
            text_format(&list, "%s%s%s", list.size ? ", " : "", form.as_call ? "" : "int64_t ",
                        parameter_name(a, k, k->size_names[i], form.style));
        }
    }
    return list.data;
}

static const char *or_void(const char *list) {
    return *list ? list : "void";
}

static const char *before_more(arena *a, const char *list) {
    return *list ? arena_format(a, "%s, ", list) : "";
}

void packed_write_declarations(const tuned_kernel *tuned, text *out) {
    arena *a = out->arena;
    const kernel *k = tuned->kernel;
    for (int i = 0; i < k->array_count; i++) {
        const array *x = &k->arrays[i];
        if (!x->is_packed) {
            continue;
        }
        const char *sizes = packed_sizes(a, k, i, (list_form){.style = NAMES_HEADER});
        text_format(out,
                    "\n/* %s takes %s as a packed buffer, for every shape. The first gives its "
                    "bytes, or 0 for\n * sizes that are refused. The second fills it, and needs "
                    "only malloc's alignment. */\n"
                    "size_t %s_pack_%s_size(%s);\n"
                    "int %s_pack_%s(%sconst %s *%s, void * /* packed */);\n",
                    k->name, x->name, k->name, x->name, or_void(sizes), k->name, x->name,
                    before_more(a, sizes), element_c_type(x),
                    parameter_name(a, k, x->name, NAMES_HEADER));
    }
}

static const char *layout_key(arena *a, const tuned_kernel *k, int input) {
    const array *x = &k->kernel->arrays[input];
    packing p = packing_of(a, k->kernel, input, false);
    digest key = digest_of_string(
        arena_format(a, "packed %d %s %d %d %d %d %d", FORMAT_VERSION, type_table[x->type].name,
                     x->rank, p.across, p.across < 0 ? 0 : p.along,
                     expr_is_integer(x->strides[0], 1), driver_device(k) != NULL));
    return arena_format(a, "0x%.15sLL", key.hex);
}

/* The product of the extents, in an order that cannot overflow ahead of a 0. */
static const expr *dense_bytes(arena *a, const array *x) {
    const expr *bytes = expr_i64(a, type_table[x->type].bytes);
    for (int d = 0; d < x->rank; d++) {
        bytes = expr_binary(a, OP_MUL, bytes, x->extents[d]);
    }
    return expr_where(a, array_has_elements(a, x), bytes, expr_i64(a, 0));
}

/* Where the CPU's copy would start if it needed no alignment. */
static const expr *cpu_start(arena *a, const tuned_kernel *k, int input) {
    const expr *start = expr_i64(a, COPT_PACKED_START);
    const expr *device_copy = dense_bytes(a, &k->kernel->arrays[input]);
    return driver_device(k) ? expr_binary(a, OP_ADD, start, device_copy) : start;
}

static void refuse_negative(checked_scope *scope, const expr *e) {
    int value = checked_value(scope, e);
    text_format(scope->out, "    if (over%d || v%d < 0) return 0;\n", value, value);
}

static void write_size(const tuned_kernel *tuned, int input, text *out) {
    arena *a = out->arena;
    const kernel *k = tuned->kernel;
    const array *x = &k->arrays[input];
    const char *sizes = or_void(packed_sizes(a, k, input, (list_form){.style = NAMES_DRIVER}));
    text_format(out, "\nuint64_t copt_pack_size%d(%s) __asm__(\"%s_pack_%s_size\");\n", input,
                sizes, k->name, x->name);
    text_format(out, "uint64_t copt_pack_size%d(%s) {\n", input, sizes);
    checked_scope scope = checked_open(k, out);
    for (int i = 0; i < k->size_count; i++) {
        if (array_uses_size(x, i)) {
            refuse_negative(&scope, expr_size(a, i));
        }
    }
    for (int d = 0; d < x->rank; d++) {
        refuse_negative(&scope, x->extents[d]);
    }
    for (int d = 0; d < x->rank; d++) {
        refuse_negative(&scope,
                        expr_where(a, array_has_elements(a, x), x->strides[d], expr_i64(a, 0)));
    }
    refuse_negative(&scope, array_span_bytes(a, x));
    array stored = packing_of(a, k, input, false).stored;
    const expr *total = expr_binary(a, OP_ADD, cpu_start(a, tuned, input), dense_bytes(a, &stored));
    total = expr_binary(a, OP_ADD, total, expr_i64(a, LINE_BYTES));
    refuse_negative(&scope, total);
    text_format(out, "    return v%d;\n}\n", checked_value(&scope, total));
    checked_close(&scope);
}

/* The declared subscript of dimension `d`, from the loop counters of the stored array. */
static const char *declared_subscript(arena *a, const packing *p, int rank, int d) {
    if (p->across < 0) {
        return arena_format(a, "i%d", d);
    }
    if (d == p->across) {
        return arena_format(a, "(i0 * %d + i%d)", PANEL_WIDTH, rank);
    }
    if (d == p->along && p->group > 1) {
        return arena_format(a, "(i%d * %d + i%d)", rank - 1, p->group, rank + 1);
    }
    return arena_format(a, "i%d",
                        d == p->along ? rank - 1 : 1 + d - (d > p->across) - (d > p->along));
}

static void write_copy(checked_scope *scope, const array *x, const packing *p, const char *start) {
    arena *a = scope->out->arena;
    text loops = text_new(a);
    text to = text_new(a);
    text from = text_new(a);
    text inside = text_new(a);
    for (int d = 0; d < p->stored.rank; d++) {
        text_format(&loops, "    for (int64_t i%d = 0; i%d < v%d; i%d++)\n", d, d,
                    checked_value(scope, p->stored.extents[d]), d);
        text_format(&to, " + i%d * v%d", d, checked_value(scope, p->stored.strides[d]));
    }
    for (int d = 0; d < x->rank; d++) {
        const char *subscript = declared_subscript(a, p, x->rank, d);
        text_format(&inside, " && %s < v%d", subscript, checked_value(scope, x->extents[d]));
        text_format(&from, " + %s * v%d", subscript, checked_value(scope, x->strides[d]));
    }
    const char *bits = arena_format(a, "uint%d_t", 8 * type_table[x->type].bytes);
    text_format(scope->out, "%s        ((%s *)(buffer + %s))[0%s] =\n", loops.data, bits, start,
                to.data);
    text_format(scope->out, "            1%s ? ((const %s *)source)[0%s] : 0;\n", inside.data, bits,
                from.data);
}

static void write_pack(const tuned_kernel *tuned, int input, text *out) {
    arena *a = out->arena;
    const kernel *k = tuned->kernel;
    const array *x = &k->arrays[input];
    list_form form = {.style = NAMES_DRIVER};
    const char *head = arena_format(a, "int copt_pack%d(%sconst void *source, char *buffer)", input,
                                    before_more(a, packed_sizes(a, k, input, form)));
    text_format(out, "\n%s __asm__(\"%s_pack_%s\");\n%s {\n", head, k->name, x->name, head);
    form.as_call = true;
    text_format(out,
                "    const uint64_t bytes = copt_pack_size%d(%s);\n    if (!bytes) return %d;\n",
                input, packed_sizes(a, k, input, form), COPT_ERROR_SIZE);
    checked_scope scope = checked_open(k, out);
    int filled = checked_value(&scope, array_has_elements(a, x));
    int start = checked_value(&scope, cpu_start(a, tuned, input));
    text_format(out,
                "    if (!buffer || (uint64_t)buffer %% 8 || (v%d && !source)) return %d;\n"
                "    __builtin_memset(buffer, 0, bytes);\n"
                "    int64_t *words = (int64_t *)buffer;\n"
                "    const int64_t start = v%d + -((uint64_t)buffer + v%d) %% %d;\n"
                "    words[0] = %s;\n    words[1] = start;\n",
                filled, COPT_ERROR_POINTER, start, start, LINE_BYTES, layout_key(a, tuned, input));
    for (int d = 0; d < x->rank; d++) {
        int extent = checked_value(&scope, x->extents[d]);
        text_format(out, "    words[%d] = v%d;\n", FIRST_EXTENT_WORD + d, extent);
    }
    text_format(out, "    if (!v%d) return 0;\n", filled);
    if (driver_device(tuned)) {
        packing plain = packing_of(a, k, input, true);
        write_copy(&scope, x, &plain, arena_format(a, "%d", COPT_PACKED_START));
    }
    packing p = packing_of(a, k, input, false);
    write_copy(&scope, x, &p, "start");
    text_add(out, "    return 0;\n}\n");
    checked_close(&scope);
}

void packed_write_functions(const tuned_kernel *k, text *out) {
    for (int i = 0; i < k->kernel->array_count; i++) {
        if (k->kernel->arrays[i].is_packed) {
            write_size(k, i, out);
            write_pack(k, i, out);
        }
    }
}

void packed_write_opening(const tuned_kernel *k, const kernel *special, bool on_device,
                          checked_scope *scope) {
    text *out = scope->out;
    arena *a = out->arena;
    for (int i = 0; i < special->array_count; i++) {
        const array *x = &special->arrays[i];
        if (!x->is_packed) {
            continue;
        }
        text differs = text_new(a);
        for (int d = 0; d < x->rank; d++) {
            text_format(&differs, " || words[%d] != v%d", FIRST_EXTENT_WORD + d,
                        checked_value(scope, x->extents[d]));
        }
        int filled = checked_value(scope, array_has_elements(a, x));
        const char *name = parameter_name(a, special, x->name, NAMES_DRIVER);
        text_format(out,
                    "    if (v%d%s) {\n"
                    "        const int64_t *words = %s;\n"
                    "        if (RARELY((uint64_t)words %% 8)) return %d;\n"
                    "        if (RARELY(words[0] != %s%s)) return %d;\n"
                    "        %s = (const char *)words + %s;\n    }\n",
                    filled,
                    on_device ? arena_format(a, " && order->kind == %d", COPT_ORDER_HOST) : "",
                    name, COPT_ERROR_POINTER, layout_key(a, k, i), differs.data, COPT_ERROR_PACKED,
                    name, on_device ? arena_format(a, "%d", COPT_PACKED_START) : "words[1]");
    }
}

void packed_write_test_start(const kernel *k, text *out) {
    for (int i = 0; i < k->array_count; i++) {
        if (!k->arrays[i].is_packed) {
            continue;
        }
        text sizes = text_new(out->arena);
        for (int n = 0; n < k->size_count; n++) {
            if (array_uses_size(&k->arrays[i], n)) {
                text_format(&sizes, "%scall->sizes[%d]", sizes.size ? ", " : "", n);
            }
        }
        text_format(out,
                    "    char **packed%d = copt_shared.scratch_acquire(copt_pack_size%d(%s));\n"
                    "    if (!packed%d) return %d;\n"
                    "    copt_pack%d(%scall->arrays[%d], *packed%d);\n",
                    i, i, sizes.data, i, COPT_ERROR_MEMORY, i, before_more(out->arena, sizes.data),
                    i, i);
    }
}

void packed_write_test_end(const kernel *k, text *out) {
    for (int i = 0; i < k->array_count; i++) {
        if (k->arrays[i].is_packed) {
            text_format(out, "    copt_shared.scratch_release(packed%d);\n", i);
        }
    }
}
