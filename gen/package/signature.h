/* A kernel's C parameters, as the header and the driver spell them. */
#pragma once

#include "gen/kernel/kernel.h"

/* A header keeps the user's names where C and C++ allow them. A driver prefixes them all. */
typedef enum { NAMES_HEADER, NAMES_DRIVER } naming;

const char *parameter_name(arena *a, const kernel *k, const char *name, naming style);

/* Scalar inputs are; everything else goes by pointer. */
bool is_passed_by_value(const array *x);

typedef struct {
    naming style;
    bool sizes_only; /* as NAME_variant takes them */
    bool as_call;    /* the names alone, without types */
    bool as_buffers; /* arrays are OpenCL's, as NAME_cl takes them */
} list_form;

/* "int64_t M, const float *X, float *Y". An empty declaration is "void". */
const char *parameter_list(arena *a, const kernel *k, list_form form);
