/* Prints a list of records on stdout, as a table for people or as CSV. */
#pragma once

#include "base/fact.h"
#include "cli/perf/options.h"

/* How a table shows a number. CSV has it as JSON does. */
typedef enum { AS_PLAIN, AS_SECONDS, AS_GIGA, AS_BYTES, AS_CHANGE } cell_style;

/* A table of these ends in a zeroed row. */
typedef struct {
    const char *key;     /* a path, as for fact_find */
    const char *heading; /* NULL for one that only CSV has */
    cell_style style;
} table_column;

/* "" for what is missing. */
const char *cell_text(const fact *record, const char *key, cell_style style);

/* It leaves out the columns that no row fills, and prints nothing for no rows. */
void print_table(const fact *rows, const table_column *columns);

/* For JSON, all of `top`; else its `rows`. */
void print_rows(const fact *top, const fact *rows, const table_column *columns,
                output_format format);

/* A record that starts with a format's name and version. */
fact *versioned_record(arena *a, const char *format, int version);
