#include "gen/package/archive.h"

#include <elf.h>
#include <string.h>

enum { MEMBER_HEADER_BYTES = 60 };

static const char magic[] = "!<arch>\n";

typedef struct {
    text names; /* each with its NUL */
    int *members;
    int count;
} symbol_index;

static bool lies_in(bytes code, uint64_t offset, uint64_t size) {
    return offset <= code.size && size <= code.size - offset;
}

/* Copies, because an object's bytes need not be aligned. */
static bool read_at(bytes code, uint64_t offset, void *into, size_t size) {
    if (!lies_in(code, offset, size)) {
        return false;
    }
    memcpy(into, (const char *)code.data + offset, size);
    return true;
}

static bool read_section(bytes code, const Elf64_Ehdr *file, unsigned number, Elf64_Shdr *section) {
    return read_at(code, file->e_shoff + number * sizeof *section, section, sizeof *section);
}

static bool index_table(symbol_index *index, int member, bytes code, const Elf64_Shdr *table,
                        const Elf64_Shdr *strings) {
    if (!lies_in(code, strings->sh_offset, strings->sh_size)) {
        return false;
    }
    for (uint64_t at = 0; at < table->sh_size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        if (!read_at(code, table->sh_offset + at, &symbol, sizeof symbol) ||
            symbol.st_name >= strings->sh_size) {
            return false;
        }
        if (ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && symbol.st_shndx != SHN_UNDEF) {
            const char *name = (const char *)code.data + strings->sh_offset + symbol.st_name;
            text_add_bytes(&index->names, name, strnlen(name, strings->sh_size - symbol.st_name));
            text_add_bytes(&index->names, "", 1);
            ARENA_PUSH(index->names.arena, index->members, index->count, member);
        }
    }
    return true;
}

static bool index_member(symbol_index *index, int member, bytes code) {
    Elf64_Ehdr file;
    if (!read_at(code, 0, &file, sizeof file) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_ident[EI_CLASS] != ELFCLASS64 || file.e_ident[EI_DATA] != ELFDATA2LSB) {
        return false;
    }
    for (unsigned i = 0; i < file.e_shnum; i++) {
        Elf64_Shdr section;
        Elf64_Shdr strings;
        if (!read_section(code, &file, i, &section)) {
            return false;
        }
        if (section.sh_type == SHT_SYMTAB &&
            !(read_section(code, &file, section.sh_link, &strings) &&
              index_table(index, member, code, &section, &strings))) {
            return false;
        }
    }
    return true;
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
