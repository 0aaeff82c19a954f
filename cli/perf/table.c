#include "cli/perf/table.h"

#include "tuner/search/session.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *short_number(arena *a, double value) {
    return arena_format(a, fabs(value) >= 99.95 ? "%.0f" : "%.3g", value);
}

static const char *bytes_text(arena *a, double count) {
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    int scale = 0;
    for (; scale < COUNT_OF(UNITS) - 1 && count >= 1024; scale++) {
        count /= 1024;
    }
    return arena_format(a, "%s %s", short_number(a, count), UNITS[scale]);
}

const char *cell_text(const fact *record, const char *key, cell_style style) {
    const fact *cell = fact_find(record, key);
    if (!cell || cell->kind == FACT_TEXT) {
        return cell ? cell->text : "";
    }
    switch (style) {
    case AS_SECONDS:
        return seconds_text(record->arena, cell->number);
    case AS_GIGA:
        return short_number(record->arena, cell->number / 1e9);
    case AS_BYTES:
        return bytes_text(record->arena, cell->number);
    case AS_CHANGE:
        return arena_format(record->arena, "%+.1f%%", 100 * (cell->number - 1));
    default:
        return short_number(record->arena, cell->number);
    }
}

/* For printf: negative for text, which stands to the left. 0 if no row fills the column. */
static int width_of(const fact *rows, const table_column *c) {
    double width = 0;
    bool is_text = false;
    for (int i = 0; c->heading && i < rows->count; i++) {
        const fact *cell = fact_find(rows->parts[i], c->key);
        if (cell) {
            width = fmax(width, (double)strlen(cell_text(rows->parts[i], c->key, c->style)));
            width = fmax(width, (double)strlen(c->heading));
            is_text = cell->kind == FACT_TEXT;
        }
    }
    return (int)(is_text ? -width : width);
}

void print_table(const fact *rows, const table_column *columns) {
    text *lines = ARENA_NEW(rows->arena, text, rows->count + 1);
    for (int i = 0; i <= rows->count; i++) {
        lines[i] = text_new(rows->arena);
    }
    for (const table_column *c = columns; c->key; c++) {
        int width = width_of(rows, c);
        for (int i = 0; width && i <= rows->count; i++) {
            text_format(&lines[i], "%*s  ", width,
                        i == 0 ? c->heading : cell_text(rows->parts[i - 1], c->key, c->style));
        }
    }
    for (int i = 0; rows->count > 0 && i <= rows->count; i++) {
        int length = (int)lines[i].size;
        while (length > 0 && lines[i].data[length - 1] == ' ') {
            length--;
        }
        printf("%.*s\n", length, lines[i].data);
    }
}

static void print_csv_cell(const fact *cell) {
    if (cell->kind != FACT_TEXT) {
        const char *number = fact_json(cell);
        printf("%.*s", (int)strcspn(number, "\n"), number);
    } else if (!strpbrk(cell->text, ",\"\r\n")) {
        fputs(cell->text, stdout);
    } else {
        putchar('"');
        for (const char *c = cell->text; *c; c++) {
            printf(*c == '"' ? "\"%c" : "%c", *c);
        }
        putchar('"');
    }
}

static void print_csv(const fact *rows, const table_column *columns) {
    for (const table_column *c = columns; c->key; c++) {
        printf("%s%c", c->key, c[1].key ? ',' : '\n');
    }
    for (int i = 0; i < rows->count; i++) {
        for (const table_column *c = columns; c->key; c++) {
            const fact *cell = fact_find(rows->parts[i], c->key);
            if (cell) {
                print_csv_cell(cell);
            }
            putchar(c[1].key ? ',' : '\n');
        }
    }
}

void print_rows(const fact *top, const fact *rows, const table_column *columns,
                output_format format) {
    if (format == OUTPUT_JSON) {
        fputs(fact_json(top), stdout);
    } else if (format == OUTPUT_CSV) {
        print_csv(rows, columns);
    } else {
        print_table(rows, columns);
    }
}

fact *versioned_record(arena *a, const char *format, int version) {
    fact *record = fact_new_record(a);
    fact_add_number(record, format, version);
    return record;
}
