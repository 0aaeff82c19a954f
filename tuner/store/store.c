#include "tuner/store/database.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const sql_value *row_at(const sql_table *rows, int which) {
    return &rows->cells[(size_t)which * (size_t)rows->column_count];
}

static sql_table ask_by_key(store *s, arena *a, const char *sql, digest key) {
    sql_value name = sql_text(key.hex);
    return database_ask(s, a, sql, &name, 1);
}

static const char *string_of(sql_value cell) {
    return cell.string ? cell.string : "";
}

static real_list reals_of(sql_value cell) {
    return (real_list){(int)(cell.blob.size / sizeof(double)), cell.blob.data};
}

static sql_value sql_reals(real_list list) {
    return sql_blob((bytes){list.values, (size_t)list.count * sizeof(double)});
}

static bool read_number(store *s, digest key, double *value) {
    arena *scratch = arena_create();
    sql_table rows = ask_by_key(s, scratch, "SELECT value FROM numbers WHERE key = ?", key);
    if (rows.row_count > 0) {
        *value = rows.cells->real;
    }
    arena_destroy(scratch);
    return rows.row_count > 0;
}

static void write_number(store *s, digest key, double value) {
    sql_value values[] = {sql_text(key.hex), sql_real(value)};
    database_write(s, "REPLACE INTO numbers VALUES (?, ?)", values, COUNT_OF(values));
}

/* A search asks for every unit's roofline before each batch, which would swamp a hub. */
bool store_number(store *s, digest key, double *value) {
    store *nearby = database_nearby(s);
    if (nearby && read_number(nearby, key, value)) {
        return true;
    }
    bool found = read_number(s, key, value);
    if (found && nearby) {
        write_number(nearby, key, *value);
    }
    return found;
}

void store_put_number(store *s, digest key, double value) {
    write_number(s, key, value);
    if (database_nearby(s)) {
        write_number(database_nearby(s), key, value);
    }
}

bool store_object(store *s, arena *a, digest key, object *result) {
    sql_table rows = ask_by_key(
        s, a, "SELECT code, checksum, entry, scratch, threaded FROM objects WHERE key = ?", key);
    const sql_value *row = rows.cells;
    if (rows.row_count == 0 || row[0].kind != SQL_BLOB ||
        strcmp(digest_of(row[0].blob.data, row[0].blob.size).hex, string_of(row[1])) != 0) {
        return false;
    }
    *result = (object){.code = row[0].blob,
                       .entry = row[2].string,
                       .scratch = row[3].string,
                       .threaded = row[4].real != 0};
    return true;
}

void store_put_object(store *s, digest key, const object *code) {
    digest checksum = digest_of(code->code.data, code->code.size);
    sql_value values[] = {sql_text(key.hex),     sql_blob(code->code),    sql_text(checksum.hex),
                          sql_text(code->entry), sql_text(code->scratch), sql_real(code->threaded)};
    database_write(s, "REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?)", values, COUNT_OF(values));
}

int store_trials(store *s, arena *a, digest unit, const stored_trial **trials) {
    sql_table rows = ask_by_key(s, a,
                                "SELECT template, template_hash, parameters, outcome, detail,"
                                " seconds FROM trials WHERE unit = ? ORDER BY rowid",
                                unit);
    stored_trial *list = NULL;
    int count = 0;
    for (int i = 0; i < rows.row_count; i++) {
        const sql_value *row = row_at(&rows, i);
        if (row[3].real >= OUTCOME_OK && row[3].real < OUTCOME_ABANDONED && row[5].real > 0) {
            ARENA_PUSH(a, list, count,
                       (stored_trial){.template_name = string_of(row[0]),
                                      .template_hash = string_of(row[1]),
                                      .parameters = string_of(row[2]),
                                      .verdict = {(outcome)row[3].real, string_of(row[4])},
                                      .seconds = row[5].real});
        }
    }
    *trials = list;
    return count;
}

void store_put_trial(store *s, digest unit, const stored_trial *trial) {
    sql_value values[] = {sql_text(unit.hex),
                          sql_text(trial->template_name),
                          sql_text(trial->template_hash),
                          sql_text(trial->parameters),
                          sql_real(trial->verdict.outcome),
                          sql_text(trial->verdict.detail),
                          sql_real(trial->seconds)};
    database_write(s,
                   "INSERT INTO trials VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
                   " ON CONFLICT (unit, template, template_hash, parameters)"
                   " DO UPDATE SET outcome = ?5, detail = ?6, seconds = ?7",
                   values, COUNT_OF(values));
}

#define SELECT_SEARCH                                                                              \
    "SELECT extents, templates, template, parameters, seconds, budget FROM searches "

static stored_search read_search(const sql_value *row) {
    return (stored_search){.extents = reals_of(row[0]),
                           .templates = string_of(row[1]),
                           .template_name = string_of(row[2]),
                           .parameters = string_of(row[3]),
                           .seconds = reals_of(row[4]),
                           .budget = row[5].real};
}

bool store_search(store *s, arena *a, digest unit, stored_search *result) {
    sql_table rows = ask_by_key(s, a, SELECT_SEARCH "WHERE unit = ?", unit);
    if (rows.row_count > 0) {
        *result = read_search(rows.cells);
    }
    return rows.row_count > 0;
}

void store_put_search(store *s, digest unit, const stored_search *search) {
    sql_value values[] = {
        sql_text(unit.hex),          sql_text(search->family.hex),    sql_reals(search->extents),
        sql_text(search->templates), sql_text(search->template_name), sql_text(search->parameters),
        sql_reals(search->seconds),  sql_real(search->budget)};
    database_write(s, "REPLACE INTO searches VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values,
                   COUNT_OF(values));
}

void store_put_label(store *s, digest unit, const char *name, int threads, const char *hardware) {
    sql_value values[] = {sql_text(unit.hex), sql_text(name), sql_real(threads),
                          sql_text(hardware)};
    database_write(s, "REPLACE INTO labels VALUES (?, ?, ?, ?)", values, COUNT_OF(values));
}

static double extents_distance(real_list x, real_list y) {
    double sum = 0;
    for (int i = 0; i < x.count && i < y.count; i++) {
        sum += fabs(log((x.values[i] + 1) / (y.values[i] + 1)));
    }
    return sum;
}

static int compare_nearness(const void *left, const void *right, void *context) {
    const real_list *extents = context;
    double x = extents_distance(((const stored_search *)left)->extents, *extents);
    double y = extents_distance(((const stored_search *)right)->extents, *extents);
    return (x > y) - (x < y);
}

int store_nearest(store *s, arena *a, digest family, real_list extents, int limit,
                  const stored_search **nearest) {
    sql_table rows = ask_by_key(
        s, a, SELECT_SEARCH "WHERE family = ? AND budget > 0 AND template != ''", family);
    stored_search *list = NULL;
    int count = 0;
    for (int i = 0; i < rows.row_count; i++) {
        ARENA_PUSH(a, list, count, read_search(row_at(&rows, i)));
    }
    if (list) {
        qsort_r(list, (size_t)count, sizeof *list, compare_nearness, &extents);
    }
    *nearest = list;
    return count < limit ? count : limit;
}
