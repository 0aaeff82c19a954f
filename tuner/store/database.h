/* The store's connection to SQLite: opening, giving up, and running one statement. */
#pragma once

#include "tuner/store/store.h"

typedef enum { SQL_NULL, SQL_TEXT, SQL_REAL, SQL_BLOB } sql_kind;

/* A value for a statement's next `?`, or a cell of its result. Fields of other kinds are zero. */
typedef struct {
    sql_kind kind;
    const char *string;
    double real;
    bytes blob;
} sql_value;

sql_value sql_text(const char *string); /* which may be NULL */
sql_value sql_real(double real);
sql_value sql_blob(bytes blob);

typedef struct {
    int row_count, column_count;
    sql_value *cells; /* row by row */
} sql_table;

/* Runs the statement. One that fails has no rows. */
sql_table database_ask(store *s, arena *a, const char *sql, const sql_value *values, int count);

void database_write(store *s, const char *sql, const sql_value *values, int count);

/* A remote store's copy of the numbers that it has met; NULL for any other store. */
store *database_nearby(const store *s);

/* As database_ask, over the line. `trouble` is the other side's, or empty. */
sql_table remote_ask(const store_line *line, arena *a, const char *sql, const sql_value *values,
                     int count, const char **trouble);
