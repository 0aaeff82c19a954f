/* The symbols of a little-endian 64-bit ELF object. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name;
    bool is_local, is_defined, is_function;
    bytes instructions; /* of a defined function, within the object; else empty */
} elf_symbol;

/* In the order of the object's table. Gives their count, or -1 if `code` is no such object. */
int elf_symbols(arena *a, bytes code, elf_symbol **symbols);

/* A copy of a sound object in which each symbol has the name in `symbols`. Code, data and
 * relocations keep their bytes. */
bytes elf_rename(arena *a, bytes code, const elf_symbol *symbols);

/* A copy of a shared library whose weak data, which are the runtime's tables, are one in the
 * process even among libraries opened with RTLD_LOCAL. glibc then never unloads the first of them.
 */
bytes elf_make_data_unique(arena *a, bytes shared);
