#include "tuner/store/database.h"

#include <math.h>
#include <stdlib.h>

static const char *column_optional(arena *a, sqlite3_stmt *row, int column) {
    const char *string = (const char *)sqlite3_column_text(row, column);
    return string ? arena_strdup(a, string) : NULL;
}

static const char *column_string(arena *a, sqlite3_stmt *row, int column) {
    const char *string = column_optional(a, row, column);
    return string ? string : "";
}

static bytes column_bytes(arena *a, sqlite3_stmt *row, int column) {
    const void *data = sqlite3_column_blob(row, column);
    size_t size = (size_t)sqlite3_column_bytes(row, column);
    return data ? (bytes){arena_copy(a, data, size), size} : (bytes){"", 0};
}

static real_list column_reals(arena *a, sqlite3_stmt *row, int column) {
    bytes blob = column_bytes(a, row, column);
    return (real_list){(int)(blob.size / sizeof(double)), blob.data};
}

static sql_value sql_reals(real_list list) {
    return sql_blob((bytes){list.values, (size_t)list.count * sizeof(double)});
}

bool store_number(store *s, digest key, double *value) {
    sql_value name = sql_text(key.hex);
    sqlite3_stmt *row = database_query(s, "SELECT value FROM numbers WHERE key = ?", &name, 1);
    bool found = false;
    while (database_next(s, row)) {
        *value = sqlite3_column_double(row, 0);
        found = true;
    }
    return found;
}

void store_put_number(store *s, digest key, double value) {
    sql_value values[] = {sql_text(key.hex), sql_real(value)};
    database_write(s, "REPLACE INTO numbers VALUES (?, ?)", values, COUNT_OF(values));
}

bool store_object(store *s, arena *a, digest key, object *result) {
    sql_value name = sql_text(key.hex);
    sqlite3_stmt *row = database_query(
        s, "SELECT code, checksum, entry, scratch, threaded FROM objects WHERE key = ?", &name, 1);
    bool found = false;
    while (database_next(s, row)) {
        bytes code = column_bytes(a, row, 0);
        if (sqlite3_stricmp(digest_of(code.data, code.size).hex, column_string(a, row, 1)) == 0) {
            *result = (object){.code = code,
                               .entry = column_optional(a, row, 2),
                               .scratch = column_optional(a, row, 3),
                               .threaded = sqlite3_column_int(row, 4) != 0};
            found = true;
        }
    }
    return found;
}

void store_put_object(store *s, digest key, const object *code) {
    digest checksum = digest_of(code->code.data, code->code.size);
    sql_value values[] = {sql_text(key.hex),     sql_blob(code->code),    sql_text(checksum.hex),
                          sql_text(code->entry), sql_text(code->scratch), sql_real(code->threaded)};
    database_write(s, "REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?)", values, COUNT_OF(values));
}

int store_trials(store *s, arena *a, digest unit, const stored_trial **trials) {
    sql_value name = sql_text(unit.hex);
    sqlite3_stmt *row = database_query(s,
                                       "SELECT template, template_hash, parameters, outcome,"
                                       " detail, seconds FROM trials WHERE unit = ? ORDER BY rowid",
                                       &name, 1);
    stored_trial *list = NULL;
    int count = 0;
    while (database_next(s, row)) {
        int code = sqlite3_column_int(row, 3);
        double seconds = sqlite3_column_double(row, 5);
        if (code >= OUTCOME_OK && code < OUTCOME_ABANDONED && seconds > 0) {
            ARENA_PUSH(a, list, count,
                       (stored_trial){.template_name = column_string(a, row, 0),
                                      .template_hash = column_string(a, row, 1),
                                      .parameters = column_string(a, row, 2),
                                      .verdict = {(outcome)code, column_string(a, row, 4)},
                                      .seconds = seconds});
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

static stored_search read_search(arena *a, sqlite3_stmt *row) {
    return (stored_search){.extents = column_reals(a, row, 0),
                           .templates = column_string(a, row, 1),
                           .template_name = column_string(a, row, 2),
                           .parameters = column_string(a, row, 3),
                           .seconds = column_reals(a, row, 4),
                           .budget = sqlite3_column_double(row, 5)};
}

bool store_search(store *s, arena *a, digest unit, stored_search *result) {
    sql_value name = sql_text(unit.hex);
    sqlite3_stmt *row = database_query(s, SELECT_SEARCH "WHERE unit = ?", &name, 1);
    bool found = false;
    while (database_next(s, row)) {
        *result = read_search(a, row);
        found = true;
    }
    return found;
}

void store_put_search(store *s, digest unit, const stored_search *search) {
    sql_value values[] = {
        sql_text(unit.hex),          sql_text(search->family.hex),    sql_reals(search->extents),
        sql_text(search->templates), sql_text(search->template_name), sql_text(search->parameters),
        sql_reals(search->seconds),  sql_real(search->budget)};
    database_write(s, "REPLACE INTO searches VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values,
                   COUNT_OF(values));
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
    sql_value name = sql_text(family.hex);
    sqlite3_stmt *row = database_query(
        s, SELECT_SEARCH "WHERE family = ? AND budget > 0 AND template != ''", &name, 1);
    stored_search *list = NULL;
    int count = 0;
    while (database_next(s, row)) {
        ARENA_PUSH(a, list, count, read_search(a, row));
    }
    if (list) {
        qsort_r(list, (size_t)count, sizeof *list, compare_nearness, &extents);
    }
    *nearest = list;
    return count < limit ? count : limit;
}
