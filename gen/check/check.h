/* The checker: from a spec as it was written to a kernel with types, ranges and requirements. */
#pragma once

#include "gen/formula/syntax.h"
#include "gen/kernel/kernel.h"

typedef struct {
    const char *name;
    const syntax *value;   /* NULL for `any` */
    bool is_set;           /* the value is from the command line */
    const syntax *written; /* the spec's own value */
    position at;
} draft_size;

typedef struct {
    const char *name;
    array_role role;
    declaration declared;
    position at;
} draft_array;

/* An entry of `tune.shapes`. Each clause names a size; a single value has no `end`. */
typedef struct {
    int count;
    clause *sizes;
    position at;
} draft_shape;

/* An entry of `tune.data`: a value or a path. */
typedef struct {
    const char *input;
    const syntax *value;
    const char *path;
    position name_at, at;
    bool is_matrix; /* the file is in the Matrix Market format */
} draft_data;

/* A spec whose YAML is read and whose formulas are parsed, but whose names mean nothing yet. */
typedef struct {
    const char *name;
    int size_count, array_count, shape_count, data_count;
    draft_size *sizes;
    draft_array *arrays; /* inputs first */
    draft_shape *shapes;
    draft_data *data;
    assignment_list statements;
    numerics numerics;
    position at;
} draft;

/* Gives the kernel and the rules of `tune.shapes`, or NULL. Hazards become warnings. */
const kernel *check_draft(arena *a, const draft *written, const shape_rule **rules, int *rule_count,
                          diag *d);
