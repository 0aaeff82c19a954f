/* The Fortran module: an interface for each C function, and wrappers for those that give text. */
#include "gen/bindings/bindings.h"
#include "gen/bindings/names.h"
#include "gen/kernel/complex.h"
#include "gen/kernel/packing.h"

#include <string.h>

enum { WIDTH = 96, LONGEST_NAME = 63 };

/* What the module itself names. Fortran has no reserved words. */
#define KINDS                                                                                      \
    "c_bool, c_char, c_double, c_double_complex, c_f_pointer, c_float, c_float_complex, c_int, "   \
    "c_int8_t, c_int16_t, c_int32_t, c_int64_t, c_null_char, c_ptr, c_size_t"
#define OWN_NAMES " " KINDS ", iso_c_binding, copt_c, copt_packed, copt_result, copt_text, "

static const name_rules RULES = {OWN_NAMES, LONGEST_NAME, .ignores_case = true};

static const char preface[] =
    "! Compile this file with the program, and link with the library, -lm and -lpthread.\n"
    "!\n"
    "! A spec's arrays are row-major, and Fortran's are column-major. So a spec's A[M, K] is\n"
    "! A(K, M) here: the same memory, with the subscripts reversed and counted from 1. An array\n"
    "! that the spec marks `colmajor`, or gives strides(1, lda), keeps its order. Each "
    "declaration\n"
    "! below says which it is. Integers that a kernel uses or gives as subscripts count from 0.\n"
    "!\n"
    "! Sizes are integer(c_int64_t). An array of any rank will do for an assumed-size one. "
    "Unsigned\n"
    "! integers, f16 and bf16 are held as the bits of a signed integer of the same width.\n"
    "! A kernel returns 0, or a negative status that copt_strerror describes.\n";

/* It calls no intrinsic function, since a kernel may have the name of any. */
static const char text_function[] = "  function copt_text(address) result(copt_result)\n"
                                    "    type(c_ptr), intent(in) :: address\n"
                                    "    character(:), allocatable :: copt_result\n"
                                    "    character(kind=c_char), pointer :: letters(:)\n"
                                    "    integer :: i\n"
                                    "    call c_f_pointer(address, letters, [2147483647])\n"
                                    "    copt_result = ''\n"
                                    "    i = 1\n"
                                    "    do while (letters(i) /= c_null_char)\n"
                                    "      copt_result = copt_result // letters(i)\n"
                                    "      i = i + 1\n"
                                    "    end do\n"
                                    "  end function\n";

/* Breaks it after a space if it can. Between two `&`, even a name or a string may be cut. */
static void write_line(text *out, int indent, const char *line) {
    bool is_comment = line[0] == '!';
    const char *resume = "";
    for (size_t room = WIDTH - indent; strlen(line) > room; resume = is_comment ? "!   " : "  &") {
        const char *space = memrchr(line + room / 2, ' ', room - room / 2);
        int length = space ? (int)(space - line) + 1 : (int)room;
        text_format(out, "%*s%s%.*s%s\n", indent, "", resume, length - (is_comment && space), line,
                    is_comment ? "" : "&");
        line += length;
    }
    text_format(out, "%*s%s%s\n", indent, "", resume, line);
}

#define LINE(out, indent, ...) write_line(out, indent, arena_format((out)->arena, __VA_ARGS__))

static const char *type_of(arena *a, const array *x) {
    const type_info *t = &type_table[x->type];
    if (x->type == TYPE_BOOL) {
        return "logical(c_bool)";
    }
    if (x->type == TYPE_F32 || x->type == TYPE_F64) {
        return arena_format(a, x->is_complex ? "complex(c_%s_complex)" : "real(c_%s)", t->c_name);
    }
    return arena_format(a, "integer(c_int%d_t)", 8 * t->bytes);
}

/* "f32[M, K], here A(K, M)" */
static const char *layout_note(arena *a, const kernel *k, const array *whole, const char *name) {
    text note = text_new(a);
    array_print(k, whole, &note);
    const array declared = array_as_declared(a, whole);
    const array *x = &declared;
    bool is_reversed = x->rank > 0 && expr_is_integer(x->strides[x->rank - 1], 1);
    if (x->rank < 2 || !(is_reversed || expr_is_integer(x->strides[0], 1))) {
        return note.data;
    }
    text_format(&note, ", here %s(", name);
    for (int i = 0; i < x->rank; i++) {
        text_add(&note, i ? ", " : "");
        expr_print(k, x->extents[is_reversed ? x->rank - 1 - i : i], &note);
    }
    text_add(&note, ")");
    return note.data;
}

/* A function's dummy arguments, as they are gathered. */
typedef struct {
    const kernel *kernel;
    const char **names; /* of all its kernel's sizes and arrays */
    text list;
    const char **declarations;
    int count;
} dummies;

static dummies dummies_of(arena *a, const kernel *k, const char *function) {
    name_rules rules = RULES;
    rules.reserved = arena_format(a, "%s%s, ", OWN_NAMES, function);
    return (dummies){k, k ? names_of_parameters(a, &rules, k) : NULL, text_new(a), NULL, 0};
}

static void add_dummy(dummies *d, const char *type, const char *name, const char *bounds) {
    arena *a = d->list.arena;
    text_format(&d->list, "%s%s", d->list.size ? ", " : "", name);
    ARENA_PUSH(a, d->declarations, d->count, arena_format(a, "%s :: %s%s", type, name, bounds));
}

/* Those of one array, or with NULL all. */
static void add_sizes(dummies *d, const array *only) {
    for (int i = 0; i < d->kernel->size_count; i++) {
        if (!only || array_uses_size(only, i)) {
            add_dummy(d, "integer(c_int64_t), value", d->names[i], "");
        }
    }
}

static void add_array(dummies *d, int number, bool as_packed) {
    arena *a = d->list.arena;
    const array *x = &d->kernel->arrays[number];
    const char *name = d->names[d->kernel->size_count + number];
    bool is_scalar = array_as_declared(a, x).rank == 0;
    const char *use = x->role == ROLE_INPUT ? "intent(in)" : "intent(inout)";
    if (is_passed_by_value(x)) {
        use = "value";
    } else if (!is_scalar) {
        const char *note = as_packed ? "a packed buffer" : layout_note(a, d->kernel, x, name);
        ARENA_PUSH(a, d->declarations, d->count, arena_format(a, "! %s", note));
    }
    const char *type = as_packed ? "integer(c_int8_t)" : type_of(a, x);
    add_dummy(d, arena_format(a, "%s, %s", type, use), name, is_scalar ? "" : "(*)");
}

static void write_declarations(text *out, int indent, const dummies *d, const char *result) {
    for (int i = 0; i < d->count; i++) {
        write_line(out, indent, d->declarations[i]);
    }
    LINE(out, indent, "%s :: copt_result", result);
}

static void write_interface(text *out, int indent, const dummies *d, const char *function,
                            const char *symbol, const char *result) {
    LINE(out, indent, "interface");
    LINE(out, indent + 2, "function %s(%s) result(copt_result) bind(C, name=\"%s\")", function,
         d->list.data, symbol);
    LINE(out, indent + 4, "import");
    write_declarations(out, indent + 4, d, result);
    LINE(out, indent + 2, "end function");
    LINE(out, indent, "end interface");
}

/* For a C function that returns static text. */
static void write_wrapper(text *out, const dummies *d, const char *function, const char *symbol) {
    text_add(out, "\n");
    LINE(out, 2, "function %s(%s) result(copt_result)", function, d->list.data);
    write_declarations(out, 4, d, "character(:), allocatable");
    write_interface(out, 4, d, "copt_c", symbol, "type(c_ptr)");
    LINE(out, 4, "copt_result = copt_text(copt_c(%s))", d->list.data);
    LINE(out, 2, "end function");
}

typedef struct {
    const char **symbols, **functions; /* in C and in Fortran, in step */
    text interfaces, wrappers;
} writer;

static void write_next(writer *w, const dummies *d, const char *result) {
    text_add(&w->interfaces, "\n");
    write_interface(&w->interfaces, 2, d, *w->functions++, *w->symbols++, result);
}

static void write_packing(writer *w, const kernel *k, int input) {
    arena *a = w->interfaces.arena;
    dummies d = dummies_of(a, k, *w->functions);
    add_sizes(&d, &k->arrays[input]);
    add_array(&d, input, false);
    add_dummy(&d, "integer(c_int8_t), intent(inout)", "copt_packed", "(*)");
    write_next(w, &d, "integer(c_int)");
    d = dummies_of(a, k, *w->functions);
    add_sizes(&d, &k->arrays[input]);
    write_next(w, &d, "integer(c_size_t)");
}

static void write_kernel(writer *w, const kernel *k) {
    arena *a = w->interfaces.arena;
    dummies d = dummies_of(a, k, *w->functions);
    add_sizes(&d, NULL);
    for (int i = 0; i < kernel_argument_count(k); i++) {
        add_array(&d, i, k->arrays[i].is_packed);
    }
    write_next(w, &d, "integer(c_int)");
    d = dummies_of(a, k, *w->functions);
    add_sizes(&d, NULL);
    write_wrapper(&w->wrappers, &d, *w->functions++, *w->symbols++);
    for (int i = 0; i < k->array_count; i++) {
        if (k->arrays[i].is_packed) {
            write_packing(w, k, i);
        }
    }
}

static void write_common(writer *w) {
    dummies d = dummies_of(w->interfaces.arena, NULL, "");
    add_dummy(&d, "integer(c_int), value", "number", "");
    text_add(&w->interfaces, "\n");
    write_interface(&w->interfaces, 2, &d, "copt_set_threads", "copt_set_threads",
                    "integer(c_int)");
    write_wrapper(&w->wrappers, &d, "copt_strerror", "copt_strerror");
}

const char *fortran_module(arena *a, const library *l) {
    writer w = {.interfaces = text_new(a), .wrappers = text_new(a)};
    int count = 0;
    for (int i = 0; i < l->kernel_count; i++) {
        names_add_functions(a, l->kernels[i].kernel, &w.symbols, &count);
    }
    /* A module may not share its name with a function in it. */
    ARENA_PUSH(a, w.symbols, count, arena_format(a, "%s_kernels", l->name));
    w.functions = names_assign(a, &RULES, w.symbols, count);
    text out = text_new(a);
    text_format(&out, "! Generated by copt " COPT_VERSION ".\n%s", preface);
    text_format(&out, "module %s\n", w.functions[count - 1]);
    LINE(&out, 2, "use, intrinsic :: iso_c_binding, only: " KINDS);
    text_add(&out, "  implicit none\n  private\n");
    text_add(&out, "  public :: copt_set_threads, copt_strerror\n");
    for (int i = 0; i < count - 1; i++) {
        LINE(&out, 2, "public :: %s", w.functions[i]);
    }
    for (int i = 0; i < l->kernel_count; i++) {
        write_kernel(&w, l->kernels[i].kernel);
    }
    write_common(&w);
    text_format(&out, "%s\ncontains\n%s\n%send module\n", w.interfaces.data, w.wrappers.data,
                text_function);
    return out.data;
}
