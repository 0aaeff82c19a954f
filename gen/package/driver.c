/* The driver's frame: declarations, the choice of a variant, and the public functions.
 *
 * Public functions get their names through asm labels, and parameters get a prefix, so no name of
 * the user's can meet a keyword, a macro or a name of ours. */
#include "gen/package/checked.h"
#include "gen/package/device.h"
#include "gen/package/entry.h"
#include "gen/package/packed.h"
#include "gen/package/signature.h"
#include "gen/package/survey.h"
#include "gen/package/variant.h"
#include "runtime/opencl/device.h"
#include "runtime/public.h"

#include <inttypes.h>

/* The structs are runtime/call.h's and the start of runtime/runtime.h's. */
static const char prelude[] =
    "typedef _Bool bool;\n"
    "typedef __INT8_TYPE__ int8_t;\n"
    "typedef __INT16_TYPE__ int16_t;\n"
    "typedef __INT32_TYPE__ int32_t;\n"
    "typedef __INT64_TYPE__ int64_t;\n"
    "typedef __UINT8_TYPE__ uint8_t;\n"
    "typedef __UINT16_TYPE__ uint16_t;\n"
    "typedef __UINT32_TYPE__ uint32_t;\n"
    "typedef __UINT64_TYPE__ uint64_t;\n"
    "typedef float _Complex copt_c64;\n"
    "typedef double _Complex copt_c128;\n"
    "typedef void (*copt_parallel)(int, int64_t, void (*)(const void *, int64_t, int),\n"
    "                              const void *);\n"
    "typedef struct {\n"
    "    const int64_t *sizes;\n"
    "    void *const *arrays;\n"
    "    char *scratch;\n"
    "    copt_parallel parallel;\n"
    "    int threads;\n"
    "    int (*claim_tiles)(void);\n"
    "} copt_call;\n"
    "extern const struct {\n"
    "    uint64_t size;\n"
    "    copt_parallel parallel;\n"
    "    const int *thread_setting;\n"
    "    int (*thread_count)(int tuned);\n"
    "    char **(*scratch_acquire)(int64_t bytes);\n"
    "    void (*scratch_release)(char **block);\n"
    "} copt_shared;\n"
    "#define HIDDEN __attribute__((visibility(\"hidden\")))\n"
    "#define INLINE static inline __attribute__((always_inline))\n"
    "#define RARELY(condition) __builtin_expect(!!(condition), 0)\n"
    "#define PEEK(address) __atomic_load_n(address, __ATOMIC_RELAXED)\n"
    "INLINE int copt_threads(int tuned) {\n"
    "    int setting = PEEK(copt_shared.thread_setting);\n"
    "    if (RARELY(setting == 0)) return copt_shared.thread_count(tuned);\n"
    "    return setting > 0 ? setting : tuned < -setting ? tuned : -setting;\n"
    "}\n"
    "static uint64_t copt_known_features;\n";

typedef struct {
    const char *declared, *passed;
} parameters;

static parameters parameters_of(arena *a, const kernel *k, bool sizes_only) {
    return (parameters){
        parameter_list(a, k, (list_form){NAMES_DRIVER, sizes_only, .as_call = false}),
        parameter_list(a, k, (list_form){NAMES_DRIVER, sizes_only, .as_call = true})};
}

static void write_variant(const tuned_kernel *k, int number, text *out) {
    arena *a = out->arena;
    const variant *v = &k->variants[number];
    text_format(out, "\n/* %s */\n", shape_rule_text(a, k->kernel, &v->rule));
    for (int g = 0; g < v->plan->group_count; g++) {
        text_format(out, "HIDDEN void %s(const copt_call *);\n", v->objects[g].entry);
        if (v->objects[g].scratch) {
            text_format(out, "HIDDEN int64_t %s(const copt_call *);\n", v->objects[g].scratch);
        }
    }
    text_format(out, "INLINE int copt_variant_%d(%s%s) {\n", number,
                v->target->device ? "const copt_device_order *order, " : "",
                parameters_of(a, k->kernel, false).declared);
    variant_write_body(k, v, out);
    text_add(out, "}\n");
}

static void write_condition(const tuned_kernel *tuned, const variant *v, text *out) {
    const kernel *k = tuned->kernel;
    size_t start = out->size;
    for (int i = 0; i < k->size_count; i++) {
        const char *name = parameter_name(out->arena, k, k->size_names[i], NAMES_DRIVER);
        int64_t low = v->rule.low.sizes[i];
        int64_t high = v->rule.high.sizes[i];
        text_format(out, "%s%s %s %" PRId64, i ? " && " : "", name, low == high ? "==" : ">=", low);
        if (low != high && high != INT64_MAX) {
            text_format(out, " && %s <= %" PRId64, name, high);
        }
    }
    const char *on_cpu = survey_condition(out->arena, tuned, v->target);
    if (on_cpu) {
        text_format(out, "%s%s", out->size > start ? " && " : "", on_cpu);
    }
    text_add(out, out->size > start ? "" : "1");
}

/* The last variant serves every call but one with a negative size. */
static void write_choice(const tuned_kernel *k, bool on_device, text *out) {
    parameters sizes = parameters_of(out->arena, k->kernel, true);
    text_format(out, "\nINLINE int copt_choose%s(%s%suint64_t features) {\n",
                on_device ? "_device" : "", k->kernel->size_count ? sizes.declared : "",
                k->kernel->size_count ? ", " : "");
    for (int i = 0; i < k->variant_count; i++) {
        if ((k->variants[i].target->device != NULL) == on_device) {
            text_add(out, "    if (");
            write_condition(k, &k->variants[i], out);
            text_format(out, ") return %d;\n", i);
        }
    }
    text_add(out, "    return -1;\n}\n");
}

static void write_switch(const tuned_kernel *k, const char *features, text *out) {
    text_format(out, "    switch (copt_choose(%s%s%s)) {\n",
                parameters_of(out->arena, k->kernel, true).passed,
                k->kernel->size_count ? ", " : "",
                survey_is_needed(out->arena, k) ? features : "0");
}

/* The features come from a copy that the first call makes: asking the runtime each time would cost
 * as much as all the rest. */
static void write_dispatch(const tuned_kernel *k, text *out) {
    parameters all = parameters_of(out->arena, k->kernel, false);
    text_format(out, "\nINLINE int copt_dispatch(%s) {\n", all.declared);
    if (driver_device(k)) {
        device_write_offload(k, out);
    }
    write_switch(k, "PEEK(&copt_known_features)", out);
    for (int i = 0; i < k->variant_count; i++) {
        if (!k->variants[i].target->device) {
            text_format(out, "    case %d: return copt_variant_%d(%s);\n", i, i, all.passed);
        }
    }
    text_format(out, "    default: return %d;\n    }\n}\n", COPT_ERROR_SIZE);
}

static void write_refusals(const kernel *k, text *out) {
    checked_scope scope = checked_open(k, out);
    for (int i = 0; i < k->requirement_count; i++) {
        const requirement *r = &k->requirements[i];
        if (!expr_uses(r->holds, OP_LOAD, -1)) {
            int holds = checked_value(&scope, r->holds);
            text_format(out, "    if (over%d || !v%d) return \"refused: \" %s;\n", holds, holds,
                        string_literal(out->arena, r->message));
        }
    }
    checked_close(&scope);
}

/* The cases and the end of a switch. */
static void write_descriptions(const tuned_kernel *k, bool on_device, text *out) {
    for (int i = 0; i < k->variant_count; i++) {
        if ((k->variants[i].target->device != NULL) == on_device) {
            text_format(out, "    case %d: return %s;\n", i,
                        string_literal(out->arena, k->variants[i].description));
        }
    }
    text_add(out, "    default: return \"refused: a size is negative\";\n    }\n");
}

static void write_describer(const tuned_kernel *k, text *out) {
    parameters sizes = parameters_of(out->arena, k->kernel, true);
    text_format(out, "\nconst char *copt_describe(%s) __asm__(\"%s_variant\");\n", sizes.declared,
                k->kernel->name);
    text_format(out, "const char *copt_describe(%s) {\n", sizes.declared);
    write_refusals(k->kernel, out);
    if (driver_device(k)) {
        device_write_inquiry(k, out);
        write_descriptions(k, true, out);
        text_add(out, "    }\n");
    }
    write_switch(k, "copt_survey()", out);
    write_descriptions(k, false, out);
    text_add(out, "}\n");
}

static void write_test_entry(const kernel *k, bool on_device, text *out) {
    text_format(out, "\nHIDDEN int %s(const copt_call *call) {\n",
                driver_test_entry(out->arena, k, on_device));
    packed_write_test_start(k, out);
    text_add(out, "    const int status = ");
    if (on_device) {
        text_format(out, "copt_on_device(&(copt_device_order){%d, copt_wish.index}, ",
                    COPT_ORDER_HOST);
    } else {
        text_add(out, "copt_entry(");
    }
    for (int i = 0; i < k->size_count; i++) {
        text_format(out, "call->sizes[%d], ", i);
    }
    for (int i = 0; i < kernel_argument_count(k); i++) {
        text_add(out, i ? ", " : "");
        if (is_passed_by_value(&k->arrays[i])) {
            text_format(out, "*(%s *)", element_c_type(&k->arrays[i]));
        }
        text_format(out, k->arrays[i].is_packed ? "*packed%d" : "call->arrays[%d]", i);
    }
    text_add(out, ");\n");
    packed_write_test_end(k, out);
    text_add(out, "    return status;\n}\n");
}

const char *driver_test_entry(arena *a, const kernel *k, bool on_device) {
    return arena_format(a, "copt_%s_%s", on_device ? "offloaded" : "through", k->name);
}

const char *driver_source(arena *a, const tuned_kernel *k) {
    text out = text_new(a);
    text_format(&out, "/* The driver of %s. */\n%s%s", k->kernel->name, prelude, checked_prelude);
    survey_write(k, &out);
    if (driver_device(k)) {
        device_write_prelude(k, &out);
    }
    packed_write_functions(k, &out);
    for (int i = 0; i < k->variant_count; i++) {
        write_variant(k, i, &out);
    }
    if (driver_device(k)) {
        write_choice(k, true, &out);
        device_write_entries(k, &out);
        write_test_entry(k->kernel, true, &out);
    }
    write_choice(k, false, &out);
    write_dispatch(k, &out);
    entry_write(k->kernel, &out);
    write_describer(k, &out);
    write_test_entry(k->kernel, false, &out);
    return out.data;
}
