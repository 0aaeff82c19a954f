/* Reads the versioned YAML and JSON files of copt-perf. Each failure is FAULT_INPUT, with its
 * place.
 */
#pragma once

#include "gen/kernel/kernel.h"
#include "gen/spec/document.h"

/* The file's top mapping, or NULL. */
const node *fields_read(arena *a, const char *path, diag *d);

/* Whether the file has the key `format`, with a version that this copt knows. */
bool fields_check_version(const node *top, const char *format, int version, diag *d);

/* A required value of a mapping, or NULL. */
const node *field_scalar(const node *mapping, const char *key, diag *d);
const node *field_list(const node *mapping, const char *key, diag *d);

bool field_threads(const node *mapping, int *threads, diag *d);

/* The inverse of shape_text, for a shape that the kernel accepts. */
bool field_shape(arena *a, const node *scalar, const kernel *k, shape *s, diag *d);
