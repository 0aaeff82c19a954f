/* The Python module: the files of python/ as one function, and then a table and a few thin
 * functions for each kernel. Names of ours start with `_`, which those of the user never do. */
#include "gen/bindings/bindings.h"
#include "gen/bindings/names.h"
#include "gen/kernel/complex.h"
#include "gen/kernel/packing.h"
#include "gen/kernel/uses.h"

#include <inttypes.h>
#include <string.h>

static const char support[] = {
#include "gen/bindings/python.inc"
    0};

#define KEYWORDS                                                                                   \
    " False, None, True, and, as, assert, async, await, break, class, continue, def, del, elif, "  \
    "else, except, finally, for, from, global, if, import, in, is, lambda, nonlocal, not, or, "    \
    "pass, raise, return, try, while, with, yield, "

static const name_rules RULES = {KEYWORDS, .longest = 1000};

/* With globals of its own, the support code still finds `sum` or `max` beside a kernel of that
 * name. Its files share one scope, so their imports of one another are left out. */
static void write_support(const library *l, text *out) {
    text_add(out, "def _support():\n");
    for (const char *line = support; *line;) {
        int length = (int)strcspn(line, "\n");
        if (!starts_with(line, "from gen.")) {
            text_format(out, "%s%.*s\n", length ? "    " : "", length, line);
        }
        line += length + (line[length] != 0);
    }
    text_format(
        out,
        "\n    return Library\n\n\n"
        "_globals = {\"__builtins__\": __builtins__, \"__name__\": __name__}\n"
        "_open = _support.__class__(_support.__code__, _globals)()\n"
        "_library = _open(__file__, \"lib%s.so\")\n\n\n"
        "def copt_set_threads(count):\n"
        "    \"\"\"Sets the most threads that a call may use; 0 restores the default.\"\"\"\n"
        "    _library.set_threads(count)\n",
        l->name);
}

typedef struct {
    text *out;
    const expr **steps;
    int count;
} formula;

/* The number of the step that gives `e`. */
static int write_step(formula *f, const expr *e) {
    for (int i = 0; i < f->count; i++) {
        if (expr_equal(f->steps[i], e)) {
            return i;
        }
    }
    text arguments = text_new(f->out->arena);
    for (int i = 0; i < e->arg_count; i++) {
        text_format(&arguments, ", %d", write_step(f, e->args[i]));
    }
    if (e->op == OP_CONST || e->op == OP_SIZE) {
        text_format(&arguments, ", %" PRId64, e->op == OP_SIZE ? e->id : e->integer);
    }
    text_format(f->out, "%s(\"%s\", \"%s\"%s)", f->count ? ", " : "", op_table[e->op].name,
                type_table[e->type].name, arguments.data);
    ARENA_PUSH(f->out->arena, f->steps, f->count, e);
    return f->count - 1;
}

static void write_formulas(const expr *const *list, int count, text *out) {
    text_add(out, ",\n     [");
    for (int d = 0; d < count; d++) {
        text_add(out, d ? ", [" : "[");
        write_step(&(formula){.out = out}, list[d]);
        text_add(out, "]");
    }
    text_add(out, "]");
}

static const char *role_of(const kernel *k, int number) {
    const array *x = &k->arrays[number];
    if (x->role == ROLE_INPUT) {
        return is_passed_by_value(x) ? "scalar" : x->is_packed ? "packed" : "in";
    }
    return kernel_reads_old_values(k, number) ? "inout"
           : kernel_overwrites(k, number)     ? "out"
                                              : "part";
}

typedef struct {
    const kernel *kernel;
    const char *const *sizes, *const *arrays; /* their names in Python */
    text *out;
} writer;

static void write_table(const writer *w) {
    const kernel *k = w->kernel;
    text only_strides = text_new(w->out->arena);
    text_format(w->out, "\n\n_copt_%s = _library.kernel(\"%s\", [", k->name, k->name);
    for (int i = 0; i < k->size_count; i++) {
        text_format(w->out, "%s\"%s\"", i ? ", " : "", w->sizes[i]);
        if (!kernel_size_shapes_work(k, i)) {
            text_format(&only_strides, "%s%d", only_strides.size ? ", " : "", i);
        }
    }
    text_format(w->out, "], [%s], [\n", only_strides.data);
    for (int i = 0; i < kernel_argument_count(k); i++) {
        const array *x = &k->arrays[i];
        const array declared = array_as_declared(w->out->arena, x);
        text_format(w->out, "    (\"%s\", \"%s\", \"%s\", \"", w->arrays[i], role_of(k, i),
                    array_type_name(x));
        array_print(k, x, w->out);
        text_format(w->out, "\", %d", x->alignment);
        write_formulas(declared.extents, declared.rank, w->out);
        write_formulas(declared.strides, declared.rank, w->out);
        text_add(w->out, "),\n");
    }
    text_add(w->out, "])\n");
}

static const char *list_of(const writer *w, const char *const *names, int count, const char *end) {
    text list = text_new(w->out->arena);
    for (int i = 0; i < count; i++) {
        text_format(&list, "%s%s%s", i ? ", " : "", names[i], end);
    }
    return list.data;
}

static void write_call(const writer *w, const char *function) {
    const kernel *k = w->kernel;
    text arrays = text_new(w->out->arena);
    text scalars = text_new(w->out->arena);
    text about = text_new(w->out->arena);
    text_format(w->out, "\n\ndef %s(", function);
    for (int i = 0; i < kernel_argument_count(k); i++) {
        const array *x = &k->arrays[i];
        text_format(w->out, "%s%s%s", i ? ", " : "", w->arrays[i],
                    x->role == ROLE_OUTPUT ? "=None" : "");
        text *list = is_passed_by_value(x) ? &scalars : &arrays;
        text_format(list, "%s%s,", list->size ? " " : "", w->arrays[i]);
        text_format(&about, "    %-7s %s: ", role_of(k, i), w->arrays[i]);
        array_print(k, x, &about);
        text_add(&about, "\n");
    }
    text_format(
        w->out,
        "%s%s):\n    \"\"\"Runs the kernel, and returns its outputs.\n\n%s\n"
        "    An output that is not given is allocated, unless it is inout. A size needs its\n"
        "    keyword only if the arrays do not settle it.\n    \"\"\"\n"
        "    return _copt_%s.call([%s], (%s), (%s%s))\n",
        k->size_count ? ", *, " : "", list_of(w, w->sizes, k->size_count, "=None"), about.data,
        k->name, arrays.data, scalars.data, list_of(w, w->sizes, k->size_count, ""),
        k->size_count ? "," : "");
}

static void write_variant(const writer *w, const char *function) {
    const char *sizes = list_of(w, w->sizes, w->kernel->size_count, "");
    text_format(w->out,
                "\n\ndef %s(%s):\n"
                "    \"\"\"Which kernel a call with these sizes runs on this machine.\"\"\"\n"
                "    return _copt_%s.variant(%s)\n",
                function, sizes, w->kernel->name, sizes);
}

static void write_pack(const writer *w, int input, const char *function) {
    const kernel *k = w->kernel;
    text keywords = text_new(w->out->arena);
    text used = text_new(w->out->arena);
    for (int i = 0; i < k->size_count; i++) {
        if (array_uses_size(&k->arrays[input], i)) {
            text_format(&keywords, "%s, %s=None", keywords.size ? "" : ", *", w->sizes[i]);
            text_format(&used, "%s%d: %s", used.size ? ", " : "", i, w->sizes[i]);
        }
    }
    const char *name = w->arrays[input];
    text_format(w->out,
                "\n\ndef %s(%s%s):\n"
                "    \"\"\"A copy of %s in the form that the kernel takes in its place.\"\"\"\n"
                "    return _copt_%s.pack(%d, \"%s_pack_%s\", %s, {%s})\n",
                function, name, keywords.data, name, k->name, input, k->name, k->arrays[input].name,
                name, used.data);
}

/* Gives the names that are left. */
static const char **write_kernel(const kernel *k, const char **functions, text *out) {
    const char **names = names_of_parameters(out->arena, &RULES, k);
    writer w = {k, names, names + k->size_count, out};
    write_table(&w);
    write_call(&w, *functions++);
    write_variant(&w, *functions++);
    for (int i = 0; i < k->array_count; i++) {
        if (k->arrays[i].is_packed) {
            write_pack(&w, i, *functions);
            functions += 2; /* Python needs none for the size */
        }
    }
    return functions;
}

const char *python_module(arena *a, const library *l) {
    const char **wishes = NULL;
    int count = 0;
    for (int i = 0; i < l->kernel_count; i++) {
        names_add_functions(a, l->kernels[i].kernel, &wishes, &count);
    }
    const char **functions = names_assign(a, &RULES, wishes, count);
    text out = text_new(a);
    text_format(&out,
                "\"\"\"Kernels for NumPy arrays, generated by copt " COPT_VERSION
                ". Keep lib%s.so beside this file.\"\"\"\n\n\n",
                l->name);
    write_support(l, &out);
    for (int i = 0; i < l->kernel_count; i++) {
        functions = write_kernel(l->kernels[i].kernel, functions, &out);
    }
    return out.data;
}

const char *python_file_name(arena *a, const library *l) {
    /* These modules would be hidden from NumPy and from the generated one itself. */
    static const char taken[] =
        KEYWORDS "collections, copy, ctypes, functools, math, numpy, operator, os, random, select, "
                 "struct, time, types, typing,";
    bool is_taken = strstr(taken, arena_format(a, " %s,", l->name)) != NULL;
    return arena_format(a, "%s%s.py", l->name, is_taken ? "_" : "");
}
