#include "gen/compile/elf.h"

#include <elf.h>
#include <string.h>

typedef struct {
    Elf64_Shdr symbols, strings;
    uint64_t strings_header; /* its offset in the file */
    int count;
} symbol_table;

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

static bool find_table(bytes code, Elf64_Word type, symbol_table *t) {
    Elf64_Ehdr file;
    *t = (symbol_table){0};
    if (!read_at(code, 0, &file, sizeof file) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_ident[EI_CLASS] != ELFCLASS64 || file.e_ident[EI_DATA] != ELFDATA2LSB) {
        return false;
    }
    for (unsigned i = 0; i < file.e_shnum; i++) {
        if (!read_at(code, file.e_shoff + i * sizeof(Elf64_Shdr), &t->symbols, sizeof t->symbols)) {
            return false;
        }
        if (t->symbols.sh_type == type) {
            t->strings_header = file.e_shoff + t->symbols.sh_link * sizeof(Elf64_Shdr);
            t->count = (int)(t->symbols.sh_size / sizeof(Elf64_Sym));
            return read_at(code, t->strings_header, &t->strings, sizeof t->strings) &&
                   lies_in(code, t->strings.sh_offset, t->strings.sh_size) &&
                   lies_in(code, t->symbols.sh_offset, t->symbols.sh_size);
        }
    }
    return true;
}

static uint64_t symbol_offset(const symbol_table *t, int number) {
    return t->symbols.sh_offset + number * sizeof(Elf64_Sym);
}

static bytes instructions_of(bytes code, const Elf64_Sym *s) {
    Elf64_Ehdr file;
    Elf64_Shdr section;
    bool found =
        ELF64_ST_TYPE(s->st_info) == STT_FUNC && s->st_shndx != SHN_UNDEF &&
        read_at(code, 0, &file, sizeof file) &&
        read_at(code, file.e_shoff + s->st_shndx * sizeof section, &section, sizeof section) &&
        lies_in(code, section.sh_offset + s->st_value, s->st_size);
    return found ? (bytes){(const char *)code.data + section.sh_offset + s->st_value, s->st_size}
                 : (bytes){0};
}

int elf_symbols(arena *a, bytes code, elf_symbol **symbols) {
    symbol_table t;
    if (!find_table(code, SHT_SYMTAB, &t)) {
        return -1;
    }
    *symbols = ARENA_NEW(a, elf_symbol, t.count);
    for (int i = 0; i < t.count; i++) {
        Elf64_Sym s;
        if (!read_at(code, symbol_offset(&t, i), &s, sizeof s) || s.st_name >= t.strings.sh_size) {
            return -1;
        }
        const char *name = (const char *)code.data + t.strings.sh_offset + s.st_name;
        (*symbols)[i] =
            (elf_symbol){arena_strndup(a, name, strnlen(name, t.strings.sh_size - s.st_name)),
                         ELF64_ST_BIND(s.st_info) == STB_LOCAL, s.st_shndx != SHN_UNDEF,
                         ELF64_ST_TYPE(s.st_info) == STT_FUNC, instructions_of(code, &s)};
    }
    return t.count;
}

/* The sections' names may share the table of strings, so it keeps its old content. It grows in
 * place if only the section headers follow it, as they do in LLVM's objects; else a copy grows. */
bytes elf_rename(arena *a, bytes code, const elf_symbol *symbols) {
    symbol_table t;
    Elf64_Ehdr file;
    if (!find_table(code, SHT_SYMTAB, &t) || t.count == 0 ||
        !read_at(code, 0, &file, sizeof file)) {
        return code;
    }
    const char *old = code.data;
    size_t headers_size = file.e_shnum * sizeof(Elf64_Shdr);
    bool is_last = file.e_shoff + headers_size == code.size &&
                   file.e_shoff - (t.strings.sh_offset + t.strings.sh_size) < sizeof(uint64_t);
    text out = text_new(a);
    text_add_bytes(&out, old, is_last ? t.strings.sh_offset : code.size);
    Elf64_Shdr strings = t.strings;
    strings.sh_offset = out.size;
    text_add_bytes(&out, old + t.strings.sh_offset, t.strings.sh_size);
    for (int i = 0; i < t.count; i++) {
        Elf64_Sym s;
        memcpy(&s, old + symbol_offset(&t, i), sizeof s);
        if (strcmp(symbols[i].name, old + t.strings.sh_offset + s.st_name) != 0) {
            s.st_name = (Elf64_Word)(out.size - strings.sh_offset);
            memcpy(out.data + symbol_offset(&t, i), &s, sizeof s);
            text_add_bytes(&out, symbols[i].name, strlen(symbols[i].name) + 1);
        }
    }
    strings.sh_size = out.size - strings.sh_offset;
    text_add_bytes(&out, &(uint64_t){0}, -out.size % sizeof(uint64_t));
    size_t headers = out.size;
    text_add_bytes(&out, old + file.e_shoff, headers_size);
    memcpy(out.data + headers + (t.strings_header - file.e_shoff), &strings, sizeof strings);
    file.e_shoff = headers;
    memcpy(out.data, &file, sizeof file);
    return (bytes){out.data, out.size};
}

bytes elf_make_data_unique(arena *a, bytes shared) {
    symbol_table t;
    if (!find_table(shared, SHT_DYNSYM, &t)) {
        return shared;
    }
    unsigned char *copy = arena_copy(a, shared.data, shared.size);
    copy[EI_OSABI] = ELFOSABI_GNU;
    for (int i = 0; i < t.count; i++) {
        Elf64_Sym s;
        memcpy(&s, copy + symbol_offset(&t, i), sizeof s);
        if (s.st_info == ELF64_ST_INFO(STB_WEAK, STT_OBJECT) && s.st_shndx != SHN_UNDEF) {
            s.st_info = ELF64_ST_INFO(STB_GNU_UNIQUE, STT_OBJECT);
            memcpy(copy + symbol_offset(&t, i), &s, sizeof s);
        }
    }
    return (bytes){copy, shared.size};
}
