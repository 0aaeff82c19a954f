#include "tuner/store/upkeep.h"

#include "tuner/store/database.h"

/* ?1 is the filter's days, and ?2 its kernels between spaces, or NULL. A search's name starts with
 * its kernel's. What has no date was written before dates were kept. */
#define IS_OLD(key)                                                                                \
    "(?1 = 0 OR coalesce((SELECT written FROM dates WHERE dates.key = " key "), 0)"                \
    " <= strftime('%s') - ?1 * 86400)"
#define IS_NAMED "(?2 IS NULL OR instr(?2, ' ' || substr(name, 1, instr(name || ' ', ' '))))"
#define WITH_CHOSEN                                                                                \
    "WITH chosen AS (SELECT unit, name, threads, hardware FROM"                                    \
    " (SELECT unit FROM searches UNION SELECT unit FROM trials) LEFT JOIN labels USING (unit)"     \
    " WHERE " IS_OLD("unit") " AND " IS_NAMED ") "

static sql_table ask_filtered(store *s, arena *a, const char *sql, const store_filter *filter) {
    text kernels = text_new(a);
    for (int i = 0; i < filter->kernel_count; i++) {
        text_format(&kernels, " %s ", filter->kernels[i]);
    }
    sql_value values[] = {sql_real(filter->days), sql_text(kernels.size ? kernels.data : NULL)};
    return database_ask(s, a, sql, values, COUNT_OF(values));
}

static void add_cells(fact *record, const char *const *keys, const sql_table *rows, int row) {
    const sql_value *cells = &rows->cells[(size_t)row * (size_t)rows->column_count];
    for (int i = 0; i < rows->column_count; i++) {
        if (cells[i].kind == SQL_REAL) {
            fact_add_number(record, keys[i], cells[i].real);
        } else {
            fact_add_text(record, keys[i], cells[i].string);
        }
    }
}

static void add_rows(fact *list, const char *const *keys, sql_table rows) {
    for (int row = 0; row < rows.row_count; row++) {
        add_cells(fact_add_record(list, NULL), keys, &rows, row);
    }
}

void store_list_searches(store *s, const store_filter *filter, fact *list) {
    static const char *const KEYS[] = {"search",  "name",     "threads",    "hardware", "trials",
                                       "seconds", "template", "parameters", "written"};
    static const char SQL[] = WITH_CHOSEN
        "SELECT c.unit, name, threads, hardware,"
        " (SELECT count(*) FROM trials t WHERE t.unit = c.unit),"
        " (SELECT min(seconds) FROM trials t WHERE t.unit = c.unit AND t.template = s.template"
        "  AND t.parameters = s.parameters), template, parameters, datetime(written, 'unixepoch')"
        " FROM chosen c LEFT JOIN searches s USING (unit) LEFT JOIN dates ON key = c.unit"
        " ORDER BY name, threads";
    add_rows(list, KEYS, ask_filtered(s, list->arena, SQL, filter));
}

void store_list_trials(store *s, const store_filter *filter, fact *list) {
    static const char *const KEYS[] = {"search",   "name",       "threads", "hardware",
                                       "template", "parameters", "seconds", "failure"};
    static const char SQL[] =
        WITH_CHOSEN "SELECT unit, name, threads, hardware, template, parameters, seconds,"
                    " CASE WHEN outcome != 0 THEN coalesce(detail, 'failed') END"
                    " FROM chosen JOIN trials USING (unit) ORDER BY name, unit, trials.rowid";
    _Static_assert(OUTCOME_OK == 0, "the query spells this outcome");
    add_rows(list, KEYS, ask_filtered(s, list->arena, SQL, filter));
}

void store_add_totals(store *s, fact *record) {
    static const char *const KEYS[] = {"searches", "trials", "objects", "facts", "bytes"};
    static const char SQL[] =
        "SELECT (SELECT count(*) FROM (SELECT unit FROM searches UNION SELECT unit FROM trials)),"
        " (SELECT count(*) FROM trials),"
        " (SELECT count(*) FROM objects WHERE entry IS NOT '" FINDINGS_ENTRY "'),"
        " (SELECT count(*) FROM numbers), page_count * page_size"
        " FROM pragma_page_count, pragma_page_size";
    sql_table rows = database_ask(s, record->arena, SQL, NULL, 0);
    if (rows.row_count > 0) {
        add_cells(record, KEYS, &rows, 0);
    }
}

void store_prune(store *s, const store_filter *filter) {
    static const char *const STEPS[] = {
        "BEGIN IMMEDIATE",
        WITH_CHOSEN "DELETE FROM trials WHERE unit IN (SELECT unit FROM chosen)",
        WITH_CHOSEN "DELETE FROM searches WHERE unit IN (SELECT unit FROM chosen)",
        "DELETE FROM objects WHERE " IS_OLD("objects.key") " AND ?2 IS NULL",
        "DELETE FROM numbers WHERE " IS_OLD("numbers.key") " AND ?2 IS NULL",
        "DELETE FROM labels WHERE unit NOT IN (SELECT unit FROM searches)",
        ("DELETE FROM dates WHERE key NOT IN (SELECT unit FROM searches UNION SELECT unit FROM"
         " trials UNION SELECT key FROM objects UNION SELECT key FROM numbers)"),
        "COMMIT",
        "VACUUM",
        "PRAGMA wal_checkpoint(TRUNCATE)",
    };
    arena *a = arena_create();
    for (int i = 0; i < COUNT_OF(STEPS) && !store_trouble(s); i++) {
        ask_filtered(s, a, STEPS[i], filter);
    }
    arena_destroy(a);
}
