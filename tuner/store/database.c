#include "tuner/store/database.h"

#include "base/file.h"

#include <sqlite3.h>

enum {
    APPLICATION_ID = 0x636f7074, /* "copt" */
    FORMAT_VERSION = 1,
    BUSY_MILLISECONDS = 30000,
    MOST_COPIED_BYTES = 128 << 20,
};

static const char SCHEMA[] =
    "CREATE TABLE IF NOT EXISTS numbers (key TEXT PRIMARY KEY, value REAL NOT NULL);"
    "CREATE TABLE IF NOT EXISTS objects (key TEXT PRIMARY KEY, code BLOB NOT NULL,"
    " checksum TEXT NOT NULL, entry TEXT, scratch TEXT, threaded INTEGER NOT NULL);"
    "CREATE TABLE IF NOT EXISTS trials (unit TEXT NOT NULL, template TEXT NOT NULL,"
    " template_hash TEXT NOT NULL, parameters TEXT NOT NULL, outcome INTEGER NOT NULL,"
    " detail TEXT, seconds REAL NOT NULL, UNIQUE (unit, template, template_hash, parameters));"
    "CREATE TABLE IF NOT EXISTS searches (unit TEXT PRIMARY KEY, family TEXT NOT NULL,"
    " extents BLOB, templates TEXT NOT NULL, template TEXT NOT NULL, parameters TEXT NOT NULL,"
    " seconds BLOB, budget REAL NOT NULL);"
    "CREATE INDEX IF NOT EXISTS searches_by_family ON searches (family);";

/* For the cache's owner: what each search was of, and when each key was last written. A file from
 * before them gets them when it is opened, and a copt from before them can still use it. */
#define DATE_ROWS(table, column)                                                                   \
    "CREATE TRIGGER IF NOT EXISTS date_" table " AFTER INSERT ON " table " BEGIN"                  \
    " REPLACE INTO dates VALUES (new." column ", strftime('%s')); END;"
static const char *const UPKEEP_SCHEMA[] = {
    "CREATE TABLE IF NOT EXISTS labels (unit TEXT PRIMARY KEY, name TEXT NOT NULL,"
    " threads INTEGER NOT NULL, hardware TEXT NOT NULL);"
    "CREATE TABLE IF NOT EXISTS dates (key TEXT PRIMARY KEY, written INTEGER NOT NULL);",
    DATE_ROWS("numbers", "key"),
    DATE_ROWS("objects", "key"),
    DATE_ROWS("trials", "unit"),
    DATE_ROWS("searches", "unit"),
};

struct store {
    arena *arena;
    sqlite3 *connection;
    store_line line; /* in place of a connection */
    store *nearby;
    const char *path;
    const char *trouble;
};

static bool execute(store *s, const char *sql) {
    return sqlite3_exec(s->connection, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static void add_upkeep(store *s) {
    for (int i = 0; i < COUNT_OF(UPKEEP_SCHEMA) && execute(s, UPKEEP_SCHEMA[i]); i++) {
    }
}

static int64_t ask_number(sqlite3 *connection, const char *sql) {
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(connection, sql, -1, &query, NULL);
    int64_t number =
        query && sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    return number;
}

static bool copy_from(store *s, const char *uri) {
    sqlite3 *file = NULL;
    sqlite3_open_v2(uri, &file, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL);
    bool is_wanted = ask_number(file, "PRAGMA application_id") == APPLICATION_ID &&
                     ask_number(file, "PRAGMA user_version") == FORMAT_VERSION &&
                     ask_number(file, "PRAGMA page_count") * ask_number(file, "PRAGMA page_size") <=
                         MOST_COPIED_BYTES &&
                     ask_number(file, "SELECT quick_check = 'ok' FROM pragma_quick_check(1)");
    sqlite3_backup *copy =
        is_wanted ? sqlite3_backup_init(s->connection, "main", file, "main") : NULL;
    bool copied = copy && sqlite3_backup_step(copy, -1) == SQLITE_DONE;
    sqlite3_backup_finish(copy);
    sqlite3_close_v2(file);
    return copied;
}

/* What a file knows is still of use when it cannot be written. Where SQLite cannot even make its
 * journal's index, it reads the file only as immutable. */
static void copy_into_memory(store *s) {
    text uri = text_new(s->arena);
    text_add(&uri, "file:");
    for (const char *c = s->path; *c; c++) {
        text_format(&uri, "%%%02X", (unsigned char)*c);
    }
    if (!copy_from(s, uri.data)) {
        copy_from(s, arena_format(s->arena, "%s?immutable=1", uri.data));
    }
}

static void open_in_memory(store *s) {
    sqlite3_close_v2(s->connection);
    sqlite3_open(":memory:", &s->connection);
    if (s->trouble) {
        copy_into_memory(s);
    }
    execute(s, SCHEMA);
    add_upkeep(s);
}

static void give_up(store *s, const char *cause) {
    if (s->trouble) {
        return;
    }
    s->trouble = arena_format(s->arena,
                              "cannot use the cache %s: %s. It is left as it is, and this run's "
                              "measurements are not kept; COPT_CACHE_DIR names another folder",
                              s->path, cause);
    open_in_memory(s);
}

static bool create_schema(store *s) {
    /* Of runs that start together, all but one may fail to switch the journal, which is harmless.
     */
    execute(s, "PRAGMA journal_mode = WAL");
    return execute(s, arena_format(s->arena,
                                   "BEGIN IMMEDIATE; %s PRAGMA application_id = %d;"
                                   "PRAGMA user_version = %d; COMMIT",
                                   SCHEMA, APPLICATION_ID, FORMAT_VERSION));
}

/* NULL if the open file is now a database of this version, else why not. */
static const char *adopt(store *s) {
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(s->connection,
                       "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
                       " FROM pragma_application_id, pragma_user_version",
                       -1, &query, NULL);
    if (!query || sqlite3_step(query) != SQLITE_ROW) {
        const char *cause = arena_strdup(s->arena, sqlite3_errmsg(s->connection));
        sqlite3_finalize(query);
        return cause;
    }
    int application = sqlite3_column_int(query, 0);
    int version = sqlite3_column_int(query, 1);
    bool empty = application == 0 && version == 0 && sqlite3_column_int(query, 2) == 0;
    sqlite3_finalize(query);

    if (empty) {
        return create_schema(s) ? NULL : sqlite3_errmsg(s->connection);
    }
    if (application != APPLICATION_ID) {
        return "it is another program's database";
    }
    if (version != FORMAT_VERSION) {
        return arena_format(s->arena, "it has format %d, and this copt knows only format %d",
                            version, FORMAT_VERSION);
    }
    return NULL;
}

static const char *open_file(store *s, const char *folder) {
    diag d = diag_new(s->arena);
    if (!make_directories(folder, &d)) {
        return "its folder cannot be made";
    }
    if (sqlite3_open(s->path, &s->connection) != SQLITE_OK) {
        return sqlite3_errmsg(s->connection);
    }
    sqlite3_busy_timeout(s->connection, BUSY_MILLISECONDS);
    const char *cause = adopt(s);
    if (!cause) {
        execute(s, "PRAGMA synchronous = NORMAL");
        add_upkeep(s);
    }
    return cause;
}

store *store_open(const char *folder) {
    arena *a = arena_create();
    store *s = ARENA_NEW(a, store, 1);
    s->arena = a;
    if (!folder) {
        s->path = "in memory";
        open_in_memory(s);
        return s;
    }
    /* SQLite would read a relative path that starts with "file:" as a URI. */
    s->path = arena_format(a, "%s%s/copt.db", folder[0] == '/' ? "" : "./", folder);
    const char *cause = open_file(s, folder);
    if (cause) {
        give_up(s, cause);
    }
    return s;
}

store *store_open_remote(store_line line) {
    arena *a = arena_create();
    store *s = ARENA_NEW(a, store, 1);
    *s = (store){.arena = a, .line = line, .nearby = store_open(NULL)};
    return s;
}

void store_close(store *s) {
    for (store *next; s; s = next) {
        next = s->nearby;
        sqlite3_close_v2(s->connection);
        arena_destroy(s->arena);
    }
}

store *database_nearby(const store *s) {
    return s->nearby;
}

const char *store_trouble(const store *s) {
    return s->trouble;
}

sql_value sql_text(const char *string) {
    return (sql_value){.kind = string ? SQL_TEXT : SQL_NULL, .string = string};
}

sql_value sql_real(double real) {
    return (sql_value){.kind = SQL_REAL, .real = real};
}

sql_value sql_blob(bytes blob) {
    return (sql_value){.kind = SQL_BLOB, .blob = blob};
}

static void bind_value(sqlite3_stmt *query, int place, const sql_value *value) {
    switch (value->kind) {
    case SQL_NULL:
        break;
    case SQL_TEXT:
        sqlite3_bind_text(query, place, value->string, -1, SQLITE_STATIC);
        break;
    case SQL_REAL:
        sqlite3_bind_double(query, place, value->real);
        break;
    case SQL_BLOB:
        sqlite3_bind_blob64(query, place, value->blob.data, value->blob.size, SQLITE_STATIC);
        break;
    }
}

static sql_value read_cell(arena *a, sqlite3_stmt *row, int column) {
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_NULL:
        return sql_text(NULL);
    case SQLITE_TEXT:
        return sql_text(arena_strdup(a, (const char *)sqlite3_column_text(row, column)));
    case SQLITE_BLOB: {
        const void *data = sqlite3_column_blob(row, column);
        size_t size = (size_t)sqlite3_column_bytes(row, column);
        return sql_blob(data ? (bytes){arena_copy(a, data, size), size} : (bytes){"", 0});
    }
    default:
        return sql_real(sqlite3_column_double(row, column));
    }
}

static sql_table ask_file(store *s, arena *a, const char *sql, const sql_value *values, int count) {
    sqlite3_stmt *query = NULL;
    if (sqlite3_prepare_v2(s->connection, sql, -1, &query, NULL) != SQLITE_OK) {
        give_up(s, sqlite3_errmsg(s->connection));
        return (sql_table){0};
    }
    for (int i = 0; i < count; i++) {
        bind_value(query, i + 1, &values[i]);
    }
    sql_table rows = {.column_count = sqlite3_column_count(query)};
    int cell_count = 0;
    int status = sqlite3_step(query);
    for (; status == SQLITE_ROW; status = sqlite3_step(query), rows.row_count++) {
        for (int column = 0; column < rows.column_count; column++) {
            ARENA_PUSH(a, rows.cells, cell_count, read_cell(a, query, column));
        }
    }
    sqlite3_finalize(query);
    if (status != SQLITE_DONE) {
        give_up(s, sqlite3_errstr(status));
        return (sql_table){0};
    }
    return rows;
}

sql_table database_ask(store *s, arena *a, const char *sql, const sql_value *values, int count) {
    if (!s->line.ask) {
        return ask_file(s, a, sql, values, count);
    }
    const char *trouble = NULL;
    sql_table rows = remote_ask(&s->line, a, sql, values, count, &trouble);
    if (*trouble && !s->trouble) {
        s->trouble = arena_strdup(s->arena, trouble);
    }
    return rows;
}

void database_write(store *s, const char *sql, const sql_value *values, int count) {
    arena *scratch = arena_create();
    database_ask(s, scratch, sql, values, count);
    arena_destroy(scratch);
}
