#include "tuner/perf/caller.h"

#include "gen/package/packed.h"

/* Each packed input has two actions, from ACTION_PACKED_SIZE + 2 * input on. */
enum { ACTION_RUN, ACTION_VARIANT, ACTION_PACKED_SIZE, ACTION_PACK };

typedef int64_t (*caller_entry)(const bound_call *call, int action, int64_t count, void *packed);

static const char prelude[] =
    "typedef _Bool bool;\n"
    "#define INTEGERS(n) typedef __INT##n##_TYPE__ int##n##_t; "
    "typedef __UINT##n##_TYPE__ uint##n##_t;\n"
    "INTEGERS(8) INTEGERS(16) INTEGERS(32) INTEGERS(64)\n"
    "typedef float _Complex copt_c64;\n"
    "typedef double _Complex copt_c128;\n"
    "typedef struct { void *function; const int64_t *sizes; void *const *arrays; } bound_call;\n"
    "int64_t copt_run(const bound_call *call, int action, int64_t count, void *packed) {\n"
    "    void *const function = call->function;\n"
    "    int status = 0;\n";

static void write_arguments(const kernel *k, text *out) {
    arena *a = out->arena;
    for (int i = 0; i < k->size_count; i++) {
        text_format(out, "    const int64_t %s = call->sizes[%d];\n",
                    parameter_name(a, k, k->size_names[i], NAMES_DRIVER), i);
    }
    for (int i = 0; i < kernel_argument_count(k); i++) {
        const array *x = &k->arrays[i];
        const char *name = parameter_name(a, k, x->name, NAMES_DRIVER);
        if (is_passed_by_value(x)) {
            text_format(out, "    const %s %s = *(%s *)call->arrays[%d];\n", element_c_type(x),
                        name, element_c_type(x), i);
        } else {
            text_format(out, "    void *const %s = call->arrays[%d];\n", name, i);
        }
    }
}

static void write_packing(const kernel *k, int input, text *out) {
    arena *a = out->arena;
    const char *declared = packed_sizes(a, k, input, (list_form){.style = NAMES_DRIVER});
    const char *passed =
        packed_sizes(a, k, input, (list_form){.style = NAMES_DRIVER, .as_call = true});
    const char *comma = *declared ? ", " : "";
    text_format(out, "    if (action == %d) return ((uint64_t (*)(%s))function)(%s);\n",
                ACTION_PACKED_SIZE + (2 * input), *declared ? declared : "void", passed);
    text_format(out,
                "    if (action == %d) return ((int (*)(%s%sconst void *, void *))function)"
                "(%s%scall->arrays[%d], packed);\n",
                ACTION_PACK + (2 * input), declared, comma, passed, comma, input);
}

static const char *call_text(arena *a, const kernel *k, const char *result, bool sizes_only) {
    list_form form = {.style = NAMES_DRIVER, .sizes_only = sizes_only};
    const char *declared = parameter_list(a, k, form);
    form.as_call = true;
    return arena_format(a, "((%s (*)(%s))function)(%s)", result, declared,
                        parameter_list(a, k, form));
}

static const char *caller_source(arena *a, const kernel *k) {
    text out = text_new(a);
    text_add(&out, prelude);
    write_arguments(k, &out);
    text_format(&out, "    if (action == %d) return (int64_t)%s;\n", ACTION_VARIANT,
                call_text(a, k, "const char *", true));
    for (int i = 0; i < kernel_argument_count(k); i++) {
        if (k->arrays[i].is_packed) {
            write_packing(k, i, &out);
        }
    }
    text_format(&out, "    for (; count > 0; count--) status = %s;\n    return status;\n}\n",
                call_text(a, k, "int", false));
    return out.data;
}

bool caller_open(arena *a, const kernel *k, const char *clang, const target *host, caller *c,
                 diag *d) {
    *c = (caller){0};
    compile_job job = {clang, host, caller_source(a, k), "caller", STAGE_OBJECT};
    object code;
    if (compile(a, &job, &code, d)) {
        c->image = image_load(&code, 1, NULL, d);
        c->entry = c->image ? image_find(c->image, code.entry, d) : NULL;
    }
    return c->entry != NULL;
}

void caller_close(caller *c) {
    image_unload(c->image);
    *c = (caller){0};
}

int caller_run(const caller *c, const bound_call *call, int64_t count) {
    return (int)((caller_entry)c->entry)(call, ACTION_RUN, count, NULL);
}

const char *caller_variant(const caller *c, const bound_call *call) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): one entry serves every action */
    return (const char *)((caller_entry)c->entry)(call, ACTION_VARIANT, 0, NULL);
}

size_t caller_packed_size(const caller *c, const bound_call *call, int input) {
    return (size_t)((caller_entry)c->entry)(call, ACTION_PACKED_SIZE + (2 * input), 0, NULL);
}

int caller_pack(const caller *c, const bound_call *call, int input, void *packed) {
    return (int)((caller_entry)c->entry)(call, ACTION_PACK + (2 * input), 0, packed);
}
