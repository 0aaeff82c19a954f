/* A random spec in the making: its arrays and sizes. */
#pragma once

#include "base/random.h"
#include "base/text.h"

typedef struct {
    const char *name, *indices;
    bool is_float;
    bool pending; /* an output whose statement is yet to come */
} known_array;

typedef struct {
    arena *arena;
    rng *random;
    const char *float_type;
    text inputs, outputs;
    int serial;
    int array_count; /* those that expressions may read */
    known_array *arrays;
    const char *target; /* the array being defined */
} spec_draft;

bool one_in(spec_draft *s, int count);

/* One of the words, which spaces separate. */
const char *pick_word(spec_draft *s, const char *words);

/* `format` for each index, joined by commas; `#` in it is the index and `@` its size. */
const char *list_indices(spec_draft *s, const char *indices, const char *format);

const char *shuffle_indices(spec_draft *s, const char *indices);

/* Declares an input or an output, by `section`, in a random layout, and gives its name. */
const char *declare_array(spec_draft *s, text *section, const char *type, const char *indices);

/* An element of a new input with just these subscripts. */
const char *read_new_input(spec_draft *s, bool is_float, const char *indices);

/* An element of some array whose subscripts are among `indices`. */
const char *read_any_array(spec_draft *s, bool is_float, const char *indices);

/* The whole spec, with a size for each capital letter in its arrays and formulas. */
const char *finish_spec(spec_draft *s, const char *formulas, double most_points);
