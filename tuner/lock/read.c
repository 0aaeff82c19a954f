/* Reads a lock. Its strings reach Lua and C, so only plain words get through. */
#include "base/file.h"
#include "gen/spec/encoding.h"
#include "tuner/lock/lock.h"

#include <string.h>
#include <strings.h>
#include <yaml.h>

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* After a failure the readers give harmless values, so callers check `d` once. */
typedef struct {
    arena *arena;
    const source *file;
    yaml_document_t document;
    diag *d;
} reader;

static position place_of(const reader *r, yaml_mark_t mark) {
    return (position){r->file, (int)mark.line + 1, (int)mark.column + 1};
}

static const char *scalar_of(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static yaml_node_t *find_field(reader *r, const yaml_node_t *map, const char *key) {
    if (map->type != YAML_MAPPING_NODE) {
        return NULL;
    }
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++) {
        const char *name = scalar_of(yaml_document_get_node(&r->document, pair->key));
        if (name && strcmp(name, key) == 0) {
            return yaml_document_get_node(&r->document, pair->value);
        }
    }
    return NULL;
}

static yaml_node_t *need_field(reader *r, const yaml_node_t *map, const char *key) {
    yaml_node_t *node = find_field(r, map, key);
    if (!node) {
        diag_fail_at(r->d, place_of(r, map->start_mark), "the lock is damaged: '%s' is missing",
                     key);
    }
    return node;
}

static void refuse(reader *r, const yaml_node_t *node, const char *key, const char *expected) {
    diag_fail_at(r->d, place_of(r, node->start_mark), "the lock is damaged: '%s' must be %s", key,
                 expected);
}

/* Rewriting the file would drop an unknown or repeated key. */
static void check_key_count(reader *r, const yaml_node_t *map, int count) {
    if (map->type == YAML_MAPPING_NODE &&
        map->data.mapping.pairs.top - map->data.mapping.pairs.start > count) {
        diag_fail_at(r->d, place_of(r, map->start_mark),
                     "the lock is damaged: a key here is unknown or repeated");
    }
}

static bool is_name(const char *string) {
    return strspn(string, WORD) > 0 && string[strspn(string, WORD ".+:/")] == '\0';
}

static bool is_shape(const char *string) {
    return strspn(string, WORD) > 0 && string[strspn(string, WORD ".= ")] == '\0';
}

static bool is_flag(const char *string) {
    return strcasecmp(string, "true") == 0 || strcasecmp(string, "false") == 0;
}

static bool is_count(const char *string) {
    int64_t value = 0;
    return parse_integer(string, &value) && value >= 1 && value <= LOCK_MAX_THREADS;
}

static bool is_revision(const char *string) {
    int64_t value = 0;
    return parse_integer(string, &value) && value >= 1 && value < INT32_MAX;
}

static bool is_parameters(const char *string) {
    while (*string) {
        size_t name = strspn(string, WORD);
        size_t value = string[name] == '=' ? strspn(string + name + 1, WORD) : 0;
        if (name == 0 || value == 0) {
            return false;
        }
        string += name + 1 + value;
        string += *string == ' ';
    }
    return true;
}

static const char *read_string(reader *r, const yaml_node_t *map, const char *key,
                               bool (*is_valid)(const char *), const char *expected) {
    const yaml_node_t *node = need_field(r, map, key);
    if (!node) {
        return "";
    }
    const char *string = scalar_of(node);
    if (!string || strlen(string) != node->data.scalar.length || !is_valid(string)) {
        refuse(r, node, key, expected);
        return "";
    }
    return arena_strdup(r->arena, string);
}

static const char *read_name(reader *r, const yaml_node_t *map, const char *key) {
    return read_string(r, map, key, is_name, "one plain word");
}

static bool read_flag(reader *r, const yaml_node_t *map, const char *key) {
    return strcasecmp(read_string(r, map, key, is_flag, "true or false"), "true") == 0;
}

static int read_number(reader *r, const yaml_node_t *map, const char *key,
                       bool (*is_valid)(const char *)) {
    int64_t value = 0;
    parse_integer(read_string(r, map, key, is_valid, "a small positive number"), &value);
    return (int)value;
}

static int read_list(reader *r, const yaml_node_t *map, const char *key,
                     const yaml_node_item_t **items) {
    const yaml_node_t *node = need_field(r, map, key);
    if (!node) {
        return 0;
    }
    if (node->type != YAML_SEQUENCE_NODE) {
        refuse(r, node, key, "a list");
        return 0;
    }
    *items = node->data.sequence.items.start;
    return (int)(node->data.sequence.items.top - *items);
}

static lock_group read_group(reader *r, const yaml_node_t *map) {
    lock_group g;
    g.template_name = read_name(r, map, "template");
    g.hash = read_name(r, map, "hash");
    g.parameters = read_string(r, map, "parameters", is_parameters, "pairs such as rows=6 pack=b");
    check_key_count(r, map, 3);
    return g;
}

static lock_entry read_entry(reader *r, const yaml_node_t *map) {
    lock_entry e = {.at = place_of(r, map->start_mark)};
    e.kernel_name = read_name(r, map, "kernel");
    e.shape_name = read_string(r, map, "shape", is_shape, "'general' or sizes such as M=4 N=1..8");
    e.target_name = read_name(r, map, "target");
    e.threads = read_number(r, map, "threads", is_count);
    e.hash = read_name(r, map, "hash");
    e.is_timed = read_flag(r, map, "timed");
    e.is_verified = read_flag(r, map, "verified");
    e.plan_name = read_name(r, map, "plan");
    bool says_borrowed = find_field(r, map, "borrowed") != NULL;
    e.is_borrowed = says_borrowed && read_flag(r, map, "borrowed");
    e.revision = find_field(r, map, "revision") ? read_number(r, map, "revision", is_revision) : 0;
    if (find_field(r, map, "offload")) {
        e.offload =
            read_string(r, map, "offload", is_shape, "never, always or sizes such as M=512");
    }

    const yaml_node_item_t *items = NULL;
    e.group_count = read_list(r, map, "groups", &items);
    lock_group *groups = ARENA_NEW(r->arena, lock_group, e.group_count);
    for (int i = 0; i < e.group_count; i++) {
        groups[i] = read_group(r, yaml_document_get_node(&r->document, items[i]));
    }
    e.groups = groups;
    check_key_count(r, map, 9 + says_borrowed + (e.revision > 0) + (e.offload != NULL));
    return e;
}

static void read_root(reader *r, const yaml_node_t *root, lock *result) {
    position start = place_of(r, root->start_mark);
    if (!find_field(r, root, "copt-lock")) {
        diag_fail_at(r->d, start, "this is not a copt lock: it has no 'copt-lock' key");
        return;
    }
    int version = read_number(r, root, "copt-lock", is_revision);
    if (version > LOCK_VERSION) {
        diag_fail_at(r->d, start,
                     "this lock has format %d and needs a newer copt; this one reads %d", version,
                     LOCK_VERSION);
        return;
    }
    const yaml_node_item_t *items = NULL;
    int count = read_list(r, root, "entries", &items);
    check_key_count(r, root, 2);
    for (int i = 0; i < count && !r->d->fault; i++) {
        lock_entry entry = read_entry(r, yaml_document_get_node(&r->document, items[i]));
        const lock_entry *twin = lock_find(result, &entry);
        if (twin) {
            diag_fail_at(r->d, entry.at, "this entry repeats the one at line %d; delete one",
                         twin->at.line);
        }
        lock_put(r->arena, result, &entry);
    }
}

/* Reads the parser's next document, which must be empty unless it is the first. */
static void read_document(reader *r, yaml_parser_t *parser, lock *first) {
    if (!yaml_parser_load(parser, &r->document)) {
        diag_fail_at(r->d, place_of(r, parser->problem_mark), "the lock is damaged: %s",
                     parser->problem ? parser->problem : "it is not YAML");
        return;
    }
    const yaml_node_t *root = yaml_document_get_root_node(&r->document);
    if (root && first) {
        read_root(r, root, first);
    } else if (root) {
        diag_fail_at(r->d, place_of(r, root->start_mark), "a lock holds one YAML document");
    }
    yaml_document_delete(&r->document);
}

static bool check_conflict_markers(const source *file, diag *d) {
    int number = 1;
    for (const char *line = file->text; *line; number++) {
        if (starts_with(line, "<<<<<<<")) {
            return diag_fail_at(d, (position){file, number, 1},
                                "the lock has git's conflict markers. Merge its two sides by "
                                "entries: git show :3:./LOCK > theirs.lock; git checkout --ours "
                                "LOCK; copt-gen --merge theirs.lock --lock LOCK");
        }
        line += strcspn(line, "\n");
        line += *line != '\0';
    }
    return true;
}

bool lock_parse(arena *a, const source *file, lock *result, diag *d) {
    *result = (lock){0};
    if (!check_conflict_markers(file, d)) {
        return false;
    }
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
        return diag_fail(d, FAULT_ENVIRONMENT, "out of memory while reading %s", file->path);
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)file->text, strlen(file->text));
    reader r = {.arena = a, .file = file, .d = d};
    read_document(&r, &parser, result);
    if (!d->fault) {
        read_document(&r, &parser, NULL);
    }
    yaml_parser_delete(&parser);
    return !d->fault;
}

bool lock_read(arena *a, const char *path, lock *result, diag *d) {
    *result = (lock){0};
    if (!file_exists(path)) {
        return true;
    }
    bytes content;
    if (!file_read(a, path, &content, FAULT_INPUT, d)) {
        return false;
    }
    const source *file = source_decode(a, path, content, d);
    return file && lock_parse(a, file, result, d);
}
