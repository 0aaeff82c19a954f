#include "gen/package/archive.h"

#include "gen/compile/elf.h"

#include <string.h>

enum { MEMBER_HEADER_BYTES = 60 };

static const char magic[] = "!<arch>\n";

typedef struct {
    text names; /* each with its NUL */
    int *members;
    int count;
} symbol_index;

static bool index_member(symbol_index *index, int member, bytes code) {
    elf_symbol *symbols = NULL;
    int count = elf_symbols(index->names.arena, code, &symbols);
    for (int i = 0; i < count; i++) {
        if (!symbols[i].is_local && symbols[i].is_defined) {
            text_add_bytes(&index->names, symbols[i].name, strlen(symbols[i].name) + 1);
            ARENA_PUSH(index->names.arena, index->members, index->count, member);
        }
    }
    return count >= 0;
}

static void add_member(text *out, const char *name, bytes content) {
    text_format(out, "%-16s%-12d%-6d%-6d%-8d%-10zu`\n", name, 0, 0, 0, 644, content.size);
    text_add_bytes(out, content.data, content.size);
    text_add(out, content.size % 2 ? "\n" : "");
}

static size_t stored_size(size_t content_size) {
    return MEMBER_HEADER_BYTES + content_size + content_size % 2;
}

static void add_big_endian(text *out, uint32_t value) {
    const unsigned char digits[] = {value >> 24, value >> 16, value >> 8, value};
    text_add_bytes(out, digits, sizeof digits);
}

/* The count, the file offset of each symbol's member, and the names. `offsets` count from the first
 * member, which follows this index and then `gap` bytes. */
static bytes index_content(arena *a, const symbol_index *index, const size_t *offsets, size_t gap) {
    size_t own_size = sizeof(uint32_t) * (index->count + 1) + index->names.size;
    size_t first_member = strlen(magic) + stored_size(own_size) + gap;
    text out = text_new(a);
    add_big_endian(&out, index->count);
    for (int i = 0; i < index->count; i++) {
        add_big_endian(&out, first_member + offsets[index->members[i]]);
    }
    text_add_bytes(&out, index->names.data, index->names.size);
    return (bytes){out.data, out.size};
}

bool archive_write(arena *a, const archive_member *members, int count, bytes *archive, diag *d) {
    symbol_index index = {.names = text_new(a)};
    size_t *offsets = ARENA_NEW(a, size_t, count);
    text long_names = text_new(a);
    text body = text_new(a);
    for (int i = 0; i < count; i++) {
        if (!index_member(&index, i, members[i].code)) {
            return diag_fail(d, FAULT_ENVIRONMENT, "%s is damaged, or is not a 64-bit ELF object",
                             members[i].name);
        }
        offsets[i] = body.size;
        add_member(&body, arena_format(a, "/%zu", long_names.size), members[i].code);
        text_format(&long_names, "%s/\n", members[i].name);
    }
    text_add(&long_names, long_names.size % 2 ? "\n" : "");
    text out = text_new(a);
    text_add(&out, magic);
    add_member(&out, "/", index_content(a, &index, offsets, stored_size(long_names.size)));
    add_member(&out, "//", (bytes){long_names.data, long_names.size});
    text_add_bytes(&out, body.data, body.size);
    *archive = (bytes){out.data, out.size};
    return true;
}
