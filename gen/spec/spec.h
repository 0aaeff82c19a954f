/* The front end: from a spec's YAML to a checked kernel. */
#pragma once

#include "gen/kernel/kernel.h"

/* `--set NAME=VALUE`: a whole number, `any` or an expression. `used` is set if a spec has NAME. */
typedef struct {
    const char *name, *value;
    bool used;
} size_setting;

typedef struct {
    const kernel *kernel;
    int rule_count; /* `tune.shapes`, in order; none breaks a requirement by its sizes alone */
    const shape_rule *rules;
    bool general_is_rare; /* few of the calls that matter miss the rules, as a profile may show */
} spec;

const spec *spec_read(arena *a, const char *path, size_setting *settings, int setting_count,
                      diag *d);

/* The same from memory. `path` names it in messages and places its data files. */
const spec *spec_parse(arena *a, const char *path, bytes content, size_setting *settings,
                       int setting_count, diag *d);
