/* A YAML file as a tree, with aliases and merge keys resolved and repeated keys refused. */
#pragma once

#include "gen/formula/lexer.h"

enum {
    MAX_SPEC_BYTES = 1 << 20,
    MAX_EXPANDED_BYTES = 4 << 20, /* with every alias written out */
    MAX_YAML_DEPTH = 32,
    MAX_ENTRIES = 1024, /* of one mapping or list, and anchors of one file */
};

typedef struct node node;

typedef struct {
    const char *key; /* NULL in a list */
    const node *value;
    position at;
} entry;

struct node {
    enum { NODE_EMPTY, NODE_SCALAR, NODE_LIST, NODE_MAPPING } kind;
    snippet scalar;
    int count;
    entry *entries;
    bool has_anchor;
    size_t expanded_bytes;
    position at;
};

const node *document_read(arena *a, const source *s, diag *d);

/* The entry of a mapping, or NULL. */
const entry *node_find(const node *mapping, const char *key);
