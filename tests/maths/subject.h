/* What emit.lua generates and the accuracy checker calls. It must stay freestanding. */
#pragma once

/* A register's width, a scalar, two lanes, and two registers. */
enum { SUBJECT_WIDTHS = 4 };

/* Applies one function to `count` values, a multiple of 32. Both inputs must be readable. */
typedef void subject_loop(const void *first, const void *second, void *results,
                          __INT64_TYPE__ count);

typedef struct {
    const char *name;
    int bytes; /* of one value: 4 or 8 */
    subject_loop *loops[SUBJECT_WIDTHS];
} subject;

extern const subject subjects[]; /* ends with a null name */
