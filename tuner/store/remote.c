/* A statement and its rows, as they pass between a remote store and the one that it stands for. */
#include "tuner/store/database.h"

#include "base/wire.h"

static void put_values(text *out, const sql_value *values, int count) {
    wire_put_integer(out, count);
    for (const sql_value *v = values; v < values + count; v++) {
        wire_put_integer(out, v->kind);
        if (v->kind == SQL_TEXT) {
            wire_put_string(out, v->string);
        } else if (v->kind == SQL_REAL) {
            wire_put_real(out, v->real);
        } else if (v->kind == SQL_BLOB) {
            wire_put_bytes(out, v->blob);
        }
    }
}

static int take_values(wire_reader *in, arena *a, sql_value **values) {
    int count = 0;
    for (int64_t left = wire_integer(in); left > 0 && !in->failed; left--) {
        sql_value v = {.kind = (sql_kind)wire_integer(in)};
        if (v.kind == SQL_TEXT) {
            v.string = wire_string(in, a);
        } else if (v.kind == SQL_REAL) {
            v.real = wire_real(in);
        } else if (v.kind == SQL_BLOB) {
            bytes blob = wire_bytes(in);
            v.blob = (bytes){arena_copy(a, blob.data, blob.size), blob.size};
        }
        ARENA_PUSH(a, *values, count, v);
    }
    return count;
}

sql_table remote_ask(const store_line *line, arena *a, const char *sql, const sql_value *values,
                     int count, const char **trouble) {
    text question = text_new(arena_create());
    wire_put_string(&question, sql);
    put_values(&question, values, count);
    bytes answer = line->ask(line->context, question.arena, (bytes){question.data, question.size});
    wire_reader in = {answer, false};
    *trouble = wire_string(&in, a);
    sql_table rows = {.row_count = (int)wire_integer(&in)};
    int cell_count = take_values(&in, a, &rows.cells);
    rows.column_count = rows.row_count > 0 ? cell_count / rows.row_count : 0;
    arena_destroy(question.arena);
    return in.failed ? (sql_table){0} : rows;
}

bytes store_serve(store *s, arena *a, bytes question) {
    wire_reader in = {question, false};
    const char *sql = wire_string(&in, a);
    sql_value *values = NULL;
    int count = take_values(&in, a, &values);
    sql_table rows = in.failed ? (sql_table){0} : database_ask(s, a, sql, values, count);
    text out = text_new(a);
    wire_put_string(&out, store_trouble(s) ? store_trouble(s) : "");
    wire_put_integer(&out, rows.row_count);
    put_values(&out, rows.cells, rows.row_count * rows.column_count);
    return (bytes){out.data, out.size};
}
