/* The store's connection to SQLite: opening, giving up, and running one statement. */
#pragma once

#include "tuner/store/store.h"

#include <sqlite3.h>

/* A value for a statement's next `?`. */
typedef struct {
    enum { SQL_TEXT, SQL_REAL, SQL_BLOB } kind;
    const char *string; /* may be NULL */
    double real;
    bytes blob;
} sql_value;

sql_value sql_text(const char *string);
sql_value sql_real(double real);
sql_value sql_blob(bytes blob);

/* A statement ready for database_next, or NULL. The values must outlive it. */
sqlite3_stmt *database_query(store *s, const char *sql, const sql_value *values, int count);

/* Moves to the next row. Call it until it gives false, which frees the statement. */
bool database_next(store *s, sqlite3_stmt *query);

void database_write(store *s, const char *sql, const sql_value *values, int count);
