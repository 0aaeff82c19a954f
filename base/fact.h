/* Facts for a report or for `--json`, as a tree with JSON's kinds of value. What is not known is
 * left out. */
#pragma once

#include "base/text.h"

typedef struct fact fact;

struct fact {
    enum { FACT_RECORD, FACT_LIST, FACT_TEXT, FACT_NUMBER, FACT_FLAG } kind;
    const char *key; /* NULL in a list */
    const char *text;
    double number; /* a flag is 0 or 1 */
    int count;
    fact **parts;
    arena *arena;
};

fact *fact_new_record(arena *a);

/* Each appends to a record, or with a NULL key to a list. Keys are not copied. */
fact *fact_add_record(fact *parent, const char *key);
fact *fact_add_list(fact *parent, const char *key);
void fact_add_flag(fact *parent, const char *key, bool value);

/* These leave out NULL, what is not finite, and in the last what is not above 0. */
void fact_add_text(fact *parent, const char *key, const char *value);
void fact_add_number(fact *parent, const char *key, double value);
void fact_add_positive(fact *parent, const char *key, double value);

/* By a path such as "memory.caches.0.name", where 0 is a list's first item; "." is `f` itself. NULL
 * if `f` or any step is missing. */
const fact *fact_find(const fact *f, const char *path);

/* 0 and "" for what is missing. */
double fact_number(const fact *f, const char *path);
const char *fact_text(const fact *f, const char *path);

/* Puts a list of records in falling order of one of their numbers. Equals keep their order. */
void fact_sort(fact *list, const char *key);

const char *fact_json(const fact *f);
