/* The element types of the spec language, in one table. */
#pragma once

#include <stdbool.h>

typedef enum {
    TYPE_BOOL,
    TYPE_I8,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_U8,
    TYPE_U16,
    TYPE_U32,
    TYPE_U64,
    TYPE_F32,
    TYPE_F64,
    TYPE_F16,
    TYPE_BF16,
    TYPE_COUNT
} value_type;

typedef struct {
    const char *name;   /* "f32" */
    const char *c_name; /* "float", as a generated header spells it */
    int bytes;
    bool is_float, is_signed;
} type_info;

extern const type_info type_table[TYPE_COUNT];
