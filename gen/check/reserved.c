/* The names that a kernel may not have: it becomes a global C symbol in someone's program. */
#include "gen/check/checker.h"
#include "gen/kernel/keywords.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_NAME_LENGTH = 100 };

/* It starts and ends with a space. */
static const char c_words[] =
    " complex imaginary main noreturn std constant generic global half kernel local pipe read_only"
    " read_write uchar uint ulong ushort write_only linux unix NULL ";

/* What glibc exports or defines on x86-64 and AArch64, and C23 adds. It is a list, and not a
 * look-up, so that every host refuses the same names. A '*' stands for the suffix of a float type.
 */
static const char library_names[] = {' ',
#include "gen/check/library_names.inc"
                                     0};

static bool is_listed(const char *word) {
    size_t length = strlen(word);
    for (const char *at = library_names; (at = strstr(at + 1, word));) {
        if (strchr(" \n", at[-1]) && strchr(" \n", at[length])) {
            return true;
        }
    }
    return false;
}

static bool is_library_name(arena *a, const char *name) {
    static const char *const suffixes[] = {"", "f", "l", "f32", "f64", "f128", "f32x", "f64x"};
    for (int i = 0; i < COUNT_OF(suffixes); i++) {
        int stem = (int)strlen(name) - (int)strlen(suffixes[i]);
        if (stem > 0 && strcmp(name + stem, suffixes[i]) == 0 &&
            is_listed(arena_format(a, "%.*s*", stem, name))) {
            return true;
        }
    }
    return starts_with(name, "pthread_") || is_listed(name);
}

static bool is_vector_type(const char *name) {
    static const char *const widths[] = {"2", "3", "4", "8", "16"};
    static const char *const stems[] = {"char", "uchar", "short", "ushort", "int", "uint",
                                        "long", "ulong", "float", "double", "half"};
    for (int i = 0; i < COUNT_OF(stems); i++) {
        size_t length = strlen(stems[i]);
        if (strncmp(name, stems[i], length) == 0 &&
            name_position(name + length, widths, COUNT_OF(widths)) >= 0) {
            return true;
        }
    }
    return false;
}

static bool is_standard_type(const char *name) {
    static const char *const others[] = {"size_t", "ssize_t", "ptrdiff_t", "wchar_t",
                                         "max_align_t"};
    size_t length = strlen(name);
    bool integer = strncmp(name, "int", 3) == 0 || strncmp(name, "uint", 4) == 0;
    return (integer && strcmp(name + length - 2, "_t") == 0) ||
           name_position(name, others, COUNT_OF(others)) >= 0;
}

/* The limits and constant makers of <stdint.h>, which every generated header includes. */
static bool is_integer_macro(const char *name) {
    static const char *const stems[] = {"INT*",  "UINT*", "SIZE",      "PTRDIFF",
                                        "WCHAR", "WINT",  "SIG_ATOMIC"};
    static const char *const endings[] = {"MAX", "MIN", "WIDTH", "C"};
    for (int i = 0; i < COUNT_OF(stems) * COUNT_OF(endings); i++) {
        char pattern[32];
        snprintf(pattern, sizeof pattern, "%s_%s", stems[i / COUNT_OF(endings)],
                 endings[i % COUNT_OF(endings)]);
        if (fnmatch(pattern, name, 0) == 0) {
            return true;
        }
    }
    return false;
}

static const char *objection(arena *a, const char *name) {
    const char *spaced = arena_format(a, " %s ", name);
    if (!is_identifier(name)) {
        return "is not a C identifier (ASCII letters, digits and '_', with no digit first)";
    }
    if (strlen(name) > MAX_NAME_LENGTH) {
        return arena_format(a, "is longer than %d characters", MAX_NAME_LENGTH);
    }
    if (name[0] == '_' || is_c_keyword(a, name) || strstr(c_words, spaced) ||
        is_vector_type(name) || is_standard_type(name) || is_integer_macro(name)) {
        return "is reserved in C, C++ or OpenCL";
    }
    if (strncasecmp(name, "copt_", strlen("copt_")) == 0) {
        return "starts with 'copt_', which is kept for copt's own functions";
    }
    if (is_library_name(a, name)) {
        return arena_format(a, "belongs to the C library (try '%s_kernel')", name);
    }
    return NULL;
}

bool check_kernel_name(checker *c) {
    const char *why = objection(c->arena, c->kernel->name);
    return !why || diag_fail_at(c->diag, c->kernel->at,
                                "the kernel's name becomes a C function, and '%s' %s",
                                c->kernel->name, why);
}
