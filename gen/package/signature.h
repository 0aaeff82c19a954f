/* A kernel's C parameters, as the header and the driver spell them. */
#pragma once

#include "gen/kernel/complex.h"

/* A header keeps the user's names where C and C++ allow them. A driver prefixes them all. */
typedef enum { NAMES_HEADER, NAMES_DRIVER } naming;

const char *parameter_name(arena *a, const kernel *k, const char *name, naming style);

/* The C type of an element: "float", "copt_c64". */
const char *element_c_type(const array *x);

typedef struct {
    naming style;
    bool sizes_only; /* as NAME_variant takes them */
    bool as_call;    /* the names alone, without types */
    bool as_buffers; /* arrays are OpenCL's, as NAME_cl takes them */
} list_form;

/* "int64_t M, const float *X, float *Y". An empty declaration is "void". */
const char *parameter_list(arena *a, const kernel *k, list_form form);

/* Any text, in C's quotes. */
const char *string_literal(arena *a, const char *string);
