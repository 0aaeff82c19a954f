/* What a user's build reads: the header and the pkg-config file. */
#include "gen/package/device.h"
#include "gen/package/packed.h"
#include "gen/package/signature.h"

#include <string.h>

static const char public_interface[] = {
#include "runtime/public.inc"
    0};

/* Both languages lay these out, and pass them by value, as two reals. */
static const char complex_types[] = "#ifndef COPT_COMPLEX_1\n"
                                    "#define COPT_COMPLEX_1\n"
                                    "#ifdef __cplusplus\n"
                                    "extern \"C++\" {\n"
                                    "#include <complex>\n"
                                    "}\n"
                                    "typedef std::complex<float> copt_c64;\n"
                                    "typedef std::complex<double> copt_c128;\n"
                                    "#else\n"
                                    "typedef float _Complex copt_c64;\n"
                                    "typedef double _Complex copt_c128;\n"
                                    "#endif\n"
                                    "#endif\n\n";

static bool has_complex_argument(const library *l) {
    bool found = false;
    for (int i = 0; i < l->kernel_count; i++) {
        const kernel *k = l->kernels[i].kernel;
        for (int j = 0; j < kernel_argument_count(k); j++) {
            found |= k->arrays[j].is_complex;
        }
    }
    return found;
}

/* Distinct for distinct library names, which may hold characters that a macro's may not. */
static const char *include_guard(arena *a, const char *name) {
    text guard = text_new(a);
    text_add(&guard, "COPT_LIBRARY_");
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        bool plain = (*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z') ||
                     (*c >= '0' && *c <= '9') || *c == '_';
        text_format(&guard, plain ? "%c" : "_%02X", *c);
    }
    return guard.data;
}

typedef struct {
    const char **names;
    int count;
} name_set;

static void add_name(arena *a, name_set *set, const char *name) {
    for (int i = 0; i < set->count; i++) {
        if (strcmp(set->names[i], name) == 0) {
            return;
        }
    }
    ARENA_PUSH(a, set->names, set->count, name);
}

static name_set parameter_names(arena *a, const library *l) {
    name_set set = {0};
    for (int i = 0; i < l->kernel_count; i++) {
        const kernel *k = l->kernels[i].kernel;
        for (int j = 0; j < k->size_count; j++) {
            add_name(a, &set, parameter_name(a, k, k->size_names[j], NAMES_HEADER));
        }
        for (int j = 0; j < kernel_argument_count(k); j++) {
            add_name(a, &set, parameter_name(a, k, k->arrays[j].name, NAMES_HEADER));
        }
    }
    return set;
}

static void write_arguments(const kernel *k, text *out) {
    for (int i = 0; i < kernel_argument_count(k); i++) {
        const array *x = &k->arrays[i];
        const char *use = "in";
        if (x->role == ROLE_OUTPUT) {
            use = kernel_reads_old_values(k, i) ? "in, out" : "out";
        }
        text_format(out, " *   %-8s %s: ", use, x->name);
        array_print(k, x, out);
        text_add(out, "\n");
    }
}

static void write_tuned_shapes(const tuned_kernel *k, text *out) {
    name_set shapes = {0};
    for (int i = 0; i < k->variant_count; i++) {
        add_name(out->arena, &shapes, shape_rule_text(out->arena, k->kernel, &k->variants[i].rule));
    }
    text_add(out, shapes.count > 1 ? " * It has a kernel for each of:\n" : "");
    for (int i = 0; shapes.count > 1 && i < shapes.count; i++) {
        text_format(out, " *   %s\n", shapes.names[i]);
    }
}

/* The parameters that are not the user's have no names, since the user's may be the same. */
static void write_enqueue(const kernel *k, text *out) {
    text_format(
        out,
        "\n/* The same on a cl_command_queue and cl_mem buffers, with no copy and no wait. It "
        "starts\n"
        " * after the cl_events of the wait list. Any event that it gives is the caller's to "
        "release. */\n"
        "int %s_cl(struct _cl_command_queue * /* queue */, %s,\n"
        "    uint32_t /* wait_count */, struct _cl_event *const * /* wait_list */,\n"
        "    struct _cl_event ** /* event */);\n",
        k->name,
        parameter_list(out->arena, k, (list_form){.style = NAMES_HEADER, .as_buffers = true}));
}

static void write_kernel(const tuned_kernel *tuned, text *out) {
    arena *a = out->arena;
    const kernel *k = tuned->kernel;
    text_format(out, "\n/* %s takes these, row-major unless strides (in elements) are given:\n",
                k->name);
    write_arguments(k, out);
    write_tuned_shapes(tuned, out);
    text_add(out, " * An output must share no element with another array.\n"
                  " * Returns 0, or a negative COPT_ERROR_ status with no output touched. */\n");
    text_format(out, "int %s(%s);\n", k->name,
                parameter_list(a, k, (list_form){.style = NAMES_HEADER}));
    text_add(out, "\n/* Which kernel that call runs on this machine, in static text. */\n");
    text_format(out, "const char *%s_variant(%s);\n", k->name,
                parameter_list(a, k, (list_form){.style = NAMES_HEADER, .sizes_only = true}));
    packed_write_declarations(tuned, out);
    if (driver_device(tuned)) {
        write_enqueue(k, out);
    }
}

const char *library_header(arena *a, const library *l) {
    text out = text_new(a);
    const char *guard = include_guard(a, l->name);
    text_format(&out,
                "/* Generated by copt " COPT_VERSION
                ". Link with the library, -lm and -lpthread. */\n"
                "#ifndef %s\n#define %s\n\n#include <stdbool.h>\n#include <stddef.h>\n#include "
                "<stdint.h>\n\n"
                "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n%s\n",
                guard, guard, public_interface);
    if (driver_device(l->kernels)) {
        text_add(&out, "/* What OpenCL's handles point to, so that CL/cl.h may come before, after "
                       "or not at all. */\n"
                       "struct _cl_command_queue;\nstruct _cl_event;\nstruct _cl_mem;\n\n");
    }
    text_add(&out, has_complex_argument(l) ? complex_types : "");
    name_set names = parameter_names(a, l);
    text_add(&out, "/* Any macro with a parameter's name is set aside until the end. */\n");
    for (int i = 0; i < names.count; i++) {
        text_format(&out, "#pragma push_macro(\"%s\")\n#undef %s\n", names.names[i],
                    names.names[i]);
    }
    for (int i = 0; i < l->kernel_count; i++) {
        write_kernel(&l->kernels[i], &out);
    }
    text_add(&out, "\n");
    for (int i = 0; i < names.count; i++) {
        text_format(&out, "#pragma pop_macro(\"%s\")\n", names.names[i]);
    }
    text_add(&out, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
    return out.data;
}

const char *library_pkg_config(arena *a, const library *l) {
    return arena_format(a,
                        "libdir=${pcfiledir}\nincludedir=${pcfiledir}\n\n"
                        "Name: %s\nDescription: Kernels generated by copt\n"
                        "Version: " COPT_VERSION "\n"
                        "Cflags: -I${includedir}\nLibs: -L${libdir} -l%s -lm -lpthread\n",
                        l->name, l->name);
}
